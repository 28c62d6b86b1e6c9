"""The cap on how many stored workspaces are in memory at once."""

import logging
import threading

from .stored import Desk

OPEN_BYTES = 2 * 10**9
#: A fast path is reckoned at this many times its model's file.
PATH_FACTOR = 3

log = logging.getLogger(__name__)


class Room:
    """Closes the workspaces that were used longest ago. They open again when asked for."""

    def __init__(self) -> None:
        self._desks: dict[Desk, None] = {}
        self._lock = threading.Lock()

    def use(self, desk: Desk) -> None:
        with self._lock:
            self._desks = {d: None for d in self._desks if d is not desk and (d.opened or d.busy)}
            total = sum(map(_size, [*self._desks, desk]))
            for other in self._desks:
                if total > OPEN_BYTES and (size := _size(other)) and other.close():
                    log.info("Closed an idle workspace to make room")
                    total -= size
            self._desks[desk] = None


def _size(desk: Desk) -> int:
    if (opened := desk.opened) is None:
        return 0
    return opened.table_bytes + sum(
        one.explainer.memory_bytes + PATH_FACTOR * one.model.file.unpacked_bytes
        for one in opened.models
        if one.explainer and one.model
    )
