"""Partial dependence (Friedman 2001), whole or by groups of rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..data.variables import Variable
from ..data.weights import Weights
from ..engine.curves import ice_curves, mean_curve
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..results import PartialDependence, common_fields
from .helpers.grids import axis, binned

#: Groups of a variable's levels, or of a number's quantiles.
MAX_LEVEL_GROUPS = 7
NUMBER_GROUPS = 4
#: Ward's method needs memory in the square of the rows. Others join the nearest cluster.
MAX_CLUSTERED = 3000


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

    `groups` names a variable within whose levels (or quartiles) the mean is taken. `clusters`
    instead groups the rows by the shape of their curves, numbered from the lowest up. `curves`
    keeps a sample of that many ICE curves. `centred` shifts every curve to start at 0.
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
        tables = [
            along.fields(rows.weights[members].mean(every[members]))["table"].assign(group=name)
            for name, members in names.items()
        ]
        fields["table"] = pd.concat(tables, ignore_index=True)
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


def group_count(variable: Variable) -> int:
    return MAX_LEVEL_GROUPS if variable.has_levels else NUMBER_GROUPS


def _by_variable(ex: Explainer, name: str) -> tuple[dict[Any, Ints], str]:
    column = ex.position(name)
    variable, data = ex.variables[column], ex.reference.codes[:, column]
    groups = binned(variable, data, group_count(variable), ex.reference.weights)
    members: dict[Any, Ints] = {}
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        low, high = data[rows].min(), data[rows].max()
        if not low < high:
            members["missing" if np.isnan(low) else variable.value(low)] = rows
        elif variable.has_levels:
            members["all other levels"] = rows
        else:
            members[f"{variable.text(low)} to {variable.text(high)}"] = rows
    return members, variable.label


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
        found = fcluster(linkage(shapes[sample], "ward"), count, "maxclust") - 1
        centres = [
            sample_weights[found == label].mean(shapes[sample][found == label])
            for label in np.unique(found)
        ]
        labels = cdist(shapes, centres).argmin(axis=1)
        labels[sample] = found
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    members.sort(key=lambda rows: weights[rows].mean(curves[rows]).mean())
    return dict(enumerate(members, start=1)), "Cluster"
