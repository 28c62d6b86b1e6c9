"""The results that hold a line for each row, with a line for each group of rows instead."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import results
from ..arguments import Observation
from ..arrays import Floats, Ints
from ..data.weights import Weights
from ..errors import InputError
from ..explainer import Explainer
from . import neighbours as _neighbours
from . import performance as _performance
from . import shapley_values as _shapley_values
from .aggregated_profiles import grid_values, without_rows
from .helpers import pooling
from .helpers.actual_expected import actual_and_expected, bin_count, prediction_bins
from .helpers.attribution import as_reported
from .helpers.class_metrics import Curves, ranking_curves
from .helpers.coarse import Coarse
from .helpers.pooling import MIN_ROWS
from .helpers.scored_rows import ScoredRows
from .helpers.thresholds import along_thresholds

#: A number's contributions are grouped within its deciles.
SHAPLEY_BINS = 10


def neighbours(
    ex: Explainer,
    obs: Observation,
    k: int = 25,
    *,
    row: int | None = None,
    variable: str | None = None,
) -> results.Neighbours:
    """The neighbours in groups of like residuals. Where the variable has no grid, no curves."""
    x, grid = ex.encode(obs), None
    coarse = None if variable is None else Coarse.of(ex, variable, x)
    with suppress(InputError):
        grid = None if coarse is None else grid_values(coarse)
    whole = _neighbours.neighbours(
        ex, obs, max(k, MIN_ROWS), row=row, variable=variable if grid else None, grid=grid
    )
    residuals = whole.table["residual"].to_numpy()
    groups = pooling.slices(np.arange(whole.count), residuals, pooling.group_size(whole.count))
    table = pd.DataFrame({"rows": pooling.sizes(groups)})
    for column in "distance", "residual":
        table[column] = pooling.means(groups, whole.table[column].to_numpy())
    profile = None
    if coarse and whole.profile and whole.profile.curves is not None:
        profile = replace(
            without_rows(whole.profile, coarse),
            curves=pooling.means(groups, whole.profile.curves),
            curve_sizes=tuple(table["rows"]),
        )
    everyone, weights = pooling.distribution(whole.everyone, whole.weights)
    return replace(
        whole,
        min_rows=MIN_ROWS,
        table=table,
        everyone=everyone,
        weights=weights,
        predictions=pooling.means(groups, whole.predictions),
        oddities=tuple(
            tuple(replace(s, variable=Coarse.of(ex, s.variable.name, x).variable) for s in term)
            for term in whole.oddities
        ),
        profile=profile,
        codes=None,
    )


def performance(ex: Explainer, **options: Any) -> results.Performance:
    whole = _performance.performance(ex, **options)
    rows, weights, more = ScoredRows.of(ex), whole.weights, dict[str, Any]()
    curves = dict(whole.curves) | _ordered_curves(rows, whole)
    if ex.classes:
        deciding = ex.with_threshold(options.get("threshold"))
        found = along_thresholds(deciding, rows, whole.costs, MIN_ROWS)
        curves["threshold"], more["saving_p_value"] = found
    if whole.variable is None or whole.codes is None:
        groups = pooling.tiles([np.arange(len(weights))], whole.predicted, whole.residuals)
    else:
        coarse = Coarse(whole.variable, whole.codes)
        count = bin_count(rows, whole.variable)
        curves["expected"] = _expected(rows, coarse.bins(count))
        groups = _within_bins(coarse, whole.residuals, count)[1]
        more |= {"variable": coarse.variable, "codes": pooling.means(groups, coarse.codes, weights)}
    return replace(
        whole,
        min_rows=MIN_ROWS,
        rows=whole.rows[:0],
        sizes=pooling.sizes(groups),
        predicted=pooling.means(groups, whole.predicted, weights),
        actual=pooling.means(groups, whole.actual, weights),
        weights=pooling.totals(groups, weights),
        spread=pooling.distribution(*whole.spread),
        curves=curves,
        **more,
    )


def _ordered_curves(rows: ScoredRows, whole: results.Performance) -> Curves:
    """With each row at its group's mean score, a curve has no step for a single row."""
    groups, scores = pooling.runs(rows.predicted), np.empty_like(rows.predicted)
    pooled = pooling.means(groups, rows.predicted, rows.weights)
    scores[np.concatenate(groups)] = np.repeat(pooled, pooling.sizes(groups))
    curves = ranking_curves(rows.actual > 0, scores, rows.weights) if "roc" in whole.curves else {}
    if np.bincount(prediction_bins(rows, rows.predicted)).min() < MIN_ROWS:
        curves["lift"] = actual_and_expected(rows, prediction_bins(rows, scores))
        if "calibration" in whole.curves:
            curves["calibration"] = curves["lift"].drop(columns="bin")
    return curves


def _expected(rows: ScoredRows, named: list[tuple[str, Ints]]) -> pd.DataFrame:
    """Rows in no bin get one of their own, which is then left out."""
    bins = np.full(len(rows.actual), len(named))
    for place, (_, members) in enumerate(named):
        bins[members] = place
    return actual_and_expected(rows, bins)[: len(named)].assign(values=[name for name, _ in named])


def shapley_values(ex: Explainer, *given: Any, **options: Any) -> results.ShapleyGroups:
    whole = _shapley_values.shapley_values(ex, *given, **options)
    additive, counted = whole.additive(), whole.weights.values > 0
    weights = whole.weights[counted]
    tables, variables, codes, totals = [], [], [], []
    for name in whole.names:
        variable, data, contributions = additive.column(name)
        coarse, contributions = Coarse(variable, data[counted]), contributions[counted]
        names, groups = _within_bins(coarse, contributions, SHAPLEY_BINS)
        table = {"variable": name, "values": names, "rows": pooling.sizes(groups)}
        means = as_reported(ex, pooling.means(groups, contributions, weights))
        credit = {"contribution of": whole.player(name).name} if ex.groups else {}
        tables.append(pd.DataFrame(table | {"contribution": means} | credit))
        variables.append(coarse.variable)
        codes.append(pooling.means(groups, coarse.codes, weights))
        totals.append(pooling.totals(groups, weights).values)
    ranking = replace(whole.mean_sizes(), min_rows=MIN_ROWS)
    return results.ShapleyGroups(
        **results.shared_fields(ranking, pd.concat(tables, ignore_index=True)),
        variables=tuple(variables),
        players=whole.players,
        leading=whole.leading,
        codes=np.concatenate(codes),
        weights=Weights(np.concatenate(totals)),
        ranking=ranking,
        rows_covered=whole.rows_covered,
        rows_asked=whole.rows_asked,
        typical_error=whole.typical_error,
    )


def _within_bins(coarse: Coarse, heights: Floats, bins: int) -> tuple[list[str], list[Ints]]:
    """Groups that are close in a variable and in height, and the name of each one's bin."""
    limit = len(coarse.data) if coarse.source.has_levels else bins
    named = [
        (name, rows)
        for name, members in coarse.bins(limit)
        for rows in pooling.tiles([members], coarse.codes, heights)
    ]
    return [name for name, _ in named], [rows for _, rows in named]
