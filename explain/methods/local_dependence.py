"""Local dependence: the conditional profile, or M-plot of Apley and Zhu (2020)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Floats
from ..engine.curves import ice_curves
from ..errors import require_choice, require_positive
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import LocalDependence, common_fields
from .helpers.grids import Axis, axis


@with_progress_bar
def local_dependence(
    ex: Explainer,
    variable: str,
    grid: Iterable[Any] | None = None,
    span: float | None = None,
    *,
    kernel: str = "gaussian",
) -> LocalDependence:
    """At each value z, the mean ICE of the rows whose own value is near z.

    Nearness is a "gaussian" kernel or a plain "window". `span` is the kernel's standard deviation,
    or the window's half-width, as a share of the grid's range; by default Silverman's rule chooses
    it. For levels, near means equal.
    """
    require_choice("kernel", kernel, ("gaussian", "window"))
    along = axis(ex, variable, grid)
    # A window √3 times as wide as the rule's kernel has the same standard deviation.
    width = bandwidth(along, span) * (3**0.5 if kernel == "window" and span is None else 1)
    weights = nearness(along, width, kernel)
    curves = ice_curves(ex.engine, ex.reference.codes, along.column, along.grid, ex.output)
    missing = np.isnan(along.data)
    predictions = ex.engine.predictions[missing, ex.output]
    return LocalDependence(
        **common_fields(ex, rows_used=along.rows_known),
        **along.fields(np.einsum("ik,ik->k", weights, curves)),
        when_missing=float(along.weights[missing].mean(predictions)) if along.has_missing else None,
        bandwidth=width,
    )


def bandwidth(along: Axis, span: float | None) -> float:
    if span is not None:
        require_positive("span", span)
    if along.variable.has_levels:
        return 0
    if span is not None:
        return span * float(np.nanmax(along.grid) - np.nanmin(along.grid))
    known, weights = along.data[finite := np.isfinite(along.data)], along.weights[finite]
    spread = weights.std(known)
    quartile_spread = np.ptp(weights.quantiles(known, [0.25, 0.75])) / 1.34
    return float(0.9 * min(spread, quartile_spread or spread) * weights.size**-0.2)


def nearness(along: Axis, width: float, kernel: str = "gaussian") -> Floats:
    """Each reference row's weight at each grid point; a point's weights add up to 1.

    Where no row is within reach, the nearest rows stand in.
    """
    if along.variable.has_levels:
        weights = np.zeros((len(along.data), len(along.grid)))
        for point, rows in enumerate(along.members(along.grid)):
            weights[rows, point] = along.weights.values[rows]
        return weights / weights.sum(axis=0)
    distances = np.nan_to_num(np.abs(along.data[:, None] - along.grid), nan=np.inf, posinf=np.inf)
    distances[np.isnan(along.data)[:, None] & np.isnan(along.grid)] = 0
    nearest = distances.min(axis=0)
    if kernel == "window" or not width:
        weights = (distances <= np.maximum(width, nearest)).astype(float)
    else:
        weights = np.exp(0.5 * ((nearest / width) ** 2 - (distances / width) ** 2))
    weights *= along.weights.values[:, None]
    return weights / weights.sum(axis=0)
