"""The worker: `python -I main.py SETTINGS`. It loads a model and answers until input ends."""

from __future__ import annotations

import importlib
import json
import os
import sys
import types
from pathlib import Path
from typing import IO, Any

_ONE_THREAD = ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def sibling(name: str) -> Any:
    """One of the files beside this one."""
    return importlib.import_module(f"whyboard_worker.{name}")


def start(settings: dict[str, Any]) -> tuple[list[IO[bytes]], IO[bytes], bool]:
    """The files, the stream for answers, and whether the process is confined."""
    folder = str(Path(__file__).parent)
    package = sys.modules["whyboard_worker"] = types.ModuleType("whyboard_worker")
    package.__path__ = [folder]
    sys.path += [path for path in settings["paths"] if path not in sys.path]
    sys.dont_write_bytecode = True
    # Whatever a library prints must not reach the stream of answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"), JOBLIB_MULTIPROCESSING="0")
    # These are the only files that are left to the process.
    files: list[IO[bytes]] = [Path(file["path"]).open("rb") for file in settings["files"]]  # noqa: SIM115
    if sys.platform != "win32":
        # A long job on one model must give way to the server. This leaves it a quarter of a core
        # that another program wants; with much less, a busy machine makes it miss its deadlines.
        os.nice(5)
    if settings["trusted"]:
        return files, answers, False
    sibling("preload").before_confinement()
    sandbox = sibling("sandbox")
    sandbox.limit_memory(settings["memory"])
    return files, answers, sandbox.confine([folder, *settings["paths"]])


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


def read(files: list[IO[bytes]], settings: dict[str, Any]) -> Any:
    """The first file must load. Another that does not is left out, with the reason."""
    contents = sibling("contents").Contents()
    for file, about in zip(files, settings["files"]):
        try:
            with file:
                unpacked = sibling("compression").unpacked(file)
                held = sibling("formats").load(unpacked, about["kind"], settings["trusted"])
            contents.add(about["name"], held, Path(about["name"]).stem)
        except Exception as error:
            if file is files[0] and settings["purpose"] != "survey":
                raise
            contents.refuse(about["name"], str(error))
    return contents


def main(settings: dict[str, Any]) -> None:
    files, answers, confined = start(settings)
    wire = sibling("wire")
    try:
        if settings["confined_only"] and not confined:
            raise sibling("allowlist").RefusedError(
                "This server's system cannot shut a pickled model away, so it takes none. Fit a "
                "model on the page, or upload a file from XGBoost's or LightGBM's save_model."
            )
        contents = read(files, settings)
        if settings["purpose"] == "table":
            if not contents.tables:
                raise sibling("allowlist").RefusedError("The file holds no table. Use a CSV file.")
            table = next(iter(contents.tables.values())).rename(columns=str)
            size = wire.text_size(table)
            columns, arrays = wire.pack(table) if size <= settings["max_bytes"] else ([], [])
            wire.send(answers, {"columns": columns, "text_size": size}, arrays)
            return
        models = list(contents.models)
        chosen = settings["model"] or next(iter(models), None)
        if settings["purpose"] == "survey":
            chosen = None
        try:
            estimator = (
                sibling("estimator").Estimator(contents, chosen) if chosen in models else None
            )
        except ValueError as error:
            raise sibling("allowlist").RefusedError(
                f"The model cannot be used: {error}."
            ) from error
        facts = estimator.facts if estimator else {"parts": contents.parts}
        wire.send(answers, {"facts": facts, "models": models, "confined": confined})
    except Exception as error:
        wire.send(answers, error_message(error))
        return
    import joblib

    while True:
        try:
            message, arrays = wire.receive(sys.stdin.buffer)
        except EOFError:
            return
        try:
            with joblib.parallel_config(backend="sequential"):
                reply, results = answer(estimator, message, arrays)
            wire.send(answers, reply, results)
        except Exception as error:
            wire.send(answers, error_message(error))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
