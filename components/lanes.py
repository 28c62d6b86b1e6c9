"""Taking turns at the processor, by visitor rather than by job."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

#: Seconds: about what one edit takes, so that ordinary edits are answered whole and in order.
SHARE = 0.3


@dataclass(eq=False)
class Turn:
    visitor: str
    #: Of one visitor's jobs, the one with the lowest rank goes first.
    rank: float = field(default_factory=time.monotonic)
    since: float = math.inf
    granted: threading.Event = field(default_factory=threading.Event)


class Lane:
    """Lets `width` jobs run at a time. A visitor who has had a share goes to the back of the queue.

    A job that has held its place for `expiry` seconds no longer counts, so that a model that hangs
    inside one call blocks nobody.
    """

    def __init__(self, width: int, expiry: float) -> None:
        self._width, self._expiry, self._lock = width, expiry, threading.Lock()
        self._running: set[Turn] = set()
        self._waiting: list[Turn] = []
        #: The visitors in order, with the seconds that each has had since joining the queue.
        self._queue: dict[str, float] = {}

    def enter(self, turn: Turn, check: Callable[[], None]) -> None:
        """Wait for a place, giving up any that it has. `check` may raise; `leave` must follow."""
        with self._lock:
            self._stop(turn)
            turn.granted.clear()
            self._waiting.append(turn)
            self._queue.setdefault(turn.visitor, 0)
            self._grant()
        while not turn.granted.wait(0.1):
            check()
            with self._lock:
                self._grant()

    def leave(self, turn: Turn) -> None:
        with self._lock:
            self._stop(turn)
            self._waiting = [other for other in self._waiting if other is not turn]
            if all(other.visitor != turn.visitor for other in (*self._waiting, *self._running)):
                self._queue.pop(turn.visitor, None)
            self._grant()

    def _stop(self, turn: Turn) -> None:
        if turn in self._running:
            self._running.remove(turn)
            self._queue[turn.visitor] += time.monotonic() - turn.since
            if self._queue[turn.visitor] > SHARE:
                del self._queue[turn.visitor]
                self._queue[turn.visitor] = 0

    def _grant(self) -> None:
        now = time.monotonic()
        for turn in [turn for turn in self._running if now - turn.since > self._expiry]:
            self._stop(turn)
        while self._waiting and len(self._running) < self._width:
            places = {visitor: place for place, visitor in enumerate(self._queue)}
            turn = min(self._waiting, key=lambda turn: (places[turn.visitor], turn.rank))
            self._waiting.remove(turn)
            self._running.add(turn)
            turn.since = now
            turn.granted.set()
