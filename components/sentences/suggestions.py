"""Sentences for counterfactuals."""

from collections.abc import Sequence
from typing import Any

from ...explain.results import Counterfactuals, Suggestion
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import counted, joined, with_unit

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


def decision_words(words: str) -> str:
    """A class as a decision, in quotation marks so that any label fits a sentence."""
    return words if words.startswith("“") else f"“{words}”"


def counterfactuals(series: Sequence[LabelledResult[Counterfactuals]]) -> str:
    return " ".join(map(_for_one_observation, by_observation(series)))


def _for_one_observation(group: Sequence[LabelledResult[Counterfactuals]]) -> str:
    def where(some: Sequence[LabelledResult[Counterfactuals]]) -> str:
        return f"in {joined(labelled.model for labelled in some)}, " if len(group) > 1 else ""

    subject = f"the {group[0].result.outcome.name} for {group[0].who}"
    safe = [labelled for labelled in group if labelled.result.is_risk]
    solved = [s for s in group if not s.result.is_risk and s.result.suggestions]
    stuck = [s for s in group if not s.result.is_risk and not s.result.suggestions]
    clauses = [where(solved[:1]) + _way(solved[0].result, subject)] if solved else []
    if stuck:
        clauses.append(where(stuck) + _no_way([s.result for s in stuck], subject, bool(solved)))
    sentences = ["; ".join(clauses)] if clauses else []
    if safe:
        sentences.append(where(safe) + _has_it(safe))
    if safe and not clauses:
        exposed = [labelled for labelled in safe if labelled.result.suggestions]
        sentences.append(_risk(exposed[0], where(exposed[:1])) if exposed else _no_risk(safe))
    return " ".join(f"{units.capital(sentence)}." for sentence in sentences)


def _decision(result: Counterfactuals, label: Any) -> str:
    return decision_words(result.class_words[label])


def _move(result: Counterfactuals, found: Suggestion) -> str:
    now, then = (units.level(result.outcome, v) for v in (result.prediction, found.prediction))
    end = units.levels(result.outcome, [found.prediction])
    way = "rise" if found.prediction > result.prediction else "fall"
    return f"{way} from {now} to {end}" if now != then else f"{way} just enough, to {end},"


def _way(result: Counterfactuals, subject: str) -> str:
    found = result.suggestions[0]
    if not found.changes:
        level = units.levels(result.outcome, [found.prediction])
        return f"{subject} is already at the target, {level}"
    words = f"{subject} would {_move(result, found)} if {in_words(found)}"
    if result.changes_decision:
        return f"{words}, which changes the decision to {_decision(result, found.decision)}"
    return words


def _no_way(results: Sequence[Counterfactuals], subject: str, named: bool) -> str:
    first, outcome = results[0], results[0].outcome
    exact = all(result.exact for result in results)
    none = "no allowed change" if exact else "the search found no allowed change that"
    closest = units.levels(outcome, [result.closest for result in results])
    targets = [result.target for result in results if result.target is not None]
    if len(targets) < len(results):
        aim = "" if first.wanted is None else f" to {_decision(first, first.wanted)}"
        return f"{none} turns the decision{aim}: at the closest, {subject} is {closest}"
    goal = units.levels(outcome, targets)
    closest = "just short of it" if closest == goal else closest
    return f"{none} takes {'it' if named else subject} to {goal}: the closest is {closest}"


def _has_it(safe: Sequence[LabelledResult[Counterfactuals]]) -> str:
    result, who = safe[0].result, safe[0].who
    if result.changes_decision:
        return f"{who} already has the wanted decision, {_decision(result, result.wanted)}"
    outcome, targets = result.outcome, [s.result.target or 0 for s in safe]
    higher = result.wanted == ("higher" if result.decision is None else outcome.target_class)
    side = f"at or {'above' if higher else 'below'} the target of {units.levels(outcome, targets)}"
    return f"the {outcome.name} for {who} is already {side}"


def _risk(labelled: LabelledResult[Counterfactuals], where: str) -> str:
    result, found = labelled.result, labelled.result.suggestions[0]
    move = f"the {result.outcome.name} would {_move(result, found)}".removesuffix(",")
    return f"{where}that is at risk if {in_words(found)}: {move}"


def _no_risk(safe: Sequence[LabelledResult[Counterfactuals]]) -> str:
    if all(labelled.result.exact for labelled in safe):
        return "no allowed change would lose that"
    return "the search found no allowed change that would lose that"


def rules(series: Sequence[LabelledResult[Counterfactuals]]) -> str:
    """What was held back."""
    parts = []
    for kind, singular, many in (
        ("fixed", "is fixed", "are fixed"),
        ("limited", "is limited", "are limited"),
        ("outside", "has to move into its range", "have to move into their ranges"),
        ("stranded", "has too few rows in its range", "have too few rows in their ranges"),
    ):
        labels = list(dict.fromkeys(v.label for s in series for v in getattr(s.result, kind)))
        if labels:
            names = joined(labels) if len(labels) <= 4 else counted(len(labels), "variable")
            parts.append(f"{names} {singular if len(labels) == 1 else many}.")
    if astray := [s for s in series if s.result.left_data and not s.result.suggestions]:
        names = joined(dict.fromkeys(s.name_among(series) for s in astray))
        whose = f" for {names}" * (len(astray) < len(series))
        parts.append(f"The only ways found{whose} lead where the data has too few rows to rely on.")
    return " ".join(parts)
