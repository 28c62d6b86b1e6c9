"""Sentences for rankings of variables, and for LIME."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...explain.arrays import Floats
from ...explain.data.variables import level_text
from ...explain.data.weights import Weights
from ...explain.formatting import NOISE, fixed
from ...explain.methods.helpers.noise import lead_margin, margin
from ...explain.results import (
    Importance,
    Interactions,
    Lime,
    Noise,
    Oscillations,
    Ranking,
    Related,
    ShapleyGroups,
    ShapleyValues,
)
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import among, contrasted, counted, joined, some_of
from .profiles import only_value

#: Below this weighted R², LIME's fit is not to be relied on.
POOR_FIDELITY = 0.6


def leaders(
    group: Sequence[LabelledResult[Ranking]],
    column: str,
    amount: Callable[[list[float]], str],
    floor: float,
) -> str:
    """What ranks first above `floor`, with its amount, and in which models if they differ."""
    firsts: dict[str, dict[str, float]] = {}
    for labelled in group:
        result, values = labelled.result, labelled.result.table[column].to_numpy()
        if tied := _tied(values - floor, result.noise.get(column), len(group)):
            firsts[labelled.model] = {result.labels[i]: values[i] for i in tied}
    camps: dict[frozenset[str], list[str]] = {}
    for model, names in firsts.items():
        camps.setdefault(frozenset(names), []).append(model)

    def clause(models: Sequence[str], is_tie: bool) -> str:
        totals = Counter[str]()
        for model in models:
            totals.update(firsts[model])
        names = [name for name, _ in totals.most_common()]
        size = amount([value for model in models for value in firsts[model].values()])
        where = f" in {joined(models)}" if len(models) < len(group) else ""
        if len(names) == 1:
            return f"{names[0]} ({size}){where}"
        return f"{'a tie between' if is_tie else 'one of'} {some_of(names)} ({size}){where}"

    # Models whose ties overlap are not known to differ.
    if len(camps) > 1 and frozenset.intersection(*camps):
        return clause([*firsts], is_tie=False)
    return contrasted(clause(models, is_tie=True) for models in camps.values())


def _tied(values: Floats, noise: Noise | None, models: int) -> list[int]:
    """The places of the positive values that none of the largest is clearly ahead of."""
    doubts = lead_margin(noise.lead_errors, models, noise.freedom) if noise else np.zeros((1, 1))
    leads = np.sort(values)[::-1][: len(doubts), None] * (1 - 1e-6)
    return np.flatnonzero((values > 0) & (values >= leads - doubts).all(axis=0)).tolist()


def _sizes(group: Sequence[LabelledResult[Ranking]]) -> str:
    first = group[0].result
    floor = NOISE * abs(first.baseline)
    return leaders(
        group, "importance", lambda v: f"{units.sizes(first.outcome, v)} on average", floor
    )


def oscillations(series: Sequence[LabelledResult[Oscillations]]) -> str:
    clauses = [
        f"the prediction for {group[0].who} swings most with {top}"
        if (top := _sizes(group))
        else f"no single variable moves the prediction for {group[0].who}"
        for group in by_observation(series)
    ]
    return among(series[0].result, "; ".join(clauses), "over the values of")


def shapley_sizes(series: Sequence[LabelledResult[ShapleyValues | ShapleyGroups]]) -> str:
    top = _sizes([labelled.holding(_mean_sizes(labelled.result)) for labelled in series])
    if not top:
        return among(series[0].result, "no variable moves any prediction")
    return f"Across {series[0].result.cohort or 'the rows'}, what moves predictions most is {top}."


def _mean_sizes(result: ShapleyValues | ShapleyGroups) -> Ranking:
    """With the noise of covering only some of the rows, and of sampling their values."""
    ranking, count, errors = result.mean_sizes(), result.rows_covered, []
    for name in ranking.table["variable"]:
        weights, rows = _row_weights(result, name)
        sizes = np.abs(result.column(name)[2])
        variances = (sizes - weights.mean(sizes)) ** 2 * (1 - count / result.rows_asked)
        errors.append(np.sqrt(weights.shares**2 / rows @ (variances + result.typical_error**2)))
    noise = Noise(np.array(errors), np.add.outer(errors[:1], errors), count - 1)
    return replace(ranking, noise={"importance": noise})


def _row_weights(result: ShapleyValues | ShapleyGroups, name: str) -> tuple[Weights, Any]:
    """The weight of each of a variable's contributions, and how many rows it is the mean of."""
    if isinstance(result, ShapleyValues):
        return result.weights, 1
    groups = result.groups(name)
    return result.weights[groups.index], groups["rows"].to_numpy()


def importance(series: Sequence[LabelledResult[Importance]]) -> str:
    first, top = series[0].result, _most_missed(series)
    singles = [s.holding(s.result.for_class) for s in series if s.result.for_class]
    if top:
        over = "over all classes, " * first.all_classes
        sentence = among(first, f"{over}what hurts most when it is shuffled is {top}")
    elif any(_rises(labelled.result).max() > 0 for labelled in series):
        rows = first.cohort or counted(first.rows_used, "row")
        sentence = (
            f"No variable is clearly missed: with {rows}, any rise in the loss may be chance."
        )
    else:
        sentence = among(
            first,
            "no variable is missed: shuffling any of them leaves the predictions as good as before",
        )
    if not (singles and top):
        return sentence
    name = f"“{level_text(first.outcome.target_class)}”"
    return f"{sentence} For {name} against the rest, it is {_most_missed(singles) or 'not clear'}."


