"""A model together with the data that it is explained on."""

import copy
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .arrays import Floats, Ints
from .engine import Engine
from .errors import InputError, ModelError, listed, require_count
from .models import FunctionModel, Model, as_model
from .outcome import Outcome, Target, class_position, encode_target
from .variables import Variable, columns_by_name, describe, encode_table, require_variables

Observation: TypeAlias = Mapping[str, Any] | pd.Series | pd.DataFrame


class Explainer:
    """A model, its data and optionally the observed target: the first argument of every method.

    `model` is a fitted estimator or a function from a DataFrame to numbers. `y` is the target, row
    for row, or the name of its column in `data`. `target_class` defaults to the model's last.
    Methods average over the *reference rows*: all rows, or a sample of `reference_rows` drawn with
    `seed`. `labels` and `units` give the words for columns (the target's too), and `class_labels`
    completes "chance of …" for each class. `is_training` says that the model was fitted on these
    rows, so that results on its quality carry a warning.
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
        is_training: bool = False,
        labels: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        class_labels: Mapping[Any, str] | None = None,
    ) -> None:
        require_count("reference_rows", reference_rows)
        labels, units = labels or {}, units or {}
        table, self.y = _split_target(data, y)
        self.model = as_model(model, self.y)
        self.label = self.model.name if label is None else str(label)
        self.is_training = is_training
        #: The model's columns, for every row that was given.
        self.data = _model_columns(table, self.model)
        self.variables = tuple(
            describe(self.data[column], labels.get(name), units.get(name, ""))
            for name, column in columns_by_name(self.data).items()
        )
        #: Positions in `data` of the rows that the model can take, and of the reference rows.
        self.usable: Ints = np.arange(len(self.data))
        self.reference: Ints = self.usable
        self.engine = self._start_engine(reference_rows, seed)
        self._observed = None if self.y is None else encode_target(self.y, self.model.classes)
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
    def classes(self) -> tuple[Any, ...]:
        return self.model.classes

    @property
    def outcome(self) -> Outcome:
        return self.target.outcome(self.model, self.output)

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
        return len(self.data) - len(self.usable)

    @property
    def observed(self) -> Floats:
        """The target of each row: its value, or its position among the classes."""
        if self._observed is None or np.isnan(self._observed).all():
            raise InputError(
                "This needs the true outcomes, and there is no target column. Give one as y."
            )
        return self._observed

    @property
    def judged(self) -> Ints:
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

    def labelled(self, label: str) -> "Explainer":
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
        if self.model.scale == "score":
            predicted = (outputs.argmax(axis=1) == self.output).astype(float)
        if self.classes:
            observed = np.where(np.isnan(observed), np.nan, observed == self.output)
        return observed - predicted

    def position(self, variable: str) -> int:
        """Where a variable stands among the model's."""
        names = [known.name for known in self.variables]
        if str(variable) not in names:
            raise InputError(f"The model has no variable “{variable}”. Use one of {listed(names)}.")
        return names.index(str(variable))

    def encode(self, observation: Observation) -> Floats:
        """The codes of one observation, checked against the variables and the model."""
        values = _one_row(observation)
        require_variables(values, [v.name for v in self.variables], "The observation")
        codes = np.array([v.parse(values[v.name]) for v in self.variables])
        absent = [v for v, code in zip(self.variables, codes, strict=True) if np.isnan(code)]
        if absent and not self._takes_missing(codes, absent):
            names = listed(variable.label for variable in absent)
            raise InputError(f"The model cannot take a missing {names}. Give it a value.")
        return codes

    def _takes_missing(self, codes: Floats, absent: list[Variable]) -> bool:
        if any(variable.has_levels and not variable.has_missing for variable in absent):
            return False
        try:
            self.engine.predict(codes[None])
        except ModelError:
            return False
        return True

    def _start_engine(self, reference_rows: int, seed: int) -> Engine:
        def start() -> Engine:
            self.reference = self.usable
            if len(self.usable) > reference_rows:
                drawn = np.random.default_rng(seed).choice(self.usable, reference_rows, False)
                self.reference = np.sort(drawn)
            codes = encode_table(self.data.iloc[self.reference], self.variables)
            return Engine(self.model, self.variables, list(self.data.columns), codes)

        gaps = self.data[
            [c for c, v in zip(self.data, self.variables, strict=True) if v.has_missing]
        ]
        try:
            engine = start()
            if gaps.shape[1]:
                # The sample may have passed over the rows with gaps.
                engine.predict_table(self.data.iloc[gaps.isna().to_numpy().argmax(axis=0)])
        except ModelError:
            self.usable = np.flatnonzero(gaps.notna().all(axis=1))
            if not 0 < len(self.usable) < len(self.data):
                raise
            engine = start()
        if isinstance(self.model, FunctionModel) and self.model.settle_scale(engine.predictions):
            engine = start()
        return engine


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
    return table, pd.Series(y)


def _model_columns(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    columns = columns_by_name(table)
    if isinstance(model.inputs, tuple):
        require_variables(columns, model.inputs, "The data")
        return table[[columns[name] for name in model.inputs]]
    if model.inputs is not None and model.inputs != len(columns):
        raise InputError(
            f"The model was fitted on {model.inputs} unnamed columns, but the data has "
            f"{len(columns)}. Pass just those columns, in the same order."
        )
    return table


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
