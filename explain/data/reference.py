"""The rows that methods average over."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Keys
from ..errors import InputError
from .row_keys import distinct, row_keys
from .weights import Weights


@dataclass(frozen=True, eq=False)
class Reference:
    """Weighted rows. It holds nothing of a model's, so one model can be asked about many.

    Every mean, quantile and sample of these rows is taken through `weights`.
    """

    #: Rows × variables.
    codes: Floats
    #: Where each row stands in its table.
    positions: Ints
    weights: Weights

    @classmethod
    def of(cls, codes: Floats, positions: Ints | None = None) -> "Reference":
        """Rows that count alike."""
        positions = np.arange(len(codes)) if positions is None else positions
        return cls(codes, positions, Weights.equal(len(codes)))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Reference":
        return Reference(self.codes[rows], self.positions[rows], self.weights[rows])

    def weighted(self, weights: Any) -> "Reference":
        """The same rows with these weights. A row that weighs 0 is left out."""
        values = np.asarray(weights, dtype=float)
        valid = values.shape == (len(self),) and (np.isfinite(values) & (values >= 0)).all()
        if not (valid and values.any()):
            raise InputError("Give each row a weight of at least 0, and some row more than 0.")
        return Reference(self.codes, self.positions, Weights(values))[values > 0]

    def sample(self, count: int, seed: int) -> "Reference":
        """Up to `count` of the rows, whose mean estimates that of all."""
        if count >= len(self):
            return self
        rows, weights = self.weights.sample(count, seed)
        return Reference(self.codes[rows], self.positions[rows], weights)

    @cached_property
    def row_keys(self) -> Keys:
        return row_keys(self.codes)

    @cached_property
    def key(self) -> int:
        """Equal for equal rows and weights."""
        return hash((self.row_keys.tobytes(), self.weights.values.tobytes(), self.weights.relative))

    @cached_property
    def _repeats(self) -> tuple[Ints, Ints]:
        return distinct(self.row_keys)

    @property
    def distinct_rows(self) -> Ints:
        """One of each set of equal rows."""
        return self._repeats[0]

    @property
    def distinct_places(self) -> Ints:
        """Where each row is in `distinct`."""
        return self._repeats[1]

    @cached_property
    def distinct(self) -> "Reference":
        """Each row once, with the weight of all its repeats."""
        rows = self.distinct_rows if len(self.distinct_rows) < len(self) else slice(None)
        weights = Weights(self.weights.group_totals(self.distinct_places))
        return Reference(self.codes[rows], self.positions[rows], weights)

    @cached_property
    def sorted_columns(self) -> tuple[Ints, Floats]:
        """Variables × rows: the rows in each variable's order, missing last; and their codes."""
        order = np.argsort(self.codes.T, axis=1).astype(np.int32)
        return order, np.take_along_axis(self.codes.T, order, axis=1)
