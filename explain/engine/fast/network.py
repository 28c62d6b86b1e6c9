"""Multilayer perceptrons. The first layer is linear, so it is a sum of one term a variable."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.weights import Weights
from ...progress import batches
from .links import sigmoid
from .raw_predictor import BLOCK_CELLS, Background, RawPredictor, Shuffler, floats, require
from .repeats import distinct_hybrids, distinct_shuffler

#: Units' values in one block, which then stays in the processor's cache.
_BLOCK = 50_000
#: Rows × grid × units, over all calls, from which the compiled loop repays loading it.
_WORTH_COMPILING = 2e7


#: Each may overwrite its argument.
_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda sums: sums,
    "logistic": sigmoid,
    "tanh": lambda sums: np.tanh(sums, out=sums),
    "relu": lambda sums: np.maximum(sums, np.zeros(sums.shape[-1]), out=sums),
}


class NetworkPredictor(RawPredictor):
    name = "network"
    hybrids_are_cheap = has_branches = False

    def __init__(
        self, arrays: Mapping[str, np.ndarray], owners: Ints, variables: int, activation: str
    ) -> None:
        super().__init__(owners, variables)
        self._activate, layers, width = _ACTIVATIONS[activation], [], len(owners)
        for layer in range(len(arrays) // 2):
            weights = floats(arrays, f"weights{layer}", width, None)
            require(width := weights.shape[1])
            layers.append((weights, floats(arrays, f"bias{layer}", width)))
        (self._weights, self._bias), *self._later = layers
        self.outputs, self._is_one_relu = width, activation == "relu" and len(layers) == 2
        # A product with a large matrix needs many rows to repay reading it.
        self._block_rows = max(_BLOCK // max(len(bias) for _, bias in layers), 256)
        self._curve_work = 0

    def _blocks(self, count: int, each: int = 1) -> Iterator[slice]:
        """Over `count` items that make `each` rows."""
        return batches(count, self._block_rows // each)

    def _finish(self, sums: Floats) -> Floats:
        """From the first layer's sums, which are overwritten, to the last layer's."""
        shape, sums = sums.shape[:-1], sums.reshape(-1, sums.shape[-1])
        for weights, bias in self._later:
            sums = self._activate(sums) @ weights
            sums += bias
        return sums.reshape(*shape, self.outputs)

    def _first(self, rows: Floats) -> Floats:
        sums = rows @ self._weights
        sums += self._bias
        return sums

    def predict(self, rows: Floats) -> Floats:
        result = np.empty((len(rows), self.outputs))
        for block in self._blocks(len(rows)):
            result[block] = self._finish(self._first(rows[block]))
        return result

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        moved = np.isin(self.owners, columns)
        along, rows = grid[:, moved] @ self._weights[moved], np.where(moved, 0.0, rows)
        result = np.empty((len(rows), len(grid), self.outputs))
        self._curve_work += len(rows) * along.size
        is_loaded = f"{__package__}.network_loops" in sys.modules
        if self._is_one_relu and (is_loaded or self._curve_work >= _WORTH_COMPILING):
            from .network_loops import relu_curves  # compiled when first needed

            [(weights, bias)] = self._later
            weights, along = np.ascontiguousarray(weights.T), np.ascontiguousarray(along.T)
            for block in self._blocks(len(rows)):
                relu_curves(self._first(rows[block]), along, weights, bias, result[block])
            return result
        for block in self._blocks(len(rows)):
            rest, out = self._first(rows[block]), result[block]
            for part in self._blocks(len(rest), len(grid)):
                out[part] = self._finish(rest[part, None] + along)
        return result

    def hybrids(self, x: Floats, rows: Floats, coalitions: Bools) -> Floats:
        """Adding up each variable's term is no quicker than the first layer's one product."""
        return distinct_hybrids(self, x, rows, coalitions)

    def shuffler(self, rows: Floats) -> Shuffler | None:
        if len(rows) * len(self._bias) > 10 * BLOCK_CELLS:
            return None
        sums = self._first(rows)

        def swapped(variable: int, takers: Ints, givers: Ints) -> Floats:
            own = self.owners == variable
            values, weights = np.ascontiguousarray(rows[:, own]), self._weights[own]
            result = np.empty((len(takers), self.outputs))
            for block in self._blocks(len(takers)):
                moved = np.dot(values[givers[block]] - values[takers[block]], weights)
                moved += sums[takers[block]]
                result[block] = self._finish(moved)
            return result

        return distinct_shuffler(self, rows, swapped)

    def background(self, rows: Floats, weights: Weights) -> Background:
        return NetworkBackground(self, rows, weights)


class NetworkBackground(Background):
    has_shapley = False

    def shapley(self, rows: Floats) -> Floats:
        raise NotImplementedError("A network's Shapley values have no closed form.")
