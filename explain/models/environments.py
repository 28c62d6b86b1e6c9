"""Python environments with the scikit-learn that a model was saved with."""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from importlib.metadata import version as installed
from pathlib import Path

import uv

from ..cache import cache_folder
from ..errors import InputError
from ..subprocesses import child
from .files import ModelFile
from .worker.adapters import ADAPTERS

#: For old minor versions: the newest Python with wheels, and companions that they work with.
_ERAS = {
    0: (10, ["numpy<2", "scipy<1.11", "pandas<2"]),
    1: (11, ["numpy<2", "scipy<1.11", "pandas<2"]),
    2: (11, ["numpy<2", "scipy<1.12", "pandas<2.2"]),
    3: (12, ["numpy<2", "scipy<1.12", "pandas<2.3"]),
    4: (12, ["numpy<2.1", "scipy<1.15", "pandas<2.3"]),
    5: (13, ["numpy<2.3", "scipy<1.15", "pandas<3"]),
    6: (13, ["numpy<2.4", "scipy<1.16", "pandas<3"]),
    7: (14, ["pandas<3"]),
}
_building = threading.Lock()


class LibrariesNeededError(InputError):
    """The model needs another scikit-learn, and there is no environment with it yet."""

    def __init__(self, saved: str) -> None:
        self.reason = (
            f"The model was saved with scikit-learn {saved}, and under the installed "
            f"{installed('scikit-learn')} it could load and be silently wrong."
        )
        super().__init__(
            f"{self.reason} Pass fetch_libraries=True, or --fetch-libraries on the command line, "
            f"to set up scikit-learn {saved} for it."
        )


def python_for(file: ModelFile, fetch: bool, report: Callable[[str], None]) -> Path | None:
    """The interpreter for a model, or None if this one will do."""
    ours = tuple(int(part) for part in installed("scikit-learn").split(".")[:2])
    if file.version in (None, ours):
        return None
    assert file.version is not None
    # Two whole numbers are all that the file has a say in.
    major, minor = file.version
    if major < 1:
        raise InputError(
            f"The model was saved with scikit-learn {major}.{minor}, and Whyboard runs 1.0 and "
            "later. Fit it again with a newer version."
        )
    folder = (
        cache_folder() / "environments" / "-".join([f"sklearn-{major}.{minor}", *file.libraries])
    )
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    done = folder / "complete"
    if done.exists() and python.exists():
        return python
    if not fetch:
        raise LibrariesNeededError(f"{major}.{minor}")
    newest, companions = _ERAS.get(minor if major == 1 else -1, (99, ["pandas"]))
    base = sys.executable if sys.version_info.minor <= newest else f">=3.10,<3.{newest + 1}"
    packages = [f"scikit-learn=={major}.{minor}.*", "joblib>=1.6", "skops", *companions]
    packages += [ADAPTERS[name].package for name in file.libraries]
    with _building:
        if not (done.exists() and python.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            _uv(["venv", "--no-project", "--python", base, str(folder)], report)
            # Wheels only: building a package would run its code outside the worker.
            _uv(
                [
                    "pip",
                    "install",
                    "--no-build",
                    "--compile-bytecode",
                    "--python",
                    str(python),
                    *packages,
                ],
                report,
            )
            done.touch()
    return python


def _uv(arguments: list[str], report: Callable[[str], None]) -> None:
    command = [uv.find_uv_bin(), *arguments, "--system-certs", "--color", "never"]
    said = []
    with child(command, str(Path.home())) as process:
        for line in process.stdout or ():
            said.append(line.strip())
            if said[-1].startswith(("Download", "Resolved", "Prepared", "Installed", "Bytecode")):
                report(said[-1])
    if process.returncode:
        raise InputError(
            f"The libraries could not be set up ({' '.join(said[-4:])[:400]}). "
            "Check the network connection and try again."
        )
