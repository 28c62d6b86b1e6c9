"""The cap on how many workers run at once."""

import logging
import threading
import time
import weakref
from typing import Protocol

MOST_WORKERS = 12

log = logging.getLogger(__name__)


class Sitter(Protocol):
    def step_down(self) -> bool:
        """End the worker unless it is in use, and say whether it has ended."""


_lock = threading.RLock()
#: When each was last used.
_seated: "weakref.WeakKeyDictionary[Sitter, float]" = weakref.WeakKeyDictionary()


def take(sitter: Sitter) -> None:
    """Keep a seat or get one, if need be from the worker that has been idle for longest."""
    while True:
        with _lock:
            if sitter in _seated or len(_seated) < MOST_WORKERS:
                _seated[sitter] = time.monotonic()
                return
            if any(other.step_down() for other in sorted(_seated, key=_seated.__getitem__)):
                log.info("Ended an idle worker to make room")
                continue
        time.sleep(0.02)


def leave(sitter: Sitter) -> None:
    with _lock:
        _seated.pop(sitter, None)


def taken() -> int:
    return len(_seated)
