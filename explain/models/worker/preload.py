"""Letting libraries load in a confined process, which can make no file and run no program."""

import ctypes.util
import importlib
import sys


def before_confinement() -> None:
    """This must start no thread, since one that exists already would stay unconfined."""
    if sys.platform != "linux":
        return
    # SciPy 1.13 and 1.14.0 make a temporary file as this is imported.
    importlib.import_module("scipy.stats")
    # It would run ldconfig and gcc. Without an answer, threadpoolctl takes the libc that is loaded.
    ctypes.util.find_library = lambda name: None
    # LightGBM imports these if they are there, and they then read the system's or the user's files.
    for optional in "dask", "matplotlib":
        sys.modules[optional] = None  # type: ignore[assignment]
