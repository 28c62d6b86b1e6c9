"""Sentences for break-down and SHAP."""

from collections.abc import Sequence

from ...explain.methods.helpers.disagreement import freedom
from ...explain.methods.helpers.noise import lead_margin, margin
from ...explain.results import Attribution, BreakDown, Shapley
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import among, contrasted, joined, settings, some_of, stop, term_name

#: Order matters where it moves a contribution by this share of all the contributions.
ORDER_SHARE = 0.02


def break_down(series: Sequence[LabelledResult[BreakDown]]) -> str:
    groups = by_observation(series)
    clauses = []
    for group in groups:
        outcome, who = group[0].result.outcome, group[0].who
        start = stop(outcome, [labelled.result.baseline for labelled in group], unit=False)
        end = stop(outcome, [labelled.result.prediction for labelled in group])
        start = f"an average {start}" if start.startswith("between") else f"the average of {start}"
        goal = f"a prediction {end}" if end.startswith("between") else end
        way = f"on the way from {start} to {goal}, " if len(groups) == 1 else ""
        if leading := leaders(group):
            clauses.append(f"{way}the biggest step for {who} is {leading}")
        else:
            clauses.append(f"no step moves {who} from the average of {end}")
    return _compared(series, clauses)


def shapley(series: Sequence[LabelledResult[Shapley]]) -> str:
    groups = by_observation(series)
    clauses = []
    for group in groups:
        leading = leaders(group)
        clause = f"what matters most for {group[0].who} is {leading}"
        tiers, *others = {_top_two(labelled.result, len(group)) for labelled in group}
        if len(groups) == 1 and not others and len(tiers) == 2:
            second = _describe(group, tiers[1])
            clause += f", then {second.replace('multiplies the prediction', 'multiplies it')}"
        clauses.append(
            clause if leading else f"no variable moves the prediction for {group[0].who}"
        )
    return _compared(series, clauses)


def _compared(series: Sequence[LabelledResult[Attribution]], clauses: Sequence[str]) -> str:
    return among(series[0].result, "; ".join(clauses), "compared with")


def leave_one_out(series: Sequence[LabelledResult[Attribution]]) -> tuple[str, str]:
    """The sentence, and the note that these do not add up."""
    clauses = [
        f"with all else known, what counts most for {group[0].who} is {leading}"
        if (leading := leaders(group))
        else f"with all else known, no variable counts for {group[0].who}"
        for group in by_observation(series)
    ]
    first = series[0].result
    total, gap = first.table["contribution"].sum(), first.prediction - first.baseline
    made, needed = (units.signed(first.outcome, v, max(abs(total), abs(gap))) for v in (total, gap))
    adds = first.outcome.contributions == "differences"
    verb, gap_name = ("add", "gap from") if adds else ("multiply", "ratio to")
    note = (
        f"These need not {verb} up: in {series[0].name_among(series)} they make {made}, and the "
        f"{gap_name} the average is {needed}."
    )
    return _compared(series, clauses), note


def order_matters(pairs: Sequence[tuple[LabelledResult[BreakDown], Shapley]]) -> str:
    """The clearest case of a step that differs from its variable's Shapley value, if any."""
    worst, words = ORDER_SHARE, ""
    for labelled, shap in pairs:
        values, errors = shap.by_term(), shap.by_term("std_error")
        total, outcome = sum(map(abs, values.values())), shap.outcome
        for term, step in zip(
            labelled.result.terms, labelled.result.table["contribution"], strict=True
        ):
            names = [setting.variable.name for setting in term]
            mean = sum(values[name] for name in names)
            error = sum(errors[name] for name in names)
            gap = abs(step - mean) - margin(error, len(values) * len(pairs), freedom([shap]))
            if gap > _noise(shap) and gap / max(total, gap) > worst:
                worst = gap / max(total, gap)
                here, overall = (units.signed(outcome, v, max(total, gap)) for v in (step, mean))
                words = (
                    f"Order matters: in {labelled.name_among([pair[0] for pair in pairs])}, "
                    f"{term_name(term)} gets {here} here but {overall} over all orders (SHAP)."
                )
    return words


def _noise(result: Attribution) -> float:
    # Rounding in a log is relative, however near the log is to 0.
    least = result.outcome.contributions == "logs"
    return units.NOISE * max(abs(result.baseline), abs(result.prediction), least)


def _top_two(result: Attribution, models: int) -> tuple[tuple[str, ...], ...]:
    """The largest term with any that tie with it, and then the same of the rest.

    Sampled values tie unless the gap is beyond their errors, which may pull opposite ways.
    """
    sizes = {term: abs(v) for term, v in result.by_term().items() if abs(v) > _noise(result)}
    errors = result.by_term("std_error") if isinstance(result, Shapley) else dict.fromkeys(sizes, 0)
    reach, tiers = lead_margin(1, models, freedom([result])), list[tuple[str, ...]]()
    while sizes and len(tiers) < 2:
        top = max(sizes, key=sizes.__getitem__)
        least = sizes[top] * (1 - 1e-6) - reach * errors[top]
        tiers.append(tuple(sorted(t for t in sizes if sizes[t] + reach * errors[t] >= least)))
        sizes = {term: size for term, size in sizes.items() if term not in tiers[-1]}
    return tuple(tiers)


def leaders(group: Sequence[LabelledResult[Attribution]]) -> str:
    """The largest contribution, and in which models if they differ."""
    groups_by_answer: dict[tuple[str, ...], list[LabelledResult[Attribution]]] = {}
    for labelled in group:
        if ranked := _top_two(labelled.result, len(group)):
            groups_by_answer.setdefault(ranked[0], []).append(labelled)
    return contrasted(
        _describe(camp, terms)
        + (f" in {joined(labelled.model for labelled in camp)}" if len(camp) < len(group) else "")
        for terms, camp in groups_by_answer.items()
    )


def _describe(group: Sequence[LabelledResult[Attribution]], terms: Sequence[str]) -> str:
    first = group[0].result
    known = dict(zip(first.by_term(), first.terms, strict=True))
    values = [labelled.result.by_term()[term] for labelled in group for term in terms]
    size = units.sizes(first.outcome, values)
    if len(terms) > 1:
        return f"a tie between {some_of([settings(known[t]) for t in terms])}, worth {size} each"
    return f"{settings(known[terms[0]])}, which {units.change(first.outcome, values)}"
