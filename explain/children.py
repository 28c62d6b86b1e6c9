"""Helper programs, which must not outlive this one."""

import subprocess
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


@contextmanager
def child(command: Sequence[str], cwd: str | None = None) -> Iterator["subprocess.Popen[str]"]:
    """A program whose output and errors are read from `stdout`. It is killed when Python exits."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        cwd=cwd,
    ) as process:
        ending = weakref.finalize(process, process.kill)
        try:
            yield process
            process.wait()
        finally:
            ending()
