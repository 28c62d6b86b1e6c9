"""Putting off the import of NumPy's Fortran compiler and test tools.

SciPy copies every name of NumPy, and so would import them, though nothing uses them.
"""

from importlib import import_module
from types import ModuleType
from typing import Any


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.__name__), name)


def defer() -> None:
    numpy = import_module("numpy")
    for name in "f2py", "testing":
        vars(numpy).setdefault(name, _Deferred(f"numpy.{name}"))
