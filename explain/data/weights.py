"""Weights of rows, and every statistic and random choice that depends on them."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..arrays import Floats, Ints, sample_positions


class Weights:
    """A positive weight for each of some rows, which are the first axis of any array of values.

    Whole weights count as repeated rows. Other weights are relative: where a number of rows
    matters, as for a quantile's interpolation or a test, they are scaled to average 1. `relative`
    says so of whole ones too, since an exposure must mean the same in days as in years.
    """

    def __init__(self, values: Floats, relative: bool = False) -> None:
        self.values, self.relative = np.asarray(values, dtype=float), relative

    @classmethod
    def equal(cls, count: int) -> "Weights":
        return cls(np.ones(count))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Weights":
        return Weights(self.values[rows], self.relative)

    @cached_property
    def are_equal(self) -> bool:
        return bool((self.values == self.values[:1]).all())

    @cached_property
    def are_whole(self) -> bool:
        """Whether they count as repeated rows."""
        return not self.relative and bool((self.values == np.floor(self.values)).all())

    @cached_property
    def total(self) -> float:
        return float(self.values.sum())

    @cached_property
    def shares(self) -> Floats:
        return self.values / self.total

    @property
    def size(self) -> float:
        """How many rows they stand for."""
        return self.total if self.are_whole else len(self)

    @property
    def counts(self) -> Floats:
        """How many rows each stands for."""
        return self.values if self.are_whole else self.shares * len(self)

    def mean(self, values: Any) -> Any:
        values = np.asarray(values, dtype=float)
        return values.mean(axis=0) if self.are_equal else np.tensordot(self.shares, values, 1)[()]

    def std(self, values: Any) -> Any:
        return np.sqrt(self.mean((values - self.mean(values)) ** 2))

    def group_totals(self, groups: Ints, count: int = 0) -> Floats:
        """The weight of each group. Groups are numbered from 0, and there are at least `count`."""
        return np.asarray(np.bincount(groups, self.values, count), dtype=float)

    def group_means(self, groups: Ints, values: Floats) -> Floats:
        return np.bincount(groups, self.values * values) / self.group_totals(groups)

    def value_totals(self, values: Floats) -> tuple[Floats, Floats]:
        """The distinct values in order, with NaN last, and the weight that each has."""
        distinct, groups = np.unique(values, return_inverse=True)
        return distinct, self.group_totals(groups)

    def histogram(self, values: Floats, edges: Floats) -> Floats:
        return np.histogram(values, edges, weights=self.counts)[0]

    def quantiles(
        self, values: Floats, shares: Any, method: Literal["linear", "inverted_cdf"] = "linear"
    ) -> Floats:
        """Those of the finite values, by one of NumPy's two methods of these names."""
        finite = np.flatnonzero(np.isfinite(values))
        order = finite[np.argsort(values[finite])]
        ends, ordered = np.cumsum(self[order].counts), values[order]
        if method == "inverted_cdf":
            # Rounding must not push a share that is a whole number of rows on to the next row.
            reached = np.asarray(shares) * ends[-1] * (1 - 1e-12)
            return ordered.take(np.searchsorted(ends, reached), mode="clip")
        rank, fraction = np.divmod((round(ends[-1]) - 1) * np.asarray(shares), 1)
        below, above = (
            ordered.take(np.searchsorted(ends, rank + step), mode="clip") for step in (0.5, 1.5)
        )
        return below + (above - below) * fraction

    def median(self, values: Floats) -> float:
        """Where half of the weight is reached exactly, the mean of the values on either side."""
        low, high = (sign * self.quantiles(sign * values, 0.5, "inverted_cdf") for sign in (1, -1))
        return float(low + high) / 2

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        """Rows drawn with replacement, each with a chance of its share."""
        if self.are_equal:
            return rng.integers(len(self), size=count)
        return rng.choice(len(self), count, p=self.shares)

    def shuffle(self, rng: np.random.Generator) -> Ints:
        """For each row, one drawn by weight, with as little chance in the mix as can be.

        Equal weights give a permutation, and others systematic resampling in random order.
        """
        order = rng.permutation(len(self))
        if self.are_equal:
            return order
        points = (order + rng.random()) / len(self)
        return np.searchsorted(np.cumsum(self.shares)[:-1], points)

    def sample(self, count: int, seed: int) -> tuple[Ints, "Weights"]:
        """Up to `count` distinct rows in order, with weights that make their mean an estimate.

        Unequal weights get priority sampling (Duffield, Lund and Thorup 2007), which keeps the
        heavy rows and lets the light ones that it takes stand for those that it leaves.
        """
        if self.are_equal or count >= len(self):
            rows = sample_positions(len(self), count, seed)
            return rows, self[rows]
        priorities = self.values / (1 - np.random.default_rng(seed).random(len(self)))
        order = np.argpartition(-priorities, count)
        rows = np.sort(order[:count])
        return rows, Weights(np.maximum(self.values[rows], priorities[order[count]]), self.relative)
