"""Partial dependence (Friedman 2001), whole or by groups of rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..data.variables import Variable
from ..data.weights import Weights
from ..engine.curves import ice_curves, mean_curve
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import PartialDependence, common_fields
from .helpers.grids import axis
from .helpers.ward import ward_clusters

#: A number with up to so many values has a group for each, and any other has four.
MAX_VALUE_GROUPS = 10
NUMBER_GROUPS = 4
#: Ward's method needs memory in the square of the rows. Others join the nearest cluster.
MAX_CLUSTERED = 3000


@with_progress_bar
def partial_dependence(
    ex: Explainer,
    variable: str,
    grid: Iterable[Any] | None = None,
    groups: str | None = None,
    clusters: int | None = None,
    *,
    curves: int = 0,
    centred: bool = False,
    seed: int = 0,
) -> PartialDependence:
    """The mean of the reference rows' ICE curves.

    `groups` names a variable within each of whose levels, few values or quartiles the mean is
    taken. `clusters` instead groups the rows by the shape of their curves, numbered from the lowest
    up. `curves` keeps a sample of that many ICE curves. `centred` shifts every curve to start at 0.
    """
    require_count("curves", curves, minimum=0)
    require_count("seed", seed, minimum=0)
    if groups is not None and clusters is not None:
        raise InputError("Rows go into groups or into clusters. Pass one of the two.")
    along, rows = axis(ex, variable, grid), ex.reference
    points = along.points

    def shifted(heights: Floats) -> Floats:
        return heights - heights[..., :1] if centred else heights

    def ice(of: Floats) -> Floats:
        return shifted(ice_curves(ex.engine, of, along.column, points, ex.output))[
            :, : len(along.grid)
        ]

    mean = shifted(mean_curve(ex.engine, rows, [along.column], points[:, None], ex.output))
    fields = along.fields(mean[: len(along.grid)])
    if groups is not None or clusters is not None:
        every = ice(rows.codes)
        names, fields["grouped_by"] = (
            _by_variable(ex, groups)
            if groups is not None
            else _by_shape(every, rows.weights, clusters, seed)
        )
        fields["groups"] = tuple((str(name), len(members)) for name, members in names.items())
        heights = [rows.weights[members].mean(every[members]) for members in names.values()]
        fields["table"] = pd.concat([fields["table"]] * len(names), ignore_index=True).assign(
            y=np.concatenate(heights), group=[name for name in names for _ in along.grid]
        )
    elif along.has_missing:
        fields["when_missing"] = float(mean[-1])
    sample = rows.sample(curves, seed)
    return PartialDependence(
        **common_fields(ex, exact=clusters is None or len(rows) <= MAX_CLUSTERED),
        **fields,
        centred=centred,
        curves=ice(sample.codes) if curves else None,
        curve_rows=tuple(sample.positions.tolist()),
    )


def has_group_for_each_value(variable: Variable, data: Floats) -> bool:
    return variable.has_levels or len(np.unique(data[~np.isnan(data)])) <= MAX_VALUE_GROUPS


def _by_variable(ex: Explainer, name: str) -> tuple[dict[Any, Ints], str]:
    column = ex.position(name)
    variable, data = ex.variables[column], ex.reference.codes[:, column]
    known = np.flatnonzero(~np.isnan(data))
    if has_group_for_each_value(variable, data):
        tops = np.unique(data[known])
    else:
        tops = _quartile_tops(data[known], ex.reference.weights[known])
    members: dict[Any, Ints] = {}
    for places in pd.Series(known).groupby(np.searchsorted(tops, data[known])).indices.values():
        rows = known[places]
        low, high = data[rows].min(), data[rows].max()
        ends = variable.text(low), variable.text(high)
        if ends[0] == ends[1]:
            ends = str(variable.value(low)), str(variable.value(high))
        members[" to ".join(ends) if low < high else variable.value(low)] = rows
    if len(known) < len(data):
        members["(missing)" if "missing" in members else "missing"] = np.flatnonzero(np.isnan(data))
    return members, variable.label


def _quartile_tops(data: Floats, weights: Weights) -> Floats:
    """Each group's greatest value. Where ties merge quartiles, the heaviest range is halved."""
    tops = np.unique(
        weights.quantiles(data, np.arange(1, NUMBER_GROUPS) / NUMBER_GROUPS, "inverted_cdf")
    )
    tops = np.union1d(tops, data.max())
    while len(tops) < NUMBER_GROUPS:
        groups = np.searchsorted(tops, data)
        ranges = [groups == group for group in np.unique(groups[data < tops[groups]])]
        inside = max(ranges, key=lambda rows: weights[rows].total)
        values = data[inside]
        [median] = weights[inside].quantiles(values, np.array([0.5]), "inverted_cdf")
        tops = np.union1d(tops, min(median, values[values < values.max()].max()))
    return tops


def _by_shape(
    curves: Floats, weights: Weights, count: Any, seed: int
) -> tuple[dict[Any, Ints], str]:
    require_count("clusters", count, maximum=20)
    shapes = curves - curves.mean(axis=1, keepdims=True)
    # Curves that differ only by rounding are one shape.
    shapes = np.round(shapes / (np.abs(curves).max() or 1), 10)
    sample, sample_weights = weights.sample(MAX_CLUSTERED, seed)
    labels = np.zeros(len(shapes), dtype=int)
    if len(sample) > 1:
        found = ward_clusters(shapes[sample], sample_weights, count)
        centres = [
            sample_weights[found == label].mean(shapes[sample][found == label])
            for label in np.unique(found)
        ]
        labels = cdist(shapes, centres).argmin(axis=1)
        labels[sample] = found
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    members.sort(key=lambda rows: weights[rows].mean(curves[rows]).mean())
    return dict(enumerate(members, start=1)), "Cluster"
