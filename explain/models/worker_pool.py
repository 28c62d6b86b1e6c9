"""The caps on helper processes: how many workers run, and the memory and time that all may take."""

import logging
import math
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

import psutil

from ..limits import size_text

MAX_WORKERS = 12
#: The memory that models' workers, readers of tables and fitting share.
BUDGET = psutil.virtual_memory().total // 2
_POLL_SECONDS = 0.05

log = logging.getLogger(__name__)


class Evictable(Protocol):
    def evict(self) -> bool:
        """End the worker unless it is in use, and say whether it has ended."""


@dataclass(eq=False)
class Limits:
    """What one process may take. It is killed for more, and `exceeded` then says why."""

    process: psutil.Process
    max_bytes: float = math.inf
    seconds: float = math.inf
    began: float | None = None
    exceeded: str = ""

    def kill(self, cause: str) -> None:
        self.exceeded = self.exceeded or cause
        with suppress(psutil.Error):
            self.process.kill()


_lock = threading.RLock()
#: When each was last used.
_last_used: "weakref.WeakKeyDictionary[Evictable, float]" = weakref.WeakKeyDictionary()
_watched: set[Limits] = set()
_at_work = threading.Event()


def acquire(worker: Evictable) -> None:
    """Keep a place in the pool or get one, if need be from the longest idle worker."""
    while True:
        with _lock:
            if worker in _last_used or len(_last_used) < MAX_WORKERS:
                _last_used[worker] = time.monotonic()
                return
            if _evict_one():
                continue
        time.sleep(0.02)


def release(worker: Evictable) -> None:
    with _lock:
        _last_used.pop(worker, None)


def running() -> int:
    return len(_last_used)


@contextmanager
def within(limits: Limits, seconds: float, max_bytes: float) -> Iterator[None]:
    """Hold a process to these for one piece of work. It counts in the budget until it ends."""
    limits.seconds, limits.max_bytes, limits.began = seconds, max_bytes, time.monotonic()
    with _lock:
        if not _watched:
            threading.Thread(target=_watch, daemon=True).start()
        _watched.add(limits)
    _at_work.set()
    try:
        yield
    finally:
        limits.began = None


def _evict_one() -> bool:
    with _lock:
        evicted = any(other.evict() for other in sorted(_last_used, key=_last_used.__getitem__))
    if evicted:
        log.info("Ended an idle worker to make room")
    return evicted


def _watch() -> None:
    while True:
        _at_work.wait()
        time.sleep(_POLL_SECONDS)
        with _lock:
            _at_work.clear()
            sizes = {limits: size for limits in _watched if (size := _memory(limits.process))}
            _watched.intersection_update(sizes)
            if not sizes:
                return
        _enforce(sizes)


def _enforce(sizes: dict[Limits, int]) -> None:
    for limits, size in sizes.items():
        if (began := limits.began) is not None:
            _at_work.set()
            if time.monotonic() - began > limits.seconds:
                limits.kill(f"took more than {limits.seconds:,.0f} seconds")
            elif size > limits.max_bytes:
                limits.kill(f"needed more than {size_text(limits.max_bytes)} of memory")
    if sum(size for limits, size in sizes.items() if not limits.exceeded) > BUDGET:
        _at_work.set()
        if not _evict_one():
            max(sizes, key=sizes.__getitem__).kill("needed more memory than is free here")


def _memory(process: psutil.Process) -> int:
    """Nothing, for one that has ended."""
    with suppress(psutil.Error):
        return max(process.memory_info().rss, 1) if process.is_running() else 0
    return 0
