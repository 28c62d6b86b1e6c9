"""Picking rows by their columns and by what the model says of them, and naming those rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints
from .data import cohort_filter
from .data.cohort_filter import Condition
from .data.row_filter import COMPARISONS
from .data.variables import Variable, describe, level_text, loosely
from .errors import InputError
from .model_on_data import ModelOnData
from .outcome import class_position

MODEL_WORDS = ("prediction", "decision", "correct")
_YES_OR_NO = describe(pd.Series([False, True], name="correct"))


@dataclass(frozen=True)
class CohortName:
    name: str = ""
    #: What has narrowed it since it was named.
    condition: str = ""

    def narrowed(self, name: str | None, condition: str) -> "CohortName":
        if name := " ".join(str(name or "").split()):
            return CohortName(name)
        if not condition.strip():
            return CohortName()
        return replace(self, condition=f"{self.condition} {condition.strip()}".strip())

    def phrase(self, count: int) -> str:
        of = f" of “{self.name}”" if self.name else ""
        which = of + (f" with {self.condition}" if self.condition else "")
        return f"the {count:,} {'' if which else 'chosen '}row{'s' * (count != 1)}{which}"


def matching(ex: ModelOnData, text: str) -> Ints:
    """The positions of those of the explained rows that meet every condition."""
    rows, of_model = ex.rows, []
    for condition in cohort_filter.conditions(text):
        if not condition.sign:
            variable = cohort_filter.find_level(condition.name, _variables_with_levels(ex))
            condition = Condition(variable.name, "=", cohort_filter.quoted(condition.name))
        name = cohort_filter.find_column(condition.name, _labels(ex), MODEL_WORDS)
        if name is None:
            of_model.append(condition)
        else:
            variable, column = _column(ex, name)
            rows = rows[cohort_filter.holds(condition, variable, variable.encode(column)[rows])]
    # These come last, so that the model is asked about as few rows as can be.
    for condition in of_model:
        rows = ex.usable_among(rows)
        test = {"prediction": _prediction, "decision": _decision, "correct": _correct}
        rows = rows[test[loosely(condition.name)](ex, condition, rows)]
    return rows


def _target_name(ex: ModelOnData) -> str:
    return "target" if ex.y is None or ex.y.name is None else str(ex.y.name)


def _labels(ex: ModelOnData) -> dict[str, str]:
    names = [*ex.dataset.names, *([] if ex.y is None else [_target_name(ex)])]
    return {name: ex.dataset.schema.labels.get(name, name) for name in names}


def _column(ex: ModelOnData, name: str) -> tuple[Variable, pd.Series]:
    if name in ex.dataset.names:
        return ex.dataset.schema[name], ex.dataset.column(name)
    assert ex.y is not None
    # A class that no row has is no mistake.
    more = ex.classes if ex.classes and set(ex.y.dropna().unique()) <= set(ex.classes) else ()
    return describe(ex.y.rename(name), ex.target.label, more_levels=more), ex.y


def _variables_with_levels(ex: ModelOnData) -> list[Variable]:
    """Those whose levels are words: a number alone could be anything."""
    found = []
    for name in _labels(ex):
        column = ex.dataset.column(name) if name in ex.dataset.names else ex.y
        if column is not None and column.dtype.kind == "O":
            try:
                found.append(_column(ex, name)[0])
            except InputError:
                continue
    return found


def _prediction(ex: ModelOnData, condition: Condition, rows: Ints) -> Bools:
    """On the model's own scale, so that a cohort is the same in chances and in log-odds."""
    word, is_chance = ",".join(condition.values), ex.model.scale == "probability"
    if is_chance and word.endswith("%"):
        percent = cohort_filter.read_number(word[:-1], "The prediction")
        number = float(f"{percent / 100:.15g}")
    else:
        number = cohort_filter.read_number(word, "The prediction")
    if is_chance and not 0 <= number <= 1:
        example = number if 1 < number <= 100 and not word.endswith("%") else 30
        start = f"prediction{condition.sign}"
        raise InputError(
            f"The prediction is a chance, so it cannot be {word}. "
            f"Write {start}{example:g}% or {start}{example / 100:g}."
        )
    return COMPARISONS[condition.sign](ex.bound.outputs(rows)[:, ex.output], number)


def _decision(ex: ModelOnData, condition: Condition, rows: Ints) -> Bools:
    _require_classes(ex, condition)
    spelled = {level_text(label) for label in ex.classes}
    words = [condition.value] if condition.value in spelled else condition.values
    wanted = [class_position(ex.classes, word) for word in words]
    return np.isin(ex.decisions_at(rows), wanted) != condition.is_negated


def _correct(ex: ModelOnData, condition: Condition, rows: Ints) -> Bools:
    """A row whose target is unknown is neither right nor wrong."""
    _require_classes(ex, condition)
    observed: Floats = ex.observed[rows]
    right = (ex.decisions_at(rows) == observed).astype(float)
    try:
        return cohort_filter.holds(condition, _YES_OR_NO, right) & ~np.isnan(observed)
    except InputError:
        raise InputError("Write correct=yes or correct=no.") from None


def _require_classes(ex: ModelOnData, condition: Condition) -> None:
    if not ex.classes:
        raise InputError(
            f"“{condition.name}” is for a classifier, and {ex.label} predicts a number. "
            "Use a condition such as prediction>10."
        )
    if not condition.is_equality:
        raise InputError(f"Compare “{condition.name}” with = or !=.")
