"""Parsing a table: delimited text, Excel or Parquet. `confined.py` has this done elsewhere."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.originals import PANDAS_MISSING, Original, attach
from ..data.variables import as_text, columns_by_name
from ..errors import InputError, listed
from ..file_types import zip_kind
from ..limits import require_columns, require_few, require_shape, table_limit
from . import numbers
from .cells import ColumnTyper
from .delimited import Delimited, EncodingError, count_lines, encoding_of
from .errors import AmbiguityError
from .excel import Workbook
from .grid import CellStore
from .head import Header, read_head
from .options import TableOptions
from .parquet import read_parquet

_ENCODINGS = {"Western European text": "latin-1"}
#: By this share a total may differ from the sum of rounded numbers: 33 + 33 + 33 is 100.
_ROUNDING = 0.02
#: A column is taken for no model's levels if so many of its first cells nearly all differ.
_MAX_SPELLINGS = 5000


@dataclass(frozen=True, eq=False)
class TableReading:
    frame: pd.DataFrame
    #: What was done to the file that its owner might not expect.
    notes: list[str] = field(default_factory=list)
    sheet: str | None = None
    encoding: str | None = None
    #: All of a workbook's sheets.
    sheets: tuple[str, ...] = ()


def kind_of(path: Path) -> Literal["parquet", "excel", "packed", "text"]:
    with path.open("rb") as file:
        start = file.read(6)
    if start[:4] == b"PAR1":
        return "parquet"
    if start.startswith((b"\x1f\x8b", b"BZh9", b"\xfd7zXZ")) or zip_kind(path) == "folder":
        return "packed"
    return "excel" if start[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else "text"


def parse(path: Path, options: TableOptions, spool: IO[bytes]) -> TableReading:
    """Read a file in this process. Its cells wait in `spool` until their types are known."""
    kind = kind_of(path)
    if kind == "parquet":
        frame, notes = read_parquet(path)
        reading = retyped(frame, options)
        return replace(reading, notes=notes + reading.notes)
    if kind == "excel":
        book = Workbook(path, options.sheet)
        others = {f"sheet “{name}”": name for name in book.sheets if name != book.sheet}
        try:
            with _asking(f"Sheet “{book.sheet}”: ", "sheet", {} if options.sheet else others):
                rows = partial(book.rows, options.decimal or ".")
                head = read_head(rows(), options.header)
                book.fill_merged(head.length)
                frame, notes = _from_rows(head, rows(), options, ".", spool)
        except AmbiguityError as error:
            error.sheets = book.sheets
            raise
        return TableReading(frame, notes, sheet=book.sheet, sheets=book.sheets)
    with _asking("", "encoding", {} if options.encoding else _ENCODINGS, EncodingError):
        text = Delimited(path, options.encoding or encoding_of(path))
        # Only where commas separate the cells does the file's form say what the decimal mark is.
        usual = "." if text.delimiter == "," else None
        head = read_head(text.rows(), options.header)
        # Far too many are refused unread. Not every line is a row, so the rest are counted later.
        require_shape(count_lines(path) / 3, len(head.names))
        frame, notes = _from_rows(head, text.rows(), options, usual, spool)
    return TableReading(frame, notes, encoding=text.encoding)


@contextmanager
def _asking(
    lead: str, option: str, choices: Mapping[str, str], kind: type[InputError] = InputError
) -> Iterator[None]:
    """Turn an error into a question, if another value of an option might mend it."""
    try:
        yield
    except kind as error:
        if isinstance(error, AmbiguityError) or not choices:
            raise
        raise AmbiguityError(f"{lead}{error}", option, choices) from error


def _from_rows(
    head: Header,
    rows: Iterator[list[str]],
    options: TableOptions,
    usual_decimal: str | None,
    spool: IO[bytes],
) -> tuple[pd.DataFrame, list[str]]:
    grid = CellStore(head, rows, options.total is not False, spool)
    positions: dict[str, int] = {}
    for position, given in enumerate(grid.names):
        name = given or _name_for(grid, position, leading=not positions)
        if name in positions:
            raise InputError(f"More than one column is named “{name}”. Give each its own name.")
        if name:
            positions[name] = position
    sources = {name: partial(grid.column, place) for name, place in positions.items()}
    require_columns(len(sources))
    _require_known(options, sources)
    typing = ColumnTyper(options, usual_decimal)
    frame = pd.DataFrame(typing.columns(sources), copy=False)
    originals = {name: _original(grid, place, frame[name]) for name, place in positions.items()}
    for place in set(range(len(grid.names))) - set(positions.values()):
        if pc.all(pc.ascii_is_decimal(cells := grid.column(place))).as_py():
            originals[f"Unnamed: {place}"] = Original(cells.cast("float64").to_pandas(), None)
    attach(frame, {name: original for name, original in originals.items() if original})
    if grid.total and options.total is None:
        number, row = grid.total
        cells = {name: row[place].strip() for name, place in positions.items() if row[place:]}
        _require_sums(frame, number, cells)
    pa.default_memory_pool().release_unused()
    empty = [name for name in frame if frame[name].isna().all()]
    notes = [f"No row has a value for {listed(empty)}."] if empty else []
    return _require_filled(frame), grid.notes + typing.notes + notes


def _original(grid: CellStore, position: int, tidy: pd.Series) -> Original | None:
    """A column's own spellings, if they are few and say anything that the tidy values do not."""
    cells = grid.as_written(position)
    if tidy.dtype.kind != "M" and len(pc.unique(cells[:_MAX_SPELLINGS])) > 0.9 * _MAX_SPELLINGS:
        return None
    spelled = cells.dictionary_encode().to_pandas()
    firsts = spelled.drop_duplicates().index
    texts, values = spelled[firsts].astype(object), tidy[firsts]
    numbers = pd.to_numeric(texts, errors="coerce")
    # pandas would take 01 for a number, and None for missing.
    as_read = (
        numbers if numbers.count() >= values.count() > 0 else texts.mask(texts.isin(PANDAS_MISSING))
    )
    same = (as_read == values.astype(object).where(values.notna(), None)) | (texts == "")
    return None if same.all() else Original(spelled, tidy)


