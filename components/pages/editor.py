"""The part of the sidebar in which observations are chosen, edited and saved."""

import math
from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain.data.variables import Variable
from ..state.actions import MAX_NAME_LENGTH, MISSING, is_unsaved
from ..state.observations import Observation, called
from ..state.view import View
from .controls import Control, Controls, aria, button, icon, number_input, segments, select
from .regions import Region

#: Of more variables than this, the first few and the selected one get a field.
MAX_FIELDS = 30
MAX_LISTED_LEVELS = 500


def observation_picker(view: View, controls: Controls) -> Region:
    names = list(
        dict.fromkeys([*view.workspace.observations, *view.saved, *view.edits, *view.observations])
    )
    labels = {name: called(name, view.workspace) for name in names}
    shown = controls.set("observations", list(view.observations))
    pair = {name: labels[name] for name in view.observations} if view.observations[1:] else {}
    editing = controls.set("editing", view.editing) if pair else None
    parts = [
        Region("observation-chips", _chips, shown, labels),
        Region("editing", _editing_switch, editing, pair),
    ]
    return Region("chooser", _picker, parts=parts, class_name="section")


def _picker(chips: Any, switch: Any) -> Any:
    links = [button("Find a row…", "dialog", "rows", "link"), button("New", "new", kind="link")]
    return [html.Div([html.H2("Observations"), *links], className="section-head"), chips, switch]


def _chips(control: Control, labels: Mapping[str, str]) -> Any:
    chips = [dmc.Chip(label, value=name, size="xs") for name, label in labels.items()]
    group = dmc.ChipGroup(chips, multiple=True, **control.props)
    return html.Div(group, className="chips", role="group", **aria(label="Observations"))


def _editing_switch(control: Control | None, pair: Mapping[str, str]) -> Any:
    labels = {name: f"Edit {label}" for name, label in pair.items()}
    return control and segments(control, labels, "Observation to edit", fullWidth=True)


def fields(view: View, controls: Controls) -> Region:
    observation = view.observation(view.editing)
    ready = filter(None, (view.workspace.models[label].ready for label in view.models))
    unseen = {
        name: text for ex in ready for name, text in ex.unseen_levels(observation.typed).items()
    }
    variables = list(enumerate(view.workspace.variables.values()))
    shown = [(j, v) for j, v in variables if j < MAX_FIELDS or v.name == view.variable]
    inputs = [(v, *_controls(j, v, observation, unseen.get(v.name), controls)) for j, v in shown]
    return Region("fields", _fields, inputs, len(variables) - len(shown), class_name="fields")


def _fields(inputs: Sequence[tuple[Variable, Control, Control | None]], hidden: int) -> Any:
    more = f"To edit one of the other {hidden}, choose it as the variable."
    return [*starmap(_field, inputs), *([html.P(more, className="hint")] if hidden else [])]


def save_buttons(view: View) -> Region:
    """Reset, save and delete."""
    changed = bool(view.observation(view.editing).changed)
    deletable = view.editing in view.saved or is_unsaved(view)
    undoing = Region("undoing", _undo_buttons, view.editing, changed, deletable)
    return Region("keeping", _save_field, parts=[undoing], class_name="keeping")


def _save_field(undo_buttons: Any) -> Any:
    name = dmc.TextInput(
        id="save-name",
        placeholder="Save as…",
        size="xs",
        inputProps={"maxLength": MAX_NAME_LENGTH},
        **aria(label="Name to save this observation under"),
    )
    return [name, button("Save", "save", data_input="save-name"), undo_buttons]


def _undo_buttons(name: str, changed: bool, deletable: bool) -> Any:
    reset = button("Reset", "reset", aria_disabled=str(not changed).lower())
    delete = button(
        icon("bin"), "delete", data_confirm=f"Delete “{name}”?", aria_label="Delete", title="Delete"
    )
    return [reset, delete] if deletable else reset


def _controls(
    position: int,
    variable: Variable,
    observation: Observation,
    unseen: str | None,
    controls: Controls,
) -> tuple[Control, Control | None]:
    """Those of a variable's field and, if it has one, of its slider."""
    name, typed = f"field:{position}", observation.typed[variable.name]
    error = observation.errors.get(variable.name)
    code = math.nan if error else variable.parse(typed)
    outside = not variable.has_levels and (code < variable.low or code > variable.high)
    known = f"{variable.text(variable.low)} to {variable.text(variable.high)}" if outside else ""
    props = {
        "error": error or unseen,
        "description": f"Outside the data, {known}." if outside else None,
        "className": "field changed" if variable.name in observation.changed else "field",
    }
    if _is_listed(variable):
        value = None if error else MISSING if typed is None else variable.text(code)
        return controls.set(name, value, **props), None
    props["placeholder"] = (
        "missing" if typed is None else "YYYY-MM-DD" if variable.kind == "date" else ""
    )
    control = controls.set_number(name, typed, **props)
    if variable.kind != "numeric" or not variable.low < variable.high:
        return control, None
    low, high = _slider_ends(variable)
    place = low if math.isnan(code) else min(max(code, low), high)
    return control, controls.set(f"slider:{position}", place)


def _field(variable: Variable, control: Control, slider: Control | None) -> Any:
    labelled: dict[str, Any] = {
        "label": variable.title,
        "inputWrapperOrder": ["label", "input", "description", "error"],
    }
    if _is_listed(variable):
        levels = {text: text for text in map(variable.text, range(len(variable.levels)))}
        levels |= {MISSING: "(missing)"} if variable.has_missing else {}
        return select(control, levels, **labelled)
    props, step = {**control.props, **labelled, "size": "xs"}, _step(variable)
    if variable.kind == "numeric":
        parts = [number_input(control, step, percent=variable.unit == "%", **labelled)]
    elif variable.kind == "date" and variable.whole:
        parts = [dmc.TextInput(inputProps={"type": "date"}, **props)]
    else:
        parts = [dmc.TextInput(debounce=400, **props)]
    if slider:
        low, high = _slider_ends(variable)
        parts.append(
            dmc.Slider(
                min=low,
                max=high,
                step=step,
                precision=max(0, -math.floor(math.log10(step))),
                label=None,
                size="xs",
                thumbSize=13,
                thumbLabel=f"{variable.label} slider",
                updatemode="drag",
                **slider.props,
            )
        )
    if variable.has_missing:
        parts.append(button(f"Set {variable.label} to missing", control.name, MISSING, "link"))
    digits = max(len(variable.text(end)) for end in (variable.low, variable.high))
    return html.Div(parts, className=f"field-group {variable.kind}", style={"--digits": digits})


def _is_listed(variable: Variable) -> bool:
    return variable.has_levels and len(variable.levels) <= MAX_LISTED_LEVELS


def _slider_ends(variable: Variable) -> tuple[float, float]:
    step = _step(variable)
    return math.floor(variable.low / step) * step, math.ceil(variable.high / step) * step


def _step(variable: Variable) -> float:
    """A power of ten that gives a slider 40 to 400 stops."""
    extent = variable.high - variable.low
    step = 10.0 ** math.floor(math.log10(extent / 40)) if extent else 1
    return max(step, 1) if variable.whole else step
