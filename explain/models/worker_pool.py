"""The cap on how many workers run at once."""

import logging
import threading
import time
import weakref
from typing import Protocol

MAX_WORKERS = 12

log = logging.getLogger(__name__)


class Evictable(Protocol):
    def evict(self) -> bool:
        """End the worker unless it is in use, and say whether it has ended."""


_lock = threading.RLock()
#: When each was last used.
_last_used: "weakref.WeakKeyDictionary[Evictable, float]" = weakref.WeakKeyDictionary()


def acquire(worker: Evictable) -> None:
    """Keep a place in the pool or get one, if need be from the longest idle worker."""
    while True:
        with _lock:
            if worker in _last_used or len(_last_used) < MAX_WORKERS:
                _last_used[worker] = time.monotonic()
                return
            if any(other.evict() for other in sorted(_last_used, key=_last_used.__getitem__)):
                log.info("Ended an idle worker to make room")
                continue
        time.sleep(0.02)


def release(worker: Evictable) -> None:
    with _lock:
        _last_used.pop(worker, None)


def running() -> int:
    return len(_last_used)
