"""Finding rows by what they hold."""

import operator
import re
from functools import lru_cache

import numpy as np
import pandas as pd

from ...explain import InputError
from ...explain.arrays import Bools, Ints
from ...explain.data.variables import Variable, describe
from ..workspaces.workspace import Workspace

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_WORD = r'"[^"]+"|[^\s<>=]+'
_TERM = re.compile(rf"({_WORD})(?:\s*(<=|>=|<|>|=)\s*({_WORD})?)?")


@lru_cache(maxsize=8)
def search(workspace: Workspace, text: str) -> Ints:
    """The positions of the rows that match every term.

    A term is the start of a word in a level, a value, a row's number, or a condition such as
    `age>60` or `class=1st`. Quotation marks hold words together.
    """
    columns = [(v, workspace.data[name]) for name, v in workspace.variables.items()]
    if workspace.y is not None:
        columns.append((describe(workspace.y, workspace.target_label), workspace.y))
    found = np.full(len(workspace.data), workspace.rows is None)
    found[[] if workspace.rows is None else workspace.rows] = True
    if workspace.names is not None and text:
        columns.append((describe(workspace.names, as_levels=True), workspace.names))
    if row := re.fullmatch(r"row\s*(\d{1,12})", text.strip(), re.IGNORECASE):
        return np.flatnonzero(found & (np.arange(len(found)) + 1 == int(row[1])))
    for term in _TERM.finditer(text):
        word, sign, value = (part.strip('"') for part in term.groups(""))
        if value:
            found &= _condition(columns, word, sign, value)
        elif not sign:
            anywhere = np.arange(len(found)) + 1 == (int(word[:18]) if word.isdecimal() else 0)
            for variable, column in columns:
                anywhere |= _holds(variable, column, word)
            found &= anywhere
    return np.flatnonzero(found)


def _condition(
    columns: list[tuple[Variable, pd.Series]], name: str, sign: str, value: str
) -> Bools:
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
