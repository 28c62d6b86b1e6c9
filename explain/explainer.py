"""A model together with the data that it is explained on."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .arguments import Observation, as_pandas, one_row, positions_of, split_target
from .arrays import Floats, Ints, sample_positions
from .data.dataset import Dataset
from .data.groups import Groups, Player, checked_groups, players_of
from .data.reference import Reference
from .data.variables import Variable, encode_table, match_names
from .engine import Engine
from .engine.decisions import Threshold, observed_threshold, own_decisions, reference_decisions
from .engine.engine import LogScale
from .engine.shapley.game import Game
from .errors import InputError, ModelError, listed, require_count
from .models.binding import Binding
from .models.facts import Scale
from .models.model import FunctionModel, Model, as_model
from .models.preparation.prepared_model import PreparedModel
from .models.preparation.setup import set_up
from .models.preparation.steps import Preparation
from .outcome import Outcome, Target, class_position, encode_target, name_classes


class Explainer:
    """A model, its data and optionally the observed target: the first argument of every method.

    `model` is a fitted estimator or a function from a DataFrame to numbers. `y` is the target, row
    for row, or the name of its column in `data`. `target_class` defaults to the model's last.
    Methods average over the *reference rows*: all rows, or a sample of `reference_rows` drawn with
    `seed`. `labels` and `units` give the words for columns (the target's too), and `class_labels`
    completes "chance of …" for each class. `is_training` says that the model was fitted on these
    rows, so that results on its quality carry a warning. `rows` limits it to some positions in
    the data, such as those held out. `categorical` names numeric columns that hold levels, beyond
    those that the model itself encodes. `fast=False` keeps to the general path. `threshold` is the
    chance from which the target class is decided, in place of the model's own rule.
    `groups` names sets of columns, each of which is one variable in attributions and importance.

    The way from the table to the model, its `preparation`, is worked out from the model's files and
    checked. What must be guessed is an error unless `guess` accepts it. `columns` are the inputs of
    a model without names, `preparation` gives the steps as text, and `as_is` skips the check.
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
        guess: bool = False,
        as_is: bool = False,
        columns: Sequence[str] | None = None,
        preparation: Preparation | str | None = None,
        threshold: float | None = None,
        groups: Groups | None = None,
    ) -> None:
        require_count("reference_rows", reference_rows)
        require_count("seed", seed, minimum=0)
        dataset, given_y = split_target(data, y, labels, units)
        #: The model as it was given. `model` is the same behind its preparation.
        self.saved_model = as_model(model, given_y)
        self.label = self.saved_model.name if label is None else str(label)
        self.is_training = is_training
        names = [name for name in dataset.names if not (isinstance(y, str) and name == y)]
        if not names or not len(dataset):
            raise InputError("The data is empty. Pass at least one row and one column.")
        options = {"columns": columns, "preparation": preparation, "guess": guess, "as_is": as_is}
        setup = set_up(self.saved_model, dataset, names, given_y, **options)  # type: ignore[arg-type]
        self.model, self.y, self.preparation, dataset = (
            setup.model,
            setup.y,
            setup.preparation,
            setup.dataset,
        )
        #: The columns that the model takes.
        self.columns = setup.columns
        self.groups = checked_groups(groups, dataset.names, self.columns)
        #: Whether attributions are factors. Every other method keeps to the usual scale.
        self.ratios = False
        #: Positions in the data of the rows to explain.
        self.rows: Ints = (
            np.arange(len(dataset)) if rows is None else positions_of(rows, len(dataset))
        )
        self._sampling, self._fast = (reference_rows, seed), fast
        levels = dict.fromkeys([categorical] if isinstance(categorical, str) else categorical, ())
        known = {self.columns[j]: encoded for j, encoded in self.model.levels.items()}
        self._bind(dataset.with_levels(levels | known))
        self.classes = self.model.classes
        if self.y is not None and self.classes:
            labelled = self.y.iloc[self.reference.positions]
            self.classes = name_classes(self.classes, labelled, self.engine.predictions)
        self._observed = None if self.y is None else encode_target(self.y, self.classes)
        name = "" if self.y is None or self.y.name is None else str(self.y.name)
        schema = dataset.schema
        self.target = Target(
            schema.labels.get(name, name), schema.units.get(name, ""), class_labels or {}
        )
        #: The column of the model's outputs that is explained.
        self.output = (
            max(len(self.classes) - 1, 0)
            if target_class is None
            else class_position(self.classes, target_class)
        )
        #: The threshold that the user or the model's files give, if any. Else the model decides.
        self._threshold = self._checked(threshold) or _saved_threshold(self.preparation, self.model)

    def __repr__(self) -> str:
        rows, columns = self.data.shape
        return f"<Explainer {self.label}: {self.outcome.name}, {rows} rows, {columns} variables>"

    @property
    def scale(self) -> Scale:
        """To the methods a raw score is a score like any other."""
        scale = self.engine.log_scale
        return "score" if scale == "raw_score" else scale or self.model.scale

    @property
    def reference(self) -> Reference:
        return self.engine.reference

    @property
    def players(self) -> tuple[Player, ...]:
        return players_of(self.variables, self.groups)

    @property
    def game(self) -> Game:
        """That of the attributions. In ratios it is played for the log of the prediction."""
        engine = self.engine.in_logs(self.output) if self.ratios else self.engine
        return Game.of(engine, self.output, [player.columns for player in self.players])

    @property
    def outcome(self) -> Outcome:
        return self.target.outcome(self.engine.log_scale or self.scale, self.classes, self.output)

    @property
    def target_class(self) -> Any:
        return self.outcome.target_class

    @property
    def baseline(self) -> float:
        """The mean prediction over the reference rows."""
        return self.engine.baseline(self.output)

    @property
    def threshold(self) -> float | None:
        """The chance of the target class at which the decision turns, if there is one such."""
        model, classes = self.model, len(self.classes)
        rule = self._threshold or (model.threshold and Threshold(*model.threshold))
        if not rule and classes == 2 and self.scale == "probability":
            rule = observed_threshold(self.engine)
        return rule.for_output(self.output, classes) if rule else None

    @property
    def rows_left_out(self) -> int:
        """How many rows have missing values that the model cannot take."""
        return len(self.rows) - len(self.usable)

    @property
    def memory_bytes(self) -> int:
        """Roughly what it holds beyond the data and the model."""
        return self.engine.memory_bytes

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
        places = np.flatnonzero(~np.isnan(self.observed[self.reference.positions]))
        if not len(places):
            raise InputError("No reference row has a known target. Raise reference_rows.")
        return places

    def for_class(self, target_class: Any) -> "Explainer":
        """The same explainer for another class. The two share everything already computed."""
        other = copy.copy(self)
        other.output = class_position(self.classes, target_class)
        return other

    def with_threshold(self, threshold: float | None) -> "Explainer":
        """The same explainer, deciding for the target class from this chance on, if given."""
        other = copy.copy(self)
        other._threshold = self._checked(threshold) or self._threshold
        return other

    def with_groups(self, groups: Groups | None) -> "Explainer":
        """The same explainer with these groups, less the columns that the model does not take."""
        other = copy.copy(self)
        other.groups = checked_groups(groups, self.dataset.names, self.columns)
        return other

    def in_ratios(self) -> "Explainer":
        """The same explainer, whose attributions are factors of a positive prediction."""
        self.engine.in_logs(self.output)
        other = copy.copy(self)
        other.ratios = True
        return other

    def in_log_odds(self) -> "Explainer":
        """The same explainer for log p/(1 − p), where p is the chance of the target class."""
        return self._on_scale("log_odds")

    def in_raw_scores(self) -> "Explainer":
        """The same explainer on the scale on which boosters and logistic models add up.

        That is log p less its mean over the classes or, for two classes, the log-odds.
        """
        return self._on_scale("raw_score" if len(self.classes) > 2 else "log_odds")

    def _on_scale(self, scale: LogScale) -> "Explainer":
        if self.model.scale != "probability":
            raise InputError(
                f"{self.label} gives no probabilities, so it has no log-odds or raw scores."
            )
        other = copy.copy(self)
        other.engine, other.ratios = self.engine.log_engines[scale], False
        return other

    def with_reference(self, reference: Reference, fast: bool = True) -> "Explainer":
        """The same explainer, averaging over other rows or weights. The model is set up once."""
        other = copy.copy(self)
        other.engine = self.engine.with_reference(reference, fast)
        return other

    def with_dataset(self, dataset: Dataset) -> "Explainer":
        """The same explainer on a dataset that has its rows and columns, and that others share."""
        other, variables = copy.copy(self), tuple(dataset.schema[name] for name in self.columns)
        if all(map(Variable.has_codes_of, variables, self.variables)):
            other.dataset, other.variables = dataset, variables
            return other
        other._bind(dataset)
        return other._on_scale(self.engine.log_scale) if self.engine.log_scale else other

    def with_label(self, label: str) -> "Explainer":
        other = copy.copy(self)
        other.label = label
        return other

    def predict(self, frame: Observation) -> Floats:
        """One number a row: the prediction, or the probability of the target class."""
        table = as_pandas(frame)
        table = table if isinstance(table, pd.DataFrame) else pd.DataFrame([dict(table)])
        return self.engine.predict_table(self.dataset.restate(table))[:, self.output]

    def predict_row(self, x: Floats) -> float:
        """The prediction for one row of codes."""
        return self.engine.predict_row(x, self.output)

    def decisions(self, rows: Floats | None = None) -> Ints:
        """The positions of the classes decided for rows of codes, or for the reference rows."""
        engine = self.engine
        outputs = engine.predictions if rows is None else engine.ask_model(rows)
        if self._threshold is not None:
            return self._threshold.decide(outputs, self.scale == "probability")
        return reference_decisions(engine) if rows is None else own_decisions(engine, rows, outputs)

    def _checked(self, threshold: float | None) -> Threshold | None:
        if threshold is None:
            return None
        if not (isinstance(threshold, Real) and self.classes and 0 <= float(threshold) <= 1):
            raise InputError(
                f"A threshold is for a classifier, from 0 to 1; not {threshold!r} here."
            )
        return Threshold(self.output, float(threshold))

    def ignores(self, name: str) -> bool:
        """Whether this is a column of the data that the model does not take."""
        return name in self.dataset.names and name not in self.columns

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
        if isinstance(observation := as_pandas(observation), pd.DataFrame):
            observation = self.dataset.restate(observation)
        values = self.dataset.restate_row(one_row(observation))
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
        """By variable, a message for each of these values that is a level the model refuses."""
        found = {}
        for column, model_input in enumerate(self.engine.predictor.binding.inputs):
            variable = model_input.variable
            with suppress(InputError, KeyError):
                code = variable.parse(values[variable.name]) if model_input.unseen else -1
                if code in model_input.unseen and not self._takes(column, code):
                    what = f"{variable.label} “{variable.text(code)}”"
                    found[variable.name] = f"{self.label} never saw {what}. Choose another level."
        return found

    def _takes(self, column: int, code: float) -> bool:
        row = self.reference.codes[0].copy()
        row[column] = code
        with suppress(ModelError):
            self.engine.ask_model(row[None])
            return not (self.model.refuses_unseen and column in self.model.categories)
        return False

    def _takes_missing(self, codes: Floats, absent: list[Variable]) -> bool:
        if any(variable.has_levels and not variable.has_missing for variable in absent):
            return False
        try:
            self.engine.ask_model(codes[None])
        except ModelError:
            return False
        return True

    def _bind(self, dataset: Dataset) -> None:
        #: All columns, and those that the model takes.
        self.dataset, self.data = dataset, dataset.select(self.columns)
        self.variables = tuple(dataset.schema[name] for name in self.columns)
        #: `usable` are the rows that the model can take, of which the reference rows are drawn.
        self.engine, self.usable = self._start_engine()

    def _start_engine(self) -> tuple[Engine, Ints]:
        """Try the rows as they are, then the complete ones, then with text as pandas categories."""
        incomplete = [j for j, variable in enumerate(self.variables) if variable.has_missing]
        missing = self.data.iloc[:, incomplete].isna().to_numpy()[self.rows]
        rows, complete = self.rows, self.rows[~missing.any(axis=1)]
        if isinstance(self.model, PreparedModel):
            refused, lacking = self.model.row_states(self.data.iloc[rows].rename(columns=str))
            rows, complete, missing = (
                rows[~refused],
                rows[~refused & ~lacking],
                lacking[~refused, None],
            )
        attempts = [rows, complete] if 0 < len(complete) < len(rows) else [rows]
        has_text = any(variable.kind == "categorical" for variable in self.variables)
        boosted = self.model.takes_categories and has_text
        failures = []
        for categories, usable in product([False, True][: 1 + boosted], attempts):
            positions = usable[sample_positions(len(usable), *self._sampling)]
            binding = Binding(self.model, self.data, self.variables, categories)
            reference = Reference.of(
                encode_table(self.data.iloc[positions], self.variables), positions
            )
            try:
                engine = Engine.start(binding, reference, self._fast)
                if missing.any() and usable is rows:
                    # The sample may have passed over the rows with missing values.
                    engine.predict_table(self.data.iloc[rows[missing.argmax(axis=0)]])
            except ModelError as error:
                failures.append(binding.diagnose(error, reference.codes))
                continue
            if (
                isinstance(self.model, FunctionModel)
                and self.y is not None
                and self.model.infer_outputs(engine.predictions, self.y.iloc[positions])
            ):
                engine = Engine.start(binding, reference, self._fast)
            return engine, usable
        raise failures[len(attempts) - 1]


def _saved_threshold(preparation: Preparation, model: Model) -> Threshold | None:
    [threshold] = preparation.constants("threshold") or [None]
    valid = isinstance(threshold, float) and 0 < threshold < 1 and len(model.classes) == 2
    if threshold is not None and not valid:
        raise InputError("threshold() takes a chance between 0 and 1, for a model of two classes.")
    return None if threshold is None else Threshold(1, threshold)
