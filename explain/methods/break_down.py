"""Break-down (Staniak and Biecek 2018; with interactions, Gosiewska and Biecek 2019)."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Real

import numpy as np

from ..arguments import Observation
from ..arrays import Floats
from ..engine.shapley.game import Game
from ..errors import InputError, listed
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import BreakDown
from .helpers.attribution import attribution, game_fields

#: Pairs are sought among this many variables, those with the largest effects on their own.
MAX_PAIRED = 20


@with_progress_bar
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
    `preference` × |v({i, j}) − v(∅) − d_i − d_j|. In `order`, a member stands for its group.
    """
    if not (isinstance(preference, Real) and 0 <= float(preference) < np.inf):
        raise InputError(f"preference must be a number of at least 0, not {preference!r}.")
    x, game = ex.encode(obs), ex.game
    names = [order] if isinstance(order, str) else [] if order is None else list(order)
    first = _players_named(ex, game, names)
    rest = [j for j in range(game.players) if j not in first]
    steps = [(j,) for j in first] + _greedy(game, x, rest, preference if interactions else 0)
    ranks = np.empty((1, game.players), dtype=int)
    for rank, step in enumerate(steps):
        ranks[0, list(step)] = rank
    contributions = game.absorb_rounding(x[None], game.contributions(x, ranks))[0]
    return BreakDown(**game_fields(ex, x), **attribution(ex, x, contributions, steps))


def _players_named(ex: Explainer, game: Game, names: Sequence[str]) -> list[int]:
    named = [name if name in ex.groups else ex.variables[ex.position(name)].name for name in names]
    if len(set(named)) < len(named):
        raise InputError(f"The order {listed(names)} repeats a variable. Name each once.")
    columns = [ex.position(ex.groups.get(name, [name])[0]) for name in named]
    return list(dict.fromkeys(game.player_of[columns].tolist()))


def _greedy(game: Game, x: Floats, free: list[int], preference: float) -> list[tuple[int, ...]]:
    def effects(groups: Sequence[tuple[int, ...]]) -> Floats:
        coalitions = np.zeros((len(groups), game.players), dtype=bool)
        np.put_along_axis(coalitions, np.array(groups), True, axis=1)
        return game.values(x, coalitions) - game.baseline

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
    scores = np.round(scores / (max(scores.max(), abs(game.baseline)) or 1), 12)
    steps: list[tuple[int, ...]] = []
    used: set[int] = set()
    for position in np.argsort(-scores, kind="stable"):
        if used.isdisjoint(candidates[position]):
            steps.append(candidates[position])
            used.update(candidates[position])
    return steps
