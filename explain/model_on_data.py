"""What a model says of its data, and which observations it takes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .arguments import Observation, as_pandas, one_row
from .arrays import Floats, Ints
from .data.dataset import Dataset
from .data.reference import Reference
from .data.variables import Variable, match_names
from .data.weighting import Weighting
from .engine import Engine
from .engine.bound_table import BoundTable, takes_levels
from .engine.decisions import Threshold, decide_rows, observed_threshold, reference_decisions
from .errors import InputError, ModelError, listed
from .models.facts import Scale
from .models.model import Model
from .models.preparation.steps import Preparation
from .outcome import Outcome, Target


class ModelOnData:
    """The part of an `Explainer` that answers. The rest of it sets these up, and varies them."""

    label: str
    #: The model behind its preparation.
    model: Model
    preparation: Preparation
    classes: tuple[Any, ...]
    #: The column of the model's outputs that is explained.
    output: int
    #: All columns.
    dataset: Dataset
    #: The columns that the model takes.
    columns: list[str]
    variables: tuple[Variable, ...]
    y: pd.Series | None
    target: Target
    #: The name of the column in which another table has the target, if that is known.
    target_column: str | None
    weighting: Weighting
    #: Positions in the data of the rows to explain, and of those that the model can take.
    rows: Ints
    usable: Ints
    bound: BoundTable
    engine: Engine
    #: The target as numbers, before any exposure divides it.
    _totals: Floats | None
    #: The label of the exposure of which the model gives a rate.
    _rate_of = ""
    #: The threshold that the user or the model's files give, if any. Else the model decides.
    _threshold: Threshold | None
    #: The engine on whose rows the model's own threshold is read off, whatever is explained later.
    _first_engine: Engine

    @property
    def data(self) -> pd.DataFrame:
        """The columns that the model takes."""
        return self.bound.data

    @property
    def weights(self) -> Floats | None:
        return self.weighting.weights.values if self.weighting.weights else None

    @property
    def exposure(self) -> Floats | None:
        return self.weighting.exposure.values if self.weighting.exposure else None

    @property
    def counted(self) -> Ints:
        """The usable rows that weigh more than 0. The reference rows are drawn from these."""
        return self.weighting.counted(self.usable)

    @property
    def scale(self) -> Scale:
        """To the methods a raw score is a score like any other."""
        scale = self.engine.log_scale
        return "score" if scale == "raw_score" else scale or self.model.scale

    @property
    def reference(self) -> Reference:
        return self.engine.reference

    @property
    def outcome(self) -> Outcome:
        target = self.target
        if self._rate_of and target.label:
            target = replace(target, label=f"{target.label} per unit of {self._rate_of}")
        return target.outcome(self.engine.log_scale or self.scale, self.classes, self.output)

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
            rule = observed_threshold(self._first_engine)
        return rule.for_output(self.output, classes) if rule else None

    @property
    def rows_left_out(self) -> int:
        """How many rows have missing values or new levels that the model cannot take."""
        return len(self.rows) - len(self.usable)

    @property
    def memory_bytes(self) -> int:
        """Roughly what it holds beyond the data and the model."""
        return self.engine.memory_bytes + self.bound.memory_bytes

    @property
    def observed(self) -> Floats:
        """The target of each row: its value or rate, or its position among the classes."""
        if self._totals is None or np.isnan(self._totals).all():
            raise InputError(
                "This needs the true outcomes, and there is no target column. "
                "Choose one under Data & models, or give it as y."
            )
        return self.weighting.rates(self._totals)

    @property
    def labelled(self) -> Ints:
        """The places among the reference rows of those whose target is known."""
        places = np.flatnonzero(~np.isnan(self.observed[self.reference.positions]))
        if not len(places):
            raise InputError("No reference row has a known target. Raise reference_rows.")
        return places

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
        engine = replace(self.engine, log_scale=None) if self.engine.log_scale else self.engine
        if rows is not None:
            return decide_rows(engine, rows, self._threshold)
        if self._threshold is not None:
            return self._threshold.decide(engine.predictions, self.model.scale == "probability")
        return reference_decisions(engine)

    def decisions_at(self, rows: Ints) -> Ints:
        """The same for the usable rows at some positions in the data."""
        if self._threshold is None:
            return self.bound.decisions(rows)
        return self._threshold.decide(self.bound.outputs(rows), self.model.scale == "probability")

    def usable_among(self, rows: Ints) -> Ints:
        """Those of some of `self.rows` that the model can take."""
        return rows[np.isin(rows, self.usable, kind="table")] if self.rows_left_out else rows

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
        predictor, row = self.engine.predictor, self.reference.codes[0]
        for column, model_input in enumerate(predictor.binding.inputs):
            variable = model_input.variable
            with suppress(InputError, KeyError):
                code = variable.parse(values[variable.name]) if model_input.unseen else -1
                if code in model_input.unseen and not takes_levels(predictor, row, column, [code]):
                    what = f"{variable.label} “{variable.text(code)}”"
                    found[variable.name] = f"{self.label} never saw {what}. Choose another level."
        return found

    def _takes_missing(self, codes: Floats, absent: list[Variable]) -> bool:
        if any(variable.has_levels and not variable.has_missing for variable in absent):
            return False
        try:
            self.engine.ask_model(codes[None])
        except ModelError:
            return False
        return True
