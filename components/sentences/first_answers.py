"""What a card says while it shows a first answer: no more than its errors can carry."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...explain.results import (
    Attribution,
    Counterfactuals,
    Importance,
    Interactions,
    LeaveOneOut,
    Lime,
    Neighbours,
    Oscillations,
    Profile,
    Result,
    Shapley,
    ShapleyValues,
)
from ...explain.results.drift import Drift
from ...explain.results.fairness import FairnessReasons
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import among, rounded, term_name, value_with_unit
from .footer import TINY_COHORT

_CAREFUL = (Drift, FairnessReasons, Neighbours, Shapley)
_TOO_EARLY = "This is a first look, and it is too early to say more."
_RANKED = {
    Attribution: "contribution",
    Importance: "importance",
    Interactions: "h2",
    Lime: "weight",
    Oscillations: "importance",
}
_LEADS = {
    LeaveOneOut: "with all else known, {} counts most",
    Attribution: "the biggest step is {}",
    Importance: "the model relies most on {}",
    Interactions: "the pair that works together most is {}",
    Lime: "the strongest rule is {}",
    Oscillations: "the prediction swings most with {}",
}


def tentative(answers: Iterable[Sequence[LabelledResult[Any]]]) -> str:
    """The sentence in place of a card's own and of its note, or "" if those can stand.

    `answers` has the series of each of the card's calls, beginning with those of the chart.
    """
    calls = [[labelled.result for labelled in series] for series in answers]
    results = [result for series in calls for result in series]
    if all(map(_keeps_its_sentence, results)):
        return ""
    # Where several kinds of curve share a chart, the question is how they differ.
    one_kind = len({type(r) for r in results if isinstance(r, Profile)}) < 2
    claim, *others = {_claim(result) for result in calls[0]}
    if others or not (claim and one_kind):
        return _TOO_EARLY
    return among(calls[0][0], f"at first sight, {claim}")


def _keeps_its_sentence(result: Result) -> bool:
    """Some sentences allow for their errors, or rest on nothing that is rough."""
    if isinstance(result, ShapleyValues) and result.rows_covered >= TINY_COHORT:
        return True
    if isinstance(result, Drift) and result.first_answer and not result.first_answer.basis:
        # From some of the rows, a change that is not found may still be there.
        return False
    return result.first_answer is None or isinstance(result, _CAREFUL)


def _claim(result: Result) -> str:
    if isinstance(result, Counterfactuals):
        if any(suggestion.changes for suggestion in result.suggestions):
            found = "risks" if result.is_risk else "ways"
            return f"these {found} exist, and the full search may find smaller changes"
        return ""
    if isinstance(result, Drift):
        changed = result.having("matters", "unclear", "harmless")
        return f"{changed[0].label} has changed" if changed else ""
    if isinstance(result, Profile):
        return "" if getattr(result, "groups", ()) else _contrast(result)
    lead = next((words for kind, words in _LEADS.items() if isinstance(result, kind)), "")
    return lead.format(name) if lead and (name := _leader(result)) else ""


def _margins(result: Result) -> Any:
    return 2 * np.asarray(result.table.get("std_error", np.zeros(len(result.table))))


def _leader(result: Any) -> str:
    """What is ahead of everything else, and of no effect at all, by more than both their errors."""
    column = next(name for kind, name in _RANKED.items() if isinstance(result, kind))
    table = (result.additive() if isinstance(result, Attribution) else result).table
    values = table[column].to_numpy(float)
    sizes = values - result.ratio if isinstance(result, Importance) else np.abs(values)
    if not len(sizes):
        return ""
    top, margins = int(sizes.argmax()), _margins(result)
    if sizes[top] - margins[top] <= np.delete(sizes + margins, top).max(initial=0):
        return ""
    if isinstance(result, Attribution):
        return term_name(result.terms[top])
    return str(table["condition"].iloc[top]) if isinstance(result, Lime) else result.labels[top]


def _contrast(profile: Profile) -> str:
    """The two ends of a curve or else its surest peak and trough, if they clearly differ."""
    heights, margins, variable = profile.table["y"].to_numpy(), _margins(profile), profile.variable
    lows, highs = heights - margins, heights + margins
    ends = [] if variable.has_levels else [(0, -1), (-1, 0)]
    for top, bottom in [*ends, (int(lows.argmax()), int(highs.argmin()))]:
        if lows[top] - highs[bottom] > 1e-9 * np.abs(heights).max():
            above, below = (
                value_with_unit(variable, rounded(variable, profile.grid[point]))
                for point in (top, bottom)
            )
            subject = f"the {profile.outcome.name}"
            return f"{subject} is higher where {variable.label} is {above} than at {below}"
    return ""
