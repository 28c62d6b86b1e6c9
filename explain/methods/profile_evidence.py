"""Whether what a profile shows is more than the chance mix of the rows behind its points."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from ..arrays import Floats, Ints
from ..data.weights import Weights
from ..engine.curves import ice_curves
from ..explainer import Explainer
from ..formatting import NOISE
from ..results import Evidence, common_fields
from .helpers.grids import MAX_LEVELS, axis, binned, within_rows

BINS = 8
#: A curve is compared at up to so many of its points.
POINTS = 9
#: The test ends after so many shuffles, or once so many have matched the real rows.
SHUFFLES, MATCHES = 399, 25
#: Whole weights are written out as repeated rows, up to about so many.
MAX_REPEATED = 20_000


def profile_evidence(
    ex: Explainer,
    variable: str,
    of: Literal["predictions", "curves", "shapes"],
    groups: str | None = None,
) -> Evidence:
    """A permutation test of whether rows with different values of `groups` differ.

    They are compared in their predictions, in their ICE curves along `variable`, or in the shapes
    of those. By default `groups` is the variable itself. The statistic is the weighted sum of
    squares between its bins.
    """
    rows, values = ex.reference, ex.engine.predictions[:, [ex.output]]
    floor = NOISE * np.abs(values).max()
    if of != "predictions":
        along = axis(ex, variable, None, POINTS)
        values = ice_curves(ex.engine, rows.codes, along.column, along.grid, ex.output)
    if of == "shapes":
        values = values - values.mean(axis=1, keepdims=True)
    is_varied = np.ptp(values, axis=0).max() > floor
    p_value = _p_value(values, _bins(ex, groups or variable), rows.weights) if is_varied else 1.0
    table = pd.DataFrame({"p_value": [p_value]})
    return Evidence(**common_fields(ex, exact=False), table=table, p_value=p_value)


def _bins(ex: Explainer, name: str) -> Ints:
    """A number is cut at its quantiles and at even steps, so that a thin tail has bins too."""
    column, weights = ex.position(name), ex.reference.weights
    variable, data = within_rows(ex, column), ex.reference.codes[:, column]
    if variable.has_levels:
        return binned(variable, data, MAX_LEVELS, weights)
    steps = np.searchsorted(np.linspace(variable.low, variable.high, BINS + 1)[1:-1], data)
    return BINS * binned(variable, data, BINS, weights) + steps


def _p_value(values: Floats, bins: Ints, weights: Weights) -> float:
    if weights.are_whole:
        copies = np.ceil(weights.values * min(MAX_REPEATED / weights.total, 1)).astype(int)
        rows = np.repeat(np.arange(len(copies)), copies)
        values, bins, weights = values[rows], bins[rows], Weights((weights.values / copies)[rows])
    centred, starts = values - weights.mean(values), np.arange(len(bins) + 1)

    def between(labels: Ints) -> float:
        sums = csc_array((weights.values, labels, starts)) @ centred
        totals = weights.group_totals(labels)
        return float(((sums[totals > 0] ** 2).sum(axis=1) / totals[totals > 0]).sum())

    real, rng, matches = between(bins) * (1 - NOISE), np.random.default_rng(0), 0
    for done in range(1, SHUFFLES + 1):
        matches += between(rng.permutation(bins)) >= real
        if matches == MATCHES:
            return matches / done
    return (matches + 1) / (SHUFFLES + 1)
