"""A variable's values as people state them: 3,100 and 0.37, not 3,079 and 0.3703."""

import math

import numpy as np

from ...arrays import Floats
from ...data.variables import DAY, Variable
from ...data.weights import Weights

#: A column with no more distinct values than this keeps them, as does a value with such a share.
MAX_DISCRETE, MIN_SHARE = 12, 0.05
#: The fewest steps across the middle 90% of the rows, and across the fifth around a value.
STEPS, LOCAL_STEPS = 20, 4
#: A value gives way to a neighbour that has this many times its rows.
POPULAR = 5
_MAX_DATES = 400


def round_values(variable: Variable, values: Floats, column: Floats, weights: Weights) -> Floats:
    """The distinct round values, in order, next to some `values` of a weighted column."""
    values, known = np.unique(values[np.isfinite(values)]), np.isfinite(column)
    if variable.has_levels or not known.any() or not len(values):
        return values
    column, weights = column[known], weights[known]
    distinct, totals = weights.value_totals(column)
    percentiles = weights.quantiles(column, np.linspace(0, 1, 101))
    spread = percentiles[95] - percentiles[5] or distinct[-1] - distinct[0]
    if variable.kind == "date":
        values = values[:: math.ceil(len(values) / _MAX_DATES)]
        if spread >= STEPS * DAY:
            values = np.array([variable.parse(variable.value(v).date()) for v in values])
    elif len(distinct) > MAX_DISCRETE and spread > 0:
        values = np.setdiff1d(values, _strays(distinct, totals, weights, spread / STEPS))
        place = np.searchsorted(percentiles, values)
        around = percentiles.take(place + 10, mode="clip") - percentiles.take(
            place - 10, mode="clip"
        )
        steps = np.minimum(spread / STEPS, np.where(around > 0, around, np.inf) / LOCAL_STEPS)
        # Far out in a long tail, three digits are as many as anyone would say.
        steps = np.maximum(steps, np.abs(values - percentiles[50]) / 100)
        steps = 10 ** np.floor(np.log10(np.maximum(steps, float(variable.whole))))
        rounded = np.clip(
            np.round(values / steps), np.ceil(distinct[0] / steps), np.floor(distinct[-1] / steps)
        )
        common = distinct[(totals >= MIN_SHARE * weights.total) & (len(column) * MIN_SHARE > 1)]
        values = np.where(np.isin(values, common), values, rounded * steps)
    return as_printed(variable, np.unique(values))


def _strays(distinct: Floats, totals: Floats, weights: Weights, reach: float) -> Floats:
    """Rare values right beside a popular one: a term of 47 months, where many loans have 48."""
    rows = totals * weights.size / weights.total
    close = np.diff(distinct) <= reach
    neighbour = np.maximum(np.append(rows[1:] * close, 0), np.append(0, rows[:-1] * close))
    return distinct[(rows < POPULAR) & (neighbour >= POPULAR * np.maximum(rows, 1))]


def as_printed(variable: Variable, codes: Floats) -> Floats:
    """The distinct codes that someone gets who types in what is shown for these."""
    texts = (variable.text(code).replace(",", "").replace("−", "-") for code in codes.tolist())
    return np.unique([variable.parse(text) for text in texts])
