"""XGBoost and LightGBM may be absent, or lack the OpenMP runtime that they take from the system."""

from __future__ import annotations

import importlib
import re

from .adapters import ADAPTERS

_TITLES = {"xgboost": "XGBoost", "lightgbm": "LightGBM"}


class BoosterError(Exception):
    """A booster's library cannot be imported. The message is for the user."""


def require_booster(module: str) -> None:
    """Import the booster's library that a module belongs to, if it belongs to one."""
    library = module.partition(".")[0]
    if library not in _TITLES:
        return
    try:
        importlib.import_module(library)
    except Exception as error:
        # XGBoost raises a ValueError of its own, and LightGBM the OSError of ctypes.
        raise BoosterError(
            f"The model needs {_TITLES[library]}, which {_problem(library, error)}, and start "
            "Whyboard again."
        ) from error


def _problem(library: str, error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == library:
        return f"is not installed. Run `pip install {ADAPTERS[library].package}`"
    if re.search(r"libg?omp|vcomp", str(error)):
        return (
            "cannot be loaded without the OpenMP runtime. Run `brew install libomp` on macOS, or "
            "install libgomp on Linux or the Visual C++ Redistributable on Windows"
        )
    cause = str(error).strip().split("\n")[0][:400]
    return f"cannot be imported ({type(error).__name__}: {cause}). Repair its installation"
