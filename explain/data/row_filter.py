"""The language for picking rows: words, values and conditions such as `age>60 class=1st`."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..errors import InputError
from .variables import Variable

Columns = Sequence[tuple[Variable, pd.Series]]
_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_WORD = r'"[^"]+"|[^\s<>=]+'
_TERM = re.compile(rf"({_WORD})(?:\s*(<=|>=|<|>|=)\s*({_WORD})?)?")


def matching_rows(columns: Columns, text: str) -> Bools:
    """Which rows match every term.

    A term is the start of a word in a level, a value, a row's number, or a condition such as
    `age>60` or `class=1st`. Quotation marks hold words together.
    """
    numbers = np.arange(len(columns[0][1])) + 1
    if row := re.fullmatch(r"row\s*(\d{1,12})", text.strip(), re.IGNORECASE):
        return numbers == int(row[1])
    found = np.ones(len(numbers), dtype=bool)
    for term in _TERM.finditer(text):
        word, sign, value = (part.strip('"') for part in term.groups(""))
        if value:
            found &= _condition(columns, word, sign, value)
        elif not sign:
            anywhere = numbers == (int(word[:18]) if word.isdecimal() else 0)
            for variable, column in columns:
                anywhere |= _holds(variable, column, word)
            found &= anywhere
    return found


def _condition(columns: Columns, name: str, sign: str, value: str) -> Bools:
    wanted = name.casefold()
    named = [c for c in columns if wanted in (c[0].name.casefold(), c[0].label.casefold())]
    named += [c for c in columns if c[0].label.casefold().startswith(wanted)]
    if not named:
        raise InputError(f"No column is called “{name}”.")
    variable, column = named[0]
    if sign == "=":
        return _holds(variable, column, value)
    if variable.has_levels:
        raise InputError(f"{variable.label} has levels, so compare it with =.")
    return _COMPARISONS[sign](variable.encode(column), variable.parse(value))


def _holds(variable: Variable, column: pd.Series, word: str) -> Bools:
    if word.casefold() == "missing" and variable.has_missing:
        return column.isna().to_numpy()
    if variable.has_levels:
        # From the start of a word only: "male" must not find "female".
        start = re.compile(rf"(?<!\w){re.escape(word)}", re.IGNORECASE)
        codes = range(len(variable.levels))
        return column.isin(
            [variable.levels[c] for c in codes if start.search(variable.text(c))]
        ).to_numpy()
    try:
        return np.isclose(variable.encode(column), variable.parse(word), rtol=1e-7, atol=0)
    except InputError:
        return np.zeros(len(column), dtype=bool)
