"""Conditions that are picked with a click, and how each goes into a cohort's text or out of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from ...explain import InputError
from ...explain.arrays import Floats
from ...explain.data.cohort_filter import Condition, conditions, quoted
from ...explain.data.variables import Variable, describe, level_text
from ..formatting import units
from ..formatting.json_values import as_json
from ..workspaces.workspace import Workspace

MAX_COLUMNS, MAX_LEVELS = 40, 10
_SIGNS = {"<=": "up to", ">": "over"}


@dataclass(frozen=True)
class Pick:
    label: str
    column: str
    sign: str
    value: str


@cached(WeakKeyDictionary(), key=lambda workspace: workspace, lock=Lock())
def picks(workspace: Workspace) -> list[tuple[str, list[Pick]]]:
    """Headings with their picks: the decision, the target, the variables, and other columns."""
    names, found = workspace.dataset.names, []
    if workspace.classes and "decision" not in names:
        classes = [level_text(label) for label in workspace.classes][:MAX_LEVELS]
        found.append(("Decision", [Pick(text, "decision", "=", text) for text in classes]))
    if workspace.classes and workspace.y is not None and "correct" not in names:
        ways = {"right": "yes", "wrong": "no"}
        found.append(("Decided", [Pick(text, "correct", "=", v) for text, v in ways.items()]))
    for variable, codes in _columns(workspace):
        if choices := list(
            _levels(variable, codes) if variable.has_levels else _cuts(variable, codes)
        ):
            found.append((units.capital(variable.title), choices))
    return found


def _columns(workspace: Workspace) -> Iterator[tuple[Variable, Floats]]:
    dataset, y = workspace.dataset, workspace.y
    target = [] if y is None else ["target" if y.name is None else str(y.name)]
    for name in list(dict.fromkeys([*target, *workspace.columns, *dataset.names]))[:MAX_COLUMNS]:
        with suppress(InputError):
            if name in dataset.names:
                variable, column = dataset.schema[name], dataset.column(name)
            else:
                assert y is not None
                variable, column = describe(y.rename(name), workspace.target_label), y
            if name in target and workspace.classes:
                variable = describe(column.rename(name), workspace.target_label, as_levels=True)
            codes = variable.encode(
                column if workspace.rows is None else column.iloc[workspace.rows]
            )
            yield variable, codes[np.isfinite(codes)]


def _levels(variable: Variable, codes: Floats) -> Iterator[Pick]:
    """The most frequent. A column of identifiers has none that is worth a click."""
    counts = np.bincount(codes.astype(int))
    frequent = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    for code in sorted(code for code in frequent if 1 < counts[code] < len(codes)):
        yield Pick(variable.text(code), variable.name, "=", variable.text(code))


def _cuts(variable: Variable, codes: Floats) -> Iterator[Pick]:
    """At the quartiles. Each holds other rows than the rest."""
    if not len(codes):
        return
    low, middle, high = np.quantile(codes, [0.25, 0.5, 0.75], method="lower")
    seen = {(True, 0), (False, 0), (True, len(codes)), (False, len(codes))}
    for sign, cut in (("<=", low), ("<=", middle), (">", middle), (">", high)):
        if variable.kind == "numeric" and not variable.whole:
            cut = float(f"{cut:.3g}")
        if (key := (sign == ">", int((codes <= cut).sum()))) not in seen:
            seen.add(key)
            text = str(as_json(variable, variable.value(cut))).removesuffix(".0")
            yield Pick(f"{_SIGNS[sign]} {variable.text(cut)}", variable.name, sign, text)


def _parsed(text: str) -> list[Condition]:
    return conditions(text) if text.strip() else []


def picked(text: str) -> set[tuple[str, str, str]]:
    """The columns, signs and values that a cohort's text holds."""
    with suppress(InputError):
        return {(c.name, c.sign, value) for c in _parsed(text) for value in c.values}
    return set()


def toggled(text: str, column: str, sign: str, value: str) -> str:
    """Levels of one column add up to “any of”. A cut replaces the column's other on its side."""
    parsed = _parsed(text)
    same = [v for c in parsed if (c.name, c.sign) == (column, sign) for v in c.values]
    values = [v for v in same if v != value] if value in same else [*same * (sign == "="), value]
    terms = [
        f"{quoted(c.name)}{c.sign}{c.value}" for c in parsed if (c.name, c.sign) != (column, sign)
    ]
    if values:
        terms.append(f"{quoted(column)}{sign}{','.join(map(quoted, values))}")
    return " ".join(terms)
