"""The process that parses tables for `confined.py`.

On Linux it forks for each file, so that libraries are imported once and yet no file meets what
another has left in memory. Elsewhere it reads one file and ends.
"""

import io
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

import bs4
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..limits import size_limit
from ..models.worker import sandbox
from . import handover
from .options import TableOptions
from .reader import parse

#: A larger file's cells wait on disk.
_IN_MEMORY_BYTES = 2**23
#: Whyboard watches the memory in use. Addresses are reserved well beyond that.
_SPARE_ADDRESSES = 3 * 2**30


def serve() -> None:
    # Whatever a library prints must not reach the stream of answers.
    answers, requests = os.fdopen(os.dup(1), "wb"), io.FileIO(0, closefd=False)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.dont_write_bytecode = True
    # This imports what Arrow would otherwise import again for each file.
    pa.Table.from_pandas(pd.DataFrame({"a": [1]})).to_pandas(use_threads=False)
    while line := requests.readline():
        if sys.platform == "linux" and (pid := os.fork()):
            if os.waitpid(pid, 0)[1]:
                return
        else:
            request = json.loads(line)
            os.write(answers.fileno(), f"{request['id']}{os.getpid()}\n".encode())
            # Whyboard answers once it is watching this process.
            requests.readline()
            os.close(0)
            _answer(request, answers)
            os._exit(0)


def _answer(request: dict[str, Any], answers: IO[bytes]) -> None:
    path = Path(request["path"])
    try:
        large = path.stat().st_size > _IN_MEMORY_BYTES
        with tempfile.TemporaryFile() if large else io.BytesIO() as spool:
            sandbox.limit_memory(request["memory"] + _SPARE_ADDRESSES)
            libraries = {str(Path(str(module.__file__)).parents[1]) for module in (bs4, pa, pd)}
            sandbox.confine([str(path), *libraries])
            with size_limit(request["max_bytes"]):
                reading = parse(path, TableOptions(**request["options"]), spool)
    except InputError as error:
        handover.send_error(answers, error)
    except OSError as error:
        handover.send_error(answers, InputError(f"The file could not be read ({error.strerror})."))
    else:
        handover.send(answers, reading)
