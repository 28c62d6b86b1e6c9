"""Reading a table's file in a confined process, with caps on its memory and time."""

import json
import lzma
import os
import secrets
import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal, get_args

import pandas as pd
import psutil

from .. import subprocesses
from ..errors import InputError, listed, require_choice
from ..file_types import files_in, refuse_foreign, zip_kind
from ..limits import max_bytes, open_zip, require_file, require_size
from ..models import worker_pool
from ..models.files import is_pickled_table
from ..models.remote import read_pickled_table
from ..models.worker.compression import unpacked
from . import handover
from .options import ColumnType, TableOptions
from .reader import TableReading, kind_of, retyped

#: Reading may take this much, and more in proportion to the file once it is unpacked.
MEMORY, SECONDS = 500 * 10**6, 60.0
_MEMORY_FACTOR, _BYTES_A_SECOND = 20, 2 * 10**6
#: Arrow's own allocator reserves gigabytes, and BLAS would start threads before the fork.
_SETTINGS = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
#: A reader that waits for its next file. Starting one takes most of a second.
_idle: "list[subprocess.Popen[bytes]]" = []


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    header: bool | None = None,
    total: bool | None = None,
    types: Mapping[str, ColumnType] | None = None,
) -> pd.DataFrame:
    """The table in a file, as people save it. Where it is ambiguous, the error names an option.

    `types` maps columns to "number", "category", "date" or "boolean".
    """
    options = TableOptions(sheet, encoding, decimal, day_first, header, total, types or {})
    return read(Path(path), options).frame


def read(path: Path, options: TableOptions) -> TableReading:
    require_file(path)
    require_choice("decimal", options.decimal, (".", ",", None))
    for wanted in options.types.values():
        require_choice("A column's type", wanted, get_args(ColumnType))
    with path.open("rb") as file:
        refuse_foreign(start := file.read(256), path.name)
    if kind_of(path) == "packed":
        with tempfile.TemporaryDirectory() as folder:
            return read(_unpack(path, Path(folder)), options)
    if is_pickled_table(start):
        return retyped(read_pickled_table(path), options)
    return _read_in_subprocess(path, options)


def _unpack(path: Path, folder: Path) -> Path:
    """The one file in a compressed one."""
    if zip_kind(path):
        members = list(files_in(path, "", folder))
        if len(members) != 1:
            names = listed(name for _, name in members) or "nothing"
            raise InputError(f"The zip file holds {names}. Unpack it, and use the table alone.")
        copy = members[0][0]
    else:
        with path.open("rb") as file, (copy := folder / "table").open("wb") as target:
            try:
                stream = unpacked(file)
                while block := stream.read(2**20):
                    require_size(target.tell() + len(block), unpacked=True)
                    target.write(block)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"The file is damaged ({error}). Save it again.") from error
    if kind_of(copy) == "packed":
        raise InputError("The file holds another compressed file. Unpack it first.")
    return copy


def _read_in_subprocess(path: Path, options: TableOptions) -> TableReading:
    size = _unpacked_size(path)
    memory = MEMORY + min(_MEMORY_FACTOR * size, 4 * max_bytes())
    request = {
        "id": secrets.token_hex(8),
        "path": str(path.resolve()),
        "options": asdict(replace(options, types=dict(options.types))),
        "max_bytes": max_bytes(),
        "memory": memory,
    }
    limits = None
    try:
        with _reader() as process:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
            process.stdin.flush()
            # This line is written before the file is opened. Whatever else comes is not trusted.
            _, pid = process.stdout.readline(100).decode().split(str(request["id"]))
            limits = worker_pool.Limits(psutil.Process(int(pid)))
            process.stdin.write(b"go\n")
            process.stdin.flush()
            with worker_pool.within(limits, SECONDS + size / _BYTES_A_SECOND, memory):
                outcome = handover.receive(process.stdout)
                limits.process.wait()
    except Exception as error:
        what = (limits and limits.exceeded) or "failed"
        raise InputError(
            f"Reading the file {what}. It is damaged, or holds far more than its size suggests. "
            "Save a sample of its rows as CSV."
        ) from error
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _unpacked_size(path: Path) -> int:
    if kind_of(path) == "parquet":
        # Only the reader can tell, and it holds the table to this.
        return max_bytes()
    if not zip_kind(path):
        return path.stat().st_size
    with open_zip(path) as archive:
        return sum(member.file_size for member in archive.infolist())


@contextmanager
def _reader() -> Iterator["subprocess.Popen[bytes]"]:
    """One that has failed is never used again."""
    process = None
    with suppress(IndexError):
        process = _idle.pop()
    if process is None or process.poll() is not None:
        command = subprocesses.python(f"from {__package__}.reader_process import serve; serve()", 5)
        process = subprocesses.start(command, env=subprocesses.BARE_ENVIRONMENT | _SETTINGS)
    try:
        yield process
    except BaseException:
        subprocesses.end(process)
        raise
    if _idle:
        subprocesses.end(process)
    else:
        _idle.append(process)
