"""Helper programs, which must not outlive this one, however it ends.

The reaper is a small process that is told each helper's id, and kills them all when its input
ends. The system closes that pipe even if this program is killed.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

#: For a process that handles a stranger's file. Windows starts none without SYSTEMROOT.
BARE_ENVIRONMENT = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}
_TEXT: dict[str, Any] = {
    "stdin": subprocess.DEVNULL,
    "stderr": subprocess.STDOUT,
    "errors": "replace",
}
_BYTES: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
_lock = threading.Lock()


def start(command: Sequence[Any], piped: bool = True, **options: Any) -> "subprocess.Popen[Any]":
    """Its output and errors are read from `stdout` as text, unless bytes are `piped` in and out."""
    with _lock:
        if _reaper().poll() is not None:
            _reaper.cache_clear()
        reaper = _reaper().stdin
        assert reaper is not None
        options |= _BYTES if piped else _TEXT
        # Out of reach of Ctrl-C. In a session of its own, Linux would ignore its niceness.
        process = subprocess.Popen(command, stdout=subprocess.PIPE, process_group=0, **options)
        reaper.write(b"%d\n" % process.pid)
    return process


def end(process: "subprocess.Popen[Any]") -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            _kill_tree(psutil.Process(process.pid))
    process.wait()
    for stream in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            stream.close()


@contextmanager
def child(
    command: Sequence[str], cwd: str | None = None, piped: bool = False
) -> Iterator["subprocess.Popen[Any]"]:
    """A program that is waited for, or killed if the block raises."""
    process = start(command, piped, cwd=cwd)
    try:
        yield process
        process.wait()
    finally:
        end(process)


def python(code: str, niceness: int = 10) -> list[str]:
    """The command that runs code at low priority, with this Whyboard, installed or not.

    The library's `__init__` is left out, so that only what the code names is imported.
    """
    folder = Path(__file__).parent
    lines = [f"import os, sys; hasattr(os, 'nice') and os.nice({niceness})"]
    lines.append(f"sys.path[:] = {[path for path in sys.path if Path(path).is_absolute()]!r}")
    for name, path in ("whyboard", folder.parent), ("whyboard.explain", folder):
        lines.append(f"sys.modules[{name!r}] = package = type(sys)({name!r})")
        lines.append(f"package.__path__ = [{str(path)!r}]")
    return [sys.executable, "-P", "-c", "; ".join([*lines, code])]


@cache
def _reaper() -> "subprocess.Popen[bytes]":
    options = {"stdout": subprocess.DEVNULL, **_BYTES}
    command = python(f"import {__name__} as reaper; reaper.reap()", 0)
    return subprocess.Popen(command, bufsize=0, start_new_session=True, **options)


def _kill_tree(process: psutil.Process) -> None:
    """psutil makes sure that an id has not passed to another process."""
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            member.kill()


def reap() -> None:
    helpers: list[psutil.Process] = []
    for line in sys.stdin:
        helpers = [helper for helper in helpers if helper.is_running()]
        with suppress(psutil.Error):
            helpers.append(psutil.Process(int(line)))
    for helper in helpers:
        with suppress(psutil.Error):
            _kill_tree(helper)
