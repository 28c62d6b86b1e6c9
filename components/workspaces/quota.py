"""How much each visitor stores, and whether there is room for more."""

import math
import os
import time
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...explain import InputError
from ...explain.limits import size_text
from .disk import disk_errors, make_private
from .policy import Policy

_ADDRESS_FILE, _DAY = "address", 86_400
#: Visitors who keep less than this get in until their address has used half as much again, so that
#: one who fills its share does not shut out the others behind the same router or proxy.
SMALL_BYTES = 10 * 10**6
#: The least that a visitor counts for in an address's share, which bounds their number.
_MIN_BYTES = 10**6


@dataclass(frozen=True)
class Usage:
    bytes: int
    #: Of those, the bytes that were written in the last day; and when the last was.
    recent_bytes: int
    last_change: float
    #: Stands for the network address from which the visitor first stored something.
    address: str


def usage(folder: Path, without: Set[Path] = frozenset()) -> Usage:
    files, address = [], ""
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if path == folder / _ADDRESS_FILE:
                    address = path.read_text()
                elif path not in without:
                    files.append(path.stat())
    recent = sum(file.st_size for file in files if time.time() - file.st_mtime < _DAY)
    last = max((file.st_mtime for file in files), default=0)
    return Usage(sum(file.st_size for file in files), recent, last, address)


@dataclass(frozen=True)
class Quota:
    #: One owner's folder, which lies beside those of the others.
    folder: Path
    policy: Policy
    address: str = ""
    #: Empties the owner's bin, and lists the files that this would remove.
    make_room: Callable[[], None] = lambda: None
    binned_files: Callable[[], Set[Path]] = frozenset

    def require(self, more: int = 0) -> None:
        """Refuse if what is on disk, with `more` bytes, is past a cap.

        Files that are being written count too, so parallel uploads cannot pass a cap together.
        The owner's bin is emptied only if that makes enough room.
        """
        if math.isinf(self.policy.own_bytes):
            return
        if self.address and not (path := self.folder / _ADDRESS_FILE).exists():
            with disk_errors("saved"):
                make_private(self.folder)
                path.write_text(self.address)
        if self._refusal(more):
            if refusal := self._refusal(more, self.binned_files()):
                raise InputError(refusal)
            self.make_room()
            if refusal := self._refusal(more):
                raise InputError(refusal)

    def _refusal(self, more: int, without: Set[Path] = frozenset()) -> str:
        policy, own = self.policy, usage(self.folder, without)
        if own.bytes + more > policy.own_bytes:
            limit = size_text(policy.own_bytes)
            return f"You can keep {limit} here. Delete a workspace, a table or a model first."
        everyone = [usage(folder, without) for folder in self.folder.parent.glob("*")]
        if sum(other.bytes for other in everyone) + more > policy.all_bytes:
            return "The server's room for uploads is used up. Tell whoever runs it."
        nearby = (
            other for other in everyone if other.address == own.address and other.recent_bytes
        )
        share = policy.address_bytes * (1.5 if own.bytes + more <= SMALL_BYTES else 1)
        if sum(max(other.recent_bytes, _MIN_BYTES) for other in nearby) + more > share:
            return (
                "Visitors from your network address have stored all that they may in one day. "
                "Use a smaller file, or tell whoever runs the server."
            )
        return ""
