"""Sentences that compare models on one observation, and two observations under one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...explain.results import Difference, Shapley
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import joined, term_name
from .attributions import leaders

#: Models disagree on a variable if its contributions spread over this share of a model's total
#: or, where they point opposite ways, over the smaller share.
SPREAD, OPPOSED = 0.15, 0.06
MAX_NAMED = 2


@dataclass(frozen=True)
class Disagreement:
    variable: str
    label: str
    #: The models at the two ends, with their contributions.
    high: tuple[str, float]
    low: tuple[str, float]


def disagreements(group: Sequence[LabelledResult[Shapley]]) -> list[Disagreement]:
    """The widest first. A model that lacks a variable gives it nothing."""
    values = [one.result.by_term() for one in group]
    errors = [one.result.by_term("std_error") for one in group]
    total, noise = _total(group), _noise(group)
    labels = {term[0].variable.name: term_name(term) for one in group for term in one.result.terms}
    found = []
    for name, label in labels.items():
        own = np.array([known.get(name, 0) for known in values])
        top, bottom = int(own.argmax()), int(own.argmin())
        doubt = 2 * np.hypot(errors[top].get(name, 0), errors[bottom].get(name, 0))
        opposed = min(own[top], -own[bottom]) > OPPOSED * total / 6
        if np.ptp(own) - doubt > max((OPPOSED if opposed else SPREAD) * total, noise):
            ends = [(group[i].model, float(own[i])) for i in (top, bottom)]
            found.append(Disagreement(name, label, *ends))
    return sorted(found, key=lambda one: one.low[1] - one.high[1])


def _total(group: Sequence[LabelledResult[Shapley]]) -> float:
    return float(np.mean([one.result.table["contribution"].abs().sum() for one in group]))


def _noise(group: Sequence[LabelledResult[Shapley]]) -> float:
    return units.NOISE * max(abs(one.result.prediction) for one in group)


def models(series: Sequence[LabelledResult[Shapley]]) -> str:
    if len({one.model for one in series}) == 1:
        return f"There is only {series[0].model} to go by. Turn on another model to compare them."
    return " ".join(map(_verdict, by_observation(series)))


def _verdict(group: Sequence[LabelledResult[Shapley]]) -> str:
    outcome, found = group[0].result.outcome, disagreements(group)
    span = units.levels(outcome, [one.result.prediction for one in group])
    lead = f"For {group[0].who} the models predict {span}"
    averages = [one.result.baseline for one in group]
    if np.ptp(averages) > max(SPREAD * _total(group), _noise(group)):
        lead += f", starting from different averages ({units.levels(outcome, averages)})"
        if not found:
            return f"{lead}, but their reasons are much the same."
    if not found:
        alike = np.ptp([one.result.prediction for one in group]) <= 2 * SPREAD * _total(
            group
        ) + _noise(group)
        return (
            f"{lead}, and for much the same reasons."
            if alike
            else f"{lead}. They differ a little on many variables."
        )
    largest = max(abs(end[1]) for one in found for end in (one.high, one.low))
    named = [
        "{} ({} in {}, {} in {})".format(
            one.label,
            *(
                part
                for model, value in (one.high, one.low)
                for part in (units.signed(outcome, value, largest), model)
            ),
        )
        for one in found[:MAX_NAMED]
    ]
    named += [f"{len(found) - MAX_NAMED} more"] if found[MAX_NAMED:] else []
    return f"{lead}. They disagree on {joined(named)}."


def observations(series: Sequence[LabelledResult[Difference]], other: str) -> str:
    outcome, who = series[0].result.outcome, series[0].who
    gaps = [one.result.prediction - one.result.baseline for one in series]
    lead, most = f"The {outcome.name} for {who} is", leaders(series)
    if max(map(abs, gaps)) <= _noise(series):
        rest = f"the differences cancel out, the largest being {most}" if most else ""
        return f"{lead} the same as for {other}: {rest or 'nothing in which they differ counts'}."
    way = "higher" if min(gaps) >= 0 else "lower" if max(gaps) <= 0 else "higher or lower"
    size = units.sizes(outcome, gaps)
    reason = leaders([_towards(one, gap) for one, gap in zip(series, gaps, strict=True)])
    against = "" if reason == most else f" The largest single difference is {most}."
    return f"{lead} {size} {way} than for {other}. The biggest reason is {reason}.{against}"


def _towards(one: LabelledResult[Difference], gap: float) -> LabelledResult[Difference]:
    """With only the contributions that go the way of the gap."""
    table = one.result.table
    kept = table["contribution"].where(table["contribution"] * gap > 0, 0)
    return one.holding(replace(one.result, table=table.assign(contribution=kept)))
