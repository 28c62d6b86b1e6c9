"""Linear functions of features that each belong to one variable: sums of one term a variable."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.weights import Weights
from .raw_predictor import Background, RawPredictor, Shuffler, floats, summable


class LinearPredictor(RawPredictor):
    name = "additive"
    rows_are_cheap = True

    def __init__(self, arrays: Mapping[str, np.ndarray], owners: Ints, variables: int) -> None:
        super().__init__(owners, variables)
        self._slopes = floats(arrays, "weights", len(self.owners), None)
        self.outputs = self._slopes.shape[1]
        self._bias = floats(arrays, "bias", self.outputs)

    def predict(self, rows: Floats) -> Floats:
        return rows @ self._slopes + self._bias

    def terms(self, rows: Floats) -> Floats:
        """Rows × variables × outputs."""
        order = np.argsort(self.owners, kind="stable")
        used, starts = np.unique(self.owners[order], return_index=True)
        terms = np.zeros((len(rows), self.variables, self.outputs))
        terms[:, used] = np.add.reduceat(rows[:, order, None] * self._slopes[order], starts, axis=1)
        return terms

    def background(self, rows: Floats, weights: Weights) -> Background:
        return LinearBackground(self, rows, weights)

    def hybrids(self, x: Floats, rows: Floats, coalitions: Bools) -> Floats:
        return self.predict(rows)[:, None] + coalitions.astype(float) @ self.terms(x - rows)

    def shuffler(self, rows: Floats) -> Shuffler:
        """One term is swapped in the sum, and nothing is predicted."""
        terms = np.ascontiguousarray(self.terms(rows).swapaxes(0, 1))
        largest = np.abs(terms).max(axis=1).sum(axis=0) + np.abs(self._bias)
        terms, bias = (summable(part, float(largest.max())) for part in (terms, self._bias))
        total = terms.sum(axis=0) + bias

        def shuffled(orders: Ints, variables: range) -> Floats:
            moved = terms[variables.start : variables.stop]
            result = moved.take(orders, axis=1)
            result += (total - moved)[:, None]
            return result

        return shuffled

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        moved = np.isin(self.owners, columns)
        rest = rows[:, ~moved] @ self._slopes[~moved] + self._bias
        return rest[:, None] + grid[:, moved] @ self._slopes[moved]

    def mean_curve(
        self, rows: Floats, shares: Floats, columns: Sequence[int], grid: Floats
    ) -> Floats:
        return self.curves((shares @ rows)[None], columns, grid)[0]


class LinearBackground(Background):
    """The mean row stands for all."""

    predictor: LinearPredictor
    has_shapley = True

    @cached_property
    def _mean(self) -> Floats:
        return self.weights.mean(self.rows)

    def coalition_values(self, x: Floats, coalitions: Bools) -> Floats:
        return self.predictor.hybrids(x, self._mean[None], coalitions[None])[0]

    def shapley(self, rows: Floats) -> Floats:
        return self.predictor.terms(rows - self._mean)
