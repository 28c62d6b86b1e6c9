"""Linear functions of features that each belong to one variable: sums of one term a variable."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from .raw_predictor import RawPredictor, floats


class LinearPredictor(RawPredictor):
    name = "additive"
    has_shapley = True

    def __init__(self, arrays: Mapping[str, np.ndarray], *setting: Any) -> None:
        super().__init__(*setting)
        self._slopes = floats(arrays, "weights", len(self.owners), None)
        self.outputs = self._slopes.shape[1]
        self._bias = floats(arrays, "bias", self.outputs)

    def predict(self, rows: Floats) -> Floats:
        return rows @ self._slopes + self._bias

    def _terms(self, rows: Floats) -> Floats:
        """Rows × variables × outputs."""
        order = np.argsort(self.owners, kind="stable")
        used, starts = np.unique(self.owners[order], return_index=True)
        terms = np.zeros((len(rows), self.variables, self.outputs))
        terms[:, used] = np.add.reduceat(rows[:, order, None] * self._slopes[order], starts, axis=1)
        return terms

    @cached_property
    def _mean(self) -> Floats:
        return self.weights @ self.reference

    def hybrids(self, own: Floats, rows: Floats, coalitions: Bools) -> Floats:
        return self.predict(rows)[:, None] + coalitions.astype(float) @ self._terms(own - rows)

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        moved = np.isin(self.owners, columns)
        rest = rows[:, ~moved] @ self._slopes[~moved] + self._bias
        return rest[:, None] + grid[:, moved] @ self._slopes[moved]

    def mean_curve(
        self, rows: Floats, weights: Floats, columns: Sequence[int], grid: Floats
    ) -> Floats:
        return self.curves((weights @ rows)[None], columns, grid)[0]

    def coalition_values(self, own: Floats, coalitions: Bools) -> Floats:
        return self.hybrids(own, self._mean[None], coalitions[None])[0]

    def shapley(self, rows: Floats) -> Floats:
        return self._terms(rows - self._mean)
