"""The part of the sidebar in which observations are chosen, edited and saved."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain.data.variables import Variable
from ..state.actions import MAX_NAME_LENGTH, MISSING, is_unsaved
from ..state.observations import Observation, called
from ..state.view import View
from .controls import Controls, aria, button, icon, segments, select
from .regions import Region

#: Of more variables than this, the first few and the selected one get a field.
MAX_FIELDS = 30
MAX_LISTED_LEVELS = 500


def observation_picker(view: View, controls: Controls) -> Region:
    names = list(
        dict.fromkeys([*view.workspace.observations, *view.saved, *view.edits, *view.observations])
    )
    shown = controls.set("observations", list(view.observations))
    pair = view.observations if len(view.observations) > 1 else ()
    editing = controls.set("editing", view.editing) if pair else {}

    def chips() -> Any:
        group = dmc.ChipGroup(
            [dmc.Chip(called(n, view.workspace), value=n, size="xs") for n in names],
            multiple=True,
            **shown,
        )
        return html.Div(group, className="chips", role="group", **aria(label="Observations"))

    def switch() -> Any:
        labels = {name: f"Edit {called(name, view.workspace)}" for name in pair}
        return segments(editing, labels, "Observation to edit", fullWidth=True) if pair else None

    def build(chips: Any, switch: Any) -> Any:
        links = [button("Find a row…", "dialog", "rows", "link"), button("New", "new", kind="link")]
        return [
            html.Div([html.H2("Observations"), *links], className="section-head"),
            chips,
            switch,
        ]

    parts = [Region("observation-chips", names, chips), Region("editing", pair, switch)]
    return Region("chooser", None, build, parts, "section")


def fields(view: View, controls: Controls) -> Region:
    observation = view.observation(view.editing)
    ready = filter(None, (view.workspace.models[label].ready for label in view.models))
    unseen = {
        name: text for ex in ready for name, text in ex.unseen_levels(observation.typed).items()
    }
    variables = list(enumerate(view.workspace.variables.values()))
    shown = [(j, v) for j, v in variables if j < MAX_FIELDS or v.name == view.variable]
    makers = [
        _field(j, variable, observation, unseen.get(variable.name), controls)
        for j, variable in shown
    ]
    more = f"To edit one of the other {len(variables) - len(shown)}, choose it as the variable."

    def build() -> Any:
        hint = [html.P(more, className="hint")] if len(shown) < len(variables) else []
        return [*(make() for make in makers), *hint]

    return Region(
        "fields", (view.workspace.revision, [j for j, _ in shown]), build, class_name="fields"
    )


def save_buttons(view: View) -> Region:
    """Reset, save and delete."""
    changed = bool(view.observation(view.editing).changed)
    own = view.editing in view.saved or is_unsaved(view)

    def build(extra: Any) -> Any:
        name = dmc.TextInput(
            id="save-name",
            placeholder="Save as…",
            size="xs",
            inputProps={"maxLength": MAX_NAME_LENGTH},
            **aria(label="Name to save this observation under"),
        )
        return [name, button("Save", "save", data_input="save-name"), extra]

    def extra() -> Any:
        reset = button("Reset", "reset", aria_disabled=str(not changed).lower())
        question = f"Delete “{view.editing}”?"
        delete = button(
            icon("bin"), "delete", data_confirm=question, aria_label="Delete", title="Delete"
        )
        return [reset, delete] if own else reset

    return Region(
        "keeping", None, build, [Region("undoing", (changed, own, view.editing), extra)], "keeping"
    )


def _field(
    position: int,
    variable: Variable,
    observation: Observation,
    stranger: str | None,
    controls: Controls,
) -> Callable[[], Any]:
    """Record a field's props, and return what builds it."""
    name, typed = f"field:{position}", observation.typed[variable.name]
    error = observation.errors.get(variable.name)
    code = math.nan if error else variable.parse(typed)
    outside = not variable.has_levels and (code < variable.low or code > variable.high)
    known = f"{variable.text(variable.low)} to {variable.text(variable.high)}" if outside else ""
    props = {
        "error": error or stranger,
        "description": f"Outside the data, {known}." if outside else None,
        "className": "field changed" if variable.name in observation.changed else "field",
    }
    labelled = {
        "label": variable.title,
        "inputWrapperOrder": ["label", "input", "description", "error"],
    }
    if variable.has_levels and len(variable.levels) <= MAX_LISTED_LEVELS:
        levels = {text: text for text in map(variable.text, range(len(variable.levels)))}
        levels |= {MISSING: "(missing)"} if variable.has_missing else {}
        value = None if error else MISSING if typed is None else variable.text(code)
        return partial(select, controls.set(name, value, **props), levels, **labelled)
    props["placeholder"] = (
        "missing" if typed is None else "YYYY-MM-DD" if variable.kind == "date" else ""
    )
    control = (
        controls.set(name, "" if typed is None else typed, **props) | labelled | {"size": "xs"}
    )
    step = _step(variable)
    low, high = math.floor(variable.low / step) * step, math.ceil(variable.high / step) * step
    slides = variable.kind == "numeric" and variable.low < variable.high
    place = low if math.isnan(code) else min(max(code, low), high)
    slider = controls.set(f"slider:{position}", place) if slides else {}

    def build() -> Any:
        if variable.kind == "numeric":
            parts = [dmc.NumberInput(hideControls=True, step=step, **control)]
        elif variable.kind == "date" and variable.whole:
            parts = [dmc.TextInput(inputProps={"type": "date"}, **control)]
        else:
            parts = [dmc.TextInput(debounce=400, **control)]
        if slides:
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
                    **slider,
                )
            )
        if variable.has_missing:
            parts.append(button(f"Set {variable.label} to missing", name, MISSING, "link"))
        digits = max(len(variable.text(end)) for end in (variable.low, variable.high))
        return html.Div(parts, className=f"field-group {variable.kind}", style={"--digits": digits})

    return build


def _step(variable: Variable) -> float:
    """A power of ten that gives a slider 40 to 400 stops."""
    extent = variable.high - variable.low
    step = 10.0 ** math.floor(math.log10(extent / 40)) if extent else 1
    return max(step, 1) if variable.whole else step
