"""The dialog in which variables are fixed or limited for suggestions."""

import math
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain import InputError
from ...explain.data.variables import Variable
from ...explain.methods.counterfactuals import bounds
from ..formatting.typed_numbers import ambiguity
from ..state.view import View
from .controls import Control, Controls, aria, number_input, segments
from .regions import Region

#: Of more variables than this, the first few, the selected one and those with a rule are listed.
MAX_LISTED = 60
_RULES = {"free": "Free", "fixed": "Fixed", "up": "Only up", "down": "Only down", "range": "Range"}


def dialog(view: View, controls: Controls) -> Region:
    limits = view.option_values("counterfactuals")["limits"]
    variables = list(enumerate(view.workspace.variables.values()))
    rows = [
        _row(j, v, limits.get(v.name, "free"), controls)
        for j, v in variables
        if j < MAX_LISTED or v.name == view.variable or v.name in limits
    ]
    return Region("dialog-body", _dialog, len(variables) - len(rows), parts=rows)


def _dialog(hidden: int, *rows: Any) -> Any:
    more = f"For one of the other {hidden}, choose it as the variable first."
    ranges = "Every suggestion keeps to a range, even if the present value is outside it."
    return [
        html.P(ranges, className="hint"),
        *rows,
        html.P(more, className="hint") if hidden else None,
    ]


def _row(position: int, variable: Variable, rule: Any, controls: Controls) -> Region:
    ranged = isinstance(rule, tuple)
    chosen = controls.set(f"limit:{position}:rule", "range" if ranged else rule)
    problem = None
    try:
        if ranged and len(rule) == 2:
            bounds(variable, math.nan, rule)
    except InputError as error:
        problem = ambiguity(rule[0]) or ambiguity(rule[1]) or str(error)
    ends = [
        controls.set_number(
            f"limit:{position}:{side}", end, error=problem if side == "to" else None
        )
        for side, end in zip(("from", "to"), rule if ranged else (), strict=False)
    ]
    part = Region(f"range-{position}", _range, variable, ends, class_name="range")
    return Region(f"limit-{position}", _rule, variable, chosen, parts=[part], class_name="limit")


def _rule(variable: Variable, chosen: Control, fields: Any) -> Any:
    rules = dict(list(_RULES.items())[: 2 if variable.has_levels else None])
    return [html.Span(variable.title), segments(chosen, rules, variable.label), fields]


def _range(variable: Variable, ends: Sequence[Control]) -> Any:
    fields = []
    usual = (variable.low, variable.high)
    for control, side, end in zip(ends, ("from", "to"), usual, strict=False):
        props = aria(label=f"{variable.label} {side}")
        props["placeholder"] = f"{side} {variable.text(end)}"
        fields.append(
            dmc.TextInput(size="xs", inputProps={"type": "date"}, **props, **control.props)
            if variable.kind == "date"
            else number_input(control, percent=variable.unit == "%", **props)
        )
    return fields
