"""A file's cells as they were written, for the columns that reading has tidied.

A model may have been fitted on those very spellings. They travel in the table's `attrs`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .variables import as_text

_KEY = "whyboard.originals"
#: What pandas reads as missing.
PANDAS_MISSING = frozenset(
    "|#N/A|#N/A N/A|#NA|-NaN|-nan|<NA>|N/A|NA|NULL|NaN|None|n/a|nan|null".split("|")  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class Original:
    written: pd.Series
    #: What it was read as, or None for a column that was left out.
    tidy: pd.Series | None


class _Attribute(str):
    """pandas copies `attrs` at every step and saves them as JSON, so this passes for a text."""

    columns: Mapping[str, Original] = {}

    def __deepcopy__(self, memo: Any) -> "_Attribute":
        return self


def attach(frame: pd.DataFrame, columns: Mapping[str, Original]) -> None:
    if columns:
        frame.attrs[_KEY] = attribute = _Attribute("spellings")
        attribute.columns = columns


def originals_of(frame: pd.DataFrame) -> Mapping[str, Original]:
    return getattr(frame.attrs.get(_KEY), "columns", {})


def written(frame: pd.DataFrame, name: str, levels: Collection[Any] = ()) -> pd.Series | None:
    """A column as pandas reads it, except that `levels` are never missing.

    None if the table does not have it, or if its rows or values have changed since it was read.
    """
    original = originals_of(frame).get(name)
    if original is None or not frame.index.isin(original.written.index).all():
        return None
    tidy = original.tidy
    if tidy is not None and not (name in frame and tidy[frame.index].equals(frame[name])):
        return None
    values = original.written[frame.index].rename(name)
    if tidy is None:
        return values
    return as_text(values.mask(values.isin(PANDAS_MISSING - set(levels))))
