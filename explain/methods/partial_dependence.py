"""Partial dependence (Friedman 2001)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import require_count
from ..explainer import Explainer
from ..results import PartialDependence, about
from .ceteris_paribus import curves_along
from .grids import axis


def partial_dependence(
    ex: Explainer,
    variable: str,
    grid: Iterable[Any] | None = None,
    *,
    curves: int = 0,
    seed: int = 0,
) -> PartialDependence:
    """The mean of the reference rows' ICE curves. `curves` keeps a sample of that many."""
    require_count("curves", curves, least=0)
    along = axis(ex, variable, grid)
    every, when_missing = curves_along(ex, ex.engine.reference, along)
    sample = np.sort(np.random.default_rng(seed).permutation(len(every))[:curves])
    return PartialDependence(
        **about(ex),
        **along.fields(every.mean(axis=0)),
        when_missing=when_missing,
        curves=every[sample] if curves else None,
        curve_rows=tuple(ex.reference[sample].tolist()),
    )
