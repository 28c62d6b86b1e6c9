"""Fitting in a process of its own, which can be stopped."""

import io
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import joblib
import psutil

from ...explain.errors import InputError
from ...explain.models import training, worker_pool
from ...explain.subprocesses import child, python
from .policy import Policy

#: However many visitors ask, one model is fitted at a time.
_fitting = threading.Lock()


def fit_in_subprocess(
    kinds: Sequence[str],
    arguments: tuple[Any, ...],
    policy: Policy,
    report: Callable[[str], None],
    wanted: Callable[[], bool],
) -> dict[str, bytes | str]:
    """By kind, a joblib file or else why there is none. `arguments` are `training.fit`'s others."""
    made: dict[str, bytes | str] = {}
    while not _fitting.acquire(timeout=0.2):
        report("Waiting for others’ models to be fitted…")
        if not wanted():
            return made
    try:
        # One that has to be stopped takes the process with it, and the rest get another.
        while len(made) < len(kinds) and wanted():
            for outcome in _outcomes(kinds[len(made) :], arguments, policy, report, wanted):
                made[kinds[len(made)]] = outcome
    finally:
        _fitting.release()
    return made


def _outcomes(
    kinds: Sequence[str],
    arguments: tuple[Any, ...],
    policy: Policy,
    report: Callable[[str], None],
    wanted: Callable[[], bool],
) -> Iterator[bytes | str]:
    command = python(f"import {__name__} as fitter; fitter.work()")
    with child(command, piped=True) as process:
        assert process.stdin and process.stdout
        limits = worker_pool.Limits(psutil.Process(process.pid))

        def end_if_unwanted() -> None:
            while process.poll() is None:
                if not wanted():
                    limits.kill("was stopped")
                time.sleep(0.2)

        threading.Thread(target=end_if_unwanted, daemon=True).start()
        for place, kind in enumerate(kinds):
            report(f"Fitting {kind}…")
            try:
                with worker_pool.within(limits, policy.fit_seconds, policy.fit_bytes):
                    if not place:
                        pickle.dump((kinds, arguments), process.stdin)
                        process.stdin.flush()
                    outcome = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                cause = limits.exceeded or "crashed"
                yield f"Fitting {kind} {cause}. Use fewer rows or columns, or another kind."
                return
            yield outcome


def work() -> None:
    """The other process's part."""
    kinds, arguments = pickle.load(sys.stdin.buffer)
    for kind in kinds:
        outcome: bytes | str
        try:
            joblib.dump(training.fit(kind, *arguments), saved := io.BytesIO())
            outcome = saved.getvalue()
        except InputError as error:
            outcome = str(error)
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.flush()
