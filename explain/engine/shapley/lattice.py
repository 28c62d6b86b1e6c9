"""Exact Shapley values from the distinct hybrid rows, without a pass over the coalitions.

A hybrid row h is the observation x except on a set T(h) of variables, where it holds some
reference row's differing values. Let w(h) be the share of reference rows that agree with h on
T(h), and g(h) the Harsanyi dividend Σ (−1)^|T(h)∖U| m(h restricted to U) over U ⊆ T(h). Then
v(S) = Σ w(h) g(h) over the h with T(h) ∩ S = ∅, and so

    φ_j = −Σ w(h) g(h) / |T(h)|   over the h with j in T(h).

Both w and g take one pass over the rows for each variable.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, Keys
from ...data.row_keys import cell_hashes, locate
from ...progress import batches
from ..engine import Engine


@dataclass
class Lattice:
    """Every distinct hybrid of one observation with the reference rows."""

    engine: Engine
    x: Floats
    #: Reference rows × variables: what the cell adds to a key, and its bit in `kept`.
    #: Both are 0 where the cell equals the observation's.
    offsets: Keys
    bits: Ints
    #: For each hybrid, in order of key: a reference row that gives it, and T(h) in that row's bits.
    keys: Keys
    origins: Ints
    kept: Ints

    @classmethod
    def build(cls, engine: Engine, x: Floats, limit: int) -> "Lattice | None":
        """The lattice, or None if it has more than `limit` rows."""
        rows = engine.distinct
        max_differences = ((rows != x) & ~(np.isnan(rows) & np.isnan(x))).sum(axis=1).max()
        if 2 ** int(max_differences) > limit:
            return None
        offsets = cell_hashes(np.ascontiguousarray(rows)) - cell_hashes(x[None])
        differs = offsets != 0
        bits = (differs << (differs.cumsum(axis=1) - differs)).astype(np.int32)
        keys, origins = np.unique(offsets.sum(axis=1), return_index=True)
        kept = bits.sum(axis=1, dtype=np.int32)[origins]
        lattice = cls(engine, x, offsets, bits, keys, origins.astype(np.int32), kept)
        fits = all(lattice._grow(step.start, limit) for step in batches(len(x), 1))
        return lattice if fits else None

    def shapley(self, output: int) -> Floats:
        question = ("shapley", self.x.tobytes())
        return self.engine.answer(question, output, len(self.keys), self._solve)

    def _solve(self, outputs: slice) -> Floats:
        dividends = self.engine.predict_built(len(self.keys), self._rows, outputs)
        shares = np.zeros(len(self.keys))
        np.add.at(shares, np.searchsorted(self.keys, self.offsets.sum(axis=1)), self.engine.weights)
        for column in range(len(self.x)):
            movers, moved = self._overwrite(column)
            # A mover is never a target, so the passes can go in blocks that bound the memory.
            for first in range(0, len(movers), self.engine.block_rows):
                block = slice(first, first + self.engine.block_rows)
                targets = np.searchsorted(self.keys, moved[block])
                dividends[movers[block]] -= dividends[targets]
                np.add.at(shares, targets, shares[movers[block]])
            del movers, moved
        shares /= np.maximum(np.bitwise_count(self.kept), 1)
        return 0.0 - np.array([(shares * self._holds(j)) @ dividends for j in range(len(self.x))])

    def _rows(self, positions: Ints) -> Floats:
        origins = self.origins[positions]
        holds = self.bits[origins] & self.kept[positions, None]
        return np.where(holds, self.engine.distinct[origins], self.x)

    def _holds(self, column: int) -> np.ndarray:
        return (self.bits[:, column][self.origins] & self.kept) != 0

    def _overwrite(self, column: int) -> tuple[Ints, Keys]:
        """The hybrids that differ from x in a variable, and their keys once they don't, sorted."""
        movers = np.flatnonzero(self._holds(column)).astype(np.int32)
        moved = self.keys[movers]
        moved -= self.offsets[:, column][self.origins[movers]]
        order = np.argsort(moved)
        return movers[order], moved[order]

    def _grow(self, column: int, limit: int) -> bool:
        movers, moved = self._overwrite(column)
        new = ~locate(self.keys, moved)[1]
        new[1:] &= moved[1:] != moved[:-1]
        if len(self.keys) + np.count_nonzero(new) > limit:
            return False
        movers, moved = movers[new], moved[new]
        places, origins = np.searchsorted(self.keys, moved), self.origins[movers]
        self.kept = np.insert(self.kept, places, self.kept[movers] - self.bits[origins, column])
        self.origins = np.insert(self.origins, places, origins)
        self.keys = np.insert(self.keys, places, moved)
        return True
