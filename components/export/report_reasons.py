"""The sections of a report's first page on what counted, and on what could change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...explain.formatting import NOISE, number
from ...explain.results import Counterfactuals, Setting, Shapley, Suggestion
from ...explain.results.attributions import GroupSetting
from ..catalog.counterfactuals import beside_target
from ..formatting import units
from ..formatting.json_values import as_json
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted, joined
from ..sentences import suggestions
from .report_case import Case, Section, change_words, class_text, short, value_text

#: The most lines on each side, and the most ways.
MAX_REASONS, MAX_WAYS = 5, 3
#: A way with more changes than the first number is given only if there is no shorter one.
FEW_CHANGES, MAX_CHANGES = 4, 16
#: By the direction that is wanted: the heading of what raises the prediction, and what lowers it.
_SIDES = {
    1: ("In favour", "Against"),
    -1: ("Against", "In favour"),
    0: ("Raises it", "Lowers it"),
}


def members(term: Sequence[Setting]) -> Sequence[Setting]:
    return term[0].members if isinstance(term[0], GroupSetting) else term


def by_size(result: Shapley) -> list[str]:
    """The variables' names, from the one that counted most."""
    order = np.argsort(-result.table["contribution"].abs().to_numpy(), kind="stable")
    return [setting.variable.name for place in order for setting in members(result.terms[place])]


def reasons(case: Case) -> Section:
    result, outcome, direction = case.reasons, case.outcome, case.direction
    values = result.table["contribution"].to_numpy()
    order = [p for p in np.argsort(-abs(values), kind="stable") if not _is_zero(result, values[p])]
    sides, largest = [], float(abs(values).max())
    for sign, heading in zip((1, -1), _SIDES[direction], strict=True):
        lines = [(_term_text(result.terms[p]), values[p]) for p in order if sign * values[p] > 0]
        if len(lines) > MAX_REASONS:
            rest = [value for _, value in lines[MAX_REASONS - 1 :]]
            lines[MAX_REASONS - 1 :] = [(f"{len(rest)} smaller ones together", sum(rest))]
        items = [
            {"text": text, "contribution": float(value), "amount": _signed(case, value, largest)}
            for text, value in lines
        ]
        sides.append({"heading": heading, "raises": sign > 0, "items": items})
    answer = [
        f"These details take the {_noun(case)} from the average, {case.level(result.baseline)}, to "
        f"{case.level(result.prediction)}."
        if order
        else f"No detail moves the {outcome.name} away from the average."
    ]
    answer += ["Points are percentage points."] * (outcome.scale == "probability")
    answer += ["The amounts are estimates."] * (not result.exact)
    question = "What counts against, and what in favour?" if direction else "What counted?"
    return Section(question, answer, {"sides": sides[::-1] if direction > 0 else sides})


def _noun(case: Case) -> str:
    return "chance" if case.outcome.scale == "probability" else case.outcome.name


def _is_zero(result: Shapley, value: float) -> bool:
    return abs(value) <= NOISE * max(abs(result.baseline), abs(result.prediction))


def _term_text(term: Sequence[Setting]) -> str:
    variable = term[0].variable
    if isinstance(term[0], GroupSetting):
        return f"{short(variable.label)} ({short(term[0].text)})"
    return f"{short(variable.label)}: {value_text(variable, term[0].code)}"


def _signed(case: Case, value: float, largest: float) -> str:
    """All to the same decimals, so that a reader can add them up."""
    text = units.signed(case.outcome, value, largest)
    return f"{'about 0' if text == '0' else text} {units.difference_unit(case.outcome)}".strip()


def changes(case: Case) -> Section:
    result: Counterfactuals | None = case.found("ways")
    if result is None:
        return Section("What could change it?", case.report.problems["ways"], {"ways": []})
    result = beside_target(result)
    series = [LabelledResult(result, observation=case.who)]
    found = [way for way in result.suggestions if way.changes]
    found = [way for way in found if len(way.changes) <= FEW_CHANGES][:MAX_WAYS] or found[:1]
    if found:
        answer = [_lead_in(case, result, found)]
    else:
        answer = [suggestions.counterfactuals(series)]
        answer += ["These help most, but none is enough by itself:"] * bool(result.partial)
    ways = [_way(case, result, way, bool(found)) for way in found or result.partial[:MAX_WAYS]]
    facts = {
        "outcome": result.outcome.name,
        "target": result.target,
        "is_risk": result.is_risk,
        "ways": ways,
        "note": _note(result),
    }
    question = "What could put it at risk?" if result.is_risk else "What could change it?"
    return Section(question, answer, facts)


def _note(result: Counterfactuals) -> str:
    labels = [short(variable.label) for variable in result.fixed]
    names = joined(labels, "or") if 0 < len(labels) <= 4 else counted(len(labels), "fixed detail")
    parts = [
        f"No change to {names} is suggested." * bool(labels),
        suggestions.rules([LabelledResult(replace(result, fixed=()))]),
        "This is what the model would answer, and no promise of what would really happen.",
    ]
    return " ".join(filter(None, parts))


