"""The sentence for local diagnostics."""

from collections.abc import Sequence

import numpy as np

from ...explain.results import Neighbours
from .. import amounts
from ..series import Series, by_observation
from .phrases import counted, joined


def neighbours(series: Sequence[Series[Neighbours]]) -> str:
    clauses = []
    for group in by_observation(series):
        outcome = group[0].result.outcome
        near = amounts.sizes(outcome, [one.result.table["residual"].abs().mean() for one in group])
        all_rows = [np.abs(one.result.everyone).mean() for one in group]
        rows = counted(len(group[0].result.table), "row")
        subject = "the model is" if len(group) == 1 else "the models are"
        clauses.append(
            f"on the {rows} most like {group[0].who}, {subject} off by {near} on average, "
            f"against {amounts.sizes(outcome, all_rows, unit=False)} on all rows{_bias(group)}"
        )
    return amounts.capital("; ".join(clauses)) + "."


def _bias(group: Sequence[Series[Neighbours]]) -> str:
    """Which models err to one side by more than two standard errors."""
    sides: dict[str, list[str]] = {}
    for one in group:
        residuals = one.result.table["residual"]
        if len(residuals) > 2 and abs(residuals.mean()) > 2 * residuals.sem() + _noise(one.result):
            sides.setdefault("low" if residuals.mean() > 0 else "high", []).append(one.model)
    parts = [
        f"{joined(models)} {'tends' if len(models) == 1 else 'tend'} to predict too {side}"
        for side, models in sides.items()
    ]
    return f", and {joined(parts)} there" if parts else ""


def _noise(result: Neighbours) -> float:
    return amounts.NOISE * float(np.abs(result.predictions).max())
