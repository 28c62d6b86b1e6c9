"""Excel workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from ..errors import InputError, listed
from ..limits import open_zip, require_shape
from .errors import unreadable_as

#: A sheet that spans more cells than this must fill one in a hundred.
_MAX_EMPTY_CELLS = 5_000_000


class Workbook:
    def __init__(self, path: Path, sheet: str | None) -> None:
        with unreadable_as("an Excel workbook"), path.open("rb") as file:
            if zipfile.is_zipfile(file):
                _require_bounded(path)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            self.sheets = tuple(book.sheet_names)
            if sheet is not None and sheet not in self.sheets:
                raise InputError(f"There is no sheet “{sheet}”. Use one of {listed(self.sheets)}.")
            # A cover sheet or a note before the data has a single column or row.
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            names = (shown or self.sheets) if sheet is None else (sheet,)
            load = partial(book.get_sheet_by_name, load_merged_cells=True)
            sheets = map(load, names)
            tables = (cells for cells in sheets if cells.height > 1 and cells.width > 1)
            self._cells = next(tables, None) or load(names[0])
            self.sheet = self._cells.name
            self._rows = self._cells.to_python(skip_empty_area=False)

    def rows(self, decimal: str) -> Iterator[list[str]]:
        return ([_text(cell, decimal) for cell in row] for row in self._rows)

    def fill_merged(self, first: int) -> None:
        """Only from this row on: a name that is merged over a row of units is no value."""
        for (top, left), (bottom, _) in self._cells.merged_cell_ranges or ():
            if top >= first:
                _fill_down(self._rows, top, bottom, left)


def _fill_down(rows: list[list[Any]], top: int, bottom: int, column: int) -> None:
    """A merged cell is shown in all of its rows, and stored in the first."""
    if top < len(rows) and column < len(rows[top]) and rows[top][column] != "":
        for below in range(top + 1, min(bottom + 1, len(rows))):
            if rows[below][column] != "":
                break
            rows[below][column] = rows[top][column]


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) < 1e15:
            return str(int(cell))
        # A fourth decimal keeps 1.125 from being taken for 1,125 among numbers typed as text.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell)).replace(".", decimal)
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)


def _require_bounded(path: Path) -> None:
    """The reader fills the whole rectangle up to the furthest cell, however small the file."""
    with open_zip(path) as archive:
        if not any(
            name.startswith("xl/") and "workbook.xml" in name for name in archive.namelist()
        ):
            raise InputError("The file is an archive, but no Excel workbook. Use .xlsx or CSV.")
        for name in archive.namelist():
            letters, rows, filled = b"", 0, 0
            with archive.open(name) as member:
                tail = b""
                while block := member.read(2**22):
                    # Only cells with content count: formatting may run much further.
                    cells = re.findall(
                        rb"""c [^<>]*?\br=["']([A-Z]+)(\d+)[^<>]*(?<!/)>""", tail + block
                    )
                    filled += len(cells)
                    letters = max([letters, *{c for c, _ in cells}], key=lambda c: (len(c), c))
                    rows, tail = max([rows, *map(int, {r for _, r in cells})]), block[-200:]
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            if rows * columns > max(_MAX_EMPTY_CELLS, 100 * filled):
                raise InputError(
                    f"A sheet reaches to cell {letters.decode()}{rows}, but is nearly empty. "
                    "Delete the stray cells outside the table, or save the table as CSV."
                )
            require_shape(rows - 1, columns)
