"""Reading a table: delimited text, Excel or Parquet."""

import lzma
import math
import os
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.originals import PANDAS_MISSING, Original, attach
from ..data.variables import as_text, columns_by_name
from ..errors import InputError, listed, require_choice
from ..file_types import files_in, refuse_foreign, zip_kind
from ..limits import require_columns, require_file, require_size
from ..models.files import is_pickled_table
from ..models.remote import read_pickled_table
from ..models.worker.compression import unpacked
from . import numbers
from .cells import ColumnTyper
from .delimited import Delimited, EncodingError, encoding_of
from .errors import AmbiguityError
from .excel import Workbook, sheet_names
from .grid import CellStore
from .head import Header, read_head
from .options import ColumnType, TableOptions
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


def kind_of(path: Path) -> Literal["parquet", "excel", "packed", "text"]:
    with path.open("rb") as file:
        start = file.read(6)
    if start[:4] == b"PAR1":
        return "parquet"
    if start.startswith((b"\x1f\x8b", b"BZh9", b"\xfd7zXZ")) or zip_kind(path) == "folder":
        return "packed"
    return "excel" if start[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else "text"


def sheets_of(path: Path) -> tuple[str, ...]:
    require_file(path)
    return sheet_names(path) if kind_of(path) == "excel" else ()


def read(path: Path, options: TableOptions) -> TableReading:
    require_file(path)
    require_choice("decimal", options.decimal, (".", ",", None))
    for wanted in options.types.values():
        require_choice("A column's type", wanted, get_args(ColumnType))
    with path.open("rb") as file:
        refuse_foreign(start := file.read(256), path.name)
    kind = kind_of(path)
    if kind == "packed":
        with tempfile.TemporaryDirectory() as folder:
            return read(_unpack(path, Path(folder)), options)
    if is_pickled_table(start):
        return _retyped(read_pickled_table(path), options)
    if kind == "parquet":
        frame, notes = read_parquet(path)
        reading = _retyped(frame, options)
        return replace(reading, notes=notes + reading.notes)
    if kind == "excel":
        book = Workbook(path, options.sheet)
        others = {f"sheet “{name}”": name for name in book.sheets if name != book.sheet}
        with _asking(f"Sheet “{book.sheet}”: ", "sheet", {} if options.sheet else others):
            rows = partial(book.rows, options.decimal or ".")
            head = read_head(rows(), options.header)
            book.fill_merged(head.length)
            frame, notes = _from_rows(head, rows(), options, ".")
        return TableReading(frame, notes, sheet=book.sheet)
    with _asking("", "encoding", {} if options.encoding else _ENCODINGS, EncodingError):
        text = Delimited(path, options.encoding or encoding_of(path))
        # Only where commas separate the cells does the file's form say what the decimal mark is.
        usual = "." if text.delimiter == "," else None
        head = read_head(text.rows(), options.header)
        frame, notes = _from_rows(head, text.rows(), options, usual)
    return TableReading(frame, notes, encoding=text.encoding)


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
    head: Header, rows: Iterator[list[str]], options: TableOptions, usual_decimal: str | None
) -> tuple[pd.DataFrame, list[str]]:
    with closing(CellStore(head, rows, total=options.total is not False)) as grid:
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


def _retyped(frame: pd.DataFrame, options: TableOptions) -> TableReading:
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
    return frame
