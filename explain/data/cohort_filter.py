"""The row finder's language, read exactly: a cohort holds the rows that were meant, or is refused.

The finder answers while one types, so it takes the start of a word and skips an unfinished term.
"""

import difflib
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..errors import InputError, listed
from .row_filter import COMPARISONS, QUOTED, no_condition, terms
from .variables import DAY, Variable, loosely

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_VALUE = re.compile(rf'{QUOTED}(?=,|$)|[^,"][^,]*')
_TRUTHS = {"yes": True, "1": True, "no": False, "0": False}


@dataclass(frozen=True)
class Condition:
    #: A column or, where there is no sign, a level of some column.
    name: str
    sign: str
    #: As it was typed.
    value: str

    @property
    def is_equality(self) -> bool:
        return COMPARISONS[self.sign] in (operator.eq, operator.ne)

    @property
    def is_negated(self) -> bool:
        return COMPARISONS[self.sign] is operator.ne

    @property
    def values(self) -> list[str]:
        """Those that commas part."""
        parts = _VALUE.findall(self.value)
        if ",".join(parts) != self.value:
            raise InputError(
                f"“{self.name}{self.sign}{self.value}” is unfinished. Close each quotation mark, "
                "and write several values as a,b with no space."
            )
        return [_unquoted(part) for part in parts]


def conditions(text: str) -> list[Condition]:
    if not isinstance(text, str) or not text.strip():
        raise InputError("A cohort needs a condition as text, such as age>60.")
    found = []
    for word, sign, value in terms(text):
        if sign and not value:
            raise InputError(f"“{word}{sign}” is unfinished. Add a value.")
        if not sign and word.casefold() in ("or", "|", "||"):
            raise InputError("All conditions must hold. For any of some levels, write class=a,b.")
        if sign or word.casefold() not in ("and", "&", "&&"):
            found.append(Condition(_unquoted(word), sign, value))
    if not found:
        raise no_condition(text.strip())
    return found


def quoted(text: str) -> str:
    """A column's name or a level as a condition must have it."""
    plain = re.fullmatch(r'[^\s<>=≤≥≠!,"]+', text)
    return text if plain else '"' + text.replace('"', '""') + '"'


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(QUOTED, text) else text


def find_column(word: str, labels: Mapping[str, str], own_words: Sequence[str]) -> str | None:
    """The column that a word names, or None for one of `own_words`. `labels` are by name."""
    if word in labels:
        return word
    wanted = loosely(word)
    found = [name for name in labels if loosely(name) == wanted]
    found = found or [name for name, label in labels.items() if loosely(label) == wanted]
    if not found and wanted in own_words:
        return None
    found = found or [n for n, label in labels.items() if loosely(label).startswith(f"{wanted}_")]
    if len(found) > 1:
        raise InputError(f"“{word}” may mean {listed(found)}. Write the whole name.")
    if not found:
        hint = _hint(word, [*labels, *own_words])
        raise InputError(f"No column is called “{word}”. {hint}")
    return found[0]


def _hint(word: str, known: Sequence[str]) -> str:
    close = [text for text in known if text.casefold().startswith(word.casefold())]
    close = close or difflib.get_close_matches(word, known[:5000], 1)
    return f"Is {quoted(close[0])} meant?" if len(close) == 1 else f"Use one of {listed(known)}."


def find_level(word: str, variables: Iterable[Variable]) -> Variable:
    """The one variable of which a word alone is a level."""
    found = [variable for variable in variables if _level_codes(variable, word)]
    if len(found) > 1:
        raise InputError(
            f"“{word}” is a level of {listed(variable.label for variable in found)}. "
            f"Name the column, as in {quoted(found[0].name)}={quoted(word)}."
        )
    if not found:
        raise no_condition(word)
    return found[0]


def holds(condition: Condition, variable: Variable, codes: Floats) -> Bools:
    """For which of a variable's codes the condition holds. A missing value differs from any."""
    if not condition.is_equality:
        return _compared(condition, variable, codes)
    found = np.zeros(len(codes), dtype=bool)
    for word in _alternatives(condition, variable):
        if levels := _level_codes(variable, word):
            found |= np.isin(codes, levels)
        elif word.casefold() == "missing":
            found |= np.isnan(codes)
        elif variable.has_levels:
            raise _no_level(variable, word)
        else:
            values, code = _comparable(variable, codes, word)
            found |= values == code
    return found != condition.is_negated


def _alternatives(condition: Condition, variable: Variable) -> list[str]:
    if "," in condition.value and _level_codes(variable, condition.value):
        return [condition.value]
    values, typed = condition.values, condition.value
    doubtful = _THOUSANDS.fullmatch(typed) or (
        not variable.whole and re.fullmatch(r"-?\d+,\d+", typed)
    )
    if variable.kind == "numeric" and doubtful:
        several = ",".join(f'"{value}"' for value in values)
        raise InputError(
            f"“{typed}” may be one number or several. Write one number with no comma, or {several}."
        )
    return values


def _compared(condition: Condition, variable: Variable, codes: Floats) -> Bools:
    compare, values = COMPARISONS[condition.sign], condition.values
    word = ",".join(values)
    if not variable.has_levels:
        return compare(*_comparable(variable, codes, word))
    places = np.where(np.isnan(codes), -1, codes).astype(np.intp)
    if variable.kind != "boolean" and all(isinstance(v, Real) for v in variable.levels):
        numbers = np.array([*variable.levels, np.nan], dtype=float)
        return compare(numbers, read_number(word, variable.label))[places]
    if not getattr(variable.dtype, "ordered", False):
        raise InputError(f"{variable.label} has levels, so compare it with = or !=.")
    if not (levels := _level_codes(variable, word)):
        raise _no_level(variable, word)
    return compare(codes, levels[0])


def _comparable(variable: Variable, codes: Floats, word: str) -> tuple[Floats, float]:
    """The codes and a word's, at the same precision: a day is the whole day."""
    if variable.kind == "numeric":
        number = read_number(word, variable.label)
        single = str(variable.dtype).lower() == "float32" and abs(number) < 3e38
        return codes, float(np.float32(number)) if single else number
    start = variable.parse(word)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", word):
        end = variable.parse(pd.Timestamp(word) + pd.Timedelta(DAY, "us"))
        codes = np.where((start <= codes) & (codes < end), start, codes)
    return codes, start


def read_number(word: str, label: str) -> float:
    plain = word.replace("−", "-")
    try:
        number = float(plain.replace(",", "") if _THOUSANDS.fullmatch(plain) else plain)
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise InputError(f"{label} must be a number such as 12.5, not “{word}”.")
    return number


def _level_codes(variable: Variable, word: str) -> list[int]:
    """The levels that are spelled so or, if there is none, so but for case and spaces around."""
    texts = [variable.text(code) for code in range(len(variable.levels))]
    if word in texts:
        return [code for code, text in enumerate(texts) if text == word]
    wanted = word.strip().casefold()
    if variable.kind == "boolean":
        wanted = str(_TRUTHS.get(wanted, wanted)).casefold()
    spellings = (wanted, wanted.removesuffix(".0"))
    return [code for code, text in enumerate(texts) if text.strip().casefold() in spellings]


def _no_level(variable: Variable, word: str) -> InputError:
    texts = [variable.text(code) for code in range(len(variable.levels))]
    return InputError(f"{variable.label} has no level “{word}”. {_hint(word, texts)}")
