"""Dates as people write them."""

import re
import warnings

import pandas as pd

_TIME = (
    r"(?:[T ,]+(?:at )?\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AP]M)? "
    r"?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?)?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
_NAMED = rf"{_WEEKDAY}(?:{_DAY}[-/ .]+{_MONTH}[-/ ,]+(?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}})"
#: Day and month in an order that the text does not give. 1.2.10 is more likely a version.
_NUMERIC = r"(?:\d{1,2}[-/]\d{1,2}[-/](?:\d{4}|\d\d)|\d{1,2}\. ?\d{1,2}\. ?\d{4}|\d\d\.\d\d\.\d\d)"
_PARTS = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?!\d)"
PATTERN = rf"(?i)^(?:{_YEAR_FIRST}|{_NAMED}|{_NUMERIC}){_TIME}$"


def order(texts: pd.Series) -> tuple[bool | None, str]:
    """Whether the day comes first and, where the texts leave that open, one that shows it.

    (None, "") means that the order makes no difference.
    """
    parts = texts.str.extract(_PARTS).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).any() or (second > 12).any():
        return bool((first > 12).any()), ""
    if len(parts) and (parts[1] == ".").all():
        return True, ""
    open_ones = texts[parts.index[first != second]]
    return None, next(iter(open_ones), "")


def parse(texts: pd.Series, day_first: bool) -> pd.Series:
    """Timestamps, in UTC if any text has a zone; NaT where a text is no real date."""

    def year_first(found: re.Match[str]) -> str:
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        century = "" if len(found[4]) == 4 else "20" if int(found[4]) < 69 else "19"
        return f"{century}{found[4]}-{month:0>2}-{day:0>2}"

    texts = texts.str.replace(_PARTS, year_first, regex=True)
    stamps = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    # The lenient parser would read month 13 as a day.
    rest = stamps.isna() & texts.notna() & ~texts.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)")
    with warnings.catch_warnings(action="ignore"):
        lenient = pd.to_datetime(texts[rest], format="mixed", errors="coerce", utc=True)
    stamps[rest] = lenient.dt.as_unit("us")
    zoned = texts.str.contains(r"(?i):\d\d.*(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)$").any()
    return stamps if zoned else stamps.dt.tz_localize(None)
