"""Counterfactuals: small changes that take a prediction to a target (Wachter et al. 2018)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arguments import Observation
from ..arrays import Floats
from ..data.variables import Variable
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..results import Change, Counterfactuals, Suggestion, common_fields
from .helpers.counterfactual_search import CounterfactualSearch
from .helpers.support import Support

#: "fixed", "up", "down", or the least and greatest value, of which either may be None.
Limit: TypeAlias = str | Sequence[Any]
MAX_LEVELS = 200


def counterfactuals(
    ex: Explainer,
    obs: Observation,
    target: float | None = None,
    fixed: Iterable[str] = (),
    *,
    limits: Mapping[str, Limit] | None = None,
    count: int = 3,
    values: Sequence[Floats] | None = None,
    seed: int = 0,
) -> Counterfactuals:
    """Up to `count` rows near the observation whose prediction reaches or passes `target`.

    Each changes another set of variables, to values that occur in the data, and is confirmed by the
    model itself. The nearest by Gower's distance comes first. `target` defaults to the threshold,
    or to the average prediction of a regression. `fixed` variables never change, and `limits` holds
    others to "up", "down" or a range (least, greatest). `values` are, for each variable, the codes
    to choose among in place of the data's.
    """
    require_count("count", count, maximum=20)
    require_count("seed", seed, minimum=0)
    x = ex.encode(obs)
    goal, prediction = _goal(ex, target), ex.predict_row(x)
    names = [fixed] if isinstance(fixed, str) else fixed
    named = {**(limits or {}), **dict.fromkeys(names, "fixed")}
    rules = {ex.position(n): _checked(rule) for n, rule in named.items() if not ex.ignores(n)}
    offered = ex.reference.codes.T if values is None else values
    values = [_allowed(ex, j, offered[j], x[j], rules.get(j)) for j in range(len(x))]
    search = CounterfactualSearch(
        ex,
        x,
        prediction,
        goal,
        [_frequent(ex, j, candidates) for j, candidates in enumerate(values)],
    )
    complete = search.exhaustive and all(
        len(candidates) <= MAX_LEVELS
        for v, candidates in zip(ex.variables, values, strict=True)
        if v.has_levels
    )
    if search.arrived:
        rows, found = [x], [Suggestion((), prediction, 0.0, ())]
    else:
        search.run(count, seed)
        rows, found = _chosen(ex, search, count, target is None and goal == ex.threshold)
    codes = np.reshape(rows, (len(rows), len(x)))
    table = pd.DataFrame({v.name: v.decode(codes[:, j]) for j, v in enumerate(ex.variables)})
    column = "prediction"
    while column in table:
        column += "_"
    table[column] = np.array([suggestion.prediction for suggestion in found], dtype=float)
    return Counterfactuals(
        **common_fields(ex, x, exact=complete or search.arrived),
        table=table,
        prediction=prediction,
        target=goal,
        suggestions=tuple(found),
        closest=search.closest if search.tried else prediction,
        tried=search.tried,
        fixed=tuple(ex.variables[j] for j in sorted(rules) if rules[j] == "fixed"),
        limited=tuple(ex.variables[j] for j in sorted(rules) if rules[j] != "fixed"),
    )


def _goal(ex: Explainer, target: Any) -> float:
    if target is None and ex.scale == "probability" and ex.threshold is not None:
        return ex.threshold
    if target is None:
        return {"probability": 0.5, "value": ex.baseline}.get(ex.scale, 0.0)
    if not isinstance(target, Real) or not math.isfinite(target):
        raise InputError(f"target must be a number, the prediction to reach, not {target!r}.")
    if ex.scale == "probability" and not 0 <= float(target) <= 1:
        raise InputError(f"target is a probability here, so it must be from 0 to 1, not {target}.")
    return float(target)


def _checked(rule: Any) -> Limit:
    if isinstance(rule, str) and rule in ("fixed", "up", "down"):
        return rule
    if not isinstance(rule, list | tuple | np.ndarray) or np.shape(rule) != (2,):
        raise InputError(f"A limit is “fixed”, “up”, “down” or (least, greatest), not {rule!r}.")
    return tuple(rule)


def _allowed(
    ex: Explainer, column: int, data: Floats, current: float, rule: Limit | None
) -> Floats:
    """The other values that a variable may take, in order, out of those in `data`."""
    variable = ex.variables[column]
    values = np.unique(data[np.isfinite(data) & (data != current)])
    if rule is None:
        return values[~np.isin(values, list(ex.engine.predictor.binding.inputs[column].unseen))]
    low, high = (math.inf, -math.inf) if rule == "fixed" else bounds(variable, current, rule)
    return values[(values >= low) & (values <= high)]


def _frequent(ex: Explainer, column: int, values: Floats) -> Floats:
    if not ex.variables[column].has_levels or len(values) <= MAX_LEVELS:
        return values
    levels, totals = ex.reference.weights.value_totals(ex.reference.codes[:, column])
    return np.sort(
        values[np.argsort(-totals[np.searchsorted(levels, values)], kind="stable")[:MAX_LEVELS]]
    )


def bounds(variable: Variable, current: float, rule: Limit) -> tuple[float, float]:
    """The codes between which a direction or a range lets a variable go from `own`."""
    if variable.has_levels:
        raise InputError(f"{variable.label} has levels, so it can only be free or fixed.")
    if rule in ("up", "down"):
        return (current, math.inf) if rule == "up" else (-math.inf, current)
    low, high = map(variable.parse, rule)
    if low > high:
        raise InputError(f"The range for {variable.label} ends before it starts. Swap its ends.")
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high


def _chosen(
    ex: Explainer, search: CounterfactualSearch, count: int, must_turn: bool
) -> tuple[list[Floats], list[Suggestion]]:
    """The cheapest rows that the model confirms. One unlike the data is a last resort.

    With `must_turn`, the decision has to change too, which a tie at the threshold may not do.
    """
    rows, x, support = search.best(sets=5 * count, each=8), search.x, Support(ex)
    if must_turn and len(rows):
        rows = rows[(ex.decisions(rows) == ex.output) == (search.sign > 0)]
    predictions = ex.engine.ask_model(rows)[:, ex.output] if len(rows) else np.empty(0)
    usual: list[tuple[Floats, Suggestion]] = []
    unusual: list[tuple[Floats, Suggestion]] = []
    for row, prediction, distance in zip(rows, predictions, search.distances(rows), strict=True):
        moved = np.flatnonzero(search.changed(row))
        changes = tuple(Change(ex.variables[j], row[j], x[j]) for j in moved)
        suggestion = Suggestion(changes, float(prediction), float(distance), ())
        if search.sign * (prediction - search.goal) < 0 or not _adds_to(usual, suggestion):
            continue
        odd = [
            t for t in support.oddities(row) if any(s.variable in suggestion.variables for s in t)
        ]
        if not odd:
            usual.append((row, suggestion))
        elif _adds_to(unusual, suggestion):
            unusual.append(
                (row, Suggestion(changes, suggestion.prediction, suggestion.distance, odd[0]))
            )
        if len(usual) == count:
            break
    chosen = sorted((usual or unusual)[:count], key=lambda pair: round(pair[1].distance, 12))
    return [row for row, _ in chosen], [suggestion for _, suggestion in chosen]


def _adds_to(chosen: Sequence[tuple[Floats, Suggestion]], suggestion: Suggestion) -> bool:
    """To change more variables than another suggestion does, it must change them less in all."""
    return not any(
        other.variables == suggestion.variables
        or (
            other.variables < suggestion.variables and other.distance <= suggestion.distance + 1e-12
        )
        for _, other in chosen
    )
