"""Sets of yes-or-no columns that stand for the levels of one variable."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed

#: The level of the rows that have none of a set's columns.
OTHER = "(other)"
#: Columns that need not cover all rows are a set only if, unrelated, they would overlap this often.
_MIN_EXPECTED_OVERLAPS = 5
_YES = ("1", "1.0", "true")


@dataclass(frozen=True)
class DummySet:
    name: str
    #: By column, its level.
    levels: Mapping[str, str]

    def column(self, frame: pd.DataFrame) -> pd.Series:
        flags = frame[list(self.levels)].to_numpy(dtype=float)
        counts = flags.sum(axis=1)
        if not np.isin(flags, (0, 1)).all() or counts.max(initial=0) > 1:
            raise InputError(f"At most one of {listed(self.levels)} can be 1, and the others 0.")
        names = np.array([*self.levels.values(), OTHER], dtype=object)
        places = np.where(counts, flags.argmax(axis=1), -1)
        return pd.Series(names[places], frame.index, "str", self.name)

    def value(self, values: Mapping[str, Any]) -> str:
        """The level of one observation that is given in the set's columns."""
        chosen = [level for c, level in self.levels.items() if str(values.get(c)).lower() in _YES]
        return "+".join(chosen) or OTHER


def find_sets(frame: Mapping[str, pd.Series], taken: Iterable[str]) -> list[DummySet]:
    """Columns of 0 and 1 whose names share a start, and of which no row has two."""
    by_prefix: dict[str, list[str]] = {}
    for name in frame:
        if re.search(r".[_=].", name) and _is_flag(frame[name]):
            for separator in re.finditer(r"(?<=.)[_=](?=.)", name):
                by_prefix.setdefault(name[: separator.start()], []).append(name)
    sets, used = [], set(taken)
    grouped: set[str] = set()
    # The largest sets first and, of two with the same columns, the one with the longer name.
    for prefix, columns in sorted(
        by_prefix.items(), key=lambda item: (-len(item[1]), -len(item[0]))
    ):
        if len(columns) < 2 or prefix in used or grouped.intersection(columns):
            continue
        flags = np.column_stack([frame[column].to_numpy(dtype=float) for column in columns])
        counts, shares = flags.sum(axis=1), flags.mean(axis=0)
        overlaps = len(flags) * (shares.sum() ** 2 - (shares**2).sum()) / 2
        if counts.max() == 1 and (counts.min() == 1 or overlaps >= _MIN_EXPECTED_OVERLAPS):
            levels = {column: column[len(prefix) + 1 :] for column in columns}
            sets.append(DummySet(prefix, levels))
            grouped.update(columns)
    return sets


def _is_flag(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf" and all(
        part.isin((0, 1)).all() for part in (column.iloc[:100], column)
    )
