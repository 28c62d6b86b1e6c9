"""How much a file may hold."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .errors import InputError

MAX_BYTES = 10**9
MAX_COLUMNS = 2000
#: A table may have one row, cell or distinct text for so many bytes of the limit on a file.
_BYTES_FOR_EACH = {"rows": 100, "cells": 5, "different texts": 200}
#: In a folder or a zip file.
MAX_FILES = 200

_max_bytes = ContextVar("max_bytes", default=MAX_BYTES)


@contextmanager
def size_limit(size: int) -> Iterator[None]:
    """Another limit for the files that are read in this block."""
    token = _max_bytes.set(size)
    try:
        yield
    finally:
        _max_bytes.reset(token)


def max_bytes() -> int:
    return _max_bytes.get()


def size_text(size: float) -> str:
    return f"{size / 1e9:.3g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def require_size(size: float, unpacked: bool = False) -> None:
    if size > max_bytes():
        limit = size_text(max_bytes())
        what = f"holds more than {limit} once unpacked" if unpacked else f"is larger than {limit}"
        raise InputError(f"The file {what}, which is the limit. Use a smaller one.")


def table_limit(what: str) -> int:
    return max_bytes() // _BYTES_FOR_EACH[what]


def require_few(what: str, count: float) -> None:
    if count > table_limit(what):
        raise InputError(
            f"The table has more than {table_limit(what):,} {what}, which is the limit. Use a "
            "sample of its rows, and just the columns that the model takes."
        )


def require_shape(rows: float, columns: int) -> None:
    require_few("rows", rows)
    require_few("cells", rows * columns)


def require_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep just those that the model uses."
        )


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check its name and folder.")
    if not path.stat().st_size:
        raise InputError("The file is empty. Save it again.")
    require_size(path.stat().st_size)


def open_zip(path: Path) -> zipfile.ZipFile:
    """An archive that is within the limit. Python reads no member past its declared size."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InputError(f"The file is damaged ({error}). Save it again.") from error
    require_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
    return archive
