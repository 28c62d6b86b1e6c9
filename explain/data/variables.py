"""Variables, and the translation between users' values and the engine's numbers.

The engine holds every table as a float matrix of *codes*: a number is itself, a level is its
position among the levels, a date is microseconds since 1970 and a missing value is NaN.
"""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, listed
from ..formatting import number

Kind = Literal["numeric", "categorical", "boolean", "date"]
DAY = 86_400e6
#: Spellings that are a level to one reader of a file and a gap to another.
MISSING_WORDS = (
    "na",
    "none",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "?",
    "-",
    "--",
    ".",
    "missing",
    "unknown",
    "",
)

_KINDS: dict[str, Kind] = {
    "boolean": "boolean",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "numeric"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
}


@dataclass(frozen=True, eq=False)
class Variable:
    """One column, as it was found in the data."""

    name: str
    label: str
    unit: str
    kind: Kind
    has_missing: bool
    #: The levels in order (categorical and boolean variables).
    levels: tuple[Any, ...] = ()
    #: The smallest and largest finite codes.
    low: float = 0.0
    high: float = 0.0
    #: Whether all values are whole numbers, or whole days.
    whole: bool = True
    has_infinite: bool = False
    #: Values in the column's own dtype: the levels, then its kind of missing value.
    _prototypes: pd.Series = field(default=None, repr=False)

    @property
    def has_levels(self) -> bool:
        return self.kind in ("categorical", "boolean")

    @property
    def keeps_numbers(self) -> bool:
        """Whether its codes are the very numbers that a model gets."""
        return self.kind == "numeric" and (
            self._prototypes.dtype.kind != "f" or self._prototypes.dtype.itemsize == 8
        )

    @property
    def is_float(self) -> bool:
        """Whether its codes are its column, to the dtype."""
        return self.kind == "numeric" and self._prototypes.dtype == np.float64

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def dtype(self) -> Any:
        return self._prototypes.dtype

    def has_codes_of(self, other: "Variable") -> bool:
        """Whether the two have the same codes, and decode them alike."""
        gaps = not self.has_levels or self.has_missing == other.has_missing
        same = (self.kind, self.levels) == (other.kind, other.levels)
        return same and gaps and str(self.dtype) == str(other.dtype)

    def extends(self, other: "Variable") -> bool:
        """Whether each code of the other means the same here."""
        return (self.kind, self.levels[: len(other.levels)]) == (other.kind, other.levels)

    def conform(self, values: pd.Series) -> pd.Series:
        """Another table's column in this one's types: 1 for "1", and a date for its text."""
        if not self.has_levels:
            if _kind(values) == self.kind and self._zone is None:
                return values
            return self.decode(self.encode(values)).set_axis(values.index).rename(values.name)
        places, found = pd.factorize(values)
        textual = all(isinstance(level, str) for level in self.levels)
        levels = []
        for level in found.tolist():
            code = self._level_codes.get(level, self._level_codes.get(level_text(level)))
            fresh = level_text(level) if textual else level
            levels.append(fresh if code is None else self.levels[int(code)])
        column = pd.Series(levels + [np.nan] * bool((places < 0).any()), dtype=object)
        column = column.astype(self.dtype) if self.dtype == "string" else column.infer_objects()
        return column.take(places).set_axis(values.index).rename(values.name)

    def encode(self, values: pd.Series) -> Floats:
        """The codes of a column. Raises InputError for a value that this variable cannot take."""
        if self.has_levels:
            positions, distinct = pd.factorize(values)
            return np.array([*map(self.parse, distinct), np.nan])[positions]
        if _kind(values) == self.kind:
            return _scale_codes(values, self.kind)
        return np.array([self.parse(value) for value in values], dtype=float)

    def decode(self, codes: Floats) -> pd.Series:
        """Codes as a column of the dtype that the data had, widened only where it must be."""
        dtype = self._prototypes.dtype
        if self.has_levels:
            positions = np.where(np.isnan(codes), len(self.levels), codes).astype(np.intp)
            return pd.Series(self._prototypes.array.take(positions), dtype=dtype, copy=False)
        if self.kind == "date":
            stamps = pd.Series(np.round(codes).astype("datetime64[us]"))
            if self._zone is not None:
                stamps = stamps.dt.tz_localize("UTC").dt.tz_convert(self._zone)
            plain_dates = pd.api.types.infer_dtype(self._prototypes) == "date"
            return stamps.dt.date if plain_dates else stamps.astype(dtype)
        if dtype.kind in "iu" and not _fit_integers(codes, dtype):
            return pd.Series(codes)
        # Decimals from a database go to a model as floats.
        return pd.Series(codes).astype(float if dtype.kind == "O" else dtype)

    def parse(self, value: Any) -> float:
        """The code of one value, given as itself or as typed text."""
        if not pd.api.types.is_scalar(value) and not isinstance(value, tuple | pd.Interval):
            raise InputError(f"{self.label} takes one value, not {type(value).__name__}.")
        if pd.isna(value):
            return math.nan
        if self.has_levels and value in self._level_codes:
            return self._level_codes[value]
        if isinstance(value, str) and not value.strip():
            raise InputError(f"{self.label} is empty. Give it a value.")
        if self.has_levels:
            return self._parse_level(str(value).strip())
        try:
            code = self._parse_date(value) if self.kind == "date" else float(value)
        except (TypeError, ValueError, OverflowError):
            code = math.inf
        if not math.isfinite(code) and not (isinstance(value, float) and self.has_infinite):
            wanted = "a date such as 2024-03-31" if self.kind == "date" else "a number such as 12.5"
            raise InputError(f"{self.label} must be {wanted}, not “{value}”.")
        return code

    def value(self, code: float) -> Any:
        """The user's value for one code; None where it is missing."""
        if math.isnan(code):
            return None
        if self.has_levels:
            return self.levels[int(code)]
        if self.kind == "date":
            stamp = pd.Timestamp(round(code), unit="us")
            return stamp if self._zone is None else stamp.tz_localize("UTC").tz_convert(self._zone)
        if self._prototypes.dtype == np.float32 and float(np.float32(min(abs(code), 3e38))) == abs(
            code
        ):
            code = float(str(np.float32(code)))
        return int(code) if self.whole and float(code).is_integer() else float(code)

    def text(self, code: float) -> str:
        """One code as it is shown."""
        value = self.value(code)
        if value is None:
            return "missing"
        if self.kind == "numeric":
            # Enough digits to tell values apart even where the range is narrow, as in latitudes.
            narrowness = abs(value) / (self.high - self.low) if self.high > self.low else 1
            return number(value, 4 + int(math.log10(min(max(narrowness, 1), 1e8))))
        if self.kind == "date":
            return value.strftime("%Y-%m-%d" if value == value.normalize() else "%Y-%m-%d %H:%M")
        return level_text(value)

    @cached_property
    def _zone(self) -> Any:
        return (
            self._prototypes.iloc[0].tzinfo if hasattr(self._prototypes.iloc[0], "tzinfo") else None
        )

    @cached_property
    def _level_codes(self) -> dict[Any, float]:
        spelled = {level_text(level): float(code) for code, level in enumerate(self.levels)}
        return spelled | {level: float(code) for code, level in enumerate(self.levels)}

    def _parse_level(self, text: str) -> float:
        for spelling in (text, text.removesuffix(".0")):
            if spelling in self._level_codes:
                return self._level_codes[spelling]
        raise InputError(
            f"{self.label} has no level “{text}” in the data. Use one of {listed(self.levels)}."
        )

    def _parse_date(self, value: Any) -> float:
        # Only ISO text is taken: 01/02/2020 is two different days.
        stamp = pd.to_datetime(value, format="ISO8601")
        if stamp.tzinfo is None and self._zone is not None:
            stamp = stamp.tz_localize(self._zone)
        return float(stamp.as_unit("us").asm8.astype(np.int64))


