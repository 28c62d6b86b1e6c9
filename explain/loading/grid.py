"""From rows of cells to named columns of text: titles, headers, blank rows and footers."""

import re
import tempfile
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, listed
from .cells import NEVER_LEVELS, PERHAPS_LEVELS
from .limits import require_columns
from .options import AmbiguityError

_HEAD_ROWS = 200
_CHUNK_CELLS = 500_000
#: The rows at the end among which a footer is looked for.
_TAIL_ROWS = 6
_SPACES = " \t\r\n\u00a0\u202f\u200b\ufeff"
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.\d+)?")

Numbered = tuple[int, list[str]]


class Grid:
    """A table's cells as text. They wait on disk, so that one column is in memory at a time."""

    def __init__(self, rows: Iterator[list[str]], header: bool | None) -> None:
        self.notes: list[str] = []
        self._repeat: list[str] | None = None
        self._spool = tempfile.SpooledTemporaryFile(2**25)  # noqa: SIM115 (closed by close)
        filled = ((n, row) for n, row in enumerate(rows, start=1) if any(map(str.strip, row)))
        head = list(islice(filled, _HEAD_ROWS))
        if not head:
            raise InputError("The file holds no table. Check that it is the right file and sheet.")
        self.names, start = self._header([row for _, row in head], header)
        require_columns(sum(map(bool, self.names)))
        if _is_units(*(row for _, row in head[start : start + 4])):
            self.notes.append(
                f"Row {head[start][0]} was taken for the columns' units and left out."
            )
            start += 1
        self._extents: list[list[tuple[int, int]]] = [[] for _ in self.names]
        self.count = 0
        body = self._body(chain(head[start:], filled))
        while chunk := list(islice(body, max(_CHUNK_CELLS // len(self.names), 1))):
            self._keep(chunk)
        if not self.count:
            raise InputError("The table has a header but no rows. Check that the file is whole.")

    def column(self, position: int) -> pa.ChunkedArray:
        schema, chunks = pa.schema({"cells": pa.string()}), []
        for start, size in self._extents[position]:
            self._spool.seek(start)
            chunks.append(pa.ipc.read_record_batch(self._spool.read(size), schema).column(0))
        return pa.chunked_array(chunks)

    def close(self) -> None:
        self._spool.close()

    def _keep(self, chunk: list[list[str]]) -> None:
        cells = pc.utf8_trim(pa.array(chunk, pa.list_(pa.string())).flatten(), _SPACES)
        width = len(self.names)
        for position, extents in enumerate(self._extents):
            column = cells.take(np.arange(position, len(cells), width))
            start = self._spool.tell()
            extents.append(
                (start, self._spool.write(pa.record_batch({"cells": column}).serialize()))
            )
        self.count += len(chunk)

    def _header(self, rows: list[list[str]], header: bool | None) -> tuple[list[str], int]:
        """The columns' names, empty where there is none, and where the body starts."""
        counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
        usual = sorted(counts)[len(counts) * 3 // 4]
        width = Counter(map(len, rows[::-1])).most_common(1)[0][0]

        def could_head(i: int) -> bool:
            comment = rows[i][0].startswith("#") and len(rows[i]) != width
            indexed = counts[i] == usual - 1 and not rows[i][0].strip()
            return not comment and (counts[i] > usual / 2 or indexed)

        first = next((i for i in range(len(rows)) if could_head(i)), 0)
        # A line such as "Exported, 2024-01-01" comes before a fuller one of nothing but words.
        while (
            rows[first + 1 :]
            and counts[first] < counts[first + 1]
            and _is_title(*rows[first : first + 3])
        ):
            first += 1
        names = [" ".join(cell.strip(_SPACES).splitlines()) for cell in rows[first]]
        if first:
            self.notes.append(f"{first} title row{'s were' if first > 1 else ' was'} passed over.")
        if header is None and _are_data(names):
            raise AmbiguityError(
                f"The first row ({listed(names, 4)}) looks like data. Does it name the columns?",
                "header",
                {"names": True, "data": False},
            )
        if header is False:
            return [f"column {i + 1}" for i in range(width)], first
        self._repeat = rows[first]
        # R's write.table leaves out the name of its first column.
        names = [""] * (
            len(names) == width - 1 and all(row[-1].strip() for row in rows[first + 1 :])
        ) + names
        names = ["" if _UNNAMED.fullmatch(name) else name for name in names]
        return names + [""] * (width - len(names)), first + 1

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
            remark = not others and len(self.names) > 1 and not _NUMBER.fullmatch(first)
            total = _TOTAL.fullmatch(first) and not any(
                _TOTAL.fullmatch(r[0]) for _, r in tail[:position]
            )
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


def _are_data(names: list[str]) -> bool:
    """Whether a would-be header holds numbers, other than years or pandas' 0, 1, 2."""
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if all(number.isdecimal() and len(number) < 9 for number in numbers) and len(numbers) > 1:
        start = int(numbers[0])
        if list(map(int, numbers)) == list(range(start, start + len(numbers))):
            return False
    years = all(re.fullmatch(r"(19|20)\d\d", number) for number in numbers)
    return not years and names != ["", "0"]


def _is_title(row: list[str], below: list[str], further: Sequence[str] = ()) -> bool:
    def has_numbers(cells: Sequence[str]) -> bool:
        return any(_NUMBER.fullmatch(cell.strip()) for cell in cells)

    return (
        bool(row[0].strip())
        and not "".join(row[2:]).strip()
        and not has_numbers(below)
        and has_numbers(further)
    )


def _is_units(row: Sequence[str] = (), *below: Sequence[str]) -> bool:
    """Whether a row holds nothing but short words and signs, each above numbers."""
    filled = {place: cell.strip() for place, cell in enumerate(row) if cell.strip()}
    gaps = {*NEVER_LEVELS, *PERHAPS_LEVELS}
    units = [place for place, cell in filled.items() if cell.lower() not in gaps]

    def above_numbers(place: int) -> bool:
        cells = [other[place].strip() for other in below if other[place:] and other[place].strip()]
        return len(cells) > 1 and all(map(_NUMBER.fullmatch, cells))

    wordy = all(re.fullmatch(r"[^\d<>]{1,14}[23]?[])]?", filled[place]) for place in units)
    # One long word beside gaps is an answer such as "refused".
    marked = len(units) > 1 or any(len(filled[p]) <= 3 or filled[p][0] in "([" for p in units)
    return (
        marked
        and len(units) == len(filled)
        and len(row) > 1
        and wordy
        and all(map(above_numbers, units))
    )
