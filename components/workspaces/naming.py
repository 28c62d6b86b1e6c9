"""Names for workspaces and models, from those of files."""

from collections.abc import Iterable
from pathlib import PurePath


def unique(name: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    return next(
        n for n in (name, *(f"{name} {i}" for i in range(2, len(taken) + 2))) if n not in taken
    )


def stem(file_name: str, otherwise: str) -> str:
    """A file's name without folders or endings, fit to be a title."""
    name = PurePath(file_name.replace("\\", "/")).stem.removesuffix(".joblib").removesuffix(".pkl")
    return " ".join(name.split())[:60] or otherwise
