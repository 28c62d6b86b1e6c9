"""Ceteris paribus profiles, or individual conditional expectation (Goldstein et al. 2015)."""

from collections.abc import Iterable
from typing import Any

from ..arguments import Observation
from ..engine.curves import ice_curves
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import CeterisParibus, Setting, common_fields
from .helpers.grids import axis
from .helpers.support import Support


@with_progress_bar
def ceteris_paribus(
    ex: Explainer, obs: Observation, variable: str, grid: Iterable[Any] | None = None
) -> CeterisParibus:
    """The observation's prediction as one variable moves and the others stay: m(x with z)."""
    x = ex.encode(obs)
    along = axis(ex, variable, grid, including=x[ex.position(variable)])
    [curve] = ice_curves(ex.engine, x[None], along.column, along.points, ex.output)
    return CeterisParibus(
        **common_fields(ex, x, rows_used=1),
        **along.fields(curve[: len(along.grid)]),
        when_missing=float(curve[-1]) if along.has_missing else None,
        observed=Setting(along.variable, x[along.column]),
        prediction=ex.predict_row(x),
        supported=Support(ex).along(x, along.column, along.grid).copy(),
    )
