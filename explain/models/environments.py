"""Python environments with the libraries that a model was saved with."""

import os
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import uv

from ..cache import cache_folder
from ..errors import InputError
from ..subprocesses import child
from ..versions import installed_version
from .files import ModelFile, Version
from .worker.adapters import ADAPTERS

#: For old versions of scikit-learn: the newest Python with wheels, and what they work with.
_ERAS = {
    (0, 22): (8, ["numpy<1.20", "scipy<1.6", "pandas<1.3"]),
    (0, 23): (8, ["numpy<1.20", "scipy<1.6", "pandas<1.3"]),
    (0, 24): (9, ["numpy<1.24", "scipy<1.9", "pandas<2"]),
    (1, 0): (10, ["numpy<2", "scipy<1.11", "pandas<2"]),
    (1, 1): (11, ["numpy<2", "scipy<1.11", "pandas<2"]),
    (1, 2): (11, ["numpy<2", "scipy<1.12", "pandas<2.2"]),
    (1, 3): (12, ["numpy<2", "scipy<1.12", "pandas<2.3"]),
    (1, 4): (12, ["numpy<2.1", "scipy<1.15", "pandas<2.3"]),
    (1, 5): (13, ["numpy<2.3", "scipy<1.15", "pandas<3"]),
    (1, 6): (13, ["numpy<2.4", "scipy<1.16", "pandas<3"]),
    (1, 7): (14, ["pandas<3"]),
}
#: Later versions of XGBoost read the files of this one rightly, and of none before it.
_OLDEST_READ = (1, 6)
#: The first XGBoost with a build that has no GPU code.
_FIRST_CPU_BUILD = (2, 1)
#: An XGBoost that works with every scikit-learn that Whyboard itself runs on.
_USUAL_XGBOOST = (3, 2)
_building = threading.Lock()


class LibrariesNeededError(InputError):
    """The model needs other libraries, and there is no environment with them yet."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        super().__init__(
            f"{reason} Pass fetch_libraries=True, or --fetch-libraries on the command line, to set "
            "up what it needs."
        )


@dataclass(frozen=True)
class Environment:
    """Whole numbers and the adapters' own names are all that a file has a say in."""

    sklearn: Version
    libraries: tuple[str, ...] = ()
    xgboost: Version | None = None
    #: Why this process's libraries will not do.
    reason: str = ""

    @property
    def folder(self) -> Path:
        pinned = ["{}.{}".format(*self.xgboost)] if self.xgboost else []
        name = "-".join(["sklearn-{}.{}".format(*self.sklearn), *self.libraries, *pinned])
        return cache_folder() / "environments" / name

    @property
    def packages(self) -> list[str]:
        _, others = _ERAS.get(self.sklearn, (0, ["pandas", "pyarrow"]))
        packages = ["scikit-learn=={}.{}.*".format(*self.sklearn), "joblib", *others]
        packages += ["skops"] * (self.sklearn >= (0, 24))
        for name in self.libraries:
            if name == "xgboost" and self.xgboost:
                package = ADAPTERS[name].package if self.xgboost >= _FIRST_CPU_BUILD else name
                packages += ["{}=={}.{}.*".format(package, *self.xgboost), "setuptools<81"]
            else:
                packages += ADAPTERS[name].package.split()
        return packages

    @property
    def pythons(self) -> list[str]:
        """Those to try, as uv is asked for them."""
        newest, ours = _ERAS.get(self.sklearn, (99,))[0], sys.version_info.minor
        if ours > newest:
            return [f">=3.{min(newest, 10)},<3.{newest + 1}"]
        return [sys.executable, *([f">=3.{ours + 1}"] if newest == 99 else [])]


def _minor(text: str) -> Version:
    major, minor = text.split(".")[:2]
    return int(major), int(minor)


def environment_for(files: Sequence[ModelFile]) -> Environment | None:
    """That for a model's file and then its companions, or None if this process's will do."""
    our_sklearn, our_xgboost = version("scikit-learn"), installed_version("xgboost")
    ours, model = _minor(our_sklearn), files[0]
    saved = next((file.version for file in files if file.version), None)
    libraries = {name for file in files for name in file.libraries if ADAPTERS[name].package}
    absent = [
        ADAPTERS[name].package.split()[0] for name in sorted(libraries) if not find_spec(name)
    ]
    if saved and saved < min(_ERAS):
        raise InputError(
            "The model was saved with scikit-learn {}.{}, and Whyboard runs 0.22 and later. Fit it "
            "again with a newer version.".format(*saved)
        )
    too_old = bool(model.xgboost and model.xgboost < _OLDEST_READ and model.kind != "xgboost")
    risk = (
        "The model was saved with {} {}.{}, and under the installed {} it could be silently wrong."
    )
    if saved not in (None, ours):
        reason = risk.format("scikit-learn", *saved or ours, our_sklearn)
    elif model.xgboost and our_xgboost and (too_old or model.xgboost > _minor(our_xgboost)):
        reason = risk.format("XGBoost", *model.xgboost, our_xgboost)
    elif absent:
        reason = f"The model needs {' and '.join(absent)}, which Whyboard does not come with."
    else:
        return None
    sklearn = saved or (ours if not too_old else (1, 0) if model.xgboost != (0, 90) else (0, 22))
    xgboost = model.xgboost
    if xgboost and not too_old:
        xgboost = max(xgboost, _USUAL_XGBOOST if sklearn == ours else _FIRST_CPU_BUILD)
    return Environment(sklearn, tuple(sorted(libraries)), xgboost, reason)


def python_for(environment: Environment, fetch: bool, report: Callable[[str], None]) -> Path:
    folder = environment.folder
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    done = folder / "complete"
    if not fetch and not (done.exists() and python.exists()):
        raise LibrariesNeededError(environment.reason)
    with _building if fetch else nullcontext():
        failures = []
        for base in environment.pythons:
            if done.exists() and python.exists():
                break
            try:
                _build(environment, base, python, report)
                done.touch()
            except InputError as error:
                failures.append(error)
    if not done.exists():
        raise failures[-1]
    return python


def _build(
    environment: Environment, base: str, python: Path, report: Callable[[str], None]
) -> None:
    shutil.rmtree(environment.folder, ignore_errors=True)
    if said := _uv(["venv", "--no-project", "--python", base, str(environment.folder)], report):
        wanted = base.partition(",")[0].removeprefix(">=")
        raise InputError(
            f"The model's libraries need Python {wanted}, which is not on this machine's path and "
            f"could not be downloaded ({said}). Install it, and try again."
        )
    # Wheels only: building a package would run its code outside the worker.
    install = ["pip", "install", "--no-build", "--compile-bytecode", "--python", str(python)]
    said = _uv([*install, *environment.packages], report)
    if "xgboost-cpu==" in said:
        # Some versions have no build without GPU code.
        said = _uv([*install, *(p.replace("-cpu==", "==") for p in environment.packages)], report)
    if said:
        raise InputError(
            f"The libraries could not be set up ({said}). Check the network connection and "
            "try again."
        )


def _uv(arguments: list[str], report: Callable[[str], None]) -> str:
    """Its last words if it fails, and otherwise nothing."""
    command = [uv.find_uv_bin(), *arguments, "--system-certs", "--color", "never"]
    said = []
    with child(command, str(Path.home())) as process:
        for line in process.stdout or ():
            said.append(line.strip())
            if said[-1].startswith(("Download", "Resolved", "Prepared", "Installed", "Bytecode")):
                report(said[-1])
    return (" ".join(said[-4:])[:400] or "uv failed") if process.returncode else ""
