"""What a model computes from its features, before any link. Subclasses know shortcuts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...progress import batches

_BLOCK_CELLS = 2_000_000


class UnsupportedError(Exception):
    """The structure does not describe the model, so the general path must do."""


def require(condition: object) -> None:
    if not condition:
        raise UnsupportedError


def floats(arrays: Mapping[str, np.ndarray], name: str, *shape: int | None) -> Floats:
    """One of a model's arrays, if it is finite and has this shape. None stands for any size."""
    array = np.array(arrays[name], dtype=float, order="C")
    require(array.ndim == len(shape) and np.isfinite(array).all())
    require(all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)))
    return array


class RawPredictor(ABC):
    """Rows here are rows of features. Every result's last axis is the machine's outputs."""

    name: str
    outputs: int

    def __init__(self, owners: Ints, variables: int, reference: Floats, weights: Floats) -> None:
        """`owners` gives each feature's variable. `weights` are the reference rows' shares."""
        self.owners, self.variables = owners, variables
        self.reference, self.weights = reference, weights

    @abstractmethod
    def predict(self, rows: Floats) -> Floats: ...

    def hybrids(self, own: Floats, rows: Floats, coalitions: Bools) -> Floats:
        """Rows × coalitions, with each coalition's variables taken from `own`.

        `coalitions` is (1 or rows) × coalitions × variables.
        """
        count = coalitions.shape[1]
        coalitions = np.broadcast_to(coalitions, (len(rows), count, self.variables))
        result = np.empty((len(rows), count, self.outputs))
        for block in batches(len(rows), _BLOCK_CELLS // (count * len(self.owners))):
            mixed = np.where(coalitions[block][:, :, self.owners], own, rows[block, None])
            result[block] = self.predict(mixed.reshape(-1, len(own))).reshape(len(mixed), count, -1)
        return result

    @abstractmethod
    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        """Rows × grid, with the variables `columns` taken from each row of `grid`."""

    def mean_curve(
        self, rows: Floats, weights: Floats, columns: Sequence[int], grid: Floats
    ) -> Floats:
        blocks = batches(len(rows), _BLOCK_CELLS // (len(grid) * self.outputs))
        return sum(np.tensordot(weights[b], self.curves(rows[b], columns, grid), 1) for b in blocks)  # type: ignore[return-value]

    def coalition_values(self, own: Floats, coalitions: Bools) -> Floats:
        blocks = batches(len(self.reference), _BLOCK_CELLS // (len(coalitions) * self.outputs))
        parts = (
            np.tensordot(self.weights[b], self.hybrids(own, self.reference[b], coalitions[None]), 1)
            for b in blocks
        )
        return sum(parts)  # type: ignore[return-value]

    @property
    @abstractmethod
    def has_shapley(self) -> bool:
        """Whether `shapley` is affordable."""

    @property
    def is_quick(self) -> bool:
        """Whether `shapley` takes well under a second."""
        return True

    @abstractmethod
    def shapley(self, rows: Floats) -> Floats:
        """Exact values against the reference rows: rows × variables."""