def describe(
    column: pd.Series,
    label: str | None = None,
    unit: str = "",
    as_levels: bool = False,
    more_levels: Sequence[Any] = (),
    first_levels: Sequence[Any] = (),
) -> Variable:
    """The variable that a column holds.

    `as_levels` makes numbers or dates categorical. `more_levels` are levels that it may also take,
    and `first_levels` get the first codes.
    """
    name = str(column.name)
    missing = column.isna().to_numpy()
    known = column[~missing] if missing.any() else column
    kind = "categorical" if as_levels and _kind(column) != "boolean" else _kind(column)
    common: dict[str, Any] = {
        "name": name,
        "label": label or name,
        "unit": unit,
        "kind": kind,
        "has_missing": bool(missing.any()),
    }
    if kind in ("categorical", "boolean"):
        levels = tuple(dict.fromkeys([*first_levels, *_levels(known)]))
        if more_levels and levels and column.dtype != "category" and kind != "boolean":
            have = set(map(_bare_text, levels))
            more = (v for v in more_levels if pd.notna(v) and isinstance(v, type(levels[0])))
            # A word for a gap stands for the column's missing values, and is no further level.
            have |= set(MISSING_WORDS if missing.any() else ())
            levels = tuple(
                dict.fromkeys([*levels, *(v for v in more if _bare_text(v) not in have)])
            )
        prototypes = pd.Series([*levels, *column[missing].iloc[:1]], dtype=column.dtype)
        high = max(len(levels) - 1.0, 0.0)
        return Variable(**common, levels=levels, high=high, _prototypes=prototypes)
    codes = _scale_codes(known, kind)
    has_infinite = bool(np.isinf(codes).any())
    codes = codes[np.isfinite(codes)] if np.isfinite(codes).any() else np.zeros(1)
    return Variable(
        **common,
        low=float(codes.min()),
        high=float(codes.max()),
        whole=bool(
            (codes % DAY == 0).all() if kind == "date" else (np.floor(codes) == codes).all()
        ),
        has_infinite=has_infinite,
        _prototypes=(known if len(known) else column).iloc[:1].copy(),
    )


