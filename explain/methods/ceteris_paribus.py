"""Ceteris paribus profiles, or individual conditional expectation (Goldstein et al. 2015)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Floats
from ..explainer import Explainer, Observation
from ..results import CeterisParibus, Setting, common_fields
from .helpers.attribution import predict_one
from .helpers.grids import Axis, axis
from .helpers.support import Support


def ceteris_paribus(
    ex: Explainer, obs: Observation, variable: str, grid: Iterable[Any] | None = None
) -> CeterisParibus:
    """The observation's prediction as one variable moves and the others stay: m(x with z)."""
    x = ex.encode(obs)
    along = axis(ex, variable, grid, including=x[ex.position(variable)])
    curves, when_missing = curves_along(ex, x[None], along)
    supported = ex.engine.remember(
        ("support", x.tobytes(), along.column, along.grid.tobytes()),
        lambda: Support(ex).along(x, along.column, along.grid).astype(float),
    )
    return CeterisParibus(
        **common_fields(ex, x, rows_used=1),
        **along.fields(curves[0]),
        when_missing=when_missing,
        observed=Setting(along.variable, x[along.column]),
        prediction=predict_one(ex, x),
        supported=supported > 0,
    )


def curves_along(ex: Explainer, rows: Floats, along: Axis) -> tuple[Floats, float | None]:
    """The rows' ICE curves, and their mean prediction with the variable missing if it has gaps."""
    if not along.has_missing:
        return ex.engine.curves(rows, along.column, along.grid, ex.output), None
    curves = ex.engine.curves(rows, along.column, np.append(along.grid, np.nan), ex.output)
    return curves[:, :-1], float(curves[:, -1].mean())
