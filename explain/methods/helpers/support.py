"""Whether the data has rows like a given one.

A value is *unlike the data* if no reference row is near it. Two values are unlike the data together
if no row is near both, though chance alone would have put several there. A row is
evidence that its values occur whatever it weighs, so rows count alike here.
"""

import math
import threading
from collections.abc import Hashable

import numpy as np
from cachetools import LRUCache, cached

from ...arrays import Bools, Floats, Ints
from ...explainer import Explainer
from ...results import Setting

#: Pairs are looked for among the first so many variables.
MAX_PAIRED = 100
#: Shares of a variable's range: the least reach of "near", and a gap that is wide in itself.
NEAR, GAP = 0.05, 0.1


def _question(support: "Support", *given: Floats | int) -> Hashable:
    """It leaves the model out, so that all the models of a table share one answer."""
    return support.key, *(np.asarray(part, float).tobytes() for part in given)


class Support:
    def __init__(self, ex: Explainer) -> None:
        ranges = [(variable.has_levels, variable.low, variable.high) for variable in ex.variables]
        self.key = hash((ex.reference.key, np.array(ranges, float).tobytes()))
        self._variables, self._rows = ex.variables, ex.reference.codes
        self._order, self._sorted = ex.reference.sorted_columns
        self._paired = paired = min(len(ex.variables), MAX_PAIRED)
        #: With this many rows expected, chance leaves some pair empty in under 1% of observations.
        self._expected = math.log(max(math.comb(paired, 2), 1)) + 5
        #: The fewest rows that a number reaches: at its narrowest, and widened so that an empty
        #: pair of numbers can be told from chance.
        self._min_rows = (1, math.ceil(math.sqrt(1.5 * self._expected * len(self._rows))))

    def oddities(self, x: Floats) -> tuple[tuple[Setting, ...], ...]:
        """The values of `x` that are unlike the data, and then the pairs, the clearest first."""
        terms = self._odd_terms(x)
        return tuple(tuple(Setting(self._variables[j], x[j]) for j in term) for term in terms)

    @cached(LRUCache(256), _question, threading.Lock())
    def _odd_terms(self, x: Floats) -> list[list[int]]:
        alone = [j for j in range(len(x)) if not self._known(j, x[j : j + 1])[0]]
        clarity = np.zeros((self._paired, self._paired))
        for min_rows in self._min_rows:
            near = self._near(x, min_rows)
            near[:, [j for j in alone if j < self._paired]] = 0
            both = near.T @ near
            expected = np.triu(np.outer(both.diagonal(), both.diagonal()) / len(near), 1)
            clarity = np.maximum(clarity, expected * (both == 0))
        pairs = np.argwhere(clarity >= self._expected).tolist()
        pairs.sort(key=lambda pair: -clarity[tuple(pair)])
        return [*([j] for j in alone), *pairs]

    @cached(LRUCache(256), _question, threading.Lock())
    def along(self, x: Floats, column: int, grid: Floats) -> Bools:
        """For each grid point, whether the data has that value together with the others of `x`."""
        known = self._known(column, grid)
        for min_rows in self._min_rows:
            near = self._near(x, min_rows)[self._order[column]]
            running = np.cumsum(np.vstack([np.zeros(self._paired, np.float32), near]), axis=0)
            first, last = self._reach(column, grid, min_rows)
            expected = np.outer(last - first, running[-1]) / len(near)
            empty = (running[last] == running[first]) & (expected >= self._expected)
            empty[:, column : column + 1] = False
            known &= ~empty.any(axis=1)
        known.flags.writeable = False
        return known

    def _within(self, column: int, codes: Floats, radius: Floats | float) -> tuple[Ints, Ints]:
        """Where in a sorted column the rows within a radius begin and end. Gaps sort last."""
        values, radius = self._sorted[column], np.fmax(radius, 0) * (1 + 1e-9)
        return values.searchsorted(codes - radius), values.searchsorted(codes + radius, "right")

    def _extent(self, column: int) -> float:
        variable = self._variables[column]
        return 0 if variable.has_levels else variable.high - variable.low

    def _known(self, column: int, codes: Floats) -> Bools:
        variable = self._variables[column]
        first, last = self._within(column, codes, GAP * self._extent(column))
        return (first < last) & ~((codes < variable.low) | (codes > variable.high))

    def _reach(self, column: int, codes: Floats, min_rows: int) -> tuple[Ints, Ints]:
        values, extent = self._sorted[column], self._extent(column)
        if not extent or min_rows == 1 or not len(values := values[np.isfinite(values)]):
            return self._within(column, codes, NEAR * extent)
        count = min(min_rows, len(values))
        starts = ((values[:-count] + values[count:]) / 2).searchsorted(codes)
        radius = np.maximum(codes - values[starts], values[starts + count - 1] - codes)
        return self._within(column, codes, np.maximum(radius, NEAR * extent))

    def _near(self, x: Floats, min_rows: int) -> Floats:
        """Rows × variables: 1 where the row is near `x` in that variable."""
        near = np.zeros((len(self._rows), self._paired), np.float32)
        for j in range(self._paired):
            [first], [last] = self._reach(j, x[j : j + 1], min_rows)
            near[self._order[j, first:last], j] = 1
        return near
