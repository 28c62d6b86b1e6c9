"""A table, or the reason why there is none, as the reader's process sends it: JSON and Arrow."""

from collections.abc import Iterator, Mapping
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.originals import Original, attach, originals_of
from ..errors import InputError
from ..limits import max_bytes, require_shape, require_size
from ..models.worker import wire
from .errors import AmbiguityError
from .missing_text import with_nan_for_missing_text
from .reader import TableReading

#: Columns go in groups of about this many cells, so that neither side holds the table twice.
_GROUP_CELLS = 2_000_000


def send_error(stream: IO[bytes], error: InputError) -> None:
    if isinstance(error, AmbiguityError):
        asked = [error.question, error.option, dict(error.choices), error.column]
        wire.send(stream, {"asked": asked, "sheets": error.sheets})
    else:
        wire.send(stream, {"error": str(error)})


def send(stream: IO[bytes], reading: TableReading) -> None:
    wire.send(stream, {name: value for name, value in vars(reading).items() if name != "frame"})
    originals = {name: original.written for name, original in originals_of(reading.frame).items()}
    for columns in dict(reading.frame.items()), originals:
        for group in _groups(columns, len(reading.frame)):
            table, sink = pa.Table.from_pandas(group, nthreads=1), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
            wire.send(stream, {}, [np.frombuffer(sink.getvalue(), np.uint8)])
        wire.send(stream, {})


def receive(stream: IO[bytes]) -> TableReading | InputError:
    """Raises if what comes is cut short, malformed or larger than any table may be."""
    head, _ = wire.receive(stream, max_bytes())
    if "error" in head:
        return InputError(str(head["error"]))
    sheets = tuple(map(str, head["sheets"]))
    if "asked" in head:
        error = AmbiguityError(*head["asked"])
        error.sheets = sheets
        return error
    frame = pd.DataFrame(dict(_columns(stream)), copy=False)
    attach(frame, {name: Original(cells, frame.get(name)) for name, cells in _columns(stream)})
    return TableReading(
        frame, list(map(str, head["notes"])), head["sheet"], head["encoding"], sheets
    )


def _groups(columns: Mapping[str, pd.Series], rows: int) -> Iterator[pd.DataFrame]:
    names, width = list(columns), max(_GROUP_CELLS // rows, 1)
    for start in range(0, len(names), width):
        yield pd.DataFrame(
            {name: columns[name] for name in names[start : start + width]}, copy=False
        )


def _columns(stream: IO[bytes]) -> Iterator[tuple[str, pd.Series]]:
    count = size = 0
    while arrays := wire.receive(stream, 2 * max_bytes())[1]:
        table = pa.ipc.open_stream(arrays[0].data).read_all()
        table.validate(full=True)
        require_shape(len(table), count := count + table.num_columns)
        require_size((size := size + table.nbytes) / 4)
        yield from with_nan_for_missing_text(table.to_pandas(use_threads=False)).items()