def related(pair: Related) -> str:
    return (
        f"{joined(pair.labels)} go together (association {fixed(pair.association, 2)}), so each "
        "may cover for the other."
    )


def _floor(result: Importance) -> float:
    return result.ratio + NOISE * (result.ratio or result.full_loss)


def _rises(result: Importance) -> Floats:
    return result.table["importance"].to_numpy() - _floor(result)


def _most_missed(series: Sequence[LabelledResult[Importance]]) -> str:
    """Of the models that miss some variable by more than chance would among so many."""
    first = series[0].result

    def amount(values: list[float]) -> str:
        change = (
            f"× {units.numbers(values)}" if first.ratio else f"up by {units.numbers(values, 2)}"
        )
        return f"{first.loss} {change}"

    def is_clear(result: Importance) -> bool:
        noise, tests = result.noise["importance"], len(result.table) * len(series)
        return bool((_rises(result) > margin(noise.errors, tests, noise.freedom)).any())

    unranked = [
        s
        if is_clear(s.result)
        else s.holding(replace(s.result, table=s.result.table[:0], noise={}))
        for s in series
    ]
    return leaders(unranked, "importance", amount, _floor(first))


def interactions(series: Sequence[LabelledResult[Interactions]]) -> str:
    top = leaders(
        series, "h2", lambda values: f"{units.percents(values)} of their joint effect", 0.001
    )
    if not top:
        return among(
            series[0].result, "no two variables work together: their effects simply add up"
        )
    return among(series[0].result, f"the pair that works together most is {top}")


def strongest_interaction(series: Sequence[LabelledResult[Interactions]]) -> str:
    """H² is a share, so the pair that moves the prediction most may be another."""
    if all(labelled.result.table["strength"].argmax() == 0 for labelled in series):
        return ""
    outcome = series[0].result.outcome
    top = leaders(series, "strength", lambda values: units.sizes(outcome, values), 0)
    return f"In size, the largest interplay is {top}." if top else ""


def lime(series: Sequence[LabelledResult[Lime]]) -> str:
    clauses = []
    for group in by_observation(series):
        groups_by_answer: dict[tuple[str, ...], list[LabelledResult[Lime]]] = {}
        for labelled in group:
            table, noise = labelled.result.table, labelled.result.noise
            if tied := _tied(table["weight"].abs().to_numpy(float), noise, len(group)):
                conditions = tuple(sorted(table["condition"].iloc[tied]))
                groups_by_answer.setdefault(conditions, []).append(labelled)
        rules = contrasted(
            _rule(conditions, camp, len(group)) for conditions, camp in groups_by_answer.items()
        )
        who = group[0].who
        clauses.append(
            f"near {who}, the strongest rule is {rules}"
            if rules
            else f"near {who}, no simple rule moves the prediction"
        )
    return _poor_fit(series) + among(series[0].result, "; ".join(clauses), "compared with")


def _rule(conditions: Sequence[str], camp: Sequence[LabelledResult[Lime]], models: int) -> str:
    outcome, quoted = camp[0].result.outcome, [f"“{condition}”" for condition in conditions]
    tables = (labelled.result.table for labelled in camp)
    weights = [w for table in tables for w in table["weight"][table["condition"].isin(conditions)]]
    where = f" in {joined(labelled.model for labelled in camp)}" if len(camp) < models else ""
    if len(quoted) > 1:
        return f"a tie between {some_of(quoted)}, worth {units.sizes(outcome, weights)} each{where}"
    return f"{quoted[0]}, which {units.change(outcome, weights)}{where}"


def _poor_fit(series: Sequence[LabelledResult[Lime]]) -> str:
    poor = [labelled for labelled in series if labelled.result.fidelity < POOR_FIDELITY]
    if not poor:
        return ""
    names = joined(
        f"{labelled.name_among(series)} (fidelity {fixed(labelled.result.fidelity, 2)})"
        for labelled in poor
    )
    return f"Simple rules describe {names} poorly here, so do not rely on them. "


def lime_steps(series: Sequence[LabelledResult[Any]]) -> str:
    label = series[0].result.profile.variable.label
    groups_by_answer: dict[str, list[str]] = {}
    for labelled in series:
        step = (
            f"the step “{labelled.result.step_condition}”"
            if labelled.result.step_condition
            else "nothing, as it never varies"
            if only_value(labelled.result.profile)
            else "nothing, as the model ignores it"
        )
        groups_by_answer.setdefault(step, []).append(labelled.name_among(series))
    steps = [
        step + (f" in {joined(names)}" if len(groups_by_answer) > 1 else "")
        for step, names in groups_by_answer.items()
    ]
    return f"{_poor_fit(series)}LIME replaces the curve of {label} with {joined(steps)}."
