"""What comes before a table's data: titles, the header and a row of units."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ..errors import InputError, listed
from ..limits import require_columns
from .cells import NEVER_LEVELS, PERHAPS_LEVELS
from .errors import AmbiguityError

SPACES = " \t\r\n\u00a0\u202f\u200b\ufeff"
NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_SAMPLE_ROWS = 200
_MISSING_WORDS = {*NEVER_LEVELS, *PERHAPS_LEVELS}
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.\d+)?")

Numbered = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    #: Empty where a column has none.
    names: list[str]
    #: The header as the file has it, by which its repeats are known.
    cells: list[str] | None
    #: How many of the file's rows come before the data.
    length: int
    notes: list[str]


def filled_rows(rows: Iterable[list[str]]) -> Iterator[Numbered]:
    """The rows that are not blank, with their numbers in a spreadsheet."""
    return ((n, row) for n, row in enumerate(rows, start=1) if any(map(str.strip, row)))


def read_head(all_rows: Iterable[list[str]], header: bool | None) -> Header:
    top = list(islice(filled_rows(all_rows), _SAMPLE_ROWS))
    if not top:
        raise InputError("The file holds no table. Check that it is the right file and sheet.")
    rows = [row for _, row in top]
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    titles = _count_titles(rows, width)
    notes = (
        [f"{titles} title row{'s were' if titles > 1 else ' was'} passed over."] if titles else []
    )
    if header is False:
        names, cells, start = [f"column {i + 1}" for i in range(width)], None, titles
    else:
        names, cells, start = _names(rows[titles:], width, header), rows[titles], titles + 1
    require_columns(sum(map(bool, names)))
    if _is_units(*rows[start : start + 4]):
        notes.append(f"Row {top[start][0]} was taken for the columns' units and left out.")
        start += 1
    return Header(names, cells, top[start - 1][0] if start else 0, notes)


def _count_titles(rows: list[list[str]], width: int) -> int:
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(counts)[len(counts) * 3 // 4]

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
    return first


def _names(rows: list[list[str]], width: int, header: bool | None) -> list[str]:
    names = [" ".join(cell.strip(SPACES).splitlines()) for cell in rows[0]]
    if header is None and _are_data(names):
        raise AmbiguityError(
            f"The first row ({listed(names, 4)}) looks like data. Does it name the columns?",
            "header",
            {"names": True, "data": False},
        )
    # R's write.table leaves out the name of its first column.
    if len(names) == width - 1 and all(row[-1].strip() for row in rows[1:]):
        names = ["", *names]
    names = ["" if _UNNAMED.fullmatch(name) else name for name in names]
    return names + [""] * (width - len(names))


def _are_data(names: list[str]) -> bool:
    """Whether a would-be header holds numbers, other than years or pandas' 0, 1, 2."""
    numbers = [name for name in names if NUMBER.fullmatch(name)]
    if all(number.isdecimal() and len(number) < 9 for number in numbers) and len(numbers) > 1:
        start = int(numbers[0])
        if list(map(int, numbers)) == list(range(start, start + len(numbers))):
            return False
    years = all(re.fullmatch(r"(19|20)\d\d", number) for number in numbers)
    return not years and names != ["", "0"]


def _is_title(row: list[str], below: list[str], further: Sequence[str] = ()) -> bool:
    def has_numbers(cells: Sequence[str]) -> bool:
        return any(NUMBER.fullmatch(cell.strip()) for cell in cells)

    return (
        bool(row[0].strip())
        and not "".join(row[2:]).strip()
        and not has_numbers(below)
        and has_numbers(further)
    )


def _is_units(row: Sequence[str] = (), *below: Sequence[str]) -> bool:
    """Whether a row holds nothing but short words and signs, each above numbers."""

    def above_numbers(place: int) -> bool:
        cells = [other[place].strip() for other in below if other[place:] and other[place].strip()]
        return len(cells) > 1 and all(map(NUMBER.fullmatch, cells))

    filled = {place: cell.strip() for place, cell in enumerate(row) if cell.strip()}
    # A dash stands for a column without a unit.
    units = {place: cell for place, cell in filled.items() if cell.strip(" -–—")}
    if len(row) < 2 or any(unit.lower() in _MISSING_WORDS for unit in units.values()):
        return False
    if not units:
        # Above words, a dash may be a level.
        return all(map(above_numbers, filled))
    wordy = all(re.fullmatch(r"[^\d<>]{1,14}[23]?[])]?", unit) for unit in units.values())
    # One long word alone is an answer such as "refused".
    marked = len(units) > 1 or any(len(unit) <= 3 or unit[0] in "([" for unit in units.values())
    return marked and wordy and all(map(above_numbers, units))
