"""Small pieces of English."""

import math
from collections.abc import Iterable

from ...explain.data.variables import Variable
from ...explain.results import Setting


def joined(items: Iterable[str], word: str = "and") -> str:
    *leading, last = items
    return f"{', '.join(leading)} {word} {last}" if leading else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def value_with_unit(variable: Variable, code: float) -> str:
    return with_unit(variable, variable.text(code))


def with_unit(variable: Variable, text: str) -> str:
    # A long unit is on the field and the axis, and would bury the sentence.
    if text == "missing" or not 0 < len(variable.unit) <= 8:
        return text
    return f"{text}%" if variable.unit == "%" else f"{text} {variable.unit}"


def term_name(term: Iterable[Setting]) -> str:
    return " & ".join(setting.variable.label for setting in term)


def settings(term: Iterable[Setting]) -> str:
    """Variables with their values: "Age (17 years)"."""
    return " with ".join(f"{s.variable.label} ({with_unit(s.variable, s.text)})" for s in term)


def rounded(variable: Variable, code: float) -> float:
    """A grid point without the digits that are too fine to see on the variable's axis."""
    extent = variable.high - variable.low
    if variable.kind != "numeric" or not extent or math.isnan(code):
        return code
    return round(code, max(2 - math.floor(math.log10(extent)), 0))


def contrasted(parts: Iterable[str]) -> str:
    """What different models say, in clauses that hold commas of their own."""
    said = list(parts)
    return ", but ".join(said) if len(said) < 3 else f"{'; '.join(said[:-1])}; and {said[-1]}"
