"""The language for picking rows: words, values and conditions such as `age>60 class=1st`."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..errors import InputError
from .variables import Variable

Columns = Sequence[tuple[Variable, pd.Series]]
#: From a typed word to the number that it means, or else to text.
NumberReader = Callable[[str], float | str]
COMPARISONS = {
    **dict.fromkeys(("<=", "=<", "≤"), operator.le),
    **dict.fromkeys((">=", "=>", "≥"), operator.ge),
    "<": operator.lt,
    ">": operator.gt,
    **dict.fromkeys(("=", "=="), operator.eq),
    **dict.fromkeys(("!=", "<>", "≠"), operator.ne),
}
_SIGN = r"(?:[<>=≤≥≠]|!(?==))"
QUOTED = r'"(?:[^"]|"")*"'
_WORD = rf"(?:{QUOTED}|(?!{_SIGN})\S)+"
_TERM = re.compile(rf"(?=\S)({_WORD})?(?:\s*((?:{_SIGN}\s*)+)({_WORD})?)?")


class Term(NamedTuple):
    """Its parts as they were typed, with any quotation marks. A word alone has no sign."""

    word: str
    sign: str
    value: str


def terms(text: str) -> Iterator[Term]:
    for found in _TERM.finditer(text):
        word, sign, value = found.groups("")
        sign = "".join(sign.split())
        if sign and (not word.strip('"') or sign not in COMPARISONS):
            raise no_condition(found[0].strip())
        yield Term(word, sign, value)


def no_condition(text: str) -> InputError:
    return InputError(
        f"“{text}” is no condition. Write a column, then one of "
        "=, !=, <, <=, > and >=, then a value."
    )


def matching_rows(columns: Columns, text: str, read_number: NumberReader) -> Bools:
    """Which rows match every term.

    A term is the start of a word in a level, a value, a row's number, or a condition such as
    `age>60` or `class=1st`. Quotation marks hold words together.
    """
    numbers = np.arange(len(columns[0][1])) + 1
    row = re.fullmatch(r"row\s*(\d[\d,]{0,15})", text.strip(), re.IGNORECASE)
    if row and not isinstance(number := read_number(row[1]), str):
        return numbers == number
    found = np.ones(len(numbers), dtype=bool)
    for term in terms(text):
        word, sign, value = term.word.strip('"'), term.sign, term.value.strip('"')
        if value:
            found &= _condition(columns, word, sign, value, read_number(value))
        elif not sign:
            number = read_number(word)
            anywhere = numbers == (0 if isinstance(number, str) else number)
            for variable, column in columns:
                with suppress(InputError):
                    anywhere |= _holds(variable, column, word, number)
            found &= anywhere
    return found


def _condition(columns: Columns, name: str, sign: str, word: str, number: float | str) -> Bools:
    wanted, compare = name.casefold(), COMPARISONS[sign]
    named = [c for c in columns if wanted in (c[0].name.casefold(), c[0].label.casefold())]
    named += [c for c in columns if c[0].label.casefold().startswith(wanted)]
    if not named:
        raise InputError(f"No column is called “{name}”.")
    variable, column = named[0]
    if compare in (operator.eq, operator.ne):
        return _holds(variable, column, word, number) == (compare is operator.eq)
    if variable.has_levels:
        raise InputError(f"{variable.label} has levels, so compare it with = or !=.")
    return compare(variable.encode(column), _code(variable, word, number))


def _code(variable: Variable, word: str, number: float | str) -> float:
    return variable.parse(number if variable.kind == "numeric" else word)


def _holds(variable: Variable, column: pd.Series, word: str, number: float | str) -> Bools:
    if word.casefold() == "missing" and (variable.has_missing or not variable.has_levels):
        return column.isna().to_numpy()
    if variable.has_levels:
        # From the start of a word only: "male" must not find "female".
        start = re.compile(rf"(?<!\w){re.escape(word)}", re.IGNORECASE)
        codes = range(len(variable.levels))
        return column.isin(
            [variable.levels[c] for c in codes if start.search(variable.text(c))]
        ).to_numpy()
    code = _code(variable, word, number)
    return np.isclose(variable.encode(column), code, rtol=1e-7, atol=0)
