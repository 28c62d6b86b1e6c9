"""The sidebar: observations, models, variable and methods."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..catalog import CARDS
from ..figures.style import model_colour
from ..state.view import View
from ..workspaces.workspace import Workspace
from . import editor
from .controls import Control, Controls, aria, choices, select
from .regions import Region


def sidebar(view: View, controls: Controls) -> Region:
    models = controls.set("models", list(view.models))
    variable = controls.set("variable", view.variable)
    methods = controls.set("methods", list(view.methods))

    parts = [
        editor.observation_picker(view, controls),
        editor.fields(view, controls),
        editor.save_buttons(view),
    ]
    return Region(
        "sidebar",
        _sidebar,
        view.workspace,
        models,
        variable,
        methods,
        parts=parts,
        class_name="sidebar",
    )


def _sidebar(
    workspace: Workspace,
    models: Control,
    variable: Control,
    methods: Control,
    *observation_parts: Any,
) -> Any:
    chips = [
        html.Span(
            dmc.Chip(label, value=label, size="xs", icon=""),
            title=entry.description,
            className="model-chip",
            style={"--model": model_colour(slot)},
        )
        for slot, (label, entry) in enumerate(workspace.models.items())
    ]
    group = dmc.ChipGroup(chips, multiple=True, **models.props)
    labels = {name: known.label for name, known in workspace.variables.items()}
    return [
        *observation_parts,
        _section(
            "Models", html.Div(group, className="chips", role="group", **aria(label="Models"))
        ),
        _section("Variable", select(variable, labels, **aria(label="Variable"))),
        _section(
            "Methods",
            dmc.MultiSelect(
                data=choices({key: method.name for key, method in CARDS.items()}),
                size="xs",
                maxDropdownHeight=420,
                placeholder="Add…",
                **methods.props,
                **aria(label="Methods"),
            ),
        ),
    ]


def _section(title: str, body: Any) -> html.Div:
    return html.Div([html.H2(title), body], className="section")
