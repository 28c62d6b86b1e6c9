"""Progress and cancellation between batches, without an argument on every method."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class _Watch:
    report: Callable[[float], None]
    #: The part of the outermost loop that the running batch covers.
    start: float = 0.0
    width: float = 1.0


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(report: Callable[[float], None]) -> Iterator[None]:
    """Call `report(fraction of the current stage)` before each batch. It may raise to cancel."""
    token = _watch.set(_Watch(report))
    try:
        yield
    finally:
        _watch.reset(token)


@contextmanager
def unwatched() -> Iterator[None]:
    """For work that others wait on behind a lock, which must neither stop nor give way."""
    with watching(lambda _: None):
        yield


def checkpoint() -> None:
    """Give the watcher a chance to cancel, where there is no progress to report."""
    if watch := _watch.get():
        watch.report(watch.start)


def batches(count: int, size: int) -> Iterator[slice]:
    """Slices that cover `count` items. A loop inside another reports within its batch's share."""
    watch = _watch.get() or _Watch(lambda _: None)
    start, width, size = watch.start, watch.width, max(size, 1)
    try:
        for first in range(0, count, size):
            last = min(first + size, count)
            watch.start, watch.width = start + width * first / count, width * (last - first) / count
            watch.report(watch.start)
            yield slice(first, last)
    finally:
        watch.start, watch.width = start, width
