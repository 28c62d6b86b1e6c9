"""Small pieces of English."""

import math
from collections.abc import Iterable, Sequence

from ...explain.data.variables import Variable
from ...explain.outcome import Outcome
from ...explain.results import Result, Setting
from . import units


def joined(items: Iterable[str], word: str = "and") -> str:
    *leading, last = items
    return f"{', '.join(leading)} {word} {last}" if leading else last


def some_of(items: Sequence[str], most: int = 3) -> str:
    """The first few: "a, b, c and 4 more"."""
    return joined([*items[:most], *[f"{len(items) - most} more"] * (len(items) > most)])


def among(result: Result, clause: str, lead: str = "among") -> str:
    """A clause as a sentence, which begins with the result's cohort if it has one."""
    return units.capital(f"{lead} {result.cohort}, {clause}." if result.cohort else f"{clause}.")


def stop(outcome: Outcome, values: Sequence[float], unit: bool = True) -> str:
    """Predictions after "from" or "to", where a span with a "to" of its own would be misread."""
    if " to " not in units.levels(outcome, values, unit=False):
        return units.levels(outcome, values, unit)
    low, high = units.level(outcome, min(values)), units.levels(outcome, [max(values)], unit)
    return f"between {low} and {high}"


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
