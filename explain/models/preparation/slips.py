"""Slips in steps that someone typed, which would otherwise run and give other predictions."""

import ast
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

import pandas as pd

from ...errors import InputError, listed
from ..model import Model
from .formula import Line
from .steps import Preparation

_MAX_LEVELS = 1_000


def refuse_slips(model: Model, table: pd.DataFrame, preparation: Preparation) -> None:
    given, lines = preparation.inputs, preparation.lines
    if isinstance(model.inputs, tuple) and given != model.inputs and {*given} == {*model.inputs}:
        raise InputError(
            f"inputs() has the model's columns in another order. Its own is {listed(model.inputs)}."
        )
    read = {name for line in lines for name in line.reads}
    for name in (line.targets[0] for line in lines if len(line.targets) == 1):
        if name not in read and name not in table and (meant := _like(name, read & {*table})):
            raise InputError(f"A step makes “{name}”, which nothing uses. Did you mean “{meant}”?")
    named: dict[str, set[str]] = {}
    made = set[str]()
    for line in lines:
        for name, level in _named_levels(line):
            if name in table and name not in made:
                named.setdefault(name, set()).add(level)
        made.update(line.targets)
    for name, levels in named.items():
        present = set(map(str, table[name].dropna().unique()[:_MAX_LEVELS]))
        known = {str(v) for j, n in enumerate(given) if n == name for v in model.levels.get(j, ())}
        unnamed = {level.casefold().strip(): level for level in present - levels}
        for level in sorted(levels - present - known):
            if meant := unnamed.get(level.casefold().strip()):
                raise InputError(f"No row has “{level}” in “{name}”. Did you mean “{meant}”?")


def _like(name: str, names: set[str]) -> str | None:
    folded = {other.casefold(): other for other in names}
    return next(map(folded.get, get_close_matches(name.casefold(), folded, 1, 0.85)), None)


def _named_levels(line: Line) -> Iterator[tuple[str, str]]:
    """The texts in a line that reads one column, where they stand for its levels."""
    for node in (node for argument in line.arguments for node in ast.walk(argument)):
        parts: Sequence[ast.AST | None] = node.keys if isinstance(node, ast.Dict) else []
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Name):
            parts = [part for other in node.comparators for part in ast.walk(other)]
        for part in parts if len(set(line.reads)) == 1 else ():
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                yield line.reads[0], part.value
