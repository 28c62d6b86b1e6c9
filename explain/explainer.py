"""A model together with the data that it is explained on."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .arrays import Floats, Ints, sample_positions
from .data.variables import Variable, columns_by_name, describe, encode_table, match_names
from .engine import Engine
from .errors import InputError, ModelError, listed, require_count
from .models.binding import Binding, model_columns
from .models.model import FunctionModel, Scale, as_model
from .outcome import Outcome, Target, class_position, encode_target, name_classes

Observation: TypeAlias = Mapping[str, Any] | pd.Series | pd.DataFrame


class Explainer:
    """A model, its data and optionally the observed target: the first argument of every method.

    `model` is a fitted estimator or a function from a DataFrame to numbers. `y` is the target, row
    for row, or the name of its column in `data`. `target_class` defaults to the model's last.
    Methods average over the *reference rows*: all rows, or a sample of `reference_rows` drawn with
    `seed`. `labels` and `units` give the words for columns (the target's too), and `class_labels`
    completes "chance of …" for each class. `is_training` says that the model was fitted on these
    rows, so that results on its quality carry a warning. `rows` limits it to some positions in
    the data, such as those held out. `categorical` names numeric columns that hold levels, beyond
    those that the model itself encodes. `fast=False` keeps to the general path.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        y: Any = None,
        label: str | None = None,
        target_class: Any = None,
        *,
        reference_rows: int = 20_000,
        seed: int = 0,
        rows: Sequence[int] | Ints | None = None,
        is_training: bool = False,
        categorical: Iterable[str] = (),
        fast: bool = True,
        labels: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        class_labels: Mapping[Any, str] | None = None,
    ) -> None:
        require_count("reference_rows", reference_rows)
        require_count("seed", seed, least=0)
        labels, units = labels or {}, units or {}
        table, self.y = _split_target(data, y)
        self.model = as_model(model, self.y)
        self.label = self.model.name if label is None else str(label)
        self.is_training = is_training
        #: The model's columns, for every row that was given.
        self.data = model_columns(table, self.model)
        #: The names of the other columns.
        self.ignored = {*table.columns, *([y] if isinstance(y, str) else [])} - {*self.data.columns}
        categorical = set(categorical)
        self.variables = tuple(
            describe(
                self.data[column],
                labels.get(name),
                units.get(name, ""),
                as_levels=name in categorical or j in self.model.levels,
                more_levels=self.model.levels.get(j, ()),
            )
            for j, (name, column) in enumerate(columns_by_name(self.data).items())
        )
        #: Positions in `data` of the rows to explain, of those among them that the model can take,
        #: and of the reference rows.
        self.rows: Ints = (
            np.arange(len(self.data)) if rows is None else _positions(rows, len(table))
        )
        self.usable = self.reference = self.rows
        self.engine = self._start_engine(reference_rows, seed, fast)
        self.scale: Scale = self.model.scale
        self._log_odds = cache(self.engine.in_log_odds)
        self.classes = self.model.classes
        if self.y is not None and self.classes:
            known = self.y.iloc[self.reference]
            self.classes = name_classes(self.classes, known, self.engine.predictions)
        self._observed = None if self.y is None else encode_target(self.y, self.classes)
        self._again = partial(
            Explainer,
            *(self.model, self.data, self.y, self.label, target_class),
            reference_rows=reference_rows,
            seed=seed,
            rows=rows,
            is_training=is_training,
            fast=fast,
            labels=labels,
            units=units,
            class_labels=class_labels,
        )
        name = "" if self.y is None or self.y.name is None else str(self.y.name)
        self.target = Target(labels.get(name, name), units.get(name, ""), class_labels or {})
        #: The column of the model's outputs that is explained.
        self.output = (
            max(len(self.classes) - 1, 0)
            if target_class is None
            else class_position(self.classes, target_class)
        )

    def __repr__(self) -> str:
        rows, columns = self.data.shape
        return f"<Explainer {self.label}: {self.outcome.name}, {rows} rows, {columns} variables>"

    @property
    def outcome(self) -> Outcome:
        return self.target.outcome(self.scale, self.classes, self.output)

    @property
    def target_class(self) -> Any:
        return self.outcome.target_class

    @property
    def baseline(self) -> float:
        """The mean prediction over the reference rows."""
        return float(self.engine.predictions[:, self.output].mean())

    @property
    def rows_left_out(self) -> int:
        """How many rows have missing values that the model cannot take."""
        return len(self.rows) - len(self.usable)

    @property
    def memory_bytes(self) -> int:
        """Roughly what it holds beyond the data and the model."""
        return self.engine.held_bytes

    @property
    def observed(self) -> Floats:
        """The target of each row: its value, or its position among the classes."""
        if self._observed is None or np.isnan(self._observed).all():
            raise InputError(
                "This needs the true outcomes, and there is no target column. Give one as y."
            )
        return self._observed

    @property
    def labelled(self) -> Ints:
        """The places among the reference rows of those whose target is known."""
        places = np.flatnonzero(~np.isnan(self.observed[self.reference]))
        if not len(places):
            raise InputError("No reference row has a known target. Raise reference_rows.")
        return places

    def for_class(self, target_class: Any) -> "Explainer":
        """The same explainer for another class. The two share everything already computed."""
        other = copy.copy(self)
        other.output = class_position(self.classes, target_class)
        return other

    def in_log_odds(self) -> "Explainer":
        """The same explainer on the scale on which boosters and logistic models add up."""
        if self.model.scale != "probability":
            raise InputError(f"{self.label} gives no probabilities, so it has no log-odds.")
        other = copy.copy(self)
        other.engine, other.scale = self._log_odds(), "log_odds"
        return other

    def with_levels(self, names: Iterable[str]) -> "Explainer":
        """The same explainer with these variables categorical, as another model may have them."""
        wanted = {v.name for v in self.variables if v.has_levels} | set(names)
        if all(v.has_levels or v.name not in wanted for v in self.variables):
            return self
        other = self._again(categorical=wanted)
        other.label, other.output, other.ignored = self.label, self.output, self.ignored
        return other.in_log_odds() if self.scale == "log_odds" else other

    def with_label(self, label: str) -> "Explainer":
        other = copy.copy(self)
        other.label = label
        return other

    def predict(self, frame: Observation) -> Floats:
        """One number a row: the prediction, or the probability of the target class."""
        table = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame([dict(frame)])
        return self.engine.predict_table(table)[:, self.output]

    def residuals(self, rows: Ints, outputs: Floats | None = None) -> Floats:
        """Observed minus predicted for rows of the data. A score counts as its yes or no.

        `outputs` are the model's for those rows, where the caller has them already.
        """
        observed = self.observed[rows]
        if outputs is None:
            outputs = self.engine.predict_table(self.data.iloc[rows])
        predicted = outputs[:, self.output]
        if self.scale in ("score", "log_odds"):
            predicted = (outputs.argmax(axis=1) == self.output).astype(float)
        if self.classes:
            observed = np.where(np.isnan(observed), np.nan, observed == self.output)
        return observed - predicted

    def position(self, variable: str) -> int:
        """Where a variable stands among the model's."""
        names = [known.name for known in self.variables]
        with suppress(InputError):
            return names.index(match_names(names, [str(variable)], "")[0])
        raise InputError(f"The model has no variable “{variable}”. Use one of {listed(names)}.")

    def encode(self, observation: Observation) -> Floats:
        """The codes of one observation, checked against the variables and the model."""
        values = _one_row(observation)
        names = match_names(values, [v.name for v in self.variables], "The observation")
        codes = np.array(
            [v.parse(values[name]) for v, name in zip(self.variables, names, strict=True)]
        )
        for message in self.unseen_levels(values).values():
            raise InputError(message)
        absent = [v for v, code in zip(self.variables, codes, strict=True) if np.isnan(code)]
        if absent and not self._takes_missing(codes, absent):
            labels = listed(variable.label for variable in absent)
            raise InputError(f"The model cannot take a missing {labels}. Give it a value.")
        return codes

    def unseen_levels(self, values: Mapping[str, Any]) -> dict[str, str]:
        """By variable, a message for each of these values that is a level the model never saw."""
        found = {}
        for one in self.engine.binding.inputs:
            variable = one.variable
            with suppress(InputError, KeyError):
                if one.unseen and (code := variable.parse(values[variable.name])) in one.unseen:
                    what = f"{variable.label} “{variable.text(code)}”"
                    found[variable.name] = f"{self.label} never saw {what}. Choose another level."
        return found

    def _takes_missing(self, codes: Floats, absent: list[Variable]) -> bool:
        if any(variable.has_levels and not variable.has_missing for variable in absent):
            return False
        try:
            self.engine.ask(codes[None])
        except ModelError:
            return False
        return True

    def _start_engine(self, reference_rows: int, seed: int, fast: bool) -> Engine:
        """Try the rows as they are, then without gaps, then with text as pandas categories."""
        with_missing = [j for j, variable in enumerate(self.variables) if variable.has_missing]
        gaps = self.data.iloc[:, with_missing].isna().to_numpy()[self.rows]
        complete = self.rows[~gaps.any(axis=1)]
        attempts = [self.rows, complete] if 0 < len(complete) < len(self.rows) else [self.rows]
        has_text = any(variable.kind == "categorical" for variable in self.variables)
        boosted = self.model.takes_categories and has_text
        failures = []
        for categories, self.usable in product([False, True][: 1 + boosted], attempts):
            self.reference = self.usable[sample_positions(len(self.usable), reference_rows, seed)]
            binding = Binding(self.model, self.data, self.variables, categories)
            codes = encode_table(self.data.iloc[self.reference], self.variables)
            try:
                engine = Engine(binding, codes, fast)
                if with_missing and self.usable is self.rows:
                    # The sample may have passed over the rows with gaps.
                    engine.predict_table(self.data.iloc[self.rows[gaps.argmax(axis=0)]])
            except ModelError as error:
                failures.append(binding.diagnose(error, codes))
                continue
            function = self.model if isinstance(self.model, FunctionModel) else None
            if (
                function
                and self.y is not None
                and function.settle(engine.predictions, self.y.iloc[self.reference])
            ):
                return Engine(binding, codes, fast)
            return engine
        raise failures[len(attempts) - 1]