def _require_sums(frame: pd.DataFrame, number: int, cells: Mapping[str, str]) -> None:
    """Total is also a company and a category, so the label alone does not make a row a total."""
    sums = frame.select_dtypes("number").astype(float).sum()
    matches = [
        any(math.isclose(reading, total, rel_tol=_ROUNDING) for reading in readings)
        for name, total in sums.items()
        if total and (readings := numbers.readings(cells.get(str(name), "")))
    ]
    if not matches or sum(matches) < len(matches) / 2:
        raise AmbiguityError(
            f"Row {number} ({listed(filter(None, cells.values()), 4)}) is labelled as a total, but "
            "does not hold the sums of the rows above it.",
            "total",
            {"a total, to be left out": True, "data": False},
        )


def _name_for(grid: CellStore, position: int, leading: bool) -> str:
    """A name for a column without one, or none if it is empty or just numbers the rows."""
    cells = grid.column(position)
    if pc.all(pc.equal(cells, "")).as_py():
        return ""
    if (
        leading
        and pc.all(pc.ascii_is_decimal(cells)).as_py()
        and len(pc.unique(cells)) == len(cells)
    ):
        grid.notes.append("A column that only numbers the rows was left out.")
        return ""
    return "row name" if leading else f"column {position + 1}"


def retyped(frame: pd.DataFrame, options: TableOptions) -> TableReading:
    frame = frame.set_axis(list(columns_by_name(frame)), axis=1)
    _require_known(options, frame)
    texts = {
        name: partial(pa.chunked_array, [pa.array(as_text(frame[name]).fillna(""), pa.string())])
        for name in options.types
    }
    typing = ColumnTyper(options, ".")
    originals = {}
    for name, column in typing.columns(texts).items():
        originals[name] = Original(as_text(frame[name]).fillna("").astype("category"), column)
        frame[name] = column
    attach(frame, originals)
    return TableReading(_require_filled(frame), typing.notes)


def _require_known(options: TableOptions, names: Mapping[str, object] | pd.DataFrame) -> None:
    if unseen := [name for name in options.types if name not in names]:
        raise InputError(f"The table has no column {listed(unseen)}. It has {listed(names)}.")


def _require_filled(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise InputError("The table has no rows or no columns. Check that it is the right file.")
    require_shape(*frame.shape)
    require_columns(frame.shape[1])
    texts = [column for _, column in frame.items() if column.dtype.kind == "O"]
    if len(frame) * len(texts) > table_limit("different texts"):
        require_few("different texts", sum(column.nunique() for column in texts))
    return frame
