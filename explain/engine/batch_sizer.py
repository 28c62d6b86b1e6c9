"""How many rows a model is given at a time."""

import math
import time
from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from ..progress import batches

#: A call cannot be cancelled and others wait behind it, so it should take about this long.
SECONDS = 0.25
MIN_ROWS = 256


class BatchSizer:
    def __init__(self, predict: Callable[[Floats], Floats], max_rows: int) -> None:
        self._predict, self._quickest = predict, math.inf
        self._rows = self.max_rows = max(max_rows, MIN_ROWS)

    def __call__(self, rows: Floats) -> Floats:
        if len(rows) <= self._rows:
            return self._timed(rows)
        return np.concatenate([self._timed(rows[part]) for part in batches(len(rows), self._rows)])

    def _timed(self, rows: Floats) -> Floats:
        start = time.perf_counter()
        predictions = self._predict(rows)
        seconds = max(time.perf_counter() - start, 1e-6)
        self._quickest = min(self._quickest, seconds)
        if len(rows) >= MIN_ROWS:
            # A model's fixed cost, which no smaller call would save, stays a small part.
            fitting = len(rows) * max(SECONDS, 4 * self._quickest) / seconds
            self._rows = int(min(max(fitting, MIN_ROWS), self.max_rows))
        return predictions
