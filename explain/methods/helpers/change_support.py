"""Whether the data has rows where some changes would take an observation.

This asks more than `Support` does, since advice needs many rows behind it and not just one. Rows
count by their weights.
"""

import math

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...explainer import Explainer
from .support import NEAR, Support

#: A value needs half a percent of the rows, but from 5 to 20 of them, and 2% of a small table.
SHARE, MIN_ROWS, MAX_ROWS, MAX_SHARE = 0.005, 5, 20, 0.02
#: The rows that new values need together.
ROWS_TOGETHER = 3
#: Up to so many changes, some row must go as far in each. With more, no row ever does.
MAX_CORNER = 4
#: Two values clash if they have less than this share of the rows that chance would give them.
CLASH = 0.1


class ChangeSupport(Support):
    def __init__(self, ex: Explainer, x: Floats) -> None:
        super().__init__(ex)
        self._x, self._counts = x, ex.reference.weights.counts
        self._size = size = float(self._counts.sum())
        self._needed = min(np.clip(SHARE * size, MIN_ROWS, MAX_ROWS), MAX_SHARE * size) - 1e-9
        self._near_x = [self._near(x, min_rows) for min_rows in self._min_rows]
        self._near_totals = [self._counts @ near for near in self._near_x]
        self._spans: dict[tuple[int, float, int], Ints] = {}
        self._clashes: dict[tuple[int, float], Bools] = {}
        self._verdicts: dict[bytes, bool] = {}

    def common(self, column: int, codes: Floats) -> Bools:
        """Whether enough rows are near each value and, for a number, at or beyond it each way."""
        values = self._sorted[column]
        known = np.count_nonzero(np.isfinite(values))
        running = np.append(0, np.cumsum(self._counts[self._order[column]]))
        first, last = self._within(column, codes, 0)
        if not self._extent(column):
            return running[last] - running[first] >= self._needed
        if running[known] < 2 * self._needed or not known:
            return np.zeros(len(codes), bool)
        inside = np.minimum(running[last], running[known] - running[first]) >= self._needed
        # A few wild values must not stretch what counts as near.
        ends = running.searchsorted([self._needed, running[known] - self._needed])
        low, high = values[np.clip(ends - 1, 0, known - 1)]
        first, last = self._within(column, codes, NEAR * (high - low))
        return inside & (running[last] - running[first] >= self._needed)

    def holds(self, row: Floats) -> bool:
        """Whether the data has a row's new values together, and each with those that stay."""
        if (key := row.tobytes()) not in self._verdicts:
            changed = (row != self._x) & ~np.isnan(row)
            moved, stays = np.flatnonzero(changed).tolist(), ~changed[: self._paired]
            self._verdicts[key] = not any(
                (self._clashing(j, row[j]) & stays).any() for j in moved
            ) and (len(moved) < 2 or self._occur_together(row, moved))
        return self._verdicts[key]

    def _clashing(self, column: int, code: float) -> Bools:
        """The variables whose observed value the data avoids together with this one."""
        if (column, code) not in self._clashes:
            found = np.zeros(self._paired, bool)
            for min_rows, near, totals in zip(
                self._min_rows, self._near_x, self._near_totals, strict=True
            ):
                rows = self._rows_near(column, code, min_rows)
                counts = self._counts[rows]
                found |= self._too_few(counts @ near[rows], counts.sum() * totals / self._size)
            self._clashes[column, code] = found
        return self._clashes[column, code]

    def _occur_together(self, row: Floats, moved: list[int]) -> bool:
        needed, size = min(ROWS_TOGETHER, self._needed), len(self._rows)
        for min_rows in self._min_rows:
            near = self._masks(row, moved, min_rows)
            both = (near * self._counts) @ near.T
            expected = np.outer(both.diagonal(), both.diagonal()) / self._size
            if self._too_few(both, expected).any():
                return False
        if both.min() < needed or (len(moved) <= MAX_CORNER and not self._goes_as_far(row, moved)):
            return False
        # Numbers reach so far that independent ones would share as many rows as a pair does.
        reach = math.ceil(size * (self._min_rows[-1] / size) ** (2 / len(moved)))
        return bool(self._counts @ self._masks(row, moved, reach).all(axis=0) >= needed)

    def _goes_as_far(self, row: Floats, moved: list[int]) -> bool:
        """Whether a row is near or beyond each new value. Wide reaches miss an empty corner."""
        as_far = self._masks(row, moved, 1)
        for mask, j in zip(as_far, moved, strict=True):
            if self._extent(j):
                mask |= (self._rows[:, j] - row[j]) * (row[j] - self._x[j]) >= 0
        return bool(as_far.all(axis=0).any())

    def _too_few(self, found: Floats, expected: Floats) -> Bools:
        return (expected >= self._expected) & (found < np.minimum(CLASH * expected, self._needed))

    def _masks(self, row: Floats, moved: list[int], min_rows: int) -> Bools:
        near = np.zeros((len(moved), len(self._rows)), bool)
        for mask, j in zip(near, moved, strict=True):
            mask[self._rows_near(j, row[j], min_rows)] = True
        return near

    def _rows_near(self, column: int, code: float, min_rows: int) -> Ints:
        if (key := (column, code, min_rows)) not in self._spans:
            [first], [last] = self._reach(column, np.array([code]), min_rows)
            self._spans[key] = self._order[column, first:last]
        return self._spans[key]
