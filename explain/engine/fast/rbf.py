"""RBF kernel machines. The kernel is a product over the variables."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Bools, Floats, Ints
from ...data.row_keys import distinct, row_keys
from ...data.weights import Weights
from ...progress import batches
from . import compiler
from .raw_predictor import BLOCK_CELLS, Background, RawPredictor, Shuffler, floats, require
from .repeats import distinct_hybrids, distinct_shuffler, predict_swapped

#: Kernel values in one block, which then stays in the processor's cache.
_BLOCK = 150_000
#: Reference rows × support vectors × variables², up to which Shapley values are worked out exactly.
_MAX_WORK = 4e9
#: About how many more points of a curve cost as much as predicting one row.
_POINTS_PER_ROW = 50


class RbfPredictor(RawPredictor):
    name = "kernel"
    outputs = 1
    hybrids_are_cheap = has_branches = False

    def __init__(self, arrays: Mapping[str, np.ndarray], owners: Ints, variables: int) -> None:
        super().__init__(owners, variables)
        vectors = floats(arrays, "vectors", None, len(self.owners))
        holders, places = distinct(row_keys(vectors))
        # Equal support vectors count once.
        self.alphas = np.bincount(places, floats(arrays, "weights", len(vectors))).astype(float)
        vectors = vectors[holders]
        self._bias, gamma = floats(arrays, "bias", 1), floats(arrays, "gamma", 1)[0]
        require(len(vectors) and gamma > 0)
        # Centred and scaled, the kernel is exp(−|a − b|²), and its expansion loses no digits.
        self._centre, self._scale = vectors.mean(axis=0), np.sqrt(gamma)
        self.vectors = self.scaled(vectors)

    def scaled(self, rows: Floats) -> Floats:
        return np.ascontiguousarray((rows - self._centre) * self._scale)

    def _times(self, rows: Floats, features: Bools, right: Floats) -> Floats:
        """The kernel on some features between rows and support vectors, times a matrix."""
        rows, vectors = self.scaled(rows)[:, features], self.vectors[:, features]
        ours = np.column_stack([rows, (rows**2).sum(axis=1), np.ones(len(rows))])
        theirs = np.vstack([2 * vectors.T, -np.ones(len(vectors)), -(vectors**2).sum(axis=1)])
        result = np.empty((len(rows), right.shape[1]))
        for block in batches(len(rows), _BLOCK // len(vectors)):
            exponents = ours[block] @ theirs
            result[block] = np.exp(exponents, out=exponents) @ right
        return result

    def predict(self, rows: Floats) -> Floats:
        return self._times(rows, np.ones(len(self.owners), bool), self.alphas[:, None]) + self._bias

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        moved = np.isin(self.owners, columns)
        along = np.exp(-cdist(self.vectors[:, moved], self.scaled(grid)[:, moved], "sqeuclidean"))
        return self._times(rows, ~moved, self.alphas[:, None] * along)[:, :, None] + self._bias

    def hybrids(self, x: Floats, rows: Floats, coalitions: Bools) -> Floats:
        return distinct_hybrids(self, x, rows, coalitions)

    def shuffler(self, rows: Floats) -> Shuffler:
        """A variable with few values takes one curve a row, which shares the other factors."""

        def swapped(variable: int, takers: Ints, givers: Ints) -> Floats:
            own = self.owners == variable
            holders, values = distinct(row_keys(np.where(own, rows, 0.0)))
            curve_rows = len(rows) * (1 + len(holders) / _POINTS_PER_ROW)
            if curve_rows > len(takers) or len(holders) * len(self.vectors) > 5 * BLOCK_CELLS:
                return predict_swapped(self, rows, variable, takers, givers)
            result = np.empty((len(takers), 1))
            for block in batches(len(rows), 5 * BLOCK_CELLS // len(holders)):
                inside = (block.start <= takers) & (takers < block.stop)
                curves = self.curves(rows[block], [variable], rows[holders])
                result[inside] = curves[takers[inside] - block.start, values[givers[inside]]]
            return result

        return distinct_shuffler(self, rows, swapped)

    def background(self, rows: Floats, weights: Weights) -> Background:
        return RbfBackground(self, rows, weights)


class RbfBackground(Background):
    predictor: RbfPredictor

    @property
    def _work(self) -> int:
        return len(self.rows) * len(self.predictor.vectors) * self.predictor.variables**2

    @property
    def has_shapley(self) -> bool:
        return self._work <= _MAX_WORK

    @property
    def is_quick(self) -> bool:
        return self._work <= _MAX_WORK / 400

    @property
    def suits_many_rows(self) -> bool:
        """Each observation costs as much as the first."""
        return self.is_quick

    def shapley(self, rows: Floats) -> Floats:
        """A product game's Shapley values are integrals of polynomials, exact by quadrature."""
        from .rbf_loops import product_shapley  # compiled when first needed

        rbf = self.predictor
        nodes, node_weights = np.polynomial.legendre.leggauss(rbf.variables // 2 + 1)
        fixed = (rbf.scaled(self.rows), self.weights.shares, rbf.vectors, rbf.alphas, rbf.owners)
        rule = ((nodes + 1) / 2, node_weights / 2)
        values = np.empty((len(rows), rbf.variables, 1))
        for step in batches(len(rows), 1):
            arguments = (rbf.scaled(rows[step.start]), *fixed, rbf.variables, *rule)
            parts = compiler.run_in_threads(
                product_shapley, len(rbf.vectors), self._work, *arguments
            )
            values[step.start, :, 0] = np.sum(parts, axis=0)
        return values
