"""Folding the many features of one variable, such as its dummies, into a few.

A linear layer needs only their sum, and trees only which dummy is on. The wide matrix is never
held: rows come as their *changes*, the features in which they differ from one base row.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats, Ints
from .raw_predictor import floats, require

Arrays = Mapping[str, np.ndarray]
#: `Binding.features` for one member.
Prepare = Callable[..., Floats]
#: A variable with more features than this is folded.
MAX_UNFOLDED = 32
#: Cells in the table that says which dummies go left at which split.
_MAX_SET_CELLS = 60_000_000


@dataclass(frozen=True)
class Changes:
    """For each change, its row, its feature and its value."""

    rows: Ints
    features: Ints
    values: Floats

    @classmethod
    def of(cls, prepare: Prepare, base: Floats, rows: Floats, width: int) -> "Changes":
        found = prepare(np.vstack([base, rows]), changes=True)
        places = (found[:, :2] - [1, 0]).astype(np.int64)
        require(((places >= 0) & (places < [len(rows), width])).all())
        return cls(places[:, 0], places[:, 1], found[:, 2])

    def applied(self, base: Floats, count: int) -> Floats:
        """The features of `count` rows, given those of the base row."""
        made = np.tile(base, (count, 1))
        made[self.rows, self.features] = self.values
        return made

    def among(self, features: Ints, width: int) -> "Changes":
        """Those in some features, which are numbered afresh."""
        places = np.full(width, -1)
        places[features] = np.arange(len(features))
        inside = places[self.features] >= 0
        return Changes(self.rows[inside], places[self.features[inside]], self.values[inside])


@dataclass(frozen=True)
class Layout:
    """Which features move with which variable."""

    #: One row's codes, and its features.
    base: Floats
    features: Floats
    #: Those of the probes, and the variable that each probe changes.
    changes: Changes
    probed: Ints

    @classmethod
    def of(cls, prepare: Prepare, base: Floats, probes: Floats, probed: Ints) -> "Layout":
        [features] = prepare(base[None])
        return cls(base, features, Changes.of(prepare, base, probes, len(features)), probed)

    @property
    def width(self) -> int:
        return len(self.features)

    @cached_property
    def owners(self) -> Ints:
        """−1 for a feature that no probe moves, such as the dummy of a level that no row has."""
        owners, movers = np.full(self.width, -1), self.probed[self.changes.rows]
        owners[self.changes.features] = movers
        require((owners[self.changes.features] == movers).all())
        return owners

    def blocks(self, owners: Ints, least: int) -> list[Ints]:
        """The features of each variable that has more than `least`."""
        wide = np.flatnonzero(np.bincount(owners[owners >= 0]) > least)
        return [np.flatnonzero(owners == variable) for variable in wide]


class Fold(ABC):
    """It gives the features `kept`, and then those of the blocks. `arrays` are for these."""

    arrays: Arrays

    def __init__(self, layout: Layout, kept: Ints) -> None:
        self._base, self._features, self._kept = layout.base, layout.features, kept

    def features(self, prepare: Prepare, rows: Floats) -> Floats:
        changes = Changes.of(prepare, self._base, rows, len(self._features))
        kept = changes.among(self._kept, len(self._features))
        made = kept.applied(self._features[self._kept], len(rows))
        return np.column_stack([made, *self._folded(changes, len(rows))])

    @abstractmethod
    def _folded(self, changes: Changes, count: int) -> list[Floats]: ...


class LinearFold(Fold):
    """A block becomes what it adds to each unit of a linear layer, beyond the base row's."""

    def __init__(self, layout: Layout, arrays: Arrays, layer: str) -> None:
        self._weights = weights = floats(arrays, f"weights{layer}", layout.width, None)
        units, owners = weights.shape[1], layout.owners
        least = max(MAX_UNFOLDED, 2 * units)
        if (owners < 0).sum() > least:
            owners = np.where(owners < 0, np.bincount(owners[owners >= 0]).argmax(), owners)
        self._blocks = layout.blocks(owners, least)
        require(self._blocks)
        folded = np.concatenate(self._blocks)
        super().__init__(layout, np.setdiff1d(np.arange(layout.width), folded))
        sums = [np.eye(units)] * len(self._blocks)
        bias = floats(arrays, f"bias{layer}", units) + layout.features[folded] @ weights[folded]
        changed = {f"weights{layer}": np.vstack([weights[self._kept], *sums]), f"bias{layer}": bias}
        self.arrays = {**arrays, **changed}

    def _folded(self, changes: Changes, count: int) -> list[Floats]:
        sums = []
        for block in self._blocks:
            own = changes.among(block, len(self._features))
            steps = own.values - self._features[block[own.features]]
            matrix = csr_array((steps, (own.rows, own.features)), (count, len(block)))
            sums.append(matrix @ self._weights[block])
        return sums


