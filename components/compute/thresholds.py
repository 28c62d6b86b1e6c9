"""Telling a result the threshold that it is read against, without working it out again."""

from dataclasses import replace
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from ...explain.results import Result

#: A result counts as changed when it is another object, so each copy is made once.
_copies: WeakKeyDictionary[Result, LRUCache[float, Result]] = WeakKeyDictionary()
_lock = Lock()


def with_threshold(result: Any, threshold: float | None) -> Any:
    """A result in chances, whose outcome has this threshold. Anything else stays as it is."""
    if threshold is None or not isinstance(result, Result):
        return result
    if result.outcome.scale != "probability" or result.outcome.threshold == threshold:
        return result
    with _lock:
        copies = _copies.setdefault(result, LRUCache(32))
        if threshold not in copies:
            copies[threshold] = replace(
                result, outcome=replace(result.outcome, threshold=threshold)
            )
        return copies[threshold]
