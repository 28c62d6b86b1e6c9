"""Sentences that compare models on one observation, and two observations under one model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...explain.data.variables import level_text
from ...explain.methods.helpers.disagreement import SPREAD, disagreements, mean_total, noise
from ...explain.results import Decision, Difference, Shapley
from ..formatting import units
from ..formatting.decision_words import models_by_decision
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import among, joined, some_of
from .attributions import leaders

MAX_NAMED = 2


def models(
    series: Sequence[LabelledResult[Shapley]], decisions: Sequence[LabelledResult[Decision]] = ()
) -> str:
    if len({labelled.model for labelled in series}) == 1:
        return f"There is only {series[0].model} to go by. Turn on another model to compare them."
    return " ".join(
        _decided(group, decisions) + _verdict(group) for group in by_observation(series)
    )


def _decided(
    group: Sequence[LabelledResult[Shapley]], decisions: Sequence[LabelledResult[Decision]]
) -> str:
    """Nothing until every model has decided."""
    asked = {(labelled.model, labelled.observation_slot) for labelled in group}
    decided = [d for d in decisions if (d.model, d.observation_slot) in asked]
    if len(decided) < len(group):
        return ""
    by_class = models_by_decision(decided)
    if len(by_class) == 1:
        whole = "Both" if len(group) == 2 else "All"
        return f"{whole} decide “{level_text(decided[0].result.decision)}”. "
    sides = (f"“{level_text(label)}” in {joined(names)}" for label, names in by_class.items())
    return f"The decisions differ: {'; '.join(sides)}. "


def _verdict(group: Sequence[LabelledResult[Shapley]]) -> str:
    results = [labelled.result for labelled in group]
    outcome, found, total = results[0].outcome, disagreements(results), mean_total(results)
    span = units.levels(outcome, [labelled.result.prediction for labelled in group])
    lead = f"For {group[0].who} the models predict {span}"
    if not found and disagreements(results, proven=False):
        return f"{lead}. The samples are too few to tell whether their reasons differ."
    averages = [labelled.result.baseline for labelled in group]
    if np.ptp(averages) > max(SPREAD * total, noise(results)):
        lead += f", starting from different averages ({units.levels(outcome, averages)})"
        if not found:
            return f"{lead}, but their reasons are much the same."
    if not found:
        alike = np.ptp([r.prediction for r in results]) <= 2 * SPREAD * total + noise(results)
        return (
            f"{lead}, and for much the same reasons."
            if alike
            else f"{lead}. They differ a little on many variables."
        )
    largest = max(abs(end[1]) for disputed in found for end in (disputed.high, disputed.low))
    named = [
        "{} ({} in {}, {} in {})".format(
            disputed.variable.label,
            *(
                part
                for model, value in (disputed.high, disputed.low)
                for part in (units.signed(outcome, value, largest), model)
            ),
        )
        for disputed in found
    ]
    verdict = among(results[0], f"they disagree on {some_of(named, MAX_NAMED)}", "compared with")
    return f"{lead}. {verdict}"


def observations(series: Sequence[LabelledResult[Difference]], other: str) -> str:
    outcome, who = series[0].result.outcome, series[0].who
    gaps = [labelled.result.prediction - labelled.result.baseline for labelled in series]
    lead, largest = f"The {outcome.name} for {who} is", leaders(series)
    if max(map(abs, gaps)) <= noise([labelled.result for labelled in series]):
        rest = f"the differences cancel out, the largest being {largest}" if largest else ""
        return f"{lead} the same as for {other}: {rest or 'nothing in which they differ counts'}."
    way = "higher" if min(gaps) >= 0 else "lower" if max(gaps) <= 0 else "higher or lower"
    gap_words = f"{units.sizes(outcome, gaps)} {way} than"
    if outcome.contributions == "logs":
        gap_words = f"{units.numbers(np.exp(gaps))} times that"
    reason = leaders([_towards(labelled, gap) for labelled, gap in zip(series, gaps, strict=True)])
    against = "" if reason == largest else f" The largest single difference is {largest}."
    return f"{lead} {gap_words} for {other}. The biggest reason is {reason}.{against}"


def _towards(labelled: LabelledResult[Difference], gap: float) -> LabelledResult[Difference]:
    """With only the contributions that go the way of the gap."""
    table = labelled.result.table
    kept = table["contribution"].where(table["contribution"] * gap > 0, 0)
    return labelled.holding(replace(labelled.result, table=table.assign(contribution=kept)))
