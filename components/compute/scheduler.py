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
    #: The empty name goes before all others.
    visitor: str
    #: Of one visitor's jobs, the one with the lowest rank goes first.
    rank: float = field(default_factory=time.monotonic)
    since: float = math.inf


class Lane:
    """Lets `width` jobs run at a time. A visitor who has had a share goes to the back of the queue.

    A job that has held its place for `expiry` seconds no longer counts, so that a model that hangs
    inside one call blocks nobody.
    """

    def __init__(self, width: int, expiry: float) -> None:
        self._width, self._expiry, self._lock = width, expiry, threading.Lock()
        self._running: set[Turn] = set()
        self._waiting: dict[Turn, Callable[[], None]] = {}
        #: The visitors in order, with the seconds that each has had since joining the queue.
        self._queue: dict[str, float] = {}
        self._watched = False

    def join(self, turn: Turn, begin: Callable[[], None]) -> None:
        """Give up any place, and have `begin` called at the next. `leave` must follow."""
        with self._lock:
            self._stop(turn)
            self._waiting[turn] = begin
            self._queue.setdefault(turn.visitor, 0)
            self._grant()
            if self._waiting and not self._watched:
                self._watched = True
                threading.Thread(target=self._watch, daemon=True).start()

    def enter(self, turn: Turn) -> None:
        """Join, and wait for the place."""
        granted = threading.Event()
        self.join(turn, granted.set)
        granted.wait()

    def leave(self, turn: Turn) -> None:
        with self._lock:
            self._stop(turn)
            if all(other.visitor != turn.visitor for other in (*self._waiting, *self._running)):
                self._queue.pop(turn.visitor, None)
            self._grant()

    def _watch(self) -> None:
        """Hand on the places that expire, for as long as anyone waits."""
        while True:
            time.sleep(0.1)
            with self._lock:
                self._grant()
                if not self._waiting:
                    self._watched = False
                    return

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
            places = {visitor: place for place, visitor in enumerate(self._queue)} | {"": -1}
            turn = min(self._waiting, key=lambda turn: (places[turn.visitor], turn.rank))
            self._running.add(turn)
            turn.since = now
            self._waiting.pop(turn)()
