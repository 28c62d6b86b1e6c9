"""Helper programs, which must not outlive this one."""

import subprocess
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_TEXT: dict[str, Any] = {
    "stdin": subprocess.DEVNULL,
    "stderr": subprocess.STDOUT,
    "errors": "replace",
}
_BYTES: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}


@contextmanager
def child(
    command: Sequence[str], cwd: str | None = None, piped: bool = False
) -> Iterator["subprocess.Popen[Any]"]:
    """A program that is killed when Python exits.

    Its output and errors are read from `stdout` as text, unless bytes are `piped` in and out.
    """
    options = _BYTES if piped else _TEXT
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=cwd, **options) as process:
        ending = weakref.finalize(process, process.kill)
        try:
            yield process
            process.wait()
        finally:
            ending()
            if process.stdin:
                with suppress(OSError):
                    process.stdin.close()


def python(code: str) -> list[str]:
    """The command that runs code at low priority, with this Whyboard, installed or not."""
    setting_up = (
        "import os, sys; hasattr(os, 'nice') and os.nice(10); "
        "sys.modules['whyboard'] = type(sys)('whyboard'); "
        f"sys.modules['whyboard'].__path__ = [{str(Path(__file__).parents[1])!r}]"
    )
    return [sys.executable, "-P", "-c", f"{setting_up}; {code}"]
