"""Oscillations of ICE curves (Biecek and Burzykowski 2021, chapter 11)."""

import numpy as np

from ..arrays import Floats, Ints
from ..data.variables import Variable
from ..errors import require_choice
from ..explainer import Explainer, Observation
from ..results import Oscillations, common_fields
from .helpers.attribution import predict_one
from .helpers.grids import POINTS, quantile_grid
from .helpers.ranking import ranking


def oscillations(ex: Explainer, obs: Observation, *, over: str = "data") -> Oscillations:
    """Each variable's mean of |m(x with z) − m(x)|, from the largest down.

    z runs `over` the reference rows' values ("data"), an even grid ("uniform") or a grid of
    "quantiles". On the grids, each level that occurs counts once.
    """
    require_choice("over", over, ("data", "uniform", "quantiles"))
    x = ex.encode(obs)
    points = [_points(v, ex.engine.reference[:, j], over) for j, v in enumerate(ex.variables)]
    curves = ice_curves(ex, x, [grid for grid, _ in points])
    own = predict_one(ex, x)
    sizes = [
        np.average(np.abs(c - own), weights=w) for c, (_, w) in zip(curves, points, strict=True)
    ]
    singles = [(j,) for j in range(len(x))]
    return Oscillations(
        **common_fields(ex, x), **ranking(ex, singles, {"importance": np.array(sizes)})
    )


def ice_curves(ex: Explainer, x: Floats, grids: list[Floats]) -> list[Floats]:
    """One observation's ICE curve for every variable, asked of the model together."""
    values, ends = np.concatenate(grids), np.cumsum([len(grid) for grid in grids])

    def build(positions: Ints) -> Floats:
        rows = np.tile(x, (len(positions), 1))
        rows[np.arange(len(rows)), np.searchsorted(ends, positions, "right")] = values[positions]
        return rows

    question = ("ice", x.tobytes(), hash(values.tobytes()), ends.tobytes())
    heights = ex.engine.answer(
        question,
        ex.output,
        len(values),
        lambda out: ex.engine.predict_built(len(values), build, out),
    )
    return np.split(heights, ends[:-1])


def _points(variable: Variable, data: Floats, over: str) -> tuple[Floats, Ints | None]:
    values, counts = np.unique(data, return_counts=True)
    if over == "data":
        return values, counts
    if variable.has_levels or np.isnan(values).all():
        return values, None
    even = np.linspace(variable.low, variable.high, POINTS)
    return even if over == "uniform" else quantile_grid(data), None
