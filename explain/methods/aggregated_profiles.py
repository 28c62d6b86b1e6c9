"""Profiles, rules and suggestions that name only values which point at no row."""

from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .. import results
from ..arguments import Observation
from ..arrays import Floats
from ..errors import InputError, require_count
from ..explainer import Explainer
from . import ale as _ale
from . import ceteris_paribus as _ceteris_paribus
from . import counterfactuals as _counterfactuals
from . import lime as _lime
from . import local_dependence as _local_dependence
from . import partial_dependence as _partial_dependence
from . import partial_dependence_2d as _partial_dependence_2d
from .helpers import pooling
from .helpers.coarse import Coarse
from .helpers.grids import axis
from .helpers.pooling import MIN_ROWS

P = TypeVar("P", bound=results.Profile)


def grid_values(coarse: Coarse, codes: Floats | None = None) -> list[Any]:
    """A grid as the methods take it. By default it is the variable's own."""
    return [coarse.source.value(code) for code in (coarse.grid() if codes is None else codes)]


def without_rows(profile: P, coarse: Coarse) -> P:
    """A profile on a coarse grid, with groups in place of its rows and of their curves."""
    variable, data, weights = coarse.variable, profile.data, profile.weights
    if variable.has_levels:
        groups = [rows for _, rows in coarse.bins(len(data))]
        left_out = int((~np.isin(_keyed(np.unique(data)), _keyed(profile.grid))).sum())
        codes = pooling.means(groups, coarse.codes)
    else:
        known = np.flatnonzero(np.isfinite(data))
        groups, left_out = [known[rows] for rows in pooling.runs(data[known])], 0
        # Unweighted, or a heavy row would put its group's mark at its own value.
        codes = pooling.means(groups, data).clip(variable.low, variable.high)
    profile = replace(
        profile,
        min_rows=MIN_ROWS,
        variable=variable,
        data=codes,
        weights=pooling.totals(groups, weights),
        levels_left_out=left_out,
        when_missing=profile.when_missing if coarse.often_missing else None,
        curves=None,
        curve_rows=(),
    )
    if isinstance(profile, results.CeterisParibus):
        return replace(profile, observed=replace(profile.observed, variable=variable))
    return profile


def ceteris_paribus(ex: Explainer, obs: Observation, variable: str) -> results.CeterisParibus:
    coarse = Coarse.of(ex, variable, ex.encode(obs))
    profile = _ceteris_paribus.ceteris_paribus(ex, obs, variable, grid_values(coarse))
    return without_rows(profile, coarse)


def partial_dependence(
    ex: Explainer,
    variable: str,
    groups: str | None = None,
    clusters: int | None = None,
    **options: Any,
) -> results.PartialDependence:
    coarse, weights = Coarse.of(ex, variable), ex.reference.weights
    # Groups are formed here, from every row's curve.
    options |= {"curves": len(weights)} if groups is not None else {}
    whole = _partial_dependence.partial_dependence(
        ex, variable, grid_values(coarse), clusters=clusters, **options
    )
    result = without_rows(whole, coarse)
    if groups is not None:
        assert whole.curves is not None
        by = Coarse.of(ex, groups)
        each = _partial_dependence.has_group_for_each_value(by.source, by.data)
        members = by.bins(len(by.data) if each else _partial_dependence.NUMBER_GROUPS)
        sizes = tuple((name, len(rows)) for name, rows in members)
        heights = pooling.means([rows for _, rows in members], whole.curves, weights)
        tables = [
            whole.table.assign(y=y, group=name)
            for (name, _), y in zip(members, heights, strict=True)
        ]
        result = replace(result, grouped_by=by.source.label, when_missing=None)
    elif clusters is not None:
        large = [(g, p) for g, p in zip(whole.groups, whole.parts, strict=True) if g[1] >= MIN_ROWS]
        sizes, tables = tuple(group for group, _ in large), [part.table for _, part in large]
    elif whole.curves is not None:
        size = pooling.group_size(len(whole.curves))
        alike = pooling.slices(np.arange(len(whole.curves)), whole.curves.mean(axis=1), size)
        curves = pooling.means(alike, whole.curves)
        return replace(result, curves=curves, curve_sizes=tuple(pooling.sizes(alike).tolist()))
    else:
        return result
    if not tables:
        raise InputError(f"No group has {MIN_ROWS} rows, so each would show single rows.")
    return replace(result, groups=sizes, table=pd.concat(tables, ignore_index=True))


