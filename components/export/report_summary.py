"""A report's first page for one observation, in words for someone who knows no statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...explain.results import Shapley
from ..figures.contributions import rows_for, totals
from ..figures.suggestions import change_text
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import joined
from ..sentences import agreement, attributions, diagnostics, quality, suggestions
from .report import Report

MAX_REASONS, MAX_WAYS, MAX_CHANGES = 6, 3, 4


@dataclass(frozen=True)
class Reason:
    text: str
    amount: str
    #: From −1 to 1, the largest reason being at one end.
    share: float


@dataclass(frozen=True)
class Summary:
    who: str
    outcome: str
    prediction: str
    #: What the prediction is set against: the average, and the other models.
    context: str
    why: str
    reasons: list[Reason]
    change: str
    #: Each suggestion's changes, and the prediction that they lead to.
    ways: list[tuple[str, str]]
    change_note: str
    trust: list[str]


def summaries(report: Report) -> list[Summary]:
    return [_summary(report, group) for group in by_observation(report.findings["reasons"])]


def _summary(report: Report, group: Sequence[LabelledResult[Shapley]]) -> Summary:
    """One model speaks, the first that is on, and the others are checks on it."""
    lead, outcome = group[0], group[0].result.outcome

    def of_lead(name: str) -> list[LabelledResult[Any]]:
        return [
            labelled
            for labelled in report.findings[name]
            if labelled.model == lead.model and labelled.observation in (lead.observation, "")
        ]

    ways, near, performance = of_lead("ways"), of_lead("near"), of_lead("quality")
    peers = [labelled for labelled in group if labelled.result.outcome.scale == outcome.scale]
    trust = (
        [f"{quality.table(performance)} {quality.training(performance)}".strip()]
        if performance
        else []
    )
    trust += [diagnostics.familiarity(near), diagnostics.neighbours(near)] if near else []
    trust += [agreement.models(peers)] if len(peers) > 1 else []
    if report.view.workspace.y is None:
        trust.insert(0, "The data holds no true outcomes, so the model could not be checked.")
    elif not performance or not near:
        trust += dict.fromkeys([*report.problems["quality"], *report.problems["near"]])
    found = ways[0].result.suggestions[:MAX_WAYS] if ways else ()
    return Summary(
        who=lead.who,
        outcome=outcome.name,
        prediction=units.levels(outcome, [lead.result.prediction]),
        context=_context(report, lead, peers[1:]),
        why=attributions.shapley([lead]),
        reasons=_reasons(lead),
        change=suggestions.counterfactuals(ways) if ways else " ".join(report.problems["ways"]),
        ways=[(_changes(way), units.levels(outcome, [way.prediction])) for way in found],
        change_note=f"{suggestions.rules(ways)} {suggestions.CAVEAT}".strip(),
        trust=trust,
    )


def _context(
    report: Report, lead: LabelledResult[Shapley], others: Sequence[LabelledResult[Shapley]]
) -> str:
    result, entry = lead.result, report.view.workspace.models[lead.model]
    average = units.levels(result.outcome, [result.baseline])
    words = (
        f"This is the answer of the model “{lead.model}” ({entry.description}). Its average over "
        f"{result.rows_used:,} rows of data is {average}."
    )
    if not others:
        return words
    answers = (f"{s.model} {units.levels(result.outcome, [s.result.prediction])}" for s in others)
    return f"{words} For comparison: {joined(answers)}."


def _reasons(lead: LabelledResult[Shapley]) -> list[Reason]:
    rows, outcome = rows_for([lead], by_size=True, limit=MAX_REASONS), lead.result.outcome
    values = totals(lead.result, rows)
    largest, unit = float(np.abs(values).max()), units.difference_unit(outcome)
    return [
        Reason(row.text, f"{units.signed(outcome, v, largest)} {unit}", v / (largest or 1))
        for row, v in zip(rows, values.tolist(), strict=True)
    ]


def _changes(found: Any) -> str:
    texts = [f"{change.variable.label}: {change_text(change)}" for change in found.changes]
    if len(texts) > MAX_CHANGES:
        texts[MAX_CHANGES - 1 :] = [f"{len(texts) - MAX_CHANGES + 1} more changes"]
    return "; ".join(texts) or "No change"
