"""Oscillations of ICE curves (Biecek and Burzykowski 2021, chapter 11)."""

import numpy as np

from ..arguments import Observation
from ..arrays import Floats
from ..engine.curves import all_ice_curves
from ..errors import require_choice
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Oscillations, common_fields
from .helpers.grids import POINTS, quantile_grid, within_rows
from .helpers.ranking import ranking


@with_progress_bar
def oscillations(ex: Explainer, obs: Observation, *, over: str = "data") -> Oscillations:
    """Each variable's mean of |m(x with z) − m(x)|, from the largest down.

    z runs `over` the reference rows' values ("data"), an even grid ("uniform") or a grid of
    "quantiles". On the grids, each level that occurs counts once.
    """
    require_choice("over", over, ("data", "uniform", "quantiles"))
    x = ex.encode(obs)
    points = [_points(ex, column, over) for column in range(len(x))]
    curves = all_ice_curves(ex.engine, x, [grid for grid, _ in points], ex.output)
    prediction = ex.predict_row(x)
    sizes = [
        np.average(np.abs(c - prediction), weights=w)
        for c, (_, w) in zip(curves, points, strict=True)
    ]
    singles = [(j,) for j in range(len(x))]
    return Oscillations(
        **common_fields(ex, x), **ranking(ex, singles, {"importance": np.array(sizes)})
    )


def _points(ex: Explainer, column: int, over: str) -> tuple[Floats, Floats | None]:
    data, weights = ex.reference.codes[:, column], ex.reference.weights
    values, totals = weights.value_totals(data)
    if over == "data":
        return values, totals
    variable = within_rows(ex, column)
    if variable.has_levels or np.isnan(values).all():
        return values, None
    even = np.linspace(variable.low, variable.high, POINTS)
    return even if over == "uniform" else quantile_grid(data, weights), None
