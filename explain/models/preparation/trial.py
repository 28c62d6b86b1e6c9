"""Trying plans on a sample of the table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ...arrays import Bools, Floats, sample_positions
from ...errors import InputError
from ...formatting import fixed
from ..facts import Seen
from ..model import Model
from ..worker.estimator import MARGIN
from . import evidence
from .evidence import Numbers
from .functions import Evaluation
from .plan import Phase, Plan
from .prepared_model import input_frame, lacks_values, start_run
from .steps import run_lines
from .target import TargetFit, comparable, fit_target

#: The rows whose numbers are set against the evidence, and how many of them are predicted.
SAMPLE_ROWS, PREDICTED_ROWS = 12_000, 1_000
SAMPLE_CELLS = 400_000


class Trial:
    def __init__(self, model: Model, table: pd.DataFrame, y: pd.Series | None) -> None:
        """The table's columns are named by text, and `y` is for the same rows."""
        count = min(SAMPLE_ROWS, max(SAMPLE_CELLS // table.shape[1], PREDICTED_ROWS))
        rows = sample_positions(len(table), count, 0)
        self.model, self.whole, self.whole_y = model, table, y
        self.table = (table if len(rows) == len(table) else table.iloc[rows]).reset_index(drop=True)
        self.y = None if y is None else y.iloc[rows].reset_index(drop=True)
        self.predicted = sample_positions(len(rows), PREDICTED_ROWS, 0)

    def columns(self, plan: Plan, before: Phase, table: pd.DataFrame | None = None) -> Evaluation:
        """The columns as they are when a phase starts. Entries that cannot run yet are skipped."""
        run = start_run(self.model, self.table if table is None else table)
        for entry in plan.entries:
            if entry.phase < before and all(name in run.columns for name in entry.line.reads):
                run_lines([entry.line], run)
        return run

    def outcome(self, plan: Plan) -> "Outcome":
        return Outcome(self, plan)


@dataclass(frozen=True)
class Comparison:
    column: str
    seen: Seen
    given: Numbers
    #: The label of the saved part that takes it, or "" for the model.
    taker: str

    @cached_property
    def distance(self) -> float | None:
        return evidence.distance(self.seen, self.given)

    @cached_property
    def contradicts(self) -> bool:
        return evidence.contradicts(self.seen, self.given)


def numbers_of(run: Evaluation, name: str) -> Numbers | None:
    """Those of the rows that no step has refused, if the column holds numbers."""
    values = run.columns[name]
    if values is None or run.series(values).dtype.kind not in "biuf":
        return None
    return Numbers.of(run.numbers(values)[~run.refused])


@dataclass(frozen=True, eq=False)
class Outcome:
    """What comes of a plan. Each part is worked out when it is first asked for."""

    trial: Trial
    plan: Plan

    @cached_property
    def comparisons(self) -> list[Comparison]:
        try:
            return list(self._compare())
        except InputError:
            return []

    def _compare(self) -> Iterator[Comparison]:
        run, model = start_run(self.trial.model, self.trial.table), self.trial.model
        for entry in self.plan.entries:
            for name, seen in entry.checks.items():
                if name in run.columns and (given := numbers_of(run, name)):
                    yield Comparison(name, seen, given, entry.parts[0])
            if all(name in run.columns for name in entry.line.reads):
                run_lines([entry.line], run)
        for j, name in enumerate(self.plan.inputs):
            if j in model.seen and name in run.columns and (given := numbers_of(run, name)):
                yield Comparison(name, model.seen[j], given, "")

    @cached_property
    def contradictions(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.contradicts]

    @cached_property
    def distance(self) -> float | None:
        """The mean over the columns that the model or its parts show anything of."""
        distances = [c.distance for c in self.comparisons if c.distance is not None]
        return float(np.mean(distances)) if distances else None

    @cached_property
    def favours_scaling(self) -> float:
        """As `evidence.weights_favour_scaling`, for what the model is given."""
        pairs = [
            (c.seen.weight, c.given) for c in self.comparisons if c.seen.weight and not c.taker
        ]
        spreads = [
            0 if given.is_rare_flag or not len(given.values) else given.values.std()
            for _, given in pairs
        ]
        return evidence.weights_favour_scaling([weight for weight, _ in pairs], spreads)

    @cached_property
    def _prediction(self) -> tuple[Floats, Bools] | InputError:
        """Comparable outputs, and which of the predicted rows have them."""
        trial, model = self.trial, self.trial.model
        if self.plan.unresolved:
            return InputError("Some inputs have no source.")
        try:
            run = trial.columns(self.plan, Phase.INPUTS, trial.table.iloc[trial.predicted])
            frame = input_frame(model, run, self.plan.inputs)
            for entry in self.plan.entries:
                if entry.line.statement == "margin":
                    frame[MARGIN] = run.numbers(entry.line.evaluate(run)[0])
        except InputError as error:
            return error
        complete = ~run.refused & ~lacks_values(frame)
        failure = InputError(
            f"No row can be given to the model: {run.reason or 'all lack a value'}."
        )
        for rows in [~run.refused, complete][: 1 + bool((complete != ~run.refused).any())]:
            if rows.any():
                try:
                    return comparable(model, model.predict(frame[rows])), rows
                except InputError as error:
                    failure = error
        return failure

    @property
    def error(self) -> InputError | None:
        return self._prediction if isinstance(self._prediction, InputError) else None

    @property
    def outputs(self) -> Floats:
        assert not isinstance(self._prediction, InputError)
        return self._prediction[0]

    @property
    def rows(self) -> Bools:
        assert not isinstance(self._prediction, InputError)
        return self._prediction[1]

    @cached_property
    def target(self) -> TargetFit | None:
        if self.trial.y is None or self.error:
            return None
        y = self.trial.y.iloc[self.trial.predicted[self.rows]]
        return fit_target(self.trial.model, y, self.outputs)

    @cached_property
    def losses(self) -> Floats:
        """For each predicted row; NaN where there is no prediction or no target."""
        losses = np.full(len(self.trial.predicted), np.nan)
        if self.target is not None and pd.Series(self.target.truth).nunique() > 1:
            losses[self.rows] = self.target.losses(self.outputs)
        return losses

    @cached_property
    def skill(self) -> float | None:
        """1 for a perfect model, and 0 for one that is no better than the average."""
        return None if np.isnan(self.losses).all() else 1 - float(np.nanmean(self.losses))

    def gain_over(self, other: "Outcome") -> tuple[float, float]:
        """How much lower its mean loss is on the rows that both predict, and that as a z-score."""
        gains = other.losses - self.losses
        gains = gains[~np.isnan(gains)]
        if len(gains) < 2 or not gains.any():
            return 0.0, 0.0
        return float(gains.mean()), float(gains.sum() / np.sqrt((gains**2).sum()))

    @cached_property
    def score(self) -> str:
        """Such as "an AUC of 0.91", or "" without a target."""
        if self.skill is None or self.target is None:
            return ""
        known = np.isfinite(self.target.truth)
        truth, outputs = self.target.truth[known], self.outputs[known]
        if not self.trial.model.classes:
            errors = self.target.predicted(outputs) - truth
            r2 = 1 - np.mean(errors**2) / truth.var()
            return f"an R² of {fixed(r2, 2)}" if r2 > -1 else "an R² far below 0"
        if outputs.shape[1] > 2:
            return f"an accuracy of {np.mean(outputs.argmax(axis=1) == truth):.0%}"
        return f"an AUC of {fixed(roc_auc_score(truth, outputs[:, 1] - outputs[:, 0]), 2)}"
