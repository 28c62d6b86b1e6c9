"""What happened beside what was predicted, in bins of rows, with the noise of each bin."""

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, gammainc, gammaincinv, ndtri, stdtr, stdtrit

from ...arrays import Floats, Ints
from ...data.variables import Variable
from ...formatting import NOISE
from .coarse import OTHER_LEVELS
from .grids import binned
from .scored_rows import ScoredRows
from .significance import ALPHA

PREDICTION_BINS = 10
MAX_LEVELS = 12
#: A number is cut into tenths from so many rows on, and otherwise into fifths.
_ROWS_FOR_TENTHS = 1000
_TAIL = ALPHA / 2

#: For each bin: the ends of the interval, and the chances of so little and of so much.
Bounds = tuple[Floats, Floats, Floats, Floats]


def prediction_bins(rows: ScoredRows, predicted: Floats) -> Ints:
    """Bins that weigh the same, from the lowest predictions up. Equal ones stay together."""
    shares = np.linspace(0, 1, PREDICTION_BINS + 1)[1:-1]
    # Interpolating between rows needs a number of rows, which only whole weights give.
    whole = rows.weights.are_whole
    edges = rows.weights.quantiles(predicted, shares, "linear" if whole else "inverted_cdf")
    return np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]


def bin_count(rows: ScoredRows, variable: Variable) -> int:
    if variable.has_levels:
        return MAX_LEVELS
    return 10 if rows.draws.sum() >= _ROWS_FOR_TENTHS else 5


def variable_bins(rows: ScoredRows, variable: Variable, codes: Floats) -> tuple[Ints, list[str]]:
    """Each row's bin, and the words for each bin's values."""
    groups = binned(variable, codes, bin_count(rows, variable), rows.weights)
    bins, names = np.unique(groups, return_inverse=True)[1], []
    for place in range(bins.max() + 1):
        low, high = codes[bins == place].min(), codes[bins == place].max()
        span = f"{variable.text(low)} to " * bool(low < high) + variable.text(high)
        names.append(OTHER_LEVELS if variable.has_levels and low < high else span)
    return bins, names


def actual_and_expected(rows: ScoredRows, bins: Ints) -> pd.DataFrame:
    """For each bin: the two means, a 95% interval of the actual one, and a test of their gap.

    A decision score predicts no share, so it has neither a mean nor a test.
    """
    amount = np.bincount(bins, rows.amounts)
    actual = rows.weights.group_means(bins, rows.actual)
    predicted = rows.weights.group_means(bins, rows.predicted)
    with np.errstate(divide="ignore", invalid="ignore"):
        if rows.scale == "value":
            low, high, below, above = _value_bounds(rows, bins, actual, predicted)
        else:
            predicted = predicted if rows.scale == "probability" else predicted * np.nan
            low, high, below, above = _share_bounds(rows, bins, actual, predicted.clip(0, 1))
    same = np.abs(actual - predicted) <= NOISE * np.abs(rows.actual).max()
    counts = np.bincount(bins, rows.draws) if rows.has_exposure else amount
    return pd.DataFrame(
        {
            "bin": np.arange(len(amount)) + 1,
            "rows": counts.astype(int) if rows.weights.are_whole or rows.has_exposure else counts,
            **({"exposure": amount} if rows.has_exposure else {}),
            "predicted": predicted,
            "actual": actual,
            "low": low,
            "high": high,
            "p_value": np.where(same, 1, np.minimum(2 * np.minimum(below, above), 1)),
        }
    )


def _share_bounds(rows: ScoredRows, bins: Ints, actual: Floats, predicted: Floats) -> Bounds:
    """Clopper and Pearson's, on as many rows as the weights are worth.

    That is the bin's weight over that of a typical row, of whichever outcome has the heavier.
    """
    kinds = [np.ones(len(bins)), rows.actual, 1 - rows.actual]
    typical = np.fmax.reduce(
        [np.bincount(bins, rows.squares * k) / np.bincount(bins, rows.amounts * k) for k in kinds]
    )
    count = np.bincount(bins, rows.amounts) / typical
    yes, no = count * actual, count * (1 - actual)
    return (
        np.where(yes > 0, betaincinv(yes, no + 1, _TAIL), 0),
        np.where(no > 0, betaincinv(yes + 1, no, 1 - _TAIL), 1),
        np.where(no > 0, betainc(no, yes + 1, 1 - predicted), 1),
        np.where(yes > 0, betainc(yes, no + 1, predicted), 1),
    )


def _value_bounds(rows: ScoredRows, bins: Ints, actual: Floats, predicted: Floats) -> Bounds:
    """Student's or, for amounts that cannot be negative, those of an overdispersed Poisson count.

    A few skewed errors often look more alike than they are, so a bin's variance is at least
    what the errors of all bins give it.
    """
    amount, freedom = np.bincount(bins, rows.amounts), rows.draws.sum() - len(actual)
    if freedom < 1:
        return actual * np.nan, actual * np.nan, np.ones(len(actual)), np.ones(len(actual))
    positive = rows.actual.min() >= 0 and rows.predicted.min() > 0 and rows.actual.any()
    if positive:
        errors = rows.actual - rows.predicted * (actual / predicted)[bins]
    else:
        errors = rows.actual - rows.predicted - (actual - predicted)[bins]
    squared = np.bincount(bins, rows.squares * errors**2)
    # A longer exposure steadies a rate, while a survey weight only makes its row count for more.
    shape = rows.squares / (1 if rows.exposure is None else rows.exposure)
    shape = shape * rows.predicted if positive else shape
    # The share of each bin's variance that is left after its own mean is taken out.
    left = 1 - np.bincount(bins, rows.squares) / amount**2
    shapes = np.bincount(bins, shape)
    pooled = shapes * squared.sum() / (shapes * left).sum() / amount**2
    own = np.where(left > NOISE, squared / left, 0) / amount**2
    error = np.sqrt(np.fmax(own, pooled))
    if not positive or error.max() <= NOISE * np.abs(actual).max():
        reach, gap = stdtrit(freedom, 1 - _TAIL) * error, (actual - predicted) / error
        return actual - reach, actual + reach, stdtr(freedom, gap), stdtr(freedom, -gap)
    # What one event adds to the mean. It is measured on the events that happened, however few.
    step = np.fmax(own / actual, pooled / predicted * (amount @ predicted) / (amount @ actual))
    # Satterthwaite's degrees of freedom, which are few if a few large errors make the variance.
    sizes = (rows.draw_sizes * errors) ** 2
    shares = sizes / (rows.draws @ sizes)
    freedom = min(freedom, 2 / (rows.draws @ shares**2))
    step *= (stdtrit(freedom, _TAIL) / ndtri(_TAIL)) ** 2
    events, expected = actual / step, predicted / step
    return (
        np.where(events > 0, gammaincinv(events, _TAIL), 0) * step,
        gammaincinv(events + 1, 1 - _TAIL) * step,
        1 - gammainc(events + 1, expected),
        np.where(events > 0, gammainc(events, expected), 1),
    )
