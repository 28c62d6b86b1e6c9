"""A model that lives in a worker process."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import InputError, ModelError, first_line
from ..progress import checkpoint
from . import worker_pool
from .environments import python_for
from .files import ModelFile, examine
from .model import Facts, Model
from .worker import wire
from .worker.adapters import ADAPTERS

LOAD_SECONDS = 120.0
CALL_SECONDS = 60.0
#: A worker's memory: this many bytes, and three times its model's size.
MEMORY = 3 * 2**30
#: After a crash or a hang, calls fail at once for this many seconds, so that the calls that
#: were waiting do not each start the worker and bring it down again.
COOLDOWN_SECONDS = 5.0
_ANSWER_BYTES = 2**29
_LIBRARIES = ("numpy", "scipy", "pandas", "joblib", "skops", "dateutil", *ADAPTERS)

log = logging.getLogger(__name__)


def load_model(
    path: str | os.PathLike[str],
    *,
    fetch_libraries: bool = False,
    trust: bool = False,
    confined_only: bool = False,
    report: Callable[[str], None] = lambda text: None,
) -> "RemoteModel":
    """The model in a joblib, pickle, skops, XGBoost or LightGBM file, to pass to `Explainer`.

    It runs in a confined process, and may consist of known parts only, unless you `trust` the file
    to run any code. A model saved with another minor version of scikit-learn runs under that
    version, which `fetch_libraries` allows to be downloaded; `report` is told how that goes. With
    `confined_only`, a pickle or skops file is refused where the system cannot confine the process.
    """
    file = examine(Path(path).resolve())
    return RemoteModel(file, python_for(file, fetch_libraries, report), trust, confined_only)


class RemoteModel(Model):
    """Starts its worker again when that has ended. `close` ends it."""

    def __init__(
        self, file: ModelFile, python: Path | None, trusted: bool, confined_only: bool
    ) -> None:
        self.file, self._python, self._trusted = file, python, trusted
        self._confined_only = confined_only and file.kind in ("pickle", "skops")
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._failure = (0.0, "")
        self._stamp = self._file_stamp()
        with self._lock:
            loaded = self._start()
        #: Whether the system keeps the worker from other files, the network and other programs.
        self.confined = loaded.get("confined") is True
        try:
            self.set_facts(Facts.checked(loaded.get("facts")))
        except InputError:
            self.close()
            raise

    def call(self, frame: pd.DataFrame) -> Any:
        return self._call("predict", frame)

    def decide(self, frame: pd.DataFrame) -> Ints:
        return self._call("decide", frame).astype(int)

    def features(self, member: int, frame: pd.DataFrame) -> Any:
        return self._call("features", frame, member=member)

    def structure(self) -> Any:
        message, arrays = self._send({"ask": "structure"}, [])
        return None if "error" in message else (message["members"], arrays)

    def _call(self, method: str, frame: pd.DataFrame, **options: Any) -> np.ndarray:
        columns, arrays = wire.pack(frame)
        message, answers = self._send(
            {"ask": method, "options": options, "columns": columns}, arrays
        )
        if message.get("kind") == "MemoryError":
            raise ModelError("The model ran out of memory. Use a smaller one, or serve([...]).")
        if "error" in message or len(answers) != 1:
            raise ModelError.of(str(message.get("kind")), str(message.get("error")))
        return answers[0]

    def _send(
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
            with self._exchange(CALL_SECONDS) as process:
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

    def _file_stamp(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = self.file.path.stat()
            return status.st_size, status.st_mtime_ns
        return None

    def _start(self) -> wire.Message:
        if self._file_stamp() != self._stamp:
            raise ModelError(
                "The model's file has changed or gone since it was loaded. Load it again."
            )
        settings = {
            "file": str(self.file.path),
            "kind": self.file.kind,
            "trusted": self._trusted,
            "confined_only": self._confined_only,
            "paths": self._import_paths(),
            "memory": MEMORY + 3 * self.file.unpacked_bytes,
            "load_seconds": LOAD_SECONDS,
            "call_seconds": CALL_SECONDS,
        }
        script = Path(__file__).parent / "worker" / "main.py"
        # Windows starts no process without SYSTEMROOT.
        bare = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}
        self.close()
        worker_pool.acquire(self)
        self._process = subprocess.Popen(
            [self._python or sys.executable, "-I", script, json.dumps(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=None if self._trusted else bare,
            cwd=None if self._trusted else script.parent,
            # Out of reach of Ctrl-C. In a session of its own, Linux would ignore its niceness.
            process_group=0,
        )
        self._end = weakref.finalize(self, _end, self._process)
        with self._exchange(LOAD_SECONDS) as process:
            message, _ = wire.receive(process.stdout, _ANSWER_BYTES)
        if "error" not in message:
            return message
        self.close()
        if message.get("kind") == "RefusedError":
            raise InputError(str(message["error"]))
        cause = f"{message.get('kind')}: {first_line(str(message['error']))}"
        raise InputError(
            f"The model could not be loaded ({cause}). Check that the file is whole, and "
            "that it holds a fitted model."
        )

    def _import_paths(self) -> list[str]:
        """Where the worker finds its libraries and, for a trusted file, the user's own code."""
        user_folders = [str(Path.cwd()), str(self.file.path.parent)] if self._trusted else []
        if self._python is not None:
            return user_folders
        specs = filter(None, map(find_spec, _LIBRARIES))
        found = {str(Path(spec.origin).parents[1]) for spec in specs if spec.origin}
        return [*sorted(found), *user_folders, *(filter(None, sys.path) if self._trusted else ())]

    @contextmanager
    def _exchange(self, seconds: float) -> Iterator[Any]:
        process, began = self._process, time.monotonic()
        assert process is not None
        timer = threading.Timer(seconds, process.kill)
        timer.daemon = True
        timer.start()
        try:
            yield process
        except BaseException as error:
            # Whatever broke off the exchange, the next answer would belong to this call.
            self.close()
            if not isinstance(error, Exception):
                raise
            late = time.monotonic() - began >= seconds
            what = f"gave no answer in {seconds:g} seconds and was stopped" if late else "crashed"
            log.warning("A model's worker %s", what)
            cache = "" if self._python is None else " If neither, delete Whyboard's cache folder."
            self._failure = (
                time.monotonic() + COOLDOWN_SECONDS,
                f"The model {what}. Its file may be damaged, or the model too large.{cache}",
            )
            raise ModelError(self._failure[1]) from error
        finally:
            timer.cancel()


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for stream in process.stdin, process.stdout:
        with suppress(OSError):
            stream.close()  # type: ignore[union-attr]
