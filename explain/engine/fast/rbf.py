"""RBF kernel machines. The kernel is a product over the variables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Bools, Floats
from ...progress import batches
from . import compiler
from .raw_predictor import RawPredictor, floats, require

#: Kernel values in one block, which then stays in the processor's cache.
_BLOCK = 150_000
#: Reference rows × support vectors × variables², up to which Shapley values are worked out exactly.
_MAX_WORK = 4e9


class RbfPredictor(RawPredictor):
    name = "kernel"
    outputs = 1

    def __init__(self, arrays: Mapping[str, np.ndarray], *setting: Any) -> None:
        super().__init__(*setting)
        vectors = floats(arrays, "vectors", None, len(self.owners))
        self._alphas = floats(arrays, "weights", len(vectors))
        self._bias, gamma = floats(arrays, "bias", 1), floats(arrays, "gamma", 1)[0]
        require(len(vectors) and gamma > 0)
        # Centred and scaled, the kernel is exp(−|a − b|²), and its expansion loses no digits.
        self._centre, self._scale = vectors.mean(axis=0), np.sqrt(gamma)
        self._vectors = self._scaled(vectors)

    def _scaled(self, rows: Floats) -> Floats:
        return np.ascontiguousarray((rows - self._centre) * self._scale)

    def _times(self, rows: Floats, features: Bools, right: Floats) -> Floats:
        """The kernel on some features between rows and support vectors, times a matrix."""
        rows, vectors = self._scaled(rows)[:, features], self._vectors[:, features]
        ours = np.column_stack([rows, (rows**2).sum(axis=1), np.ones(len(rows))])
        theirs = np.vstack([2 * vectors.T, -np.ones(len(vectors)), -(vectors**2).sum(axis=1)])
        result = np.empty((len(rows), right.shape[1]))
        for block in batches(len(rows), _BLOCK // len(vectors)):
            exponents = ours[block] @ theirs
            result[block] = np.exp(exponents, out=exponents) @ right
        return result

    def predict(self, rows: Floats) -> Floats:
        return (
            self._times(rows, np.ones(len(self.owners), bool), self._alphas[:, None]) + self._bias
        )

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        moved = np.isin(self.owners, columns)
        along = np.exp(-cdist(self._vectors[:, moved], self._scaled(grid)[:, moved], "sqeuclidean"))
        return self._times(rows, ~moved, self._alphas[:, None] * along)[:, :, None] + self._bias

    @property
    def _work(self) -> int:
        return len(self.reference) * len(self._vectors) * self.variables**2

    @property
    def has_shapley(self) -> bool:
        return self._work <= _MAX_WORK

    @property
    def is_quick(self) -> bool:
        return self._work <= _MAX_WORK / 400

    def shapley(self, rows: Floats) -> Floats:
        """A product game's Shapley values are integrals of polynomials, exact by quadrature."""
        nodes, weights = np.polynomial.legendre.leggauss(self.variables // 2 + 1)
        rule = ((nodes + 1) / 2, weights / 2)
        fixed = (
            self._scaled(self.reference),
            self.weights,
            self._vectors,
            self._alphas,
            self.owners,
        )
        values = np.empty((len(rows), self.variables, 1))
        for step in batches(len(rows), 1):
            own = self._scaled(rows[step.start])
            from .rbf_loops import product_shapley as work  # compiled when first needed

            parts = compiler.run_in_threads(
                work, len(self._vectors), self._work, own, *fixed, self.variables, *rule
            )
            values[step.start, :, 0] = np.sum(parts, axis=0)
        return values
