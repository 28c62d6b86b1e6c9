"""The dialog in which variables are fixed or limited for suggestions."""

import math
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain import InputError
from ...explain.data.variables import Variable
from ...explain.methods.counterfactuals import bounds
from ..state.view import View
from .controls import Controls, aria, segments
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
    more = f"For one of the other {len(variables) - len(rows)}, choose it as the variable first."

    def build(*made: Any) -> Any:
        return [*made, html.P(more, className="hint") if len(rows) < len(variables) else None]

    return Region("dialog-body", ("limits", view.workspace.revision), build, rows)


def _row(position: int, variable: Variable, rule: Any, controls: Controls) -> Region:
    ranged = isinstance(rule, tuple)
    chosen = controls.set(f"limit:{position}:rule", "range" if ranged else rule)
    problem = None
    try:
        if ranged and len(rule) == 2:
            bounds(variable, math.nan, rule)
    except InputError as error:
        problem = str(error)
    ends = [
        controls.set(
            f"limit:{position}:{side}",
            "" if end is None else end,
            error=problem if side == "to" else None,
        )
        for side, end in zip(("from", "to"), rule if ranged else (), strict=False)
    ]
    rules = dict(list(_RULES.items())[: 2 if variable.has_levels else None])

    def inputs() -> Any:
        made = []
        usual = (variable.low, variable.high)
        for control, side, end in zip(ends, ("from", "to"), usual, strict=False):
            props = {"size": "xs", "placeholder": f"{side} {variable.text(end)}", **control}
            props |= aria(label=f"{variable.label} {side}")
            dated = variable.kind == "date"
            made.append(
                dmc.TextInput(inputProps={"type": "date"}, **props)
                if dated
                else dmc.NumberInput(hideControls=True, **props)
            )
        return made

    def build(fields: Any) -> Any:
        return [html.Span(variable.title), segments(chosen, rules, variable.label), fields]

    part = Region(f"range-{position}", ranged, inputs, class_name="range")
    return Region(f"limit-{position}", None, build, [part], "limit")
