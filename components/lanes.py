"""Taking turns at the processor, by visitor rather than by job."""

import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(eq=False)
class Turn:
    visitor: str
    #: Of one visitor's jobs, the one with the lowest rank goes first.
    rank: float = field(default_factory=time.monotonic)
    since: float = math.inf
    granted: threading.Event = field(default_factory=threading.Event)


class Lane:
    """Lets `width` jobs run at a time. The visitor who was served longest ago goes next.

    A job that has held its place for `expiry` seconds no longer counts, so that a model that hangs
    inside one call blocks nobody.
    """

    def __init__(self, width: int, expiry: float) -> None:
        self._width, self._expiry = width, expiry
        self._lock, self._clock = threading.Lock(), itertools.count(1)
        self._running: set[Turn] = set()
        self._waiting: list[Turn] = []
        self._served: dict[str, int] = {}

    def enter(self, turn: Turn, check: Callable[[], None]) -> None:
        """Wait for a place, giving up any that it has. `check` may raise; `leave` must follow."""
        with self._lock:
            self._running.discard(turn)
            turn.granted.clear()
            self._waiting.append(turn)
            self._grant()
        while not turn.granted.wait(0.1):
            check()
            with self._lock:
                self._grant()

    def leave(self, turn: Turn) -> None:
        with self._lock:
            self._running.discard(turn)
            self._waiting = [other for other in self._waiting if other is not turn]
            self._grant()
            if not self._running:
                self._served.clear()

    def _grant(self) -> None:
        now = time.monotonic()
        self._running = {turn for turn in self._running if now - turn.since < self._expiry}
        while self._waiting and len(self._running) < self._width:
            turn = min(
                self._waiting, key=lambda turn: (self._served.get(turn.visitor, 0), turn.rank)
            )
            self._waiting.remove(turn)
            self._running.add(turn)
            self._served[turn.visitor], turn.since = next(self._clock), now
            turn.granted.set()
