"""Shapley values of one prediction (Shapley 1953; Lundberg and Lee 2017)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..engine.shapley import enumeration
from ..engine.shapley.lattice import Lattice
from ..engine.shapley.sampler import Estimate, estimates
from ..errors import require_count
from ..explainer import Explainer, Observation
from ..results import Shapley, common_fields
from .helpers.attribution import attribution, closed, predict_one, step_contributions

#: Budgets, in hybrid rows: for an exact answer, for one worth no preview, and for sampling.
EXACT_ROWS = 5_000_000
QUICK_ROWS, QUICK_ENUMERATED = 8_000, 400_000
SAMPLED_ROWS = 1_000_000
#: Sampling stops once every standard error is under this share of the largest contribution.
TOLERANCE = 0.005
MIN_SAMPLES = 1024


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
    require_count("exact_rows", exact_rows, least=0, most=2**30)
    require_count("seed", seed, least=0)
    x = ex.encode(obs)
    for estimate in _improving(ex, x, exact_rows, seed, preview):
        steps = [(j,) for j in range(len(x))]
        fields = attribution(
            ex, x, steps, contribution=estimate.values, std_error=estimate.std_errors
        )
        result = Shapley(
            **common_fields(ex, x, exact=not estimate.samples), **fields, samples=estimate.samples
        )
        yield result
    if by_order:
        yield replace(result, by_order=_by_order(ex, x, seed))


def _improving(
    ex: Explainer, x: Floats, exact_rows: int, seed: int, preview: bool
) -> Iterator[Estimate]:
    engine, total, errors = ex.engine, predict_one(ex, x) - ex.baseline, np.zeros(len(x))
    path, sampled = engine.path(x), estimates(engine, x, ex.output, seed, SAMPLED_ROWS)
    closed_form = bool(exact_rows and path and path.has_shapley)
    if not closed_form and enumeration.suits(engine, x, exact_rows):
        if preview and enumeration.hybrid_count(engine) > QUICK_ENUMERATED:
            yield next(sampled)
        yield Estimate(closed(enumeration.shapley(engine, x, ex.output), total), errors, 0)
        return
    lattice = None
    if preview and not (closed_form and path and path.is_quick):
        # Rows are ten times cheaper, at least, on a fast path.
        few = min(QUICK_ROWS * (10 if path else 1), exact_rows)
        if closed_form or not (lattice := Lattice.build(engine, x, few)):
            yield next(estimates(engine, x, ex.output, seed, SAMPLED_ROWS))
    if closed_form and (values := engine.shapley(x[None], ex.output)) is not None:
        yield Estimate(closed(values[0], total), errors, 0)
        return
    if lattice := lattice or Lattice.build(engine, x, exact_rows):
        yield Estimate(closed(lattice.shapley(ex.output), total), errors, 0)
        return
    for estimate in sampled:
        yield estimate
        small = estimate.std_errors.max() <= TOLERANCE * np.abs(estimate.values).max()
        if small and estimate.samples >= MIN_SAMPLES:
            return


def _by_order(ex: Explainer, x: Floats, seed: int) -> pd.DataFrame:
    width = len(x)
    if math.factorial(width) <= 720:
        ranks = np.array(list(permutations(range(width))))
    else:
        count = int(np.clip(SAMPLED_ROWS // (width * len(ex.engine.distinct)), 6, 50))
        drawn = np.random.default_rng(seed).permuted(np.tile(np.arange(width), (count, 1)), axis=1)
        ranks = np.vstack([drawn, width - 1 - drawn])
    contributions = np.take_along_axis(step_contributions(ex, x, ranks), ranks, axis=1)
    return pd.DataFrame(contributions, columns=[variable.name for variable in ex.variables])
