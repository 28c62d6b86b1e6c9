"""A worker: starting it, exchanging messages with it, and ending it."""

import json
import logging
import math
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
import psutil

from .. import subprocesses
from ..errors import InputError, ModelError, first_line
from ..limits import max_bytes
from ..progress import checkpoint
from . import worker_pool
from .files import ModelFile
from .worker import wire
from .worker.adapters import ADAPTERS

LOAD_SECONDS = 120.0
CALL_SECONDS = 60.0
#: A worker's memory: this many bytes, and three times its model's size.
MEMORY = 3 * 2**30
#: While it loads: this many bytes, and ten times its files' size.
LOAD_MEMORY = 700 * 10**6
#: After a crash or a hang, calls fail at once for this many seconds, so that the calls that
#: were waiting do not each start the worker and bring it down again.
COOLDOWN_SECONDS = 5.0
_ANSWER_BYTES = 2**29
_LIBRARIES = ("numpy", "scipy", "pandas", "joblib", "skops", "dateutil", *ADAPTERS)

log = logging.getLogger(__name__)


class WorkerProcess:
    """Starts again when it has ended."""

    def __init__(
        self,
        files: Sequence[ModelFile],
        python: Path | None,
        trusted: bool,
        confined_only: bool,
        model: str | None = None,
        purpose: Literal["model", "table", "survey"] = "model",
    ) -> None:
        self.files, self._python, self._trusted = files, python, trusted
        self._wanted = {"model": model, "purpose": purpose}
        self._confined_only = confined_only and any(f.kind in ("pickle", "skops") for f in files)
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._failure, self._size = (0.0, ""), sum(file.unpacked_bytes for file in files)
        self._stamp = self._file_stamp()
        with self._lock:
            #: What it said once it had read the files.
            self.greeting = self._start()

    def send(
        self, request: wire.Message, arrays: list[np.ndarray]
    ) -> tuple[wire.Message, list[np.ndarray]]:
        # A call that is given up while it waits must not take its turn at the worker.
        while not self._lock.acquire(timeout=0.05):
            checkpoint()
        try:
            if time.monotonic() < self._failure[0]:
                raise ModelError(self._failure[1])
            if self._process is None or self._process.poll() is not None:
                self._start()
            worker_pool.acquire(self)
            with self._exchange(CALL_SECONDS, MEMORY + 3 * self._size) as process:
                wire.send(process.stdin, request, arrays)
                return wire.receive(process.stdout, _ANSWER_BYTES)
        finally:
            self._lock.release()

    def close(self) -> None:
        if self._process is not None:
            self._end()
        worker_pool.release(self)

    def evict(self) -> bool:
        if idle := self._lock.acquire(blocking=False):
            self.close()
            self._lock.release()
        return idle

    def _file_stamp(self) -> list[tuple[int, int]] | None:
        with suppress(OSError):
            statuses = [file.path.stat() for file in self.files]
            return [(status.st_size, status.st_mtime_ns) for status in statuses]
        return None

    def _start(self) -> tuple[wire.Message, list[np.ndarray]]:
        if self._file_stamp() != self._stamp:
            raise ModelError(
                "The model's file has changed or gone since it was loaded. Load it again."
            )
        settings = {
            "files": [{"path": str(f.path), "kind": f.kind, "name": f.name} for f in self.files],
            **self._wanted,
            "trusted": self._trusted,
            "confined_only": self._confined_only,
            "max_bytes": max_bytes(),
            "paths": self._import_paths(),
            "memory": MEMORY + 3 * self._size,
        }
        script = Path(__file__).parent / "worker" / "main.py"
        self.close()
        worker_pool.acquire(self)
        self._process = subprocesses.start(
            [self._python or sys.executable, "-I", script, json.dumps(settings)],
            env=None if self._trusted else subprocesses.BARE_ENVIRONMENT,
            cwd=None if self._trusted else script.parent,
        )
        self._end = weakref.finalize(self, subprocesses.end, self._process)
        self._limits = worker_pool.Limits(psutil.Process(self._process.pid))
        with self._exchange(LOAD_SECONDS, LOAD_MEMORY + 10 * self._size) as process:
            message, arrays = wire.receive(process.stdout, _ANSWER_BYTES)
        if "error" not in message:
            return message, arrays
        self.close()
        if message.get("kind") in ("RefusedError", "BoosterError"):
            raise InputError(str(message["error"]))
        if message.get("kind") == "EOFError" or "truncated" in str(message["error"]):
            raise InputError(
                "The model could not be loaded, because its file is cut short. That happens when "
                "a file is not closed after pickle.dump. Save it again."
            )
        cause = f"{message.get('kind')}: {first_line(str(message['error']))}"
        raise InputError(
            f"The model could not be loaded ({cause}). Check that the file is whole, and "
            "that it holds a fitted model."
        )

    def _import_paths(self) -> list[str]:
        """Where the worker finds its libraries and, for a trusted file, the user's own code."""
        user_folders = [str(Path.cwd()), str(self.files[0].path.parent)] if self._trusted else []
        if self._python is not None:
            return user_folders
        specs = filter(None, map(find_spec, _LIBRARIES))
        found = {str(Path(spec.origin).parents[1]) for spec in specs if spec.origin}
        return [*sorted(found), *user_folders, *(filter(None, sys.path) if self._trusted else ())]

    @contextmanager
    def _exchange(self, seconds: float, max_bytes: float) -> Iterator[Any]:
        try:
            with worker_pool.within(
                self._limits, seconds, math.inf if self._trusted else max_bytes
            ):
                yield self._process
        except BaseException as error:
            closed = not self._end.alive
            # Whatever broke off the exchange, the next answer would belong to this call.
            self.close()
            if not isinstance(error, Exception):
                raise
            if closed:
                raise ModelError("The model was closed while it was at work.") from error
            exceeded = self._limits.exceeded
            what = f"{exceeded} and was stopped" if exceeded else "crashed"
            log.warning("A model's worker %s", what)
            cache = "" if self._python is None else " If neither, delete Whyboard's cache folder."
            self._failure = (
                time.monotonic() + COOLDOWN_SECONDS,
                f"The model {what}. Its file may be damaged, or the model too large.{cache}",
            )
            raise ModelError(self._failure[1]) from error
