"""The general path: any model, each distinct row predicted once, in batches of bounded size."""

import threading
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd
from cachetools import LRUCache

from ..arrays import Bools, Floats, Ints
from ..binding import Binding
from ..variables import encode_table
from .progress import batches
from .rows import Memo, distinct, row_keys

#: Cells in a block of hybrid rows, and in one call of the model once levels are one-hot encoded.
BLOCK_CELLS = 1_000_000
CALL_CELLS = 4_000_000
CALL_ROWS = 12_000
#: Numbers that one question may hold for all classes. Past this it is answered for one class.
ALL_CLASSES_CELLS = 10_000_000
ANSWER_BYTES = 48 * 2**20


class Engine:
    """The only caller of a model. Rows are matrices of codes (see `variables`)."""

    def __init__(self, binding: Binding, reference: Floats) -> None:
        self.binding = binding
        self._variables = variables = [one.variable for one in binding.inputs]
        self.outputs = len(binding.model.classes) or 1
        self.block_rows = max(BLOCK_CELLS // max(len(variables), self.outputs), 1)
        encoded_width = sum(len(variable.levels) or 1 for variable in variables)
        self._call_rows = min(CALL_ROWS, max(CALL_CELLS // encoded_width, 256))
        self._memo = Memo(self.outputs)
        self._answers: LRUCache[Hashable, Floats] = LRUCache(
            ANSWER_BYTES, getsizeof=lambda answer: answer.nbytes + 1024
        )
        self._lock = threading.Lock()
        self.reference = reference
        self.predictions = self.predict(reference)
        holders, places = distinct(row_keys(reference))
        #: The distinct reference rows, and the share of all reference rows that each stands for.
        self.distinct = reference if len(holders) == len(reference) else reference[holders]
        self.weights = np.bincount(places) / len(reference)

    def predict(self, rows: Floats) -> Floats:
        """Every output for each row."""
        return self.predict_built(len(rows), lambda positions: rows[positions])

    def predict_table(self, table: pd.DataFrame) -> Floats:
        """Every output for each row of a table of users' values."""
        return self.predict_built(
            len(table), lambda positions: encode_table(table.iloc[positions], self._variables)
        )

    def predict_built(
        self, count: int, build: Callable[[Ints], Floats], outputs: slice = slice(None)
    ) -> Floats:
        """Predictions for `count` rows that `build(positions)` makes a block at a time."""
        predictions = np.empty((count, len(range(self.outputs)[outputs])))
        for block in batches(count, self.block_rows):
            rows = build(np.arange(block.start, block.stop))
            predictions[block] = self._predict_block(rows)[:, outputs]
        return predictions

    def answer(
        self, question: Hashable, output: int, size: int, compute: Callable[[slice], Floats]
    ) -> Floats:
        """One output of `compute(outputs)`, whose last axis is the outputs.

        All outputs are computed and kept if `size` numbers for each are affordable, so that
        asking for another class is free.
        """
        if size * self.outputs <= ALL_CLASSES_CELLS:
            return self.remember(question, lambda: compute(slice(None)))[..., output]
        return self.remember((question, output), lambda: compute(slice(output, output + 1)))[..., 0]

    def remember(self, question: Hashable, compute: Callable[[], Floats]) -> Floats:
        """`compute()`, from a bounded cache if it was asked before."""
        with self._lock:
            answer = self._answers.get(question)
        if answer is None:
            answer = compute()
            answer.flags.writeable = False
            if answer.nbytes < ANSWER_BYTES * 0.9:
                with self._lock:
                    self._answers[question] = answer
        return answer

    def coalition_values(self, x: Floats, coalitions: Bools, output: int) -> Floats:
        """v(S) for each row S of `coalitions`: the mean prediction with S taken from `x`."""
        rows = self.distinct

        def means(chosen: Bools, outputs: slice) -> Floats:
            def build(positions: Ints) -> Floats:
                coalition, row = np.divmod(positions, len(rows))
                return np.where(chosen[coalition], x, rows[row])

            predictions = self.predict_built(len(chosen) * len(rows), build, outputs)
            return self.weights @ predictions.reshape(len(chosen), len(rows), -1)

        def compute(outputs: slice) -> Floats:
            blocks = batches(len(coalitions), self.block_rows // len(rows))
            return np.concatenate([means(coalitions[block], outputs) for block in blocks])

        question = ("coalitions", x.tobytes(), np.packbits(coalitions).tobytes(), len(coalitions))
        return self.answer(question, output, len(coalitions), compute)

    def curves(self, rows: Floats, column: int, grid: Floats, output: int) -> Floats:
        """Each row's predictions with one variable moved along a grid: rows × grid."""
        curves, places = self._distinct_curves(rows, [column], grid[:, None], output)
        return curves[places]

    def mean_curve(self, rows: Floats, columns: Sequence[int], grid: Floats, output: int) -> Floats:
        """The rows' mean prediction with some variables set to each row of `grid`."""
        curves, places = self._distinct_curves(rows, columns, grid, output)
        return np.bincount(places) @ curves / len(rows)

    def _distinct_curves(
        self, rows: Floats, columns: Sequence[int], grid: Floats, output: int
    ) -> tuple[Floats, Ints]:
        others = rows.copy()
        others[:, columns] = 0
        keys = row_keys(others)
        holders, places = distinct(keys)

        def build(positions: Ints) -> Floats:
            row, point = np.divmod(positions, len(grid))
            hybrids = others[holders[row]]
            hybrids[:, columns] = grid[point]
            return hybrids

        def compute(outputs: slice) -> Floats:
            predictions = self.predict_built(len(holders) * len(grid), build, outputs)
            return predictions.reshape(len(holders), len(grid), -1)

        question = ("curves", hash(keys.tobytes()), tuple(columns), hash(grid.tobytes()))
        return self.answer(question, output, len(holders) * len(grid), compute), places

    def differences(
        self, rows: Floats, column: int, start: Floats, end: Floats, output: int
    ) -> Floats:
        """Each row's change in prediction as one variable moves from its `start` to its `end`."""
        values = np.concatenate([start, end])

        def build(positions: Ints) -> Floats:
            hybrids = rows[positions % len(rows)]
            hybrids[:, column] = values[positions]
            return hybrids

        def compute(outputs: slice) -> Floats:
            before, after = np.split(self.predict_built(len(values), build, outputs), 2)
            return after - before

        question = ("differences", hash(row_keys(rows).tobytes()), column, hash(values.tobytes()))
        return self.answer(question, output, len(values), compute)

    def _predict_block(self, rows: Floats) -> Floats:
        keys = row_keys(rows)
        holders, places = distinct(keys)
        predictions, known = self._memo.recall(keys[holders])
        new = np.flatnonzero(~known)
        for batch in batches(len(new), self._call_rows):
            predictions[new[batch]] = self.binding.predict(rows[holders[new[batch]]])
        if len(new):
            self._memo.keep(keys[holders[new]], predictions[new])
        return predictions[places]
