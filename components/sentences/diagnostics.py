"""Sentences for local diagnostics."""

from collections.abc import Sequence

import numpy as np

from ...explain.results import Neighbours
from .. import amounts
from ..series import Series, by_observation
from .phrases import counted, joined, settings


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


def familiarity(series: Sequence[Series[Neighbours]]) -> str:
    """Whether each observation is like the data."""
    sentences = []
    for group in by_observation(series):
        who = group[0].who
        oddity = next((term for one in group for term in one.result.oddities), None)
        if oddity is None:
            sentences.append(f"the data has rows like {who}.")
            continue
        first, *others = (settings([setting]) for setting in oddity)
        variable, code = oddity[0].variable, oddity[0].code
        if others:
            why = f"no row has anything like {first} together with {others[0]}"
        elif code < variable.low or code > variable.high:
            why = (
                f"{first} is outside its {variable.text(variable.low)} to "
                f"{variable.text(variable.high)}"
            )
        else:
            why = f"no row has anything like {first}"
        sentences.append(f"{who} is unlike the data: {why}, so the prediction is a guess.")
    return " ".join(map(amounts.capital, sentences))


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
