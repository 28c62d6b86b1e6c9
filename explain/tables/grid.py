"""From the rows below a table's head to columns of text, without blank rows or a footer."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from ..limits import require_shape
from .head import NUMBER, SPACES, Header, Numbered, filled_rows

_CHUNK_CELLS = 500_000
#: The rows at the end among which a footer is looked for.
_TAIL_ROWS = 6
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


class CellStore:
    """A table's cells as text. They wait in `spool`, so that one column is in memory at a time."""

    def __init__(
        self, head: Header, rows: Iterator[list[str]], total: bool, spool: IO[bytes]
    ) -> None:
        """With `total`, a closing row that is labelled as one is set aside in `self.total`."""
        self.names, self.notes, self._repeat = head.names, list(head.notes), head.cells
        self.total: Numbered | None = None
        self._seeks_total = total
        self._spool = spool
        self._extents: list[list[tuple[int, int]]] = [[] for _ in self.names]
        self.count = 0
        body = self._body(dropwhile(lambda row: row[0] <= head.length, filled_rows(rows)))
        while chunk := list(islice(body, max(_CHUNK_CELLS // len(self.names), 1))):
            self._keep(chunk)
        if not self.count:
            raise InputError("The table has a header but no rows. Check that the file is whole.")

    def column(self, position: int) -> pa.ChunkedArray:
        return pc.utf8_trim(self.as_written(position), SPACES)

    def as_written(self, position: int) -> pa.ChunkedArray:
        schema, chunks = pa.schema({"cells": pa.string()}), []
        for start, size in self._extents[position]:
            self._spool.seek(start)
            chunks.append(pa.ipc.read_record_batch(self._spool.read(size), schema).column(0))
        return pa.chunked_array(chunks)

    def _keep(self, chunk: list[list[str]]) -> None:
        cells = pa.array(chunk, pa.list_(pa.string())).flatten()
        width = len(self.names)
        for position, extents in enumerate(self._extents):
            column = cells.take(np.arange(position, len(cells), width))
            start = self._spool.tell()
            extents.append(
                (start, self._spool.write(pa.record_batch({"cells": column}).serialize()))
            )
        self.count += len(chunk)
        require_shape(self.count, width)

    def _body(self, rows: Iterator[Numbered]) -> Iterator[list[str]]:
        """Rows of the header's width, without repeats of the header and without a footer."""
        width = len(self.names)
        tail: deque[Numbered] = deque()
        for numbered in rows:
            if numbered[1] != self._repeat:
                tail.append(numbered)
            if len(tail) > _TAIL_ROWS:
                row = tail.popleft()
                yield row[1] if len(row[1]) == width else self._fitted(*row)
        for _ in range(len(tail) - self._footer_start(list(tail))):
            self.notes.append(f"Row {tail.pop()[0]} was taken for a footer and left out.")
        yield from (self._fitted(*row) for row in tail)

    def _footer_start(self, tail: list[Numbered]) -> int:
        start = len(tail)
        for position in range(len(tail) - 1, 0, -1):
            number, row = tail[position]
            first, *others = (cell.strip() for cell in row if cell.strip())
            remark = not others and len(self.names) > 1 and not NUMBER.fullmatch(first)
            is_level = any(_TOTAL.fullmatch(above[0]) for _, above in tail[:position])
            total = self._seeks_total and _TOTAL.fullmatch(first) and not is_level
            if total and not remark:
                self.total = (number, row)
            if not (remark or total):
                break
            # A lone word in the first column is data unless something sets it apart.
            if total or number > tail[position - 1][0] + 1 or re.search(r"^#|^```|: ", first):
                start = position
        return start

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        width = len(self.names)
        named = max(position for position, name in enumerate(["x", *self.names]) if name)
        if len(row) < named or any(map(str.strip, row[width:])):
            raise InputError(
                f"Row {number} has {len(row)} cells, but the header has {named}. Mend that row; "
                "text that holds the separator needs quotation marks around it."
            )
        return row[:width] + [""] * (width - len(row))
