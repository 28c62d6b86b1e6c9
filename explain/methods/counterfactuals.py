"""Counterfactuals: small changes that take a prediction to a target (Wachter et al. 2018)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arguments import Observation
from ..arrays import Floats
from ..data.variables import Variable
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Change, Counterfactuals, Suggestion, common_fields
from .helpers.change_support import ChangeSupport
from .helpers.counterfactual_goal import Decision, Goal, goal_for
from .helpers.counterfactual_search import CounterfactualSearch
from .helpers.round_values import as_printed, round_values

#: "fixed", "up", "down", or the least and greatest value, of which either may be None.
Limit: TypeAlias = str | Sequence[Any]
MAX_LEVELS = 200
#: To change more variables than another suggestion does, one must be nearer by this much.
MIN_GAIN = 0.05


@with_progress_bar
def counterfactuals(
    ex: Explainer,
    obs: Observation,
    target: float | None = None,
    fixed: Iterable[str] = (),
    *,
    wanted: Any = None,
    limits: Mapping[str, Limit] | None = None,
    count: int = 3,
    values: Sequence[Floats] | None = None,
    seed: int = 0,
) -> Counterfactuals:
    """Up to `count` rows near the observation that get another decision, or reach `target`.

    Each changes another set of variables, to round values where the data has rows, and is confirmed
    by the model itself. The nearest by Gower's distance comes first. For a regression, `target`
    defaults to the average prediction. `wanted` is the class that is hoped for or, for a
    regression, "higher" or "lower". The rows lead towards it, unless the observation has it
    already: then they are ways to lose it, and the result `is_risk`. `fixed` variables never
    change, and `limits` holds others to "up", "down" or a range (least, greatest). `values` are,
    for each variable, the codes to round and choose among in place of the data's.
    """
    require_count("count", count, maximum=20)
    require_count("seed", seed, minimum=0)
    x = ex.encode(obs)
    goal = goal_for(ex, x, target, wanted)
    ex, support = goal.ex, ChangeSupport(ex, x)
    names = [fixed] if isinstance(fixed, str) else fixed
    named = {**(limits or {}), **dict.fromkeys(names, "fixed")}
    rules = {ex.position(n): checked_limit(rule) for n, rule in named.items() if not ex.ignores(n)}
    allowed = [
        _allowed(ex, support, j, None if values is None else values[j], x[j], rules.get(j))
        for j in range(len(x))
    ]
    outside = [j for j in sorted(rules) if _is_outside(ex.variables[j], x[j], rules[j])]
    stranded, start = [j for j in outside if not len(allowed[j])], x.copy()
    for j in set(outside) - set(stranded):
        start[j] = _nearest(allowed[j], x[j])
    others = [_frequent(ex, j, codes[codes != start[j]]) for j, codes in enumerate(allowed)]
    search = CounterfactualSearch(goal, x, start, others, support.holds)
    arrived = search.at_target and not (outside or goal.is_risk or isinstance(goal, Decision))
    if not (arrived or stranded):
        search.run(count, seed)
    rows = x[None] if arrived else _chosen(goal, search, count)
    found = _suggestions(goal, search, rows)
    stuck = not (found or stranded or goal.is_risk)
    partial = _suggestions(goal, search, search.helpful(count)) if stuck else ()
    all_levels = all(
        len(codes) <= MAX_LEVELS
        for v, codes in zip(ex.variables, allowed, strict=True)
        if v.has_levels
    )
    exact = (search.exhaustive and all_levels) or arrived or bool(stranded)
    fields = common_fields(ex, x, exact=exact)
    if ex.scale == "probability":
        fields["outcome"] = replace(ex.outcome, threshold=goal.target)
    return Counterfactuals(
        **fields,
        table=_table(ex, rows, found),
        prediction=ex.predict_row(x),
        target=goal.target,
        suggestions=found,
        wanted=wanted if wanted is None or not ex.classes else ex.for_class(wanted).target_class,
        is_risk=goal.is_risk,
        changes_decision=isinstance(goal, Decision),
        decision=ex.classes[goal.decisions(x[None])[0]] if ex.classes else None,
        class_words={label: ex.target.words_for(label) for label in ex.classes},
        partial=partial,
        closest=found[0].prediction if found else ex.predict_row(search.closest()),
        tried=search.tried,
        left_data=search.left_data,
        fixed=tuple(ex.variables[j] for j in sorted(rules) if rules[j] == "fixed"),
        limited=tuple(ex.variables[j] for j in sorted(rules) if rules[j] != "fixed"),
        outside=tuple(ex.variables[j] for j in outside),
        stranded=tuple(ex.variables[j] for j in stranded),
    )


def _table(ex: Explainer, rows: Floats, found: Sequence[Suggestion]) -> pd.DataFrame:
    table = pd.DataFrame({v.name: v.decode(rows[:, j]) for j, v in enumerate(ex.variables)})
    column = "prediction"
    while column in table:
        column += "_"
    table[column] = np.array([suggestion.prediction for suggestion in found], dtype=float)
    return table


def checked_limit(rule: Any) -> Limit:
    if isinstance(rule, str) and rule in ("fixed", "up", "down"):
        return rule
    if not isinstance(rule, list | tuple | np.ndarray) or np.shape(rule) != (2,):
        raise InputError(f"A limit is “fixed”, “up”, “down” or (least, greatest), not {rule!r}.")
    return tuple(rule)


def _allowed(
    ex: Explainer,
    support: ChangeSupport,
    column: int,
    offered: Floats | None,
    current: float,
    rule: Limit | None,
) -> Floats:
    """The other values that a variable may take, in order: round ones that many rows are near."""
    variable, data = ex.variables[column], ex.reference.codes[:, column]
    if rule == "fixed":
        return np.empty(0)
    given = data if offered is None else offered
    values = round_values(variable, given, data, ex.reference.weights)
    if rule is not None:
        low, high = bounds(variable, current, rule)
        # The ends of a range are the user's own round values, and it may hold no others.
        ends = np.array([] if isinstance(rule, str) else [low, high])
        values = np.union1d(values, as_printed(variable, ends[np.isfinite(ends)]))
        values = values[(values >= low) & (values <= high)]
    shown = variable.has_levels or not math.isfinite(current)
    same = [current] if shown else [current, *as_printed(variable, np.array([current]))]
    unseen = ex.engine.predictor.binding.inputs[column].unseen
    return values[support.common(column, values) & ~np.isin(values, [*same, *unseen])]


def _is_outside(variable: Variable, current: float, rule: Limit) -> bool:
    """A missing value is outside any range that has an end."""
    if isinstance(rule, str):
        return False
    low, high = bounds(variable, current, rule)
    present = current if math.isnan(current) else variable.parse(variable.value(current))
    return not low <= present <= high and (low, high) != (-math.inf, math.inf)


def _nearest(values: Floats, current: float) -> float:
    place = len(values) // 2 if math.isnan(current) else np.abs(values - current).argmin()
    return float(values[place])


def _frequent(ex: Explainer, column: int, values: Floats) -> Floats:
    if not ex.variables[column].has_levels or len(values) <= MAX_LEVELS:
        return values
    levels, totals = ex.reference.weights.value_totals(ex.reference.codes[:, column])
    return np.sort(
        values[np.argsort(-totals[np.searchsorted(levels, values)], kind="stable")[:MAX_LEVELS]]
    )


def bounds(variable: Variable, current: float, rule: Limit) -> tuple[float, float]:
    """The codes between which a direction or a range lets a variable go from `current`."""
    if variable.has_levels:
        raise InputError(f"{variable.label} has levels, so it can only be free or fixed.")
    if rule in ("up", "down"):
        return (current, math.inf) if rule == "up" else (-math.inf, current)
    low, high = map(variable.parse, rule)
    if low > high:
        raise InputError(f"The range for {variable.label} ends before it starts. Swap its ends.")
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high


def _chosen(goal: Goal, search: CounterfactualSearch, count: int) -> Floats:
    """The cheapest rows that the model confirms, the nearest first."""
    rows = search.best(sets=5 * count, each=3)
    rows = rows[goal.reached(rows)] if len(rows) else rows
    changed, distances = search.changed(rows), search.distances(rows).round(12)
    chosen: list[int] = []
    for place in range(len(rows)):
        far = distances[place] + MIN_GAIN
        if len(chosen) < count and not any(
            (changed[other] == changed[place]).all()
            or ((changed[other] <= changed[place]).all() and distances[other] < far)
            for other in chosen
        ):
            chosen.append(place)
    return rows[sorted(chosen, key=lambda place: distances[place])]


def _suggestions(goal: Goal, search: CounterfactualSearch, rows: Floats) -> tuple[Suggestion, ...]:
    if not len(rows):
        return ()
    ex = goal.ex
    predictions = ex.engine.ask_model(rows)[:, ex.output].tolist()
    decisions = [ex.classes[c] for c in goal.decisions(rows)] if ex.classes else [None] * len(rows)
    return tuple(
        Suggestion(
            tuple(
                Change(ex.variables[j], row[j], search.x[j])
                for j in np.flatnonzero(search.changed(row))
            ),
            prediction,
            float(search.distances(row)),
            decision,
        )
        for row, prediction, decision in zip(rows, predictions, decisions, strict=True)
    )
