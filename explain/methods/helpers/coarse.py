"""The values of a variable that can be named without pointing at a row.

Those are the *common* ones, which at least `MIN_ROWS` rows share, and round numbers: of all the
numbers in a stretch that holds that many rows, one with the fewest digits.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from ...arrays import Floats, Ints
from ...data.variables import DAY, Variable
from ...errors import InputError
from ...explainer import Explainer
from .grids import MAX_LEVELS, POINTS
from .pooling import MIN_ROWS, spaced

OTHER_LEVELS = "other levels"


@dataclass(frozen=True, eq=False)
class Coarse:
    source: Variable
    #: The variable's codes in the rows.
    data: Floats
    #: The code of the observation that is explained, which may be named however rare it is.
    observed: float | None = None

    @classmethod
    def of(cls, ex: Explainer, name: str, x: Floats | None = None) -> "Coarse":
        column = ex.position(name)
        observed = None if x is None else float(x[column])
        return cls(ex.variables[column], ex.reference.codes[:, column], observed)

    @cached_property
    def variable(self) -> Variable:
        """The variable without its least and greatest value, and without its rare levels' names."""
        if self.source.has_levels:
            named = {*self.values.tolist(), self.observed}
            levels = enumerate(self.source.levels)
            return replace(
                self.source,
                levels=tuple(v if code in named else OTHER_LEVELS for code, v in levels),
            )
        ends = self.quantiles([0, 1]) if len(self.values) else np.zeros(1)
        return replace(self.source, low=float(ends[0]), high=float(ends[-1]))

    @cached_property
    def values(self) -> Floats:
        """Those that can be named, in order. They lie closest together where the rows do."""
        common = np.sort(self._frequent[np.isfinite(self._frequent)])
        if self.source.has_levels:
            return common
        return np.union1d(common, self.quantiles(np.linspace(0, 1, POINTS)))

    @property
    def often_missing(self) -> bool:
        return bool(np.isnan(self._frequent).any())

    def quantiles(self, shares: Floats | list[float]) -> Floats:
        """The distinct values near these quantiles. `MIN_ROWS` rows lie at or beyond each end."""
        ordered, common = self._ordered, set(self._frequent.tolist())
        reach = max(MIN_ROWS // 2, len(ordered) // 200)
        first, last = MIN_ROWS - 1 + reach, len(ordered) - MIN_ROWS - reach
        if first > last:
            return np.array(sorted(filter(math.isfinite, common)))
        found = []
        for place in np.round(np.multiply(shares, len(ordered) - 1)).astype(int).tolist():
            middle = min(max(place, first), last)
            stretch = ordered[middle - reach : middle + reach + 1].tolist()
            shared = [value for value in stretch if value in common]
            found.append(
                min(shared, key=lambda value: abs(value - ordered[place]))
                if shared
                else self._roundest(stretch[0], stretch[-1])
            )
        return np.unique(found)

    def grid(self, points: int = POINTS) -> Floats:
        """The most frequent common levels, or round and even steps from end to end."""
        if self.source.has_levels:
            grid = self._frequent[:MAX_LEVELS]
            grid = np.unique(grid if self.observed is None else np.append(grid, self.observed))
        elif len(grid := self.quantiles([0, 1])) > 1:
            low, high = grid / self._unit
            finest = max((high - low) / points, float(self.source.whole))
            *_, (step, digits) = _steps(high - low, finest)
            inner = np.round(np.arange(math.ceil(low / step), high / step) * step, digits)
            clear = (inner > low + step / 4) & (inner < high - step / 4)
            grid = np.union1d(grid, inner[clear] * self._unit)
        if len(grid) < min(len(np.unique(self.data)), 2) or not len(grid):
            raise InputError(
                f"{self.source.label} has too few values that {MIN_ROWS} rows share, so it cannot "
                "be drawn without showing single rows. Choose another variable."
            )
        return grid

    def edges(self, bins: int) -> Floats:
        """The ends and the edges between up to so many bins, each of `MIN_ROWS` rows or more."""
        edges = self.quantiles(np.linspace(0, 1, min(bins, len(self._ordered)) + 1))
        if len(edges) < 3:
            return edges
        inside = self._ordered[(self._ordered >= edges[0]) & (self._ordered <= edges[-1])]
        kept = spaced(np.searchsorted(inside, edges[1:-1], "right"), len(inside))
        return np.array([edges[0], *edges[1:-1][kept], edges[-1]])

    def bins(self, limit: int) -> list[tuple[str, Ints]]:
        """Named groups of rows: up to `limit` levels or ranges, the other levels, and missing.

        A group of fewer than `MIN_ROWS` rows is left out.
        """
        known, text = np.isfinite(self.data), self.source.text
        if self.source.has_levels:
            levels = np.sort(self._frequent[np.isfinite(self._frequent)][:limit])
            masks = [(text(level), self.data == level) for level in levels]
            masks.append((OTHER_LEVELS, known & ~np.isin(self.data, levels)))
        else:
            few = len(np.unique(self._ordered)) <= limit
            cuts = self.values if few else self.quantiles(np.arange(1, limit) / limit)
            cuts = cuts[spaced(np.searchsorted(self._ordered, cuts, "right"), len(self._ordered))]
            masks = []
            for low, high in zip([-np.inf, *cuts], [*cuts, np.inf], strict=True):
                inside = known & (self.data > low) & (self.data <= high)
                masks.append((self._range_text(low, high, self.data[inside]), inside))
        masks.append(("missing", np.isnan(self.data)))
        return [(name, np.flatnonzero(mask)) for name, mask in masks if mask.sum() >= MIN_ROWS]

    @cached_property
    def codes(self) -> Floats:
        """The rows' codes, with one code for all the rare levels."""
        rare = np.isfinite(self.data) & ~np.isin(self.data, self.values) & self.source.has_levels
        return np.where(rare, self.data[rare].min(initial=np.inf), self.data)

    def nearest(self, code: float) -> float | None:
        """The value that can be named in place of another, if there is one."""
        if self.source.has_levels or math.isnan(code) or not len(self.values):
            return code if code in self.values else None
        return float(self.values[np.abs(self.values - code).argmin()])

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.data[np.isfinite(self.data)])

    @cached_property
    def _frequent(self) -> Floats:
        """The common codes, missing among them, from the most frequent down."""
        codes, counts = np.unique(self.data, return_counts=True)
        return codes[np.argsort(-counts, kind="stable")][: (counts >= MIN_ROWS).sum()]

    @property
    def _unit(self) -> float:
        return DAY if self.source.kind == "date" else 1

    def _roundest(self, low: float, high: float) -> float:
        low, high = low / self._unit, high / self._unit
        for step, digits in _steps(max(abs(low), abs(high))):
            # Any step up to half the stretch has a multiple in it, so this ends.
            value = round(round((low + high) / 2 / step) * step, digits)
            if low <= value <= high or step < (high - low) / 2:
                break
        return value * self._unit

    def _range_text(self, low: float, high: float, values: Floats) -> str:
        if len(np.unique(values)) == 1:
            return self.source.text(values[0])
        words = [("over", low), ("up to", high)]
        ends = [f"{word} {self.source.text(end)}" for word, end in words if math.isfinite(end)]
        return " and ".join(ends) or "known"


def _steps(size: float, finest: float = 0) -> Iterator[tuple[float, int]]:
    """…, 10, 5, 2, 1, 0.5, … from above `size` down to `finest`, each with its decimals."""
    for power in count(math.floor(math.log10(size)) + 1, -1):
        for multiple in 5, 2, 1:
            if (step := multiple * 10.0**power) < finest:
                return
            yield step, -power
