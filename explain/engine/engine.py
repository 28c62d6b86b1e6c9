"""The questions that methods ask of a model, answered by its fast path or by the general one.

The general path suits any model: it predicts each distinct row once, in batches of bounded size.
"""

import copy
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
from cachetools import LRUCache

from ..arrays import Bools, Floats, Ints
from ..data.row_keys import PredictionCache, distinct, row_keys
from ..data.variables import encode_table
from ..errors import ModelError
from ..models.binding import Binding
from ..models.model import FunctionModel
from ..progress import batches
from .batch_sizer import BatchSizer
from .fast.lazy_path import LazyFastPath
from .fast.path import FastPath, verification_rows

#: Cells in a block of hybrid rows, and in one call of the model once levels are one-hot encoded.
BLOCK_CELLS = 1_000_000
CALL_CELLS = 4_000_000
CALL_ROWS = 12_000
#: Numbers that one question may hold for all classes. Past this it is answered for one class.
ALL_CLASSES_CELLS = 10_000_000
#: In log-odds, a model's certainty counts as this far from certain.
MIN_PROBABILITY = 1e-7
ANSWER_BYTES = 48 * 2**20


class Engine:
    """The only caller of a model. Rows are matrices of codes (see `variables`)."""

    def __init__(self, binding: Binding, reference: Floats, fast: bool = True) -> None:
        self.binding = binding
        self._variables = variables = [one.variable for one in binding.inputs]
        self.outputs = len(binding.model.classes) or 1
        self.block_rows = max(BLOCK_CELLS // max(len(variables), self.outputs), 1)
        encoded_width = sum(len(variable.levels) or 1 for variable in variables)
        self._batch_sizer = BatchSizer(binding.predict, min(CALL_ROWS, CALL_CELLS // encoded_width))
        self._memo, self._log_odds, self._fast = PredictionCache(self.outputs), False, fast
        self._forget()
        self.reference = reference
        holders, self.places = distinct(row_keys(reference))
        #: The distinct reference rows, and the share of all reference rows that each stands for.
        self.distinct = reference if len(holders) == len(reference) else reference[holders]
        self.weights = np.bincount(self.places) / len(reference)
        self.predictions = self._first_predictions()
        found = LazyFastPath(
            binding, self.ask, reference, self.predictions, self.distinct, self.weights
        )
        self._find: Callable[[], FastPath | None] = found if fast else lambda: None

    def _first_predictions(self) -> Floats:
        """The reference rows'. A path's trial rows go along into the memo, which saves a call."""
        rows = self.reference
        if (
            self._fast
            and rows.size < BLOCK_CELLS
            and not isinstance(self.binding.model, FunctionModel)
        ):
            # A model may refuse hybrid rows, and still be good for other questions.
            with suppress(ModelError):
                return self.ask(np.vstack([rows, verification_rows(rows)[1]]))[: len(rows)]
        return self.ask(rows)

    def _forget(self) -> None:
        self._lock, self._path_memo = threading.Lock(), PredictionCache(self.outputs)
        self._answers: LRUCache[Hashable, Floats] = LRUCache(
            ANSWER_BYTES, getsizeof=lambda answer: answer.nbytes + 1024
        )

    @property
    def held_bytes(self) -> int:
        """Roughly, what it keeps: its rows, in a few forms, and what it remembers."""
        remembered = self._memo.nbytes + self._path_memo.nbytes + int(self._answers.currsize)
        return 4 * self.reference.nbytes + remembered

    def in_log_odds(self) -> "Engine":
        """The engine for the same classifier's log-odds."""
        other = copy.copy(self)
        other._forget()
        other._log_odds = True
        other._find = lambda: path.in_log_odds() if (path := self._find()) else None
        other.predictions = other.own(self.reference)
        return other

    @cached_property
    def ordered(self) -> tuple[Ints, Floats]:
        """Variables × reference rows: the rows in each variable's order, gaps last; its codes."""
        order = np.argsort(self.reference.T, axis=1).astype(np.int32)
        return order, np.take_along_axis(self.reference.T, order, axis=1)

    def on(self, reference: Floats, fast: bool) -> "Engine":
        """An engine for the same model and scale with other reference rows."""
        # A model's own probabilities round to certainty where a fast path's log-odds do not.
        other = Engine(self.binding, reference, self._fast and (fast or self._log_odds))
        return other.in_log_odds() if self._log_odds else other

    def path(self, *rows: Floats) -> FastPath | None:
        """The fast path, if there is one that covers these rows."""
        path = self._find()
        return path if path and all(map(path.covers, rows)) else None

    def path_name(self, *rows: Floats) -> str:
        return path.name if (path := self.path(*rows)) else "general"

    def ask(self, rows: Floats) -> Floats:
        """Every output for each row, from the model itself."""
        return np.concatenate([self._asked(rows[b]) for b in batches(len(rows), self.block_rows)])

    def own(self, rows: Floats) -> Floats:
        """The same to the last digits, by the fast path if that is as precise."""
        path = self.path(rows)
        return path.predict(rows) if path and not path.float32 else self.ask(rows)

    def predict(self, rows: Floats) -> Floats:
        """Every output for each of some hybrid rows."""
        return self.predict_built(len(rows), lambda positions: rows[positions])

    def predict_table(self, table: pd.DataFrame) -> Floats:
        """Every output for each row of a table of users' values."""
        predictions = np.empty((len(table), self.outputs))
        for block in batches(len(table), self.block_rows):
            rows = encode_table(table.iloc[block], self._variables)
            predictions[block] = self.own(rows) if self._log_odds else self._asked(rows)
        return predictions

    def predict_built(
        self, count: int, build: Callable[[Ints], Floats], outputs: slice = slice(None)
    ) -> Floats:
        """Predictions for `count` rows that `build(positions)` makes a block at a time."""
        predictions = np.empty((count, len(range(self.outputs)[outputs])))
        for block in batches(count, self.block_rows):
            rows = build(np.arange(block.start, block.stop))
            path = self.path(rows)
            if path is None:
                predictions[block] = self._asked(rows)[:, outputs]
            elif path.costly:
                predictions[block] = _once(rows, self._path_memo, path.predict, len(rows))[
                    :, outputs
                ]
            else:
                predictions[block] = path.predict(rows)[:, outputs]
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
            path = self.path(x)
            # A kernel machine pays for every row, so it gains more from dropping repeats.
            if path and (path.name != "kernel" or len(rows) == len(self.reference)):
                blocks = batches(len(coalitions), BLOCK_CELLS // (8 * len(x)))
                return np.concatenate(
                    [path.coalition_values(x, coalitions[b])[:, outputs] for b in blocks]
                )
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
        if path := self.path(rows, points := self._whole_rows(columns, grid)):
            some = None if rows is self.reference else rows
            question = (
                "mean",
                some is not None and hash(some.tobytes()),
                tuple(columns),
                grid.tobytes(),
            )
            return self.remember(question, lambda: path.mean_curve(some, columns, points))[
                :, output
            ]
        curves, places = self._distinct_curves(rows, columns, grid, output)
        return np.bincount(places) @ curves / len(rows)

    def _whole_rows(self, columns: Sequence[int], grid: Floats) -> Floats:
        rows = np.tile(self.distinct[0], (len(grid), 1))
        rows[:, columns] = grid
        return rows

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
            if path := self.path(rows, points := self._whole_rows(columns, grid)):
                blocks = batches(
                    len(holders), BLOCK_CELLS // max(len(grid) * self.outputs, rows.shape[1])
                )
                # Copied, or each slice would keep every class's numbers alive.
                return np.concatenate(
                    [
                        path.curves(rows[holders[b]], columns, points)[..., outputs].copy()
                        for b in blocks
                    ]
                )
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

    def shapley(self, rows: Floats, output: int) -> Floats | None:
        """Exact values in closed form, rows × variables, if the fast path has them."""
        path = self.path(rows)
        if path is None or not path.has_shapley:
            return None
        question = ("closed form", hash(rows.tobytes()))
        return self.answer(
            question, output, rows.size, lambda outputs: path.shapley(rows)[..., outputs].copy()
        )

    def walks(self, x: Floats, starts: Ints, ranks: Ints, outputs: slice) -> Floats:
        """From some reference rows to `x`, one variable a step in the order of each one's ranks."""
        steps = np.arange(len(x) + 1)
        if path := self.path(x):
            return path.walks(x, self.places[starts], ranks[:, None] < steps[:, None])[..., outputs]

        def build(positions: Ints) -> Floats:
            walk, step = np.divmod(positions, len(steps))
            return np.where(ranks[walk] < step[:, None], x, self.reference[starts[walk]])

        return self.predict_built(len(ranks) * len(steps), build, outputs).reshape(
            len(ranks), len(steps), -1
        )

    def _asked(self, rows: Floats) -> Floats:
        predictions = _once(rows, self._memo, self._batch_sizer, self._batch_sizer.most)
        return _log_odds(predictions) if self._log_odds else predictions


def _once(
    rows: Floats, memo: PredictionCache, predict: Callable[[Floats], Floats], at_a_time: int
) -> Floats:
    """Predictions for rows, of which only the distinct and unremembered ones are worked out."""
    keys = row_keys(rows)
    holders, places = distinct(keys)
    predictions, known = memo.recall(keys[holders])
    new = np.flatnonzero(~known)
    for batch in batches(len(new), at_a_time):
        predictions[new[batch]] = predict(rows[holders[new[batch]]])
    if len(new):
        memo.keep(keys[holders[new]], predictions[new])
    return predictions[places]


def _log_odds(probabilities: Floats) -> Floats:
    """log p/(1 − p) for two classes; for more, each log p less their mean."""
    logs = np.log(np.maximum(probabilities, MIN_PROBABILITY))
    return (logs - logs.mean(axis=1, keepdims=True)) * (2 if logs.shape[1] == 2 else 1)
