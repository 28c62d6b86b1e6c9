"""Rows in a random order, of which any first few can stand for all."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...data.weights import Weights


@dataclass(frozen=True)
class RowQueue:
    """Weighted rows go by priority, as in `Weights.sample`, so that heavy ones come early."""

    positions: Ints
    weights: Floats
    #: Descending, and all 0 where the rows count alike.
    priorities: Floats

    @classmethod
    def of(cls, positions: Ints, weights: Floats, seed: int) -> "RowQueue":
        """Rows that weigh nothing come last."""
        rng, count = np.random.default_rng(seed), len(positions)
        if Weights(weights).are_equal:
            return cls(rng.permutation(positions), np.ones(count), np.zeros(count))
        priorities = weights / (1 - rng.random(count))
        order = np.argsort(-priorities, kind="stable")
        return cls(positions[order], weights[order], priorities[order])

    def first(self, count: int) -> Weights:
        """The weights with which the first rows stand for all."""
        return Weights(np.maximum(self.weights[:count], self.priorities[count:].max(initial=0)))
