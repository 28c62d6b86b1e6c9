"""A model together with the data that it is explained on."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from . import cohorts, other_tables
from .arguments import as_amounts, as_dataset, as_target, positions_of
from .arrays import Ints, sample_positions
from .data.dataset import Dataset
from .data.groups import Groups, Player, checked_groups, players_of
from .data.reference import Reference
from .data.variables import Variable
from .data.weighting import Sampling, Weighting
from .engine.bound_table import BoundTable
from .engine.decisions import Threshold
from .engine.engine import Engine, LogScale
from .engine.shapley.game import Game
from .errors import InputError, require_count
from .model_on_data import ModelOnData
from .models.model import FunctionModel, Model, as_model
from .models.preparation.setup import require_rate, set_up
from .models.preparation.steps import Preparation
from .outcome import Target, class_position, encode_target, name_classes
from .progress import progress_bar


class Explainer(ModelOnData):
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
    `weights` and `exposure` are arrays or columns' names. With an exposure the model gives a rate,
    `y` holds totals, and rows weigh as their exposure.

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
        weights: Any = None,
        exposure: Any = None,
    ) -> None:
        require_count("reference_rows", reference_rows)
        require_count("seed", seed, minimum=0)
        dataset = as_dataset(data, labels, units)
        given_y = as_target(y, dataset)
        weighting = Weighting(
            as_amounts(weights, dataset, "weights"), as_amounts(exposure, dataset, "exposure")
        )
        #: The model as it was given. Totals of 0 and 1 do not make a function a classifier.
        self.saved_model = as_model(model, None if weighting.exposure else given_y)
        self.label = self.saved_model.name if label is None else str(label)
        self.is_training, self.table_name = is_training, ""
        #: The levels that only this table has, and only that from which `on` made it.
        self.new_levels: other_tables.LevelsByColumn = {}
        self.absent_levels: other_tables.LevelsByColumn = {}
        names = [name for name in dataset.names if not (isinstance(y, str) and name == y)]
        options = {"columns": columns, "preparation": preparation, "guess": guess, "as_is": as_is}
        setup = set_up(self.saved_model, dataset, names, given_y, weighting, **options)  # type: ignore[arg-type]
        self.model, self.y, self.preparation = setup.model, setup.y, setup.preparation
        self.target_column = other_tables.target_column(given_y, dataset)
        self.columns, dataset = setup.columns, setup.dataset
        self.groups = checked_groups(groups, dataset.names, self.columns)
        #: Whether attributions are factors. Every other method keeps to the usual scale.
        self.ratios = False
        self.rows = np.arange(len(dataset)) if rows is None else positions_of(rows, len(dataset))
        self._cohort: cohorts.CohortName | None = None
        self._sample = (reference_rows, seed)
        self._weigh(weighting)
        levels = dict.fromkeys([categorical] if isinstance(categorical, str) else categorical, ())
        known = {self.columns[j]: encoded for j, encoded in self.model.levels.items()}
        self._start(dataset.with_levels(levels | known), fast)
        self.classes = self.model.classes
        if self.y is not None and self.classes:
            labelled = self.y.iloc[self.reference.positions]
            if set(labelled.dropna().unique()) != set(self.classes):
                self.classes = name_classes(self.classes, labelled, self.engine.predictions)
        self._totals = None if self.y is None else encode_target(self.y, self.classes)
        name = "" if self.y is None or self.y.name is None else str(self.y.name)
        schema = dataset.schema
        self.target = Target(
            schema.labels.get(name, name), schema.units.get(name, ""), class_labels or {}
        )
        self.output = (
            max(len(self.classes) - 1, 0)
            if target_class is None
            else class_position(self.classes, target_class)
        )
        self._threshold = self._checked(threshold) or _saved_threshold(self.preparation, self.model)

    def __repr__(self) -> str:
        rows, columns = len(self.rows), len(self.columns)
        return f"<Explainer {self.label}: {self.outcome.name}, {rows} rows, {columns} variables>"

    @property
    def players(self) -> tuple[Player, ...]:
        return players_of(self.variables, self.groups)

    @property
    def game(self) -> Game:
        """That of the attributions. In ratios it is played for the log of the prediction."""
        engine = self.engine.in_logs(self.output) if self.ratios else self.engine
        return Game.of(engine, self.output, [player.columns for player in self.players])

    @property
    def cohort(self) -> str:
        """A noun phrase for the rows, if they were chosen: "the 212 rows with age>60"."""
        return self._cohort.phrase(len(self.rows)) if self._cohort else ""

    def matching(self, condition: str) -> Ints:
        """The positions in the data of its rows that meet a condition. There may be none."""
        return cohorts.matching(self, condition)

    def where(self, condition: str, name: str | None = None) -> "Explainer":
        """The same explainer on a cohort, such as "age>60 class=1st,2nd decision=good"."""
        return self.on_rows(self.matching(condition), name, condition)

    def on_rows(self, positions: Any, name: str | None = None, condition: str = "") -> "Explainer":
        """The same on those of its rows at these positions, which `condition` may describe."""
        other = copy.copy(self)
        rows = positions_of(positions, len(self.data)) if np.size(positions) else self.rows[:0]
        whole = len(self.rows) == len(self.data)
        other.rows = rows if whole else rows[np.isin(rows, self.rows, kind="table")]
        other.usable = self.usable_among(other.rows)
        other._cohort = (self._cohort or cohorts.CohortName()).narrowed(name, condition)
        if not len(other.rows):
            cause = f"no row has {condition.strip()}" if condition else "none of the rows is in it"
            raise InputError(f"The cohort is empty: {cause}. Widen it.")
        if not len(other.usable):
            raise InputError(f"The cohort is empty: {self.label} can take none of {other.cohort}.")
        return other._redrawn()

    def on(
        self,
        table: Any,
        y: Any = None,
        name: str | None = None,
        *,
        weights: Any = None,
        exposure: Any = None,
        is_training: bool = False,
    ) -> "Explainer":
        """The same model, preparation and settings on all rows of another table.

        `y`, `weights` and `exposure` default to its columns of the same names as here.
        """
        other, dataset = copy.copy(self), other_tables.dataset_for(self, table)
        other.y = other_tables.target_for(self, dataset, y)
        other._totals = None if other.y is None else encode_target(other.y, self.classes)
        other._weigh(other_tables.weighting_for(self, dataset, weights, exposure))
        if self._rate_of and not other._rate_of:
            if other.y is not None:
                raise InputError(
                    f"The table has a target but no “{self._rate_of}”, so its totals cannot be "
                    "set against the model's rates. Add the exposure, or leave the target out."
                )
            other._rate_of = self._rate_of
        other.rows, other._cohort = np.arange(len(dataset)), None
        other.is_training, other.table_name = is_training, str(name or "")
        other._move(dataset, other.rows)
        other.new_levels = other_tables.levels_only_in(other, self)
        other.absent_levels = other_tables.levels_only_in(self, other)
        return other

    def with_weights(self, weights: Any) -> "Explainer":
        """The same explainer with these weights, as an array or a column's name, or with none."""
        other, amounts = copy.copy(self), as_amounts(weights, self.dataset, "weights")
        other.weighting = replace(self.weighting, weights=amounts)
        return other._redrawn()

    def with_exposure(self, exposure: Any) -> "Explainer":
        """The same for an exposure."""
        other, amounts = copy.copy(self), as_amounts(exposure, self.dataset, "exposure")
        require_rate(self.model, amounts, self.preparation)
        other._weigh(replace(self.weighting, exposure=amounts))
        return other._redrawn()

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

    def thinned(self, count: int) -> "Explainer":
        """The same explainer on so many random rows that count. Its reference stays as it is."""
        other, rows = copy.copy(self), self.weighting.counted(self.rows)
        other.rows = rows[sample_positions(len(rows), count, 0)]
        other.usable = self.usable_among(other.rows)
        return other

    def with_dataset(self, dataset: Dataset) -> "Explainer":
        """The same explainer on a dataset that has its rows and columns, and that others share."""
        other, variables = copy.copy(self), tuple(dataset.schema[name] for name in self.columns)
        if all(map(Variable.has_codes_of, variables, self.variables)):
            other.dataset, other.variables = dataset, variables
        elif all(map(Variable.extends, variables, self.variables)):
            other._move(dataset, self.usable)
        else:
            other._start(dataset, self.engine.fast_path is not None, self.usable)
            other.engine = _on_scale_of(self.engine, other.engine)
        return other

    def with_label(self, label: str) -> "Explainer":
        other = copy.copy(self)
        other.label = label
        return other

    def _checked(self, threshold: float | None) -> Threshold | None:
        if threshold is None:
            return None
        if not (isinstance(threshold, Real) and self.classes and 0 <= float(threshold) <= 1):
            raise InputError(
                f"A threshold is for a classifier, from 0 to 1; not {threshold!r} here."
            )
        return Threshold(self.output, float(threshold))

    @property
    def _sampling(self) -> Sampling:
        return Sampling(*self._sample, self.weighting)

    def _weigh(self, weighting: Weighting) -> None:
        self.weighting = weighting
        self._rate_of = weighting.exposure.label if weighting.exposure else ""

    def _use(self, dataset: Dataset) -> tuple[pd.DataFrame, tuple[Variable, ...]]:
        self.dataset = dataset
        self.variables = tuple(dataset.schema[name] for name in self.columns)
        return dataset.select(self.columns), self.variables

    def _start(self, dataset: Dataset, fast: bool, rows: Ints | None = None) -> None:
        rows = self.rows if rows is None else rows
        with progress_bar("Explainer"):
            bound = BoundTable.start(self.model, *self._use(dataset), rows, self._sampling, fast)
        if isinstance(self.model, FunctionModel) and self.y is not None:
            engine = bound.engine
            y = self.y.iloc[engine.reference.positions]
            if self.model.infer_outputs(engine.predictions, y):
                engine = Engine.start(engine.predictor.binding, engine.reference, fast)
                bound = replace(bound, engine=engine)
        self.bound, self.usable = bound, bound.usable
        self.engine = self._first_engine = bound.engine

    def _move(self, dataset: Dataset, rows: Ints) -> None:
        with progress_bar("Explainer"):
            self.bound = self.bound.moved(*self._use(dataset), rows, self._sampling)
        self.usable, self.engine = self.bound.usable, _on_scale_of(self.engine, self.bound.engine)

    def _redrawn(self) -> "Explainer":
        self.engine = _on_scale_of(self.engine, self.bound.engine_on(self.usable, self._sampling))
        return self


def _on_scale_of(other: Engine, engine: Engine) -> Engine:
    return engine.log_engines[other.log_scale] if other.log_scale else engine


def _saved_threshold(preparation: Preparation, model: Model) -> Threshold | None:
    [threshold] = preparation.constants("threshold") or [None]
    valid = isinstance(threshold, float) and 0 < threshold < 1 and len(model.classes) == 2
    if threshold is not None and not valid:
        raise InputError("threshold() takes a chance between 0 and 1, for a model of two classes.")
    return None if threshold is None else Threshold(1, threshold)