class _Dummies:
    """Features of two values each, of which at most one is on."""

    def __init__(self, layout: Layout, features: Ints) -> None:
        self.features, self._width = features, layout.width
        changes = layout.changes.among(features, layout.width)
        self._changed = np.empty(len(features))
        self._changed[changes.features] = changes.values
        # The base row's own dummy goes off whenever another comes on. With none, this is past all.
        always = np.bincount(changes.features) == len(np.unique(changes.rows))
        self._base_code = int(np.append(always, True).argmax())
        is_base, base = np.arange(len(features)) == self._base_code, layout.features[features]
        self.on, self.off = np.where(is_base, [base, self._changed], [self._changed, base])

    def codes(self, changes: Changes, count: int) -> Floats:
        """The position of each row's dummy that is on, or one past the last."""
        own = changes.among(self.features, self._width)
        require(np.array_equal(own.values, self._changed[own.features], equal_nan=True))
        codes, none = np.full(count, float(self._base_code)), len(self.features)
        comes_on = own.features != self._base_code
        codes[own.rows[~comes_on]] = none
        rows = own.rows[comes_on]
        require((codes[rows] == none).all() and np.bincount(rows).max(initial=0) <= 1)
        codes[rows] = own.features[comes_on]
        return codes


class TreeFold(Fold):
    """A block becomes one feature of categories. Features that no split uses are dropped."""

    def __init__(self, layout: Layout, arrays: Arrays, rounds: bool) -> None:
        inner, feature = arrays["left"] >= 0, arrays["feature"].astype(np.int64)
        used = np.bincount(feature[inner], minlength=layout.width) > 0
        owners = np.where(used, layout.owners, -1)
        self._blocks = [_Dummies(layout, block) for block in layout.blocks(owners, MAX_UNFOLDED)]
        for block in self._blocks:
            used[block.features] = False
        super().__init__(layout, np.flatnonzero(used))
        moved = np.where(inner, (used.cumsum() - 1)[feature * inner], 0)
        category, sets = arrays["category"].astype(np.int64), [arrays["categories"] != 0]
        for place, block in enumerate(self._blocks, len(self._kept)):
            nodes = np.flatnonzero(inner & np.isin(feature, block.features))
            require((category[nodes] < 0).all())
            lefts, places = _left_sets(block, arrays, nodes, rounds)
            moved[nodes], category[nodes] = place, sum(map(len, sets)) + places
            sets.append(lefts)
        width = max(lefts.shape[1] for lefts in sets)
        require(width * sum(map(len, sets)) <= _MAX_SET_CELLS)
        padded = [np.pad(lefts, [(0, 0), (0, width - lefts.shape[1])]) for lefts in sets]
        changed = {"feature": moved, "category": category, "categories": np.vstack(padded)}
        self.arrays = {**arrays, **changed}

    def _folded(self, changes: Changes, count: int) -> list[Floats]:
        return [block.codes(changes, count) for block in self._blocks]


def _left_sets(
    block: _Dummies, arrays: Arrays, nodes: Ints, rounds: bool
) -> tuple[np.ndarray, Ints]:
    """The distinct sets of codes that go left at these nodes, and which each node has."""
    dummies = np.searchsorted(block.features, arrays["feature"][nodes])
    values = np.array([block.off[dummies], block.on[dummies]], np.float32 if rounds else float)
    below = values.astype(float) <= arrays["threshold"][nodes]
    off_left, on_left = np.where(np.isnan(values), arrays["missing_left"][nodes] != 0, below)
    kinds, places = np.unique(4 * dummies + 2 * on_left + off_left, return_inverse=True)
    require(len(kinds) * len(block.features) <= _MAX_SET_CELLS)
    lefts = np.repeat((kinds[:, None] & 1) > 0, len(block.features) + 1, axis=1)
    lefts[np.arange(len(kinds)), kinds // 4] = kinds & 2
    return lefts, places
