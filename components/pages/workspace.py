"""The page of a stored workspace: its models, and fitting more."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain import InputError
from ...explain.models import training
from ..figures.style import model_colour
from ..formatting.phrases import counted, joined
from ..state.view import View
from ..workspaces.loader import Checked, Opened
from ..workspaces.stored import Desk
from . import table_preview
from .controls import Controls, aria, button, dot, icon
from .data import drop_zone, table
from .regions import Region


def desk_page(desk: Desk, view: View, controls: Controls) -> Region:
    opened = desk.opened
    status = Region(
        "desk-status",
        (desk.busy and desk.doing, desk.message),
        lambda: _status(desk),
        class_name="status",
    )
    parts = [_head(desk, controls), status]
    if opened is not None:
        parts += [
            _models(desk, opened, controls),
            _fitting(opened, controls),
            table_preview.section(opened, view, controls),
        ]
    return Region(
        "page", ("desk", desk.key), lambda *made: html.Main(made, className="document"), parts
    )


def _head(desk: Desk, controls: Controls) -> Region:
    title = controls.set("desk:title", desk.title)
    usable, whole = bool(desk.workspace.models), desk.manifest is not None

    def build() -> Any:
        question = "Delete this workspace, with its copies of the table and the models?"
        return [
            dmc.TextInput(
                debounce=True, className="title", **title, **aria(label="Workspace name")
            ),
            button("Open the board", "page", "board", "primary") if usable else None,
            html.A("Export", href=f"workspaces/{desk.key}/export", className="quiet", download="")
            if whole
            else None,
            button("Delete", "desk:delete", data_confirm=question),
        ]

    return Region("desk-head", (usable, whole), build, class_name="desk-head")


def _status(desk: Desk) -> Any:
    working = html.P([dmc.Loader(size="xs"), desk.doing], role="status") if desk.busy else None
    return [
        working,
        html.P(desk.message, className="problem", role="alert") if desk.message else None,
    ]


def _models(desk: Desk, opened: Opened, controls: Controls) -> Region:
    orders = {
        place: controls.set(f"desk:order:{place}", list(model.stored.columns))
        for place, model in enumerate(opened.models)
        if model.need == "order"
    }
    slots = {label: slot for slot, label in enumerate(desk.workspace.models)}

    def row(place: int, model: Checked) -> list[Any]:
        label = model.stored.label
        what = [html.Div(", ".join([model.model.name, model.task]))] if model.model else []
        if model.model and model.model.file.version:
            what.append(
                html.Div("scikit-learn {}.{}".format(*model.model.file.version), className="hint")
            )
        state: list[Any] = [
            html.P(model.problem, className="problem") if model.problem else model.score or "Ready"
        ]
        if model.need == "libraries" and not desk.shelf.rules.downloads:
            state.append(
                "Fit it with the installed version, or ask whoever runs this server to allow "
                "downloads."
            )
        elif model.need == "libraries":
            state.append(button("Set up a matching environment", "desk:fetch", label, "primary"))
        if model.need == "order" and opened.reading is not None:
            picker = dmc.MultiSelect(
                data=list(opened.reading.frame.columns),
                searchable=True,
                limit=200,
                hidePickedOptions=True,
                withPillsReorder=True,
                size="xs",
                **orders[place],
                **aria(label=f"Columns of {label}, in order"),
            )
            state += [picker, button("Confirm this order", "desk:confirm", label, "primary")]
        download = html.A(
            "Download",
            href=f"workspaces/{desk.key}/files/{model.stored.file.id}",
            download="",
            **aria(label=f"Download {label}"),
        )
        remove = button(
            icon("bin"),
            "desk:remove",
            label,
            data_confirm=f"Remove “{label}”?",
            aria_label=f"Remove {label}",
        )
        name: Any = [dot(model_colour(slots[label])), label] if label in slots else label
        return [
            html.B(name),
            what,
            html.Div(state, className="state"),
            html.Div([download, remove], className="actions"),
        ]

    def build() -> Any:
        rows = [row(place, model) for place, model in enumerate(opened.models)]
        loose = any(model.model and not model.model.confined for model in opened.models)
        return [
            html.H2("Models"),
            table(["Model", "What it is", "On this table", "File"], rows) if rows else None,
            html.P(
                "Some of these run with access to your files and network.", className="data-note"
            )
            if loose
            else None,
            drop_zone(
                "Drop model files here",
                "joblib, pickle, skops, or XGBoost’s and LightGBM’s own files",
            ),
        ]

    key = [(m.stored.label, m.stored.file.id, m.problem, m.task, m.score) for m in opened.models]
    return Region("desk-models", key, build, class_name="part")


def _fitting(opened: Opened, controls: Controls) -> Region:
    words = _fitting_words(opened)
    ready = opened.y is not None

    def build() -> Any:
        buttons = [
            button(key, "desk:fit", [key], title=kind.description, aria_label=f"Fit {key}")
            for key, kind in training.KINDS.items()
        ]
        every = button("Fit all six", "desk:fit", list(training.KINDS), "primary")
        return [
            html.H2("No model yet? Fit some here"),
            html.P(words, className="hint"),
            html.Div([every, *buttons], className="actions") if ready else None,
        ]

    return Region("desk-fitting", words, build, class_name="part")


def _fitting_words(opened: Opened) -> str:
    if opened.y is None or opened.reading is None:
        return "Choose the target below first: the column that the models should predict."
    try:
        task = "the class in" if opened.has_classes else "the number in"
    except InputError as error:
        return str(error)
    words = f"They predict {task} “{opened.y.name}”, and are fitted on three quarters of the rows. "
    if opened.held_out is None:
        words += "The board then uses the other quarter."
    else:
        words += f"The board uses the other {counted(len(opened.held_out), 'row')}."
    if left := opened.unusable:
        named = [f"“{name}”" for name in left[:6]] + ([f"{len(left) - 6} more"] if left[6:] else [])
        words += f" Left out as dates, names or constants: {joined(named)}."
    return words
