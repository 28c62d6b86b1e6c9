"""Predictions with one set of columns at a time taken from other rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..progress import batches
from .engine import Engine
from .fast.raw_predictor import Shuffler
from .shapley.game import Game

#: Predictions in one answer of a fast path.
_PATH_CELLS = 4_000_000


class Shuffles:
    def __init__(self, engine: Engine, places: Ints, sets: Sequence[tuple[int, ...]]) -> None:
        """For the reference rows at some places, and these sets of columns."""
        self._engine, self._places, self.sets = engine, places, sets

    @cached_property
    def _shuffler(self) -> Shuffler | None:
        """A fast path takes each set as one variable, so the sets must not overlap."""
        codes = self._engine.reference.codes
        if sum(map(len, self.sets)) != codes.shape[1]:
            return None
        path = Game.of(self._engine, 0, self.sets).path(codes[:1])
        return path.shuffler(self._places) if path else None

    @property
    def orders_at_once(self) -> int:
        """How many orders a fast path does in about the time of one."""
        return _PATH_CELLS // self._cells if self._shuffler else 1

    @property
    def _cells(self) -> int:
        return len(self._places) * self._engine.outputs

    @cached_property
    def unshuffled(self) -> Floats:
        """By the same arithmetic, so that a set which the model ignores changes nothing at all."""
        if self._shuffler is None:
            return self._engine.predictions[self._places]
        return self._shuffler(np.arange(len(self._places))[None], range(1))[0, 0]

    def predictions(self, orders: Ints) -> Iterator[tuple[int, Floats]]:
        """Each set's position, with orders × rows × outputs."""
        if self._shuffler:
            for block in batches(len(self.sets), _PATH_CELLS // (len(orders) * self._cells)):
                places = range(block.start, block.stop)
                yield from zip(places, self._shuffler(orders, places), strict=True)
            return
        rows = self._engine.reference.codes[self._places]
        for block in batches(len(self.sets), self._engine.block_rows // orders.size):
            hybrids = np.tile(rows, (len(self.sets[block]), len(orders), 1, 1))
            for hybrid, columns in zip(hybrids, self.sets[block], strict=True):
                hybrid[..., columns] = rows[:, columns][orders]
            outputs = self._engine.predict(hybrids.reshape(-1, rows.shape[1]))
            yield from enumerate(outputs.reshape(*hybrids.shape[:3], -1), block.start)
