"""Accumulated local effects (Apley and Zhu 2020)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..arrays import Floats, Ints
from ..engine.curves import changes, ice_curves
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import AccumulatedEffects, common_fields
from .helpers.grids import Axis, axis
from .local_dependence import bandwidth, nearness

#: The share of the rows that makes a value a common one.
COMMON = 0.1
MAX_BINS = 1_000_000


@with_progress_bar
def ale(
    ex: Explainer,
    variable: str,
    bins: int = 20,
    grid: Iterable[Any] | None = None,
    span: float | None = None,
) -> AccumulatedEffects:
    """Add up the mean change in prediction across each bin, using only the rows in that bin.

    The bins' edges are quantiles, or `grid`. Levels are accumulated in order of their similarity
    in the other variables. The profile is shifted so that its mean over the rows is the mean
    prediction.

    With `span`, each step is a mean under a Gaussian kernel that wide, as a share of the grid's
    range; levels go in their own order, and the mean over the grid is the mean prediction.
    """
    require_count("bins", bins)
    along = axis(ex, variable, grid)
    if grid is None and span is None and not along.variable.has_levels:
        shares = np.linspace(0, 1, min(bins, MAX_BINS) + 1)
        edges = along.weights.quantiles(along.data, shares, "inverted_cdf")
        along = replace(along, grid=np.unique(edges))
    points, places = np.unique(along.grid, return_inverse=True)
    if span is not None:
        effects, rows_used = _under_kernel(ex, replace(along, grid=points), span)
    elif along.variable.has_levels:
        effects, rows_used = _across_levels(ex, along, points)
    else:
        effects, rows_used = _across_bins(ex, along, points)
    return AccumulatedEffects(
        **common_fields(ex, rows_used=rows_used), **along.fields(effects[places] + ex.baseline)
    )


def _under_kernel(ex: Explainer, along: Axis, span: float) -> tuple[Floats, int]:
    weights = nearness(along, bandwidth(along, span))
    curves = ice_curves(ex.engine, ex.reference.codes, along.column, along.grid, ex.output)
    effects = np.cumsum([0, *(weights[:, 1:] * np.diff(curves, axis=1)).sum(axis=0)])
    return effects - effects.mean(), along.rows_known


def _across_bins(ex: Explainer, along: Axis, edges: Floats) -> tuple[Floats, int]:
    inside = np.flatnonzero((along.data >= edges[0]) & (along.data <= edges[-1]))
    if not len(inside):
        raise InputError(f"No row's {along.variable.label} lies within the grid. Widen the grid.")
    if len(edges) == 1:
        return np.zeros(1), len(inside)
    bins = np.maximum(np.searchsorted(edges, along.data[inside]), 1) - 1
    counts = np.bincount(bins, minlength=len(edges) - 1)
    # A bin without rows borrows those of the nearest bin, or its rise would be lost.
    filled = np.flatnonzero(counts)
    lenders = filled[np.abs(np.arange(len(counts))[:, None] - filled).argmin(axis=1)]
    effects = _accumulate(ex, along, edges, [inside[bins == lender] for lender in lenders])
    # A row counts at the middle of its bin, as in ALEPlot, unless its value is a common one: the
    # zeros of a count lie at their bin's edge, and would drag the whole curve down.
    values, weights = along.data[inside], along.weights[inside]
    distinct, totals = weights.value_totals(values)
    common = np.isin(values, distinct[totals >= COMMON * weights.total])
    at_own_height = common | np.isin(values, edges).all()
    middles = (effects[bins] + effects[bins + 1]) / 2
    heights = np.where(at_own_height, np.interp(values, edges, effects), middles)
    return effects - weights.mean(heights), len(inside)


def _across_levels(ex: Explainer, along: Axis, levels: Floats) -> tuple[Floats, int]:
    members = along.members(levels)
    effects = np.zeros(len(levels))
    if len(levels) > 1:
        order = similarity_order(ex, along.column, members)
        pairs = [np.concatenate([members[a], members[b]]) for a, b in pairwise(order)]
        effects[order] = _accumulate(ex, along, levels[order], pairs)
    rows = np.concatenate(members)
    heights = np.repeat(effects, [len(group) for group in members])
    return effects - along.weights[rows].mean(heights), len(rows)


def _accumulate(ex: Explainer, along: Axis, points: Floats, rows: Sequence[Ints]) -> Floats:
    """The running sum of the mean change from each point to the next, each over its own rows."""
    steps = np.repeat(np.arange(len(rows)), [len(group) for group in rows])
    chosen = ex.reference[np.concatenate(rows)]
    moves = changes(
        ex.engine, chosen.codes, along.column, points[steps], points[steps + 1], ex.output
    )
    return np.concatenate([[0], np.cumsum(chosen.weights.group_means(steps, moves))])


def similarity_order(ex: Explainer, column: int, members: Sequence[Ints]) -> Ints:
    """Order groups of rows by classical scaling of their distances in the other variables.

    The distance sums, over those variables, the Kolmogorov–Smirnov statistic or, for levels, the
    total variation between the two groups' distributions.
    """
    groups = [(rows, ex.reference.weights[rows]) for rows in members]
    distances = np.zeros((len(members), len(members)))
    for other, variable in enumerate(ex.variables):
        if other == column:
            continue
        values, codes = np.unique(ex.reference.codes[:, other], return_inverse=True)
        shares = np.array([w.group_totals(codes[m], len(values)) / w.total for m, w in groups])
        if variable.has_levels:
            distances += squareform(pdist(shares, "cityblock")) / 2
        else:
            distances += squareform(pdist(shares.cumsum(axis=1), "chebyshev"))
    if not distances.any():
        return np.arange(len(members))
    centring = np.eye(len(members)) - 1 / len(members)
    line = np.linalg.eigh(-centring @ distances**2 @ centring)[1][:, -1]
    return np.argsort(np.round(line if line[0] <= line[-1] else -line, 12), kind="stable")