def encode_table(frame: pd.DataFrame, variables: Sequence[Variable]) -> Floats:
    """The codes of a table, with its columns matched by name."""
    columns = columns_by_name(frame)
    names = match_names(columns, [variable.name for variable in variables], "The table")
    pairs = zip(variables, names, strict=True)
    return np.column_stack([variable.encode(frame[columns[name]]) for variable, name in pairs])


def columns_by_name(frame: pd.DataFrame) -> dict[str, Any]:
    """A table's column labels, by their names as text."""
    names = pd.Index([str(column) for column in frame.columns])
    if names.has_duplicates:
        repeated = listed(names[names.duplicated()].unique())
        raise InputError(f"More than one column is named {repeated}. Give each its own name.")
    return dict(zip(names, frame.columns, strict=True))


def match_names(present: Iterable[str], needed: Sequence[str], holder: str) -> list[str]:
    """For each needed name, the one that is present: the same, or but for case and spacing."""
    have = dict.fromkeys(present)
    if all(name in have for name in needed):
        return list(needed)
    spare: dict[str, list[str]] = {}
    for name in have.keys() - set(needed):
        spare.setdefault(loosely(name), []).append(name)
    found = [[name] if name in have else spare.pop(loosely(name), []) for name in needed]
    if absent := [name for name, matches in zip(needed, found, strict=True) if len(matches) != 1]:
        unused = [name for name in have if [name] not in found]
        close = difflib.get_close_matches(absent[0], unused, 1)
        hint = f"Is “{close[0]}” meant? Then rename it." if close else "Add it by name."
        if absent[0].startswith("Unnamed: "):
            hint = "That is a saved file's row numbers. Use the file that has them."
        raise InputError(f"{holder} lacks {listed(absent)}, which the model needs. {hint}")
    return [matches[0] for matches in found]


def loosely(name: str) -> str:
    return re.sub(r"[\s_.]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def level_text(level: Any) -> str:
    """A level or class as it is shown: 2.0 is “2”."""
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def _bare_text(level: Any) -> str:
    return level_text(level).strip().casefold()


def as_text(column: pd.Series) -> pd.Series:
    """With NaN for a missing value, which pandas 2 would spell out as "None" or "nan"."""
    texts = column.astype("str")
    texts[column.isna().to_numpy()] = np.nan
    return texts


def _kind(column: pd.Series) -> Kind:
    if column.dtype.kind in "iu" and column.count() and abs(float(column.max())) > 2**53:
        # A float code would round them.
        return "categorical"
    return _KINDS.get(pd.api.types.infer_dtype(column, skipna=True), "categorical")


def _levels(known: pd.Series) -> tuple[Any, ...]:
    if isinstance(known.dtype, pd.CategoricalDtype):
        return tuple(known.cat.categories.tolist())
    try:
        return tuple(pd.factorize(known, sort=True)[1].astype(object).tolist())
    except TypeError as error:
        raise InputError(
            f"Column “{known.name}” holds values such as {known.iloc[0]!r}. "
            "Use numbers, text, booleans or dates."
        ) from error


def _scale_codes(values: pd.Series, kind: Kind) -> Floats:
    if kind == "numeric":
        return values.to_numpy(dtype=float, na_value=np.nan)
    stamps = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64))


def _fit_integers(codes: Floats, dtype: Any) -> bool:
    nullable = not isinstance(dtype, np.dtype)
    known = codes[~np.isnan(codes)] if nullable else codes
    bounds = np.iinfo(dtype.numpy_dtype if nullable else dtype)
    return bool(((known == np.round(known)) & (known >= bounds.min) & (known <= bounds.max)).all())
