"""Sentences for counterfactuals."""

from collections.abc import Sequence

from ...explain.results import Counterfactuals, Suggestion
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import counted, joined, settings, with_unit

CAVEAT = "This describes the model, not cause and effect."


def in_words(found: Suggestion, limit: int = 3) -> str:
    """To follow "if": Duration were 24 months instead of 48."""
    parts = []
    for change in found.changes:
        variable, (before, after) = change.variable, change.texts
        if variable.has_levels:
            before, after = f"“{before}”", f"“{after}”"
        parts.append(f"{variable.label} were {with_unit(variable, after)} instead of {before}")
    if len(parts) > limit:
        parts[limit - 1 :] = [f"{len(parts) - limit + 1} more values changed"]
    return joined(parts)


def counterfactuals(series: Sequence[LabelledResult[Counterfactuals]]) -> str:
    return " ".join(map(_for_one_observation, by_observation(series)))


def _for_one_observation(group: Sequence[LabelledResult[Counterfactuals]]) -> str:
    subject = f"the {group[0].result.outcome.name} for {group[0].who}"
    solved = [labelled for labelled in group if labelled.result.suggestions]
    stuck = [labelled for labelled in group if not labelled.result.suggestions]
    clauses = []
    if solved:
        result, found = solved[0].result, solved[0].result.suggestions[0]
        now, then = (units.level(result.outcome, v) for v in (result.prediction, found.prediction))
        end = units.levels(result.outcome, [found.prediction])
        way = "rise" if found.prediction > result.prediction else "fall"
        move = f"{way} from {now} to {end}" if now != then else f"{way} just enough, to {end},"
        where = f"in {solved[0].model}, " if len(group) > 1 else ""
        clauses.append(
            f"{where}{subject} would {move} if {in_words(found)}"
            if found.changes
            else f"{where}{subject} is already at the target, {end}"
        )
    if stuck:
        results = [labelled.result for labelled in stuck]
        outcome = results[0].outcome
        where = f"in {joined(labelled.model for labelled in stuck)}, " if len(group) > 1 else ""
        none = (
            "no allowed change takes"
            if all(result.exact for result in results)
            else "the search found no allowed change that takes"
        )
        goal = units.levels(outcome, [result.target for result in results])
        closest = units.levels(outcome, [result.closest for result in results])
        what, closest = (
            "it" if solved else subject,
            "just short of it" if closest == goal else closest,
        )
        clauses.append(f"{where}{none} {what} to {goal}: the closest is {closest}")
    return units.capital("; ".join(clauses)) + "."


def rules(series: Sequence[LabelledResult[Counterfactuals]]) -> str:
    """What was held back, and a warning where the only way is unlike the data."""
    parts = []
    for kind, singular, many in (
        ("fixed", "is fixed", "are fixed"),
        ("limited", "is limited", "are limited"),
    ):
        labels = list(dict.fromkeys(v.label for s in series for v in getattr(s.result, kind)))
        if labels:
            names = joined(labels) if len(labels) <= 4 else counted(len(labels), "variable")
            parts.append(f"{names} {singular if len(labels) == 1 else many}.")
    if any(labelled.result.aggregated for labelled in series):
        parts.append("Only common values and round numbers were tried.")
    if odd := [s.oddity for labelled in series for s in labelled.result.suggestions if s.oddity]:
        parts.append(f"No row in the data is near {settings(odd[0])}, so that way is a guess.")
    return " ".join(parts)
