"""Counterfactuals: small changes that take a prediction to a target (Wachter et al. 2018)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, require_count
from ..explainer import Explainer, Observation
from ..results import Change, Counterfactuals, Suggestion, about
from ..variables import Variable
from .attribution import predict_one
from .search import Search
from .support import Support

#: "fixed", "up", "down", or the least and greatest value, of which either may be None.
Limit: TypeAlias = str | Sequence[Any]
MOST_LEVELS = 30


def counterfactuals(
    ex: Explainer,
    obs: Observation,
    target: float | None = None,
    fixed: Iterable[str] = (),
    *,
    limits: Mapping[str, Limit] | None = None,
    count: int = 3,
    seed: int = 0,
) -> Counterfactuals:
    """Up to `count` rows near the observation whose prediction reaches or passes `target`.

    Each changes another set of variables, to values that occur in the data, and is confirmed by the
    model itself. The nearest by Gower's distance comes first. `target` defaults to even odds, or to
    the average prediction of a regression. `fixed` variables never change, and `limits` holds
    others to "up", "down" or a range (least, greatest).
    """
    require_count("count", count, most=20)
    require_count("seed", seed, least=0)
    x = ex.encode(obs)
    goal, prediction = _goal(ex, target), predict_one(ex, x)
    names = [fixed] if isinstance(fixed, str) else fixed
    rules = {ex.position(n): rule for n, rule in (limits or {}).items()}
    rules |= {ex.position(name): "fixed" for name in names}
    values = [_allowed(ex, j, x[j], rules.get(j)) for j in range(len(x))]
    search = Search(ex, x, goal, 1 if goal > prediction else -1, values)
    if goal == prediction:
        rows, found = [x], [Suggestion((), prediction, 0.0, ())]
    else:
        search.run(count, seed)
        rows, found = _chosen(ex, search, count)
    codes = np.reshape(rows, (len(rows), len(x)))
    table = pd.DataFrame({v.name: v.decode(codes[:, j]) for j, v in enumerate(ex.variables)})
    column = "prediction"
    while column in table:
        column += "_"
    table[column] = np.array([one.prediction for one in found], dtype=float)
    return Counterfactuals(
        **about(ex, x, exact=search.exhaustive or goal == prediction),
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
    if target is None:
        return {"probability": 0.5, "value": ex.baseline}.get(ex.scale, 0.0)
    if not isinstance(target, Real) or not math.isfinite(target):
        raise InputError(f"target must be a number, the prediction to reach, not {target!r}.")
    if ex.scale == "probability" and not 0 <= float(target) <= 1:
        raise InputError(f"target is a probability here, so it must be from 0 to 1, not {target}.")
    return float(target)


def _allowed(ex: Explainer, column: int, own: float, rule: Limit | None) -> Floats:
    """The other values that a variable may take, in order: those of the reference rows."""
    variable, data = ex.variables[column], ex.engine.reference[:, column]
    values, counts = np.unique(data[np.isfinite(data) & (data != own)], return_counts=True)
    if isinstance(rule, str) and rule == "fixed":
        return values[:0]
    if rule is not None:
        low, high = _bounds(variable, own, rule)
        return values[(values >= low) & (values <= high)]
    if not variable.has_levels:
        return values
    seen = ~np.isin(values, list(ex.engine.binding.inputs[column].unseen))
    return np.sort(values[seen][np.argsort(-counts[seen], kind="stable")[:MOST_LEVELS]])


def _bounds(variable: Variable, own: float, rule: Limit) -> tuple[float, float]:
    if variable.has_levels:
        raise InputError(f"{variable.label} has levels, so it can only be free or fixed.")
    if rule in ("up", "down"):
        return (own, math.inf) if rule == "up" else (-math.inf, own)
    if not isinstance(rule, list | tuple) or len(rule) != 2:
        raise InputError(f"A limit is “fixed”, “up”, “down” or (least, greatest), not {rule!r}.")
    low, high = np.nan_to_num([variable.parse(end) for end in rule], nan=np.inf, posinf=np.inf)
    low = -math.inf if math.isinf(low) else low
    if low > high:
        raise InputError(f"The range for {variable.label} ends before it starts. Swap its ends.")
    return low, high


def _chosen(ex: Explainer, search: Search, count: int) -> tuple[list[Floats], list[Suggestion]]:
    """The cheapest rows that the model confirms. One unlike the data is a last resort."""
    rows, x, support = search.best(sets=5 * count, each=8), search.x, Support(ex)
    predictions = ex.engine.ask(rows)[:, ex.output] if len(rows) else np.empty(0)
    usual: list[tuple[Floats, Suggestion]] = []
    unusual: list[tuple[Floats, Suggestion]] = []
    for row, prediction, distance in zip(rows, predictions, search.distances(rows), strict=True):
        moved = np.flatnonzero(search.changed(row))
        changes = tuple(Change(ex.variables[j], row[j], x[j]) for j in moved)
        one = Suggestion(changes, float(prediction), float(distance), ())
        if search.sign * (prediction - search.goal) < 0 or not _adds_to(usual, one):
            continue
        odd = [t for t in support.oddities(row) if any(s.variable in one.variables for s in t)]
        if not odd:
            usual.append((row, one))
        elif _adds_to(unusual, one):
            unusual.append((row, Suggestion(changes, one.prediction, one.distance, odd[0])))
        if len(usual) == count:
            break
    chosen = sorted((usual or unusual)[:count], key=lambda pair: round(pair[1].distance, 12))
    return [row for row, _ in chosen], [one for _, one in chosen]


def _adds_to(chosen: Sequence[tuple[Floats, Suggestion]], one: Suggestion) -> bool:
    """To change more variables than another suggestion does, it must change them less in all."""
    return not any(
        other.variables == one.variables
        or (other.variables < one.variables and other.distance <= one.distance + 1e-12)
        for _, other in chosen
    )
