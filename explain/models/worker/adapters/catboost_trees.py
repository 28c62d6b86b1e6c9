"""CatBoost's trees as plain arrays: those of `tree_arrays`, or with `leaves` if oblivious.

CatBoost exports them only to a file, which a worker may not write. So they are read from the
serialised model, a FlatBuffer whose fields are numbered as in its model.fbs and features.fbs.
"""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from .base import Arrays
from .tree_arrays import assemble

#: Leaves × outputs, once all trees are as deep as the deepest.
_MAX_LEAVES = 10_000_000
_SPLITS, _SIZES, _NUMBERS, _ONE_HOT, _STATISTICS, _LEAVES = 1, 2, 5, 6, 7, 8
_STEPS, _NODE_LEAVES, _ESTIMATED = 10, 11, 13
_MISSING_IS_GREATER = 2


class _Table:
    """A table of a FlatBuffer, found through the offset at `pointer`."""

    def __init__(self, content: bytes, pointer: int) -> None:
        self._content = content
        self._start = pointer + self._read("I", pointer)
        self._fields = self._start - self._read("i", self._start)

    def _read(self, kind: str, place: int) -> int:
        return int(struct.unpack_from("<" + kind, self._content, place)[0])

    def _place(self, field: int) -> int:
        """0 for a field that is left out."""
        listed = 4 + 2 * field < self._read("H", self._fields)
        offset = self._read("H", self._fields + 4 + 2 * field) if listed else 0
        return offset and self._start + offset

    def _vector(self, field: int) -> tuple[int, int]:
        """The number of its items, and where they start."""
        if not (place := self._place(field)):
            return 0, 0
        place += self._read("I", place)
        return self._read("I", place), place + 4

    def number(self, field: int, kind: str, default: int) -> int:
        return self._read(kind, place) if (place := self._place(field)) else default

    def array(self, field: int, dtype: str) -> np.ndarray:
        return np.frombuffer(self._content, dtype, *self._vector(field))

    def table(self, field: int) -> _Table:
        return _Table(self._content, self._place(field))

    def tables(self, field: int) -> list[_Table]:
        count, start = self._vector(field)
        return [_Table(self._content, start + 4 * item) for item in range(count)]


class CatBoostTrees:
    """Their features are the numeric inputs, and then a 0 or 1 for each one-hot level in use."""

    def __init__(self, model: Any) -> None:
        # The buffer follows four letters and its length.
        self._model, self._trees = model, _Table(bytes(model._serialize_model()), 8).table(1)
        if self._trees.tables(_STATISTICS) or self._trees.tables(_ESTIMATED):
            raise NotImplementedError
        self._numbers = self._trees.tables(_NUMBERS)
        #: For each one-hot input, its position among the categories and its number of levels.
        self._one_hot = [
            (table.number(0, "i", -1), len(table.array(1, "<i4")))
            for table in self._trees.tables(_ONE_HOT)
        ]

    def features(self, rows: Any) -> np.ndarray:
        positions = [table.number(2, "i", -1) for table in self._numbers]
        columns = [rows.iloc[:, positions].to_numpy(float, na_value=np.nan)]
        for category, count in self._one_hot:
            codes, levels = rows.iloc[
                :, self._model.get_cat_feature_indices()[category]
            ].factorize()
            place_of = self._model._object._calc_cat_feature_perfect_hash
            places = np.array([place_of(str(level), category) for level in levels])
            columns.append(places[codes, None] == np.arange(count))
        return np.hstack(columns)

    def arrays(self) -> Arrays:
        trees, outputs = self._trees, self._trees.number(0, "i", 0)
        splits, sizes = trees.array(_SPLITS, "<i4"), trees.array(_SIZES, "<i4")
        scale, bias = self._model.get_scale_and_bias()
        leaves = scale * trees.array(_LEAVES, "<f8").reshape(-1, outputs)
        feature, threshold, missing_left = self._tests()
        if not len(steps := trees.array(_STEPS, "<u4")):
            splits, leaves = _oblivious(splits, sizes, leaves)
            tests = {"feature": feature[splits], "threshold": threshold[splits]}
            bias = np.zeros(outputs) + bias
            return {**tests, "missing_left": missing_left, "leaves": leaves, "bias": bias}
        values = leaves.take(trees.array(_NODE_LEAVES, "<u4") // outputs, axis=0, mode="clip")
        (left, right), splits = _children(sizes, steps), (splits * (steps > 0)).repeat(2)
        return assemble(
            2 * sizes,
            values.repeat(2, axis=0),
            bias,
            left=left,
            right=right,
            feature=feature[splits],
            threshold=threshold[splits],
            missing_left=missing_left[feature[splits]],
        )

    def _tests(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each split's feature and threshold, and for each feature whether a gap goes left."""
        cuts = [table.array(3, "<f4") for table in self._numbers]
        low = [table.number(5, "b", 0) != _MISSING_IS_GREATER for table in self._numbers]
        levels = sum(count for _, count in self._one_hot)
        return (
            np.repeat(np.arange(len(cuts) + levels), [*map(len, cuts), *[1] * levels]),
            np.concatenate([*cuts, np.full(levels, 0.5)]),
            np.array(low + [True] * levels),
        )


def _children(sizes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Left and right. A step of 0 ends at a node's own leaf, so a place for that follows each."""
    local = np.arange(len(steps)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    children = np.full((2, 2 * len(steps)), -1)
    for side, step in enumerate([steps & 0xFFFF, steps >> 16]):
        child = np.where(step > 0, 2 * (local + step), 2 * local + 1)
        children[side, ::2] = np.where(steps > 0, child, -1)
    return children


def _oblivious(splits: Any, depths: Any, leaves: Any) -> tuple[np.ndarray, np.ndarray]:
    """Trees × depth, and outputs × trees × leaves. A shallower tree gets idle splits."""
    depth, counts = int(depths.max()), 1 << depths.astype(int)
    if (len(depths) << depth) * leaves.shape[1] > _MAX_LEAVES:
        raise NotImplementedError
    split = (np.cumsum(depths) - depths)[:, None] + np.arange(depth)
    leaf = (np.cumsum(counts) - counts)[:, None] + np.arange(1 << depth) % counts[:, None]
    return splits.take(split, mode="clip"), leaves.T[:, leaf]