def _positions(rows: Any, count: int) -> Ints:
    positions = np.unique(rows)
    if (
        not len(positions)
        or positions.dtype.kind not in "iu"
        or not 0 <= positions[0] <= positions[-1] < count
    ):
        raise InputError(f"rows must be positions in the data, from 0 to {count - 1}.")
    return positions


def _split_target(data: Any, y: Any) -> tuple[pd.DataFrame, pd.Series | None]:
    if not isinstance(data, pd.DataFrame) and np.ndim(data) != 2:
        raise InputError(f"The data is a {type(data).__name__}. Pass a DataFrame.")
    table = pd.DataFrame(data)
    if isinstance(y, str):
        if y not in table.columns:
            raise InputError(f"The data has no column “{y}”. Use one of {listed(table.columns)}.")
        table, y = table.drop(columns=y), table[y]
    if table.empty:
        raise InputError("The data is empty. Pass at least one row and one column.")
    if y is None:
        return table, None
    if np.shape(y) == (len(table), 1):
        y = pd.DataFrame(y).iloc[:, 0]
    if np.shape(y) != (len(table),):
        raise InputError(
            f"The target has shape {np.shape(y)}, but the data has {len(table)} rows. "
            "Pass one value for each row."
        )
    shuffled = isinstance(y, pd.Series) and not y.index.equals(table.index)
    if shuffled and y.index.is_unique and y.index.isin(table.index).all():
        raise InputError(
            "The target has the data's index in another order. Pass y.loc[data.index] to match "
            "them by index, or y.to_numpy() to match them by position."
        )
    return table, pd.Series(y)


def _one_row(observation: Observation) -> dict[str, Any]:
    if isinstance(observation, pd.DataFrame):
        if len(observation) != 1:
            raise InputError(f"An observation is one row, not {len(observation)}. Pass one row.")
        return {name: observation[c].iloc[0] for name, c in columns_by_name(observation).items()}
    if not isinstance(observation, Mapping | pd.Series):
        raise InputError(
            f"The observation is a {type(observation).__name__}. "
            "Pass a dict, a Series or a one-row DataFrame."
        )
    return {str(name): value for name, value in observation.items()}
