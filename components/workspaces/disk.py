"""Writing files so that a crash, a full disk or another process cannot spoil them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import BaseFileLock, FileLock

from ...explain import InputError


def file_lock(path: Path) -> BaseFileLock:
    """A lock against other processes and other locks on that file. A crash releases it.

    Whoever has this object can take it again, so threads that share one need a lock of their own.
    """
    return FileLock(path, thread_local=False)


@contextmanager
def locked(lock: BaseFileLock, wait: bool = True) -> Iterator[bool]:
    """Gives whether the lock is held, which it always is after waiting."""
    with disk_errors("saved"):
        make_private(Path(lock.lock_file).parent)
        try:
            lock.acquire(poll_interval=0.01, blocking=wait)
        except TimeoutError:
            held = False
        else:
            held = True
    try:
        yield held
    finally:
        if held:
            lock.release()


def make_private(folder: Path) -> None:
    """Make a folder, and those above it, that only this user can open."""
    if not folder.exists():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


@contextmanager
def writing(folder: Path) -> Iterator[IO[bytes]]:
    """A temporary file, which is removed unless it is `put` in place."""
    with disk_errors("saved"):
        make_private(folder)
        temporary = tempfile.NamedTemporaryFile(dir=folder, delete=False)  # noqa: SIM115
        try:
            with temporary:
                yield temporary
        finally:
            Path(temporary.name).unlink(missing_ok=True)


def put(temporary: IO[bytes], target: Path) -> None:
    temporary.flush()
    os.fsync(temporary.fileno())
    temporary.close()
    Path(temporary.name).replace(target)


@contextmanager
def disk_errors(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The workspace could not be {verb} ({error.strerror or error}). Nothing was changed."
        ) from error
