"""From columns of text to typed columns.

What one column leaves open (is 1,234 a thousand? is 01/02 in January? is NA a level?) is settled by
the file's other columns. If they do not settle it, the user is asked.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.variables import as_text
from ..errors import InputError
from . import dates, numbers
from .errors import AmbiguityError
from .options import ColumnType, TableOptions

#: Missing in any column, and missing among numbers and dates but perhaps a level among words.
NEVER_LEVELS = [
    "",
    "n/a",
    "#n/a",
    "#na",
    "<na>",
    "nan",
    "nat",
    "null",
    "\\n",
    "?",
    "#div/0!",
    "#value!",
    "#null!",
    "#num!",
    "#ref!",
]
PERHAPS_LEVELS = ["na", "n.a.", "none", "nil", "missing", "unknown", "-", "--", "–", "—", "."]
#: Text among at least this share of numbers or dates is more likely a slip than a level.
_MOSTLY = 0.9
_BOOLEANS = {"true": True, "false": False}
_ASKED_BOOLEANS = _BOOLEANS | {
    "yes": True,
    "no": False,
    "y": True,
    "n": False,
    "t": True,
    "f": False,
    "1": True,
    "0": False,
}


class _UndecidedError(Exception):
    """A column must wait for what the others show."""


@dataclass
class ColumnTyper:
    options: TableOptions
    #: The decimal mark to assume where nothing shows one; None to ask.
    usual_decimal: str | None
    notes: list[str] = field(default_factory=list)
    _decimals: set[str] = field(default_factory=set)
    _day_first: set[bool] = field(default_factory=set)
    _missing_words: set[str] = field(default_factory=set)
    _last_round: bool = False

    def columns(self, sources: Mapping[str, Callable[[], pa.ChunkedArray]]) -> dict[str, pd.Series]:
        typed: dict[str, pd.Series] = {}
        for self._last_round in (False, True):
            for name, cells in sources.items():
                with suppress(_UndecidedError):
                    if name not in typed:
                        typed[name] = self._column(name, cells(), self.options.types.get(name))
        return {name: typed[name] for name in sources}

    def _column(self, name: str, cells: pa.ChunkedArray, wanted: ColumnType | None) -> pd.Series:
        lower = pc.ascii_lower(cells)
        missing = pc.is_in(lower, pa.array(NEVER_LEVELS + PERHAPS_LEVELS))
        known = pc.if_else(missing, None, cells)
        typed = None
        if wanted != "category" and (wanted or known.null_count < len(known)):
            readers = {"number": self._numbers, "date": self._dates, "boolean": self._booleans}
            for kind, read in readers.items():
                if typed is None and wanted in (None, kind):
                    typed = read(name, known, wanted is not None)
        if typed is None:
            return self._text(name, cells, lower)
        self._missing_words.update(pc.unique(cells.filter(missing)).to_pylist())
        return typed

    def _numbers(self, name: str, cells: pa.ChunkedArray, asked: bool) -> pd.Series | None:
        # Leading zeros and very long runs of digits belong to codes, not to amounts.
        longest = 16 if cells.null_count else 19
        if not asked and _any(cells, rf"^(?:0\d+|\d{{{longest},}})$") and not _any(cells, r"[.,]"):
            return None
        if self.options.decimal != ",":
            with suppress(pa.ArrowInvalid):
                plain = numbers.cast(cells)
                if pa.types.is_integer(plain.type):
                    return plain.to_pandas()
                if (
                    self.options.decimal
                    or not numbers.fit(cells[:50], ",").drop_null().to_numpy().all()
                ):
                    self._decimals.add(".")
                    return plain.to_pandas()
        cells = numbers.plain(cells)
        marks = [self.options.decimal] if self.options.decimal else [".", ","]
        fits = {mark: numbers.fit(cells, mark) for mark in marks}
        counts = {mark: pc.sum(fit).as_py() or 0 for mark, fit in fits.items()}
        best = [mark for mark in marks if counts[mark] == max(counts.values())]
        misfit = pc.index(fits[best[0]], False).as_py()
        either = pc.or_(numbers.fit(cells, "."), numbers.fit(cells, ",")) if misfit >= 0 else None
        if not asked and either is not None and pc.all(either).as_py():
            # All are numbers, but not with one decimal mark.
            raise self._mixed_types_error(name, "number", cells, misfit)
        if not self._accepts(name, "number", cells, fits[best[0]], asked):
            return None
        cells = pc.if_else(fits[best[0]], cells, None)
        if len(best) == 1:
            self._decimals.add(best[0])
        elif _any(cells, "[.,]"):
            best = [self._decimal(name, cells)]
        if _any(cells, "%"):
            bare = pc.index(pc.match_substring_regex(cells, "%|^0$"), False).as_py()
            if bare >= 0 and not asked:
                raise self._mixed_types_error(name, "number", cells, bare)
            self.notes.append(f"Percentages in “{name}” were read as fractions: 50% is 0.5.")
        return numbers.parse(cells, best[0]).to_pandas()

    def _decimal(self, name: str, cells: pa.ChunkedArray) -> str:
        if not self._last_round:
            raise _UndecidedError
        if mark := next(iter(self._decimals)) if len(self._decimals) == 1 else self.usual_decimal:
            return mark
        example = cells.filter(pc.match_substring_regex(cells, "[.,]"))[0].as_py()
        raise AmbiguityError(
            f"In column “{name}”, “{example}” could have a decimal mark or a thousands separator.",
            "decimal",
            {"a decimal point": ".", "a decimal comma": ","},
        )

    def _dates(self, name: str, cells: pa.ChunkedArray, asked: bool) -> pd.Series | None:
        if asked:
            cells = pc.replace_substring_regex(cells, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
        fits = pc.match_substring_regex(cells, dates.PATTERN)
        if not self._accepts(name, "date", cells, fits, asked):
            return None
        positions, distinct = pd.factorize(pc.if_else(fits, cells, None).to_pandas())
        texts = pd.Series(distinct, dtype="str")
        day_first, example = dates.order(texts)
        if self.options.day_first is not None:
            day_first = self.options.day_first
        elif example:
            day_first = self._order(name, example)
        elif day_first is not None:
            self._day_first.add(day_first)
        stamps = pd.Series(
            dates.parse(texts, bool(day_first)).array.take(positions, allow_fill=True)
        )
        unreal = stamps.isna().to_numpy() & (positions >= 0)
        if unreal.any() and not asked:
            raise self._mixed_types_error(name, "date", cells, int(unreal.argmax()))
        return stamps

    def _order(self, name: str, example: str) -> bool:
        if not self._last_round:
            raise _UndecidedError
        if len(self._day_first) == 1:
            return next(iter(self._day_first))
        raise AmbiguityError(
            f"In column “{name}”, “{example}” could have the day or the month first.",
            "day_first",
            {"the day first": True, "the month first": False},
        )

    def _booleans(self, name: str, cells: pa.ChunkedArray, asked: bool) -> pd.Series | None:
        words, lower = _ASKED_BOOLEANS if asked else _BOOLEANS, pc.ascii_lower(cells)
        places = pc.index_in(lower, pa.array(list(words)))
        if places.null_count > cells.null_count:
            if not asked:
                return None
            stray = cells.filter(pc.is_null(places)).drop_null()[0]
            raise InputError(
                f"Column “{name}” holds “{stray}”, which is not yes or no. Make it a category."
            )
        values = pa.array(list(words.values())).take(places).to_pandas()
        return values.astype("boolean") if places.null_count else values

    def _text(self, name: str, cells: pa.ChunkedArray, lower: pa.ChunkedArray) -> pd.Series:
        doubtful = pc.unique(cells.filter(pc.is_in(lower, pa.array(PERHAPS_LEVELS)))).to_pylist()
        gaps = pc.is_in(lower, pa.array(NEVER_LEVELS))
        # A column that marks its gaps in one way does not also mark them in another.
        if doubtful and not pc.any(gaps).as_py():
            if not self._last_round:
                raise _UndecidedError
            # R writes NA for a gap, but beside EU or DE it is North America or Namibia.
            among_codes = _any(cells.filter(pc.not_equal(cells, "NA")), "^(?:[A-Z0-9]{2,4}|None)$")
            spellings = self._missing_words or (set() if among_codes else {"NA"})
            missing = [word for word in doubtful if word in spellings]
            gaps = pc.is_in(cells, pa.array(missing, pa.string()))
            self.notes += [f"“{word}” in “{name}” was read as missing." for word in missing]
        spellings = pc.unique(cells)
        folded = pc.value_counts(
            pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(spellings, "NFKC")), ".")
        )
        if (
            twins := folded.field("values")
            .filter(pc.greater(folded.field("counts"), 1))[:1]
            .to_pylist()
        ):
            self.notes.append(
                f"“{name}” spells “{twins[0]}” in more than one way, and each is a level."
            )
        return as_text(pc.if_else(gaps, None, cells).to_pandas())

    def _accepts(
        self, name: str, kind: ColumnType, cells: pa.ChunkedArray, fits: Any, asked: bool
    ) -> bool:
        """Whether the column is of this kind. Asked for, it loses the cells that are not."""
        total, fitting = pc.count(cells).as_py(), pc.sum(fits).as_py() or 0
        if fitting == total:
            return True
        row = pc.index(fits, False).as_py()
        if asked and not fitting:
            raise InputError(
                f"Column “{name}” holds no {kind}s, only cells such as “{cells[row]}”."
            )
        if asked:
            self.notes.append(
                f"In “{name}”, {total - fitting:,} cells such as “{cells[row]}” were read as "
                "missing."
            )
        elif fitting >= _MOSTLY * total and len(pc.unique(cells.filter(fits))) > 10:
            raise self._mixed_types_error(name, kind, cells, row)
        return asked

    def _mixed_types_error(
        self, name: str, kind: ColumnType, cells: pa.ChunkedArray, row: int
    ) -> InputError:
        return AmbiguityError(
            f"Column “{name}” holds {kind}s, but its row {row + 1} has “{cells[row]}”.",
            "types",
            {f"{kind}s, and missing where they are not": kind, "a category": "category"},
            column=name,
        )


def _any(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
