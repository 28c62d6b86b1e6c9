"""The worker: `python -I main.py SETTINGS`. It loads a model and answers until input ends."""

import importlib
import json
import os
import signal
import sys
import types
from pathlib import Path
from typing import IO, Any

_ONE_THREAD = ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def sibling(name: str) -> Any:
    """One of the files beside this one."""
    return importlib.import_module(f"whyboard_worker.{name}")


def deadline(seconds: float) -> None:
    """Whyboard ends a worker that hangs. This ends one whose Whyboard was killed meanwhile."""
    if sys.platform != "win32":
        signal.alarm(int(seconds) + 5 if seconds else 0)


def start(settings: dict[str, Any]) -> tuple[IO[bytes], IO[bytes], bool]:
    """The model file, the stream for answers, and whether the process is confined."""
    folder = str(Path(__file__).parent)
    package = sys.modules["whyboard_worker"] = types.ModuleType("whyboard_worker")
    package.__path__ = [folder]
    sys.path += [path for path in settings["paths"] if path not in sys.path]
    sys.dont_write_bytecode = True
    # Whatever a library prints must not reach the stream of answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.environ |= dict.fromkeys(_ONE_THREAD, "1") | {"JOBLIB_MULTIPROCESSING": "0"}
    file = Path(settings["file"]).open("rb")  # noqa: SIM115 (it is the one file left to the process)
    if sys.platform != "win32":
        # A long job on one model must give way to the server. This leaves it a quarter of a core
        # that another program wants; with much less, a busy machine makes it miss its deadlines.
        os.nice(5)
    if settings["trusted"]:
        return file, answers, False
    sandbox = sibling("sandbox")
    sandbox.limit_memory(settings["memory"])
    # Not all of sys.path: a .pth file may have put someone's project folder on it.
    libraries = [
        str(Path(prefix, lib))
        for prefix in (sys.prefix, sys.base_prefix)
        for lib in ("lib", "lib64")
    ]
    return file, answers, sandbox.confine([folder, *libraries, *settings["paths"]])


def error_message(error: BaseException) -> dict[str, Any]:
    return {"error": str(error)[:2000], "kind": type(error).__name__}


def answer(estimator: Any, message: dict[str, Any], arrays: Any) -> tuple[Any, Any]:
    import numpy as np

    if message["ask"] == "structure":
        members, arrays = estimator.structure()
        return {"members": members}, arrays
    frame = sibling("wire").unpack(message["columns"], arrays)
    # The others are methods from a table to numbers.
    numbers = getattr(estimator, message["ask"])(frame, **message["options"])
    return {}, [np.asarray(numbers, dtype=float)]


def main(settings: dict[str, Any]) -> None:
    deadline(settings["load_seconds"])
    file, answers, confined = start(settings)
    wire = sibling("wire")
    try:
        if settings["confined_only"] and not confined:
            raise sibling("allowlist").RefusedError(
                "This server's system cannot shut a pickled model away, so it takes none. Fit a "
                "model on the page, or upload a file from XGBoost's or LightGBM's save_model."
            )
        with file:
            model = sibling("formats").load(
                sibling("compression").unpacked(file), settings["kind"], settings["trusted"]
            )
        estimator = sibling("estimator").Estimator(model)
        wire.send(answers, {"facts": estimator.facts, "confined": confined})
    except Exception as error:
        wire.send(answers, error_message(error))
        return
    import joblib

    while True:
        deadline(0)
        try:
            message, arrays = wire.receive(sys.stdin.buffer)
        except EOFError:
            return
        deadline(settings["call_seconds"])
        try:
            with joblib.parallel_config(backend="sequential"):
                reply, results = answer(estimator, message, arrays)
            wire.send(answers, reply, results)
        except Exception as error:
            wire.send(answers, error_message(error))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
