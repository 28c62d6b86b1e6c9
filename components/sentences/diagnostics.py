"""Sentences for local diagnostics."""

from collections.abc import Sequence

from ...explain.methods.helpers.significance import ALPHA
from ...explain.results import Neighbours, Setting
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import among, counted, joined, settings


def neighbours(series: Sequence[LabelledResult[Neighbours]]) -> str:
    clauses, everyone = [], "the whole cohort" if series[0].result.cohort else "all rows"
    for group in by_observation(series):
        outcome = group[0].result.outcome
        near = units.sizes(outcome, [labelled.result.mean_error for labelled in group])
        all_rows = [labelled.result.overall_error for labelled in group]
        rows = counted(group[0].result.count, "row")
        subject = "the model is" if len(group) == 1 else "the models are"
        clauses.append(
            f"on the {rows} most like {group[0].who}, {subject} off by {near} on average, "
            f"against {units.sizes(outcome, all_rows, unit=False)} on {everyone}"
            f"{_bias(group, len(series))}"
        )
    return among(series[0].result, "; ".join(clauses))


def familiarity(series: Sequence[LabelledResult[Neighbours]]) -> str:
    """Whether each observation is like the data."""
    sentences = []
    for group in by_observation(series):
        results = (labelled.result for labelled in group)
        result = min(results, key=lambda r: (r.novelty_p_value, -len(r.oddities)))
        who, rows = group[0].who, result.cohort or "the data"
        if not result.oddities:
            sentences.append(f"No value of {who}’s, or pair of values, is unusual.")
            continue
        why = _why(result.oddities, result.aggregated)
        if result.novelty_p_value > ALPHA:
            sentences.append(f"{who} is at the edge of {rows}: {why}.")
        else:
            # A model has seen more than a cohort.
            guess = "" if result.cohort else ", so the prediction is a guess"
            sentences.append(f"{who} is unlike {rows}: {why}{guess}.")
    return " ".join(map(units.capital, sentences))


def _why(oddities: Sequence[tuple[Setting, ...]], aggregated: bool) -> str:
    """The first oddity and, of a pair, what else goes badly with the same value."""
    named = [[settings([setting]) for setting in term] for term in oddities]
    if len(named[0]) == 2:
        culprit = max(named[0], key=lambda name: sum(name in term for term in named))
        others = [name for term in named if culprit in term for name in term if name != culprit]
        return f"no row has anything like {culprit} together with {joined(others[:4], 'or')}"
    variable, code = oddities[0][0].variable, oddities[0][0].code
    if code < variable.low or code > variable.high:
        span = f"{variable.text(variable.low)} to {variable.text(variable.high)}"
        return f"{named[0][0]} is outside its {'usual ' * aggregated}{span}"
    return f"no row has anything like {named[0][0]}"


def _bias(group: Sequence[LabelledResult[Neighbours]], tests: int) -> str:
    """Which models err to one side by more than chance would in any of so many tests."""
    sides: dict[str, list[str]] = {}
    for labelled in group:
        result = labelled.result
        if result.bias_p_value < ALPHA / tests:
            sides.setdefault("low" if result.bias > 0 else "high", []).append(labelled.model)
    parts = [
        f"{joined(models)} {'tends' if len(models) == 1 else 'tend'} to predict too {side}"
        for side, models in sides.items()
    ]
    return f", and {joined(parts)} there" if parts else ""
