"""Fitting in a process of its own, which can be stopped."""

import io
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import joblib
import psutil

from ...explain import InputError
from ...explain.limits import size_text
from ...explain.models import training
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
    done, began, cause = 0, time.monotonic(), "crashed"
    with child(python(f"import {__name__} as fitter; fitter.work()"), piped=True) as process:
        assert process.stdin and process.stdout

        def watch() -> None:
            nonlocal cause
            with suppress(psutil.Error):
                while process.poll() is None and wanted():
                    if time.monotonic() - began > policy.fit_seconds:
                        cause = f"took more than {policy.fit_seconds:g} seconds"
                        break
                    if psutil.Process(process.pid).memory_info().rss > policy.fit_bytes:
                        cause = f"needed more than {size_text(policy.fit_bytes)} of memory"
                        break
                    time.sleep(0.1)
            process.kill()

        threading.Thread(target=watch, daemon=True).start()
        try:
            report(f"Fitting {kinds[0]}…")
            pickle.dump((kinds, arguments), process.stdin)
            process.stdin.flush()
            while done < len(kinds):
                report(f"Fitting {kinds[done]}…")
                yield pickle.load(process.stdout)
                done, began = done + 1, time.monotonic()
        except (OSError, EOFError, pickle.UnpicklingError):
            yield f"Fitting {kinds[done]} {cause}. Use fewer rows or columns, or another kind."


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
