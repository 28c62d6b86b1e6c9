"""The values along which a profile moves its variable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.variables import DAY, Variable
from ...data.weights import Weights
from ...errors import InputError, listed
from ...explainer import Explainer

POINTS = 101
MAX_LEVELS = 20
#: The hybrid rows that a grid of two variables may take before a sample of the rows is used.
MAX_HYBRID_ROWS = 1_500_000
MIN_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class Axis:
    """A variable of an explainer, with a grid of codes."""

    column: int
    variable: Variable
    grid: Floats
    #: The variable's codes in the reference rows, and those rows' weights.
    data: Floats
    weights: Weights
    levels_left_out: int = 0

    @property
    def has_missing(self) -> bool:
        """Whether "missing" needs a point of its own beside a numeric or date grid."""
        return not self.variable.has_levels and bool(np.isnan(self.data).any())

    @property
    def points(self) -> Floats:
        """The grid, and then missing if that needs a point."""
        return np.append(self.grid, np.nan) if self.has_missing else self.grid

    @property
    def rows_known(self) -> int:
        return len(self.data) if self.variable.has_levels else int(np.isfinite(self.data).sum())

    def members(self, levels: Floats) -> Sequence[Ints]:
        """The reference rows at each level."""
        data = self.data
        rows = [np.flatnonzero(np.isnan(data) if np.isnan(z) else data == z) for z in levels]
        if unused := [
            self.variable.text(z) for z, r in zip(levels, rows, strict=True) if not len(r)
        ]:
            raise InputError(
                f"No row has {self.variable.label} {listed(unused)}. Leave it out of the grid."
            )
        return rows

    def fields(self, y: Floats) -> dict[str, Any]:
        """The fields of a Profile with these heights."""
        return {
            "table": pd.DataFrame({"x": self.values(), "y": y}),
            "variable": self.variable,
            "grid": self.grid,
            "data": self.data,
            "weights": self.weights,
            "levels_left_out": self.levels_left_out,
        }

    def values(self) -> pd.Series:
        """The grid in the user's terms."""
        if self.variable.kind == "numeric" and not self.variable.whole:
            return pd.Series(self.grid)
        values = self.variable.decode(self.grid)
        return pd.Series(values.tolist()) if values.dtype == "category" else values


def axis(
    ex: Explainer,
    variable: str,
    grid: Iterable[Any] | None,
    points: int = POINTS,
    including: float | None = None,
) -> Axis:
    """The given grid as it is, or else the variable's range or levels.

    The range has `points` even steps, rounded where the values are whole, and up to as many more
    that lead to an `including` outside it. Of many levels the most frequent are taken, and the one
    coded `including`. Missing counts as a level.
    """
    column = ex.position(variable)
    known, data = ex.variables[column], ex.reference.codes[:, column]
    weights = ex.reference.weights
    if grid is not None:
        return Axis(column, known, _given(known, grid), data, weights)
    if known.has_levels:
        levels, counts = weights.value_totals(data)
        chosen = levels[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
        chosen = np.unique(chosen if including is None else np.append(chosen, including))
        return Axis(column, known, chosen, data, weights, max(len(levels) - len(chosen), 0))
    if not np.isfinite(data).any():
        raise InputError(f"{known.label} is missing in every row. Choose another variable.")
    known = within_rows(ex, column)
    codes = np.linspace(known.low, known.high, points)
    beyond = np.empty(0) if including is None else _steps_beyond(known, including, points)
    codes, unit = np.append(codes, beyond[1:]), DAY if known.kind == "date" else 1
    if known.whole:
        whole = np.round(codes / unit) * unit
        codes = whole[
            (whole >= beyond.min(initial=known.low)) & (whole <= beyond.max(initial=known.high))
        ]
    return Axis(column, known, np.union1d(codes, beyond[:1]), data, weights)


def within_rows(ex: Explainer, column: int) -> Variable:
    """The variable with the range of the rows that count, where some rows do not."""
    variable, rows = ex.variables[column], ex.counted
    narrowed = ex.cohort or len(rows) < len(ex.usable) or len(ex.dataset.schema.tables) > 1
    if variable.has_levels or not narrowed:
        return variable
    codes = ex.reference.codes[:, column]
    if len(codes) < len(rows):
        codes = variable.encode(ex.data.iloc[:, column])[rows]
    if not len(codes := codes[np.isfinite(codes)]):
        return variable
    return replace(variable, low=float(codes.min()), high=float(codes.max()))


def _steps_beyond(variable: Variable, code: float, points: int) -> Floats:
    """From a code outside the variable's range back towards it, no closer than those inside."""
    end = np.clip(code, variable.low, variable.high)
    if end == code or not np.isfinite(code):
        return np.empty(0)
    extent = variable.high - variable.low
    count = np.ceil((points - 1) * abs(code - end) / max(extent, abs(code - end)))
    return np.linspace(code, end, int(count), endpoint=False)


def _given(variable: Variable, grid: Iterable[Any]) -> Floats:
    many = isinstance(grid, Iterable) and not isinstance(grid, str)
    codes = np.array([variable.parse(value) for value in grid] if many else [])
    if not len(codes):
        raise InputError(f"The grid must be a list of values of {variable.label}, not {grid!r}.")
    if np.isnan(codes).any() and not variable.has_missing:
        raise InputError(f"{variable.label} is never missing in the data. Give the grid no gaps.")
    return codes


def quantile_grid(data: Floats, weights: Weights) -> Floats:
    """The distinct values among evenly spaced, interpolated quantiles."""
    if not np.isfinite(data).any():
        return np.empty(0)
    return np.unique(weights.quantiles(data, np.linspace(0, 1, POINTS)))


def binned(variable: Variable, data: Floats, count: int, weights: Weights | None = None) -> Ints:
    """Each row's group: one of `count` quantile bins or frequent levels, the rest, or missing."""
    known = ~np.isnan(data)
    weights = (Weights.equal(len(data)) if weights is None else weights)[known]
    values, places = np.unique(data[known], return_inverse=True)
    groups = np.full(len(data), count + 1)
    if len(values) <= count:
        groups[known] = places
    elif variable.has_levels:
        frequent = np.sort(np.argsort(-weights.group_totals(places), kind="stable")[:count])
        groups[known] = np.where(
            np.isin(places, frequent), np.searchsorted(frequent, places), count
        )
    else:
        edges = weights.quantiles(data[known], np.arange(1, count) / count, "inverted_cdf")
        groups[known] = np.searchsorted(np.unique(edges), data[known])
    return groups
