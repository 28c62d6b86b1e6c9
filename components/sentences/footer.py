"""The small print: class, scale, rows used, exactness and the engine's path."""

from collections.abc import Sequence

from ...explain.data.variables import level_text
from ...explain.results import Importance, Result, Shapley, ShapleyGroups, ShapleyValues
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted, joined

_SCALES = {
    "probability": "probability",
    "log_odds": "log-odds",
    "raw_score": "raw score (centred log-probability)",
    "score": "decision score",
}


def footer(series: Sequence[LabelledResult[Result]], precision: str = "") -> str:
    """`precision` replaces the usual word on sampling."""
    results = [labelled.result for labelled in series]
    scales = (_SCALES.get(r.outcome.scale) or units.capital(r.outcome.name) for r in results)
    losses = [f"loss: {result.loss}" for result in results[:1] if isinstance(result, Importance)]
    parts = [*_classes(results), joined(dict.fromkeys(scales)), *losses, _rows(results)]
    if left_out := max(result.rows_left_out for result in results):
        parts.append(f"{counted(left_out, 'row')} with missing values left out")
    if results[0].aggregated:
        parts.append("aggregated")
    return " · ".join([*parts, precision or _precision(results), _paths(results)])


def _classes(results: Sequence[Result]) -> list[str]:
    first = results[0]
    if first.outcome.target_class is None:
        return []
    name = f"“{level_text(first.outcome.target_class)}”"
    if not (isinstance(first, Importance) and first.all_classes):
        return [f"Class {name}"]
    beside = any(isinstance(result, Importance) and result.for_class for result in results)
    return ["All classes" + f", and {name} against the rest" * beside]


def _paths(results: Sequence[Result]) -> str:
    names = list(dict.fromkeys(result.path for result in results))
    return f"{joined(names)} path{'s' * (len(names) > 1)}"


def _rows(results: Sequence[Result]) -> str:
    fewest, most = (pick(result.rows_used for result in results) for pick in (min, max))
    given = results[0].rows_given
    if fewest < most:
        return f"{fewest:,}–{most:,} rows"
    return counted(most, "row") if most in (1, given) else f"{most:,} of {given:,} rows"


def _precision(results: Sequence[Result]) -> str:
    errors = [r.table["std_error"].max() for r in results if isinstance(r, Shapley) and not r.exact]
    errors += [
        r.typical_error
        for r in results
        if isinstance(r, ShapleyValues | ShapleyGroups) and not r.exact
    ]
    if errors:
        return f"sampled, ± {units.sizes(results[0].outcome, [2 * max(errors)])}"
    return "exact" if all(result.exact for result in results) else "sampled"