def _lead_in(case: Case, result: Counterfactuals, found: Sequence[Suggestion]) -> str:
    subject = "Any one of these" if len(found) > 1 else "This"
    if result.changes_decision and result.is_risk:
        return f"Nothing needs to change. {subject} would lose the wanted decision:"
    if result.changes_decision:
        decisions = {way.decision for way in found}
        to = f" to {case.quoted(decisions.pop())}" if len(decisions) == 1 else ""
        return f"{subject} would be enough to change the decision{to}:"
    typed = case.view.option_values("counterfactuals")["target"] is not None
    level = units.levels(result.outcome, [result.target or 0])
    target = f"the {'target' if typed else 'average'} of {level}"
    if result.is_risk:
        return f"It is already on the wanted side of {target}. {subject} would lose that:"
    return f"{subject} would be enough to reach {target}:"


def _way(case: Case, result: Counterfactuals, way: Suggestion, enough: bool) -> dict[str, Any]:
    texts = [change_words(change.variable, *change.texts) for change in way.changes]
    if len(texts) > MAX_CHANGES:
        texts[MAX_CHANGES - 1 :] = [counted(len(texts) - MAX_CHANGES + 1, "more change")]
    verdict = "a risk" if result.is_risk else "enough" if enough else "not enough"
    if case.decision and enough and not result.changes_decision:
        verdict = "same decision" if way.decision == result.decision else case.words(way.decision)
    elif enough and result.wanted is None and len(result.class_words) > 2:
        verdict = case.words(way.decision)
    return {
        "text": joined(texts),
        "values": {c.variable.name: as_json(c.variable, c.value) for c in way.changes},
        "prediction": way.prediction,
        "prediction_text": units.levels(result.outcome, [way.prediction]),
        "decision": class_text(way.decision),
        "is_enough": enough,
        "verdict": verdict,
    }


def sensitive(case: Case) -> Section:
    """Each is stated by itself, however small it is and whatever group it is in."""
    schema, names = case.view.workspace.dataset.schema, case.view.sensitive
    if not names:
        answer = (
            "No detail was marked as sensitive for this report. The model used only the details "
            "at the foot of this page."
        )
        return Section("Did a sensitive detail count?", [answer], {"variables": []})
    stated = [_sensitive(case, name) for name in names]
    sentences = [sentence for sentence, _ in stated]
    if not all(facts["is_used"] for _, facts in stated):
        sentences.append("Other details can still stand in for one that the model is not given.")
    if case.view.cohort and case.found("sensitive"):
        sentences.append("Here the comparison is with all cases of the table.")
    labels = [short(schema[name].label) for name in names]
    subject = joined(labels, "or") if len(labels) <= 3 else "a sensitive detail"
    return Section(f"Did {subject} count?", sentences, {"variables": [f for _, f in stated]})


def _sensitive(case: Case, name: str) -> tuple[str, dict[str, Any]]:
    label = short(case.view.workspace.dataset.schema[name].label)
    result: Shapley = case.found("sensitive") or case.reasons
    place = next(
        (p for p, t in enumerate(result.terms) if name in (s.variable.name for s in members(t))),
        None,
    )
    facts: dict[str, Any] = {"variable": name, "is_used": place is not None, "contribution": 0.0}
    if place is None:
        return f"{label} did not count: the model is not given it.", facts
    [setting] = result.terms[place]
    value, error = result.table[["contribution", "std_error"]].iloc[place].tolist()
    subject = f"{label} ({value_text(setting.variable, setting.code)})"
    if isinstance(setting, GroupSetting):
        subject = f"The group “{short(setting.variable.label)}”, which holds {label},"
    if _is_zero(result, value):
        words = f"{subject} is given to the model, but made no difference here"
    else:
        side = {1: " in favour", -1: " against", 0: ""}[case.direction * (1 if value > 0 else -1)]
        size = units.sizes(case.outcome, [value])
        spread = number(2 * error * units.factor(case.outcome), 2)
        noun = _noun(case)
        words = (
            f"{subject} counted{side}: it {'raised' if value > 0 else 'lowered'} the {noun} by "
            f"{size}{f', give or take {spread}' * (error > 0)}"
        )
    facts["contribution"] = value
    alone: Counterfactuals | None = case.found(f"alone {name}")
    if alone is not None and alone.tried <= 1:
        unknown = "The other cases have no other common value, so it may matter more than that."
        return f"{words}. {unknown}", facts
    if alone is None or case.decision is None:
        return f"{words}.", facts
    facts["changes_decision_alone"] = bool(alone.suggestions) or alone.left_data
    return f"{words}. {_alone(case, alone, label)}", facts


def _alone(case: Case, result: Counterfactuals, label: str) -> str:
    """Whether the decision hangs on one variable, from a search in which all others are fixed."""
    if result.suggestions:
        found = result.suggestions[0]
        other = value_text(found.changes[0].variable, found.changes[0].code)
        decided = case.quoted(found.decision)
        return f"With only {label} changed, to {other}, the decision would be {decided}."
    if result.left_data:
        return f"Another {label} could change the decision, but few such cases are known."
    explained = result.outcome.target_class
    if len(result.class_words) > 2 and result.decision != explained:
        return f"Changing only {label} would not lead to {case.quoted(explained)}."
    return f"Changing only {label} would not change the decision."
