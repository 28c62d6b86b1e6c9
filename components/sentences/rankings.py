"""Sentences for rankings of variables, and for LIME."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...explain.formatting import NOISE, fixed
from ...explain.results import (
    Importance,
    Interactions,
    Lime,
    Oscillations,
    Ranking,
    ShapleyGroups,
    ShapleyValues,
)
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import contrasted, joined

#: Below this weighted R², LIME's fit is not to be relied on.
POOR_FIDELITY = 0.6


def leaders(
    group: Sequence[LabelledResult[Ranking]],
    column: str,
    amount: Callable[[list[float]], str],
    floor: float,
) -> str:
    """What ranks first above `floor`, with its amount, and in which models if they differ."""
    groups_by_answer: dict[tuple[str, ...], list[tuple[str, float]]] = {}
    for labelled in group:
        values = labelled.result.table[column].to_numpy()
        if len(values) and values.max() > floor:
            tied = np.flatnonzero(values - floor >= (values.max() - floor) * (1 - 1e-6))
            names = tuple(sorted(labelled.result.labels[i] for i in tied))
            groups_by_answer.setdefault(names, []).append((labelled.model, values.max()))
    return contrasted(
        (names[0] if len(names) == 1 else f"a tie between {joined(names[:3])}")
        + f" ({amount([value for _, value in camp])})"
        + (f" in {joined(model for model, _ in camp)}" if len(camp) < len(group) else "")
        for names, camp in groups_by_answer.items()
    )


def _sizes(group: Sequence[LabelledResult[Ranking]]) -> str:
    first = group[0].result
    floor = NOISE * abs(first.baseline)
    return leaders(
        group, "importance", lambda v: f"{units.sizes(first.outcome, v)} on average", floor
    )


def oscillations(series: Sequence[LabelledResult[Oscillations]]) -> str:
    clauses = [
        f"the prediction for {group[0].who} swings most with {top}"
        if (top := _sizes(group))
        else f"no single variable moves the prediction for {group[0].who}"
        for group in by_observation(series)
    ]
    return units.capital("; ".join(clauses)) + "."


def shapley_sizes(series: Sequence[LabelledResult[ShapleyValues | ShapleyGroups]]) -> str:
    top = _sizes([labelled.holding(labelled.result.mean_sizes()) for labelled in series])
    return (
        f"Across the rows, what moves predictions most is {top}."
        if top
        else "No variable moves any prediction."
    )


def importance(series: Sequence[LabelledResult[Importance]]) -> str:
    first = series[0].result

    def amount(values: list[float]) -> str:
        change = (
            f"× {units.numbers(values)}" if first.ratio else f"up by {units.numbers(values, 2)}"
        )
        return f"{first.loss} {change}"

    top = leaders(
        series, "importance", amount, first.ratio + NOISE * (first.ratio or first.full_loss)
    )
    if not top:
        return (
            "No variable is missed: shuffling any of them leaves the predictions as good as before."
        )
    return f"What hurts most when it is shuffled is {top}."


def interactions(series: Sequence[LabelledResult[Interactions]]) -> str:
    top = leaders(
        series, "h2", lambda values: f"{units.percents(values)} of their joint effect", 0.001
    )
    if not top:
        return "No two variables work together: their effects simply add up."
    return f"The pair that works together most is {top}."


def strongest_interaction(series: Sequence[LabelledResult[Interactions]]) -> str:
    """H² is a share, so the pair that moves the prediction most may be another."""
    if all(labelled.result.table["strength"].argmax() == 0 for labelled in series):
        return ""
    outcome = series[0].result.outcome
    top = leaders(series, "strength", lambda values: units.sizes(outcome, values), 0)
    return f"In size, the largest interplay is {top}."


def lime(series: Sequence[LabelledResult[Lime]]) -> str:
    clauses = []
    for group in by_observation(series):
        groups_by_answer: dict[str, list[LabelledResult[Lime]]] = {}
        for labelled in group:
            if len(labelled.result.table):
                groups_by_answer.setdefault(labelled.result.table["condition"].iloc[0], []).append(
                    labelled
                )
        rules = contrasted(
            _rule(condition, camp, len(group)) for condition, camp in groups_by_answer.items()
        )
        who = group[0].who
        clauses.append(
            f"near {who}, the strongest rule is {rules}"
            if rules
            else f"near {who}, no simple rule moves the prediction"
        )
    return _poor_fit(series) + units.capital("; ".join(clauses)) + "."


def _rule(condition: str, camp: Sequence[LabelledResult[Lime]], among: int) -> str:
    weights = [labelled.result.table["weight"].iloc[0] for labelled in camp]
    where = f" in {joined(labelled.model for labelled in camp)}" if len(camp) < among else ""
    return f"“{condition}”, which {units.change(camp[0].result.outcome, weights)}{where}"


def _poor_fit(series: Sequence[LabelledResult[Lime]]) -> str:
    poor = [labelled for labelled in series if labelled.result.fidelity < POOR_FIDELITY]
    if not poor:
        return ""
    names = joined(
        f"{labelled.name_among(series)} (fidelity {fixed(labelled.result.fidelity, 2)})"
        for labelled in poor
    )
    return f"Simple rules describe {names} poorly here, so do not rely on them. "


def lime_steps(series: Sequence[LabelledResult[Any]]) -> str:
    label = series[0].result.profile.variable.label
    groups_by_answer: dict[str, list[str]] = {}
    for labelled in series:
        step = (
            f"the step “{labelled.result.step_condition}”"
            if labelled.result.step_condition
            else "nothing, as the model ignores it"
        )
        groups_by_answer.setdefault(step, []).append(labelled.name_among(series))
    steps = [
        step + (f" in {joined(names)}" if len(groups_by_answer) > 1 else "")
        for step, names in groups_by_answer.items()
    ]
    return f"{_poor_fit(series)}LIME replaces the curve of {label} with {joined(steps)}."
