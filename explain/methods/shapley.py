"""Shapley values of one prediction (Shapley 1953; Lundberg and Lee 2017)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from ..arguments import Observation
from ..arrays import Floats
from ..engine.shapley.strategy import SAMPLED_ROWS, choose_strategy
from ..errors import require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Shapley
from .helpers.attribution import as_reported, attribution, game_fields

#: Distinct hybrid rows, up to which the values are exact.
EXACT_ROWS = 5_000_000


@with_progress_bar
def shapley(
    ex: Explainer,
    obs: Observation,
    *,
    by_order: bool = False,
    exact_rows: int = EXACT_ROWS,
    seed: int = 0,
) -> Shapley:
    """Each variable's contribution v(S ∪ j) − v(S), averaged over all orders of the variables.

    Exact by a fast path's closed form or up to `exact_rows` distinct hybrid rows, and otherwise
    sampled with standard errors. Either way the contributions add up to prediction − baseline.
    `by_order` adds the break-down under every order (up to six variables) or a sample of orders.
    """
    *_, last = shapley_steps(
        ex, obs, by_order=by_order, exact_rows=exact_rows, seed=seed, preview=False
    )
    return last


def shapley_steps(
    ex: Explainer,
    obs: Observation,
    *,
    by_order: bool = False,
    exact_rows: int = EXACT_ROWS,
    seed: int = 0,
    preview: bool = True,
) -> Iterator[Shapley]:
    """Ever better answers, the last being that of `shapley`. The first comes quickly."""
    require_count("exact_rows", exact_rows, minimum=0, maximum=2**30)
    require_count("seed", seed, minimum=0)
    x = ex.encode(obs)
    for estimate in choose_strategy(ex.game, x[None], exact_rows).refine(x, seed, preview):
        fields = attribution(ex, x, estimate.values, std_error=estimate.std_errors)
        result = Shapley(
            **game_fields(ex, x, exact=not estimate.samples), **fields, samples=estimate.samples
        )
        yield result
    if by_order:
        yield replace(result, by_order=_by_order(ex, x, seed))


def _by_order(ex: Explainer, x: Floats, seed: int) -> pd.DataFrame:
    width = len(ex.players)
    if math.factorial(width) <= 720:
        ranks = np.array(list(permutations(range(width))))
    else:
        count = int(np.clip(SAMPLED_ROWS // (width * len(ex.reference.distinct)), 6, 50))
        drawn = np.random.default_rng(seed).permuted(np.tile(np.arange(width), (count, 1)), axis=1)
        ranks = np.vstack([drawn, width - 1 - drawn])
    contributions = np.take_along_axis(ex.game.contributions(x, ranks), ranks, axis=1)
    return pd.DataFrame(as_reported(ex, contributions), columns=[p.name for p in ex.players])