def local_dependence(
    ex: Explainer, variable: str, span: float | None = None, *, kernel: str = "gaussian"
) -> results.LocalDependence:
    coarse = Coarse.of(ex, variable)
    grid = grid_values(coarse)
    profile = _local_dependence.local_dependence(ex, variable, grid, span, kernel=kernel)
    nearness = _local_dependence.nearness(axis(ex, variable, grid), profile.bandwidth, kernel)
    return without_rows(_where_many(profile, nearness), coarse)


def ale(
    ex: Explainer, variable: str, bins: int = 20, span: float | None = None
) -> results.AccumulatedEffects:
    require_count("bins", bins)
    coarse = Coarse.of(ex, variable)
    grid = grid_values(coarse)
    if span is None and not coarse.source.has_levels:
        grid = grid_values(coarse, coarse.edges(bins))
    profile = _ale.ale(ex, variable, grid=grid, span=span)
    pooling.require_rows(profile.rows_used)
    if span is not None:
        along = axis(ex, variable, grid)
        width = _local_dependence.bandwidth(along, span)
        profile = _where_many(profile, _local_dependence.nearness(along, width))
    return without_rows(profile, coarse)


def _where_many(profile: P, nearness: Floats) -> P:
    """Without the points at which one row weighs more than it would in the smallest group."""
    kept = nearness.max(axis=0) <= (1 + 1e-9) / MIN_ROWS
    if kept.sum() < min(len(kept), 2):
        raise InputError("The span is so narrow that the curve would show single rows. Widen it.")
    table = profile.table[kept].reset_index(drop=True)
    return replace(profile, table=table, grid=profile.grid[kept])


def partial_dependence_2d(
    ex: Explainer, variable: str, other: str, *, points: int = 25, **options: Any
) -> results.Surface:
    first, second = pair = [Coarse.of(ex, name) for name in (variable, other)]
    # Round steps are up to 2½ times as wide as those asked for.
    grids = [grid_values(coarse, coarse.grid(points * 3 // 2)) for coarse in pair]
    surface = _partial_dependence_2d.partial_dependence_2d(
        ex, variable, other, grids=(grids[0], grids[1]), **options
    )
    parts = [
        [np.flatnonzero(_keyed(coarse.data) == level) for level in _keyed(grid)]
        if coarse.source.has_levels
        else [np.flatnonzero((coarse.data >= grid[0]) & (coarse.data <= grid[-1]))]
        for coarse, grid in zip(pair, surface.grids, strict=True)
    ]
    cells = (np.intersect1d(a, b, assume_unique=True) for a, b in product(*parts))
    x, y = (second, first) if second.source.has_levels else (first, second)
    groups = pooling.tiles(cells, x.data, y.data)
    return replace(
        surface,
        min_rows=MIN_ROWS,
        variables=(first.variable, second.variable),
        data=(pooling.means(groups, first.data), pooling.means(groups, second.data)),
        rows=surface.rows[:0],
        sizes=pooling.sizes(groups),
    )


def lime(ex: Explainer, obs: Observation, **options: Any) -> results.Lime:
    name, x = options.get("variable"), ex.encode(obs)
    coarse = None if name is None else Coarse.of(ex, name, x)
    grid = None if coarse is None else grid_values(coarse)
    result = _lime.lime(ex, obs, grid=grid, values=_values(ex), **options)
    profile = without_rows(result.profile, coarse) if result.profile and coarse else None
    return replace(result, min_rows=MIN_ROWS, profile=profile)


def counterfactuals(
    ex: Explainer, obs: Observation, *given: Any, **options: Any
) -> results.Counterfactuals:
    result = _counterfactuals.counterfactuals(ex, obs, *given, values=_values(ex), **options)
    return replace(result, min_rows=MIN_ROWS)


def _values(ex: Explainer) -> list[Floats]:
    columns = zip(ex.variables, ex.reference.codes.T, strict=True)
    return [Coarse(variable, data).values for variable, data in columns]


def _keyed(codes: Floats) -> Floats:
    """Levels' codes, with one for missing that equals itself."""
    return np.nan_to_num(codes, nan=-1)
