"""Break-down (Staniak and Biecek 2018; with interactions, Gosiewska and Biecek 2019)."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Real

import numpy as np

from ..arguments import Observation
from ..arrays import Floats
from ..errors import InputError, listed
from ..explainer import Explainer
from ..results import BreakDown, common_fields
from .helpers.attribution import attribution

#: Pairs are sought among this many variables, those with the largest effects on their own.
MAX_PAIRED = 20


def break_down(
    ex: Explainer,
    obs: Observation,
    order: Sequence[str] | None = None,
    interactions: bool = False,
    preference: float = 1,
) -> BreakDown:
    """Fix the variables at the observation's values one by one; each adds v(S ∪ j) − v(S).

    The variables in `order` go first. The others follow by the size of their effect alone,
    d_j = v({j}) − v(∅). With `interactions`, a pair competes for a joint step with the score
    `preference` × |v({i, j}) − v(∅) − d_i − d_j|.
    """
    if not (isinstance(preference, Real) and 0 <= float(preference) < np.inf):
        raise InputError(f"preference must be a number of at least 0, not {preference!r}.")
    x, game = ex.encode(obs), ex.game
    names = [order] if isinstance(order, str) else [] if order is None else list(order)
    first = [ex.position(name) for name in names]
    if len(set(first)) < len(first):
        raise InputError(f"The order {listed(names)} repeats a variable. Name each once.")
    rest = [j for j in range(len(x)) if j not in first]
    steps = [(j,) for j in first] + _greedy(ex, x, rest, preference if interactions else 0)
    ranks = np.empty((1, len(x)), dtype=int)
    for rank, step in enumerate(steps):
        ranks[0, list(step)] = rank
    contributions = game.absorb_rounding(x[None], game.contributions(x, ranks))[0]
    return BreakDown(
        **common_fields(ex, x), **attribution(ex, x, steps, contribution=contributions)
    )


def _greedy(ex: Explainer, x: Floats, free: list[int], preference: float) -> list[tuple[int, ...]]:
    def effects(groups: Sequence[tuple[int, ...]]) -> Floats:
        coalitions = np.zeros((len(groups), len(x)), dtype=bool)
        np.put_along_axis(coalitions, np.array(groups), True, axis=1)
        return ex.game.values(x, coalitions) - ex.baseline

    candidates: list[tuple[int, ...]] = [(j,) for j in free]
    if len(free) < 2:
        return candidates
    alone = dict(zip(free, effects(candidates), strict=True))
    scores = np.abs(list(alone.values()))
    if preference:
        strongest = sorted(sorted(free, key=lambda j: -abs(alone[j]))[:MAX_PAIRED])
        pairs = [(later, earlier) for earlier, later in combinations(strongest, 2)]
        surplus = effects(pairs) - [alone[i] + alone[j] for i, j in pairs]
        candidates += pairs
        scores = np.concatenate([scores, preference * np.abs(surplus)])
    # Rounding lets ties fall in column order, single variables first, not by floating-point noise.
    scores = np.round(scores / (max(scores.max(), abs(ex.baseline)) or 1), 12)
    steps: list[tuple[int, ...]] = []
    used: set[int] = set()
    for position in np.argsort(-scores, kind="stable"):
        if used.isdisjoint(candidates[position]):
            steps.append(candidates[position])
            used.update(candidates[position])
    return steps
