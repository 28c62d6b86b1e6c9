"""A browser that hears nothing sends its actions again. What is stored must change only once."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any

from cachetools import LRUCache

from ...explain import InputError


class IdempotencyCache:
    def __init__(self) -> None:
        self._outcomes: LRUCache[Hashable, Future[Any]] = LRUCache(512)
        self._lock = threading.Lock()

    def once(self, key: Hashable, do: Callable[[], Any]) -> Any:
        """What came of `do` the first time, which may still be under way."""
        new: Future[Any] = Future()
        with self._lock:
            outcome = self._outcomes.setdefault(key, new)
        if outcome is new:
            try:
                outcome.set_result((do(), ""))
            # Only its words are kept, since an error holds on to all that led to it.
            except InputError as error:
                outcome.set_result((None, str(error)))
            except Exception as error:
                outcome.set_result((None, f"That did not work ({type(error).__name__})."))
                raise
        result, problem = outcome.result()
        if problem:
            raise InputError(problem)
        return result
