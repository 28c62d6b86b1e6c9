"""Sums of trees.

Once for each leaf, the reference rows are counted by the set of variables on which they leave the
way to it. Shapley values and coalitions then cost nothing more for more reference rows. Fast-PD and
WOODELF rest on the same idea.
"""

import math
import threading
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...progress import batches, unwatched
from . import compiler
from .compiler import run_in_threads
from .nodes import NODE, Forest
from .raw_predictor import RawPredictor, floats, require

TABLE_BYTES = 400 * 10**6
#: Leaves × reference rows, past which counting takes too long.
_MAX_COUNTING = 4e9
_MASK_BITS, _WORD_HYBRIDS = 31, 63


class TreeEnsemble(RawPredictor):
    name = "tree"

    def __init__(
        self, arrays: Mapping[str, np.ndarray], *setting: Any, rounds: bool, rows: int
    ) -> None:
        """`rounds` says that features are compared in single precision. `rows` counts all rows."""
        super().__init__(*setting)
        self._rounds, self._rows, self._lock = rounds, rows, threading.Lock()
        self._loops = compiler.tree_loops()
        self._forest = _checked_forest(arrays, self.owners)
        self.outputs = self._forest.values.shape[1]
        self._bias = floats(arrays, "bias", self.outputs)
        self._count, nodes = len(self._forest.starts) - 1, self._forest.nodes
        self._leaves = nodes["right"] < 0
        #: About how many nodes a row passes in all the trees.
        self._steps = self._count * (1 + float(nodes["depth"][self._leaves].mean()))
        self._counted: tuple[Ints, ...] | None = None

    def _given(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.array(rows.astype(np.float32) if self._rounds else rows, float, order="C")

    def predict(self, rows: Floats) -> Floats:
        out = np.tile(self._bias, (len(rows), 1))
        work = len(rows) * self._steps
        run_in_threads(self._loops.predict, len(rows), work, self._forest, self._given(rows), out)
        return out

    def _together(self, rows: Floats, own: Floats, taken: np.ndarray, count: int) -> Floats:
        turns, out = (
            np.empty(len(self._leaves), np.uint64),
            np.empty((len(rows), count, self.outputs)),
        )
        run_in_threads(
            self._loops.observation_turns,
            len(turns),
            len(turns) * len(own),
            self._forest,
            self._given(own),
            turns,
        )
        work = 4 * len(rows) * self._steps
        run_in_threads(
            self._loops.hybrids,
            len(rows),
            work,
            self._forest,
            self._given(rows),
            turns,
            taken,
            out,
        )
        return out + self._bias

    def hybrids(self, own: Floats, rows: Floats, coalitions: Bools) -> Floats:
        parts = []
        for word in batches(coalitions.shape[1], _WORD_HYBRIDS):
            bits = np.uint64(1) << np.arange(word.stop - word.start, dtype=np.uint64)
            taken = np.ascontiguousarray(np.einsum("c,rcv->rv", bits, coalitions[:, word]))
            parts.append(self._together(rows, own[None], taken, len(bits)))
        return np.concatenate(parts, axis=1)

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        taken = np.zeros((1, self.variables), np.uint64)
        taken[0, list(columns)] = ~np.uint64(0)
        words = batches(len(grid), _WORD_HYBRIDS)
        return np.concatenate(
            [self._together(rows, grid[w], taken, len(grid[w])) for w in words], 1
        )

    def mean_curve(
        self, rows: Floats, weights: Floats, columns: Sequence[int], grid: Floats
    ) -> Floats:
        moved = np.isin(np.arange(self.variables), columns)
        given = (self._given(rows.T), np.array(weights), self._given(grid.T), moved)
        work = (len(rows) + len(grid)) * self._steps
        return self._bias + np.sum(
            run_in_threads(self._loops.mean_curve, self._count, work, self._forest, *given), 0
        )

    @cached_property
    def _room(self) -> Ints:
        """The most masks that each node can need."""
        slots = np.minimum(self._forest.nodes["slots"], _MASK_BITS).astype(np.int64)
        return np.minimum(1 << slots, len(self.reference)) * self._leaves

    @cached_property
    def has_shapley(self) -> bool:
        return bool(
            self._forest.nodes["slots"].max() <= _MASK_BITS
            and 8 * self._room.sum() + 12 * len(self._room) <= TABLE_BYTES
            and (self._forest.depth + 1) * len(self.reference) * 8 <= TABLE_BYTES / 16
            and int(self._leaves.sum()) * len(self.reference) <= _MAX_COUNTING
        )

    @property
    def is_quick(self) -> bool:
        counting = int(self._leaves.sum()) * len(self.reference)
        return self._counted is not None or counting <= _MAX_COUNTING / 10

    def _tables(self) -> tuple[Ints, ...]:
        with self._lock, unwatched():
            if self._counted is None:
                size, nodes = int(self._room.sum()), len(self._room)
                offsets = np.cumsum(self._room) - self._room
                tables = (
                    offsets,
                    np.zeros(nodes, np.int32),
                    np.empty(size, np.uint32),
                    np.empty(size, np.int32),
                )
                counts = np.round(self.weights * self._rows).astype(np.int32)
                given = (self._forest, self._given(self.reference.T), counts, tables)
                run_in_threads(self._loops.count_masks, self._count, nodes * len(counts), *given)
                self._counted = tables
            return self._counted

    def coalition_values(self, own: Floats, coalitions: Bools) -> Floats:
        if not self.has_shapley:
            return super().coalition_values(own, coalitions)
        given = (self._forest, self._tables(), self._given(own[:, None]), np.array(coalitions))
        work = 8 * len(self._room) * len(coalitions)
        parts = run_in_threads(self._loops.coalition_values, self._count, work, *given)
        return self._bias + np.sum(parts, axis=0) / self._rows

    def shapley(self, rows: Floats) -> Floats:
        tables, values = self._tables(), np.empty((len(rows), self.variables, self.outputs))
        for block in batches(len(rows), min(2048, 500_000 // (self.variables * self.outputs))):
            given = (self._forest, tables, self._given(rows[block].T), _orders(), self.variables)
            work = len(tables[2]) + len(self._room) * (block.stop - block.start)
            values[block] = np.sum(
                run_in_threads(self._loops.shapley, self._count, work, *given), axis=0
            ).T
        return values / self._rows


@cache
def _orders() -> Floats:
    """At [a + 1, b + 1]: the share of orders with a given variables before one and b after."""
    shares = np.zeros((_MASK_BITS + 2, _MASK_BITS + 2))
    for a, b in np.ndindex(_MASK_BITS + 1, _MASK_BITS + 1):
        shares[a + 1, b + 1] = 1 / ((a + b + 1) * math.comb(a + b, a))
    return shares


def _checked_forest(arrays: Mapping[str, np.ndarray], owners: Ints) -> Forest:
    """The arrays come from a stranger's file, and compiled code follows their indices blindly."""
    values = floats(arrays, "values", None, None)
    count = len(values)
    names = ("left", "right", "feature", "category", "missing_left")
    require(
        all(arrays[name].shape == (count,) and arrays[name].dtype.kind in "iub" for name in names)
    )
    require(arrays["sizes"].ndim == 1 and arrays["sizes"].dtype.kind in "iu")
    require(arrays["threshold"].shape == (count,) and arrays["categories"].ndim == 2)
    sizes, left, right, feature, category = (
        arrays[n].astype(np.int64) for n in ("sizes", *names[:4])
    )
    require(
        0 < count < 2**31
        and values.shape[1]
        and ((sizes > 0) & (sizes <= count)).all()
        and sizes.sum() == count
    )
    roots = np.cumsum(sizes) - sizes
    first, inner = np.repeat(roots, sizes), left >= 0
    own, limit = (np.arange(count) - first)[inner], np.repeat(sizes, sizes)[inner]
    # Children come later in their own tree and have one parent each, so there is no cycle.
    require(all(((child[inner] > own) & (child[inner] < limit)).all() for child in (left, right)))
    left, right = (np.where(inner, child + first, -1) for child in (left, right))
    require(np.bincount(np.concatenate([left[inner], right[inner]])).max(initial=0) <= 1)
    feature, category = np.where(inner, feature, 0), np.where(inner, category, -1)
    require(((feature >= 0) & (feature < len(owners))).all())
    require(((category >= -1) & (category < len(arrays["categories"]))).all())
    nodes = np.zeros(count, NODE)
    origins, starts = compiler.tree_loops().arrange(roots, left, right, owners[feature], nodes)
    nodes = nodes[: len(origins)]
    nodes["feature"], nodes["category"] = feature[origins], category[origins]
    nodes["threshold"], nodes["missing_left"] = (
        arrays["threshold"][origins],
        arrays["missing_left"][origins] != 0,
    )
    require(not np.isnan(nodes["threshold"]).any())
    categories = np.array(arrays["categories"] != 0, order="C")
    return Forest(nodes, starts, values[origins], categories, int(nodes["depth"].max()))
