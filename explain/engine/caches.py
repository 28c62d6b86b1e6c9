"""What is remembered for one model, over all of its references and scales."""

import threading
from collections.abc import Callable, Hashable

import numpy as np
from cachetools import LRUCache

from ..arrays import Bools, Floats, Ints, Keys
from ..data.row_keys import distinct, locate, row_keys
from ..progress import batches

#: A model has two caches of predictions, its own and its fast path's, and one of answers.
PREDICTION_BYTES = 16 * 2**20
ANSWER_BYTES = 48 * 2**20
#: New predictions are kept apart until there are so many, since adding to the rest copies it.
_RECENT_ROWS = 30_000

#: Keys in order, and their predictions.
_Run = tuple[Keys, Floats]


class PredictionCache:
    """Predictions by row key. It starts afresh when full."""

    def __init__(self, outputs: int) -> None:
        self._capacity = PREDICTION_BYTES // (8 + 8 * outputs)
        self._empty = (np.empty(0, dtype=np.uint64), np.empty((0, outputs)))
        #: The older predictions, and the recent ones.
        self._runs: tuple[_Run, _Run] = (self._empty, self._empty)
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for run in self._runs for part in run)

    def predict(
        self, rows: Floats, predict: Callable[[Floats], Floats], batch_rows: int, variant: int = 0
    ) -> Floats:
        """Predictions for rows, of which only the distinct and unremembered ones are worked out.

        Each `variant` is another function of the rows, and is remembered apart.
        """
        keys = row_keys(rows) + np.uint64(variant)
        return self.predict_keyed(keys, lambda positions: predict(rows[positions]), batch_rows)

    def predict_keyed(
        self, keys: Keys, predict: Callable[[Ints], Floats], batch_rows: int
    ) -> Floats:
        """The same for rows of which only the keys are at hand. `predict` takes positions."""
        holders, places = distinct(keys)
        predictions, known = self._recall(keys[holders])
        new = np.flatnonzero(~known)
        done = new[:0]
        try:
            for batch in batches(len(new), batch_rows):
                predictions[new[batch]] = predict(holders[new[batch]])
                done = new[: batch.stop]
        finally:
            # Work that is stopped and started again need not repeat its finished batches.
            if len(done):
                self._keep(keys[holders[done]], predictions[done])
        return predictions[places]

    def _recall(self, keys: Keys) -> tuple[Floats, Bools]:
        """The predictions, and which of them are known."""
        predictions = np.empty((len(keys), self._empty[1].shape[1]))
        # Keys in order are found several times faster.
        order, is_known = np.argsort(keys), np.zeros(len(keys), bool)
        for known, values in self._runs:
            places, found = locate(known, keys[order])
            predictions[order[found]] = values.take(places[found], axis=0)
            is_known[order[found]] = True
        return predictions, is_known

    def _keep(self, keys: Keys, predictions: Floats) -> None:
        """Remember predictions for distinct keys, unless they would crowd out the rest."""
        if len(keys) > self._capacity // 8:
            return
        order = np.argsort(keys)
        with self._lock:
            full = sum(len(known) for known, _ in self._runs) + len(keys) > self._capacity
            older, recent = (self._empty, self._empty) if full else self._runs
            recent = _merged(recent, (keys[order], predictions[order]))
            is_due = len(recent[0]) >= _RECENT_ROWS
            self._runs = (_merged(older, recent), self._empty) if is_due else (older, recent)


def _merged(run: _Run, more: _Run) -> _Run:
    if not len(run[0]):
        return more
    places, found = locate(run[0], more[0])
    keys, values = (
        np.insert(ours, places[~found], theirs[~found], axis=0)
        for ours, theirs in zip(run, more, strict=True)
    )
    return keys, values


class AnswerCache:
    """Arrays by any key. The least recently used are dropped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: LRUCache[Hashable, Floats] = LRUCache(
            ANSWER_BYTES, getsizeof=lambda answer: answer.nbytes + 1024
        )

    @property
    def nbytes(self) -> int:
        return int(self._answers.currsize)

    def get(self, key: Hashable, compute: Callable[[], Floats]) -> Floats:
        with self._lock:
            answer = self._answers.get(key)
        if answer is None:
            answer = compute()
            answer.flags.writeable = False
            if answer.nbytes < ANSWER_BYTES * 0.9:
                with self._lock:
                    self._answers[key] = answer
        return answer
