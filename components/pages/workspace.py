"""The page of a stored workspace: its models, and fitting more."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain import InputError
from ...explain.models import training
from ..figures.style import model_colour
from ..formatting.phrases import counted, joined
from ..state.view import View
from ..workspaces.loader import LoadedWorkspace, ModelStatus
from ..workspaces.stored import StoredWorkspace
from . import table_preview
from .controls import Controls, aria, button, dot, icon
from .data import drop_zone, table
from .regions import Region


def workspace_page(stored: StoredWorkspace, view: View, controls: Controls) -> Region:
    loaded = stored.loaded
    status = Region(
        "workspace-status",
        (stored.busy and stored.doing, stored.message),
        lambda: _status(stored),
        class_name="status",
    )
    parts = [_head(stored, controls), status]
    if loaded is not None:
        parts += [
            _models(stored, loaded, controls),
            _fitting(loaded, controls),
            table_preview.section(loaded, view, controls),
        ]
    return Region(
        "page",
        ("workspace", stored.key),
        lambda *made: html.Main(made, className="document"),
        parts,
    )


def _head(stored: StoredWorkspace, controls: Controls) -> Region:
    title = controls.set("workspace:title", stored.title)
    usable, whole = bool(stored.workspace.models), stored.manifest is not None

    def build() -> Any:
        question = "Delete this workspace, with its copies of the table and the models?"
        return [
            dmc.TextInput(
                debounce=True, className="title", **title, **aria(label="Workspace name")
            ),
            button("Open the board", "page", "board", "primary") if usable else None,
            html.A("Export", href=f"workspaces/{stored.key}/export", className="quiet", download="")
            if whole
            else None,
            button("Delete", "workspace:delete", data_confirm=question),
        ]

    return Region("workspace-head", (usable, whole), build, class_name="workspace-head")


def _status(stored: StoredWorkspace) -> Any:
    working = html.P([dmc.Loader(size="xs"), stored.doing], role="status") if stored.busy else None
    return [
        working,
        html.P(stored.message, className="problem", role="alert") if stored.message else None,
    ]


def _models(stored: StoredWorkspace, loaded: LoadedWorkspace, controls: Controls) -> Region:
    orders = {
        place: controls.set(f"workspace:order:{place}", list(model.record.columns))
        for place, model in enumerate(loaded.models)
        if model.need == "order"
    }
    slots = {label: slot for slot, label in enumerate(stored.workspace.models)}

    def row(place: int, model: ModelStatus) -> list[Any]:
        label = model.record.label
        what = [html.Div(", ".join([model.model.name, model.task]))] if model.model else []
        if model.model and model.model.file.version:
            what.append(
                html.Div("scikit-learn {}.{}".format(*model.model.file.version), className="hint")
            )
        state: list[Any] = [
            html.P(model.problem, className="problem") if model.problem else model.score or "Ready"
        ]
        if model.need == "libraries" and not stored.folder.policy.downloads:
            state.append(
                "Fit it with the installed version, or ask whoever runs this server to allow "
                "downloads."
            )
        elif model.need == "libraries":
            state.append(
                button("Set up a matching environment", "workspace:fetch", label, "primary")
            )
        if model.need == "order" and loaded.reading is not None:
            picker = dmc.MultiSelect(
                data=list(loaded.reading.frame.columns),
                searchable=True,
                limit=200,
                hidePickedOptions=True,
                withPillsReorder=True,
                size="xs",
                **orders[place],
                **aria(label=f"Columns of {label}, in order"),
            )
            state += [picker, button("Confirm this order", "workspace:confirm", label, "primary")]
        download = html.A(
            "Download",
            href=f"workspaces/{stored.key}/files/{model.record.file.id}",
            download="",
            **aria(label=f"Download {label}"),
        )
        remove = button(
            icon("bin"),
            "workspace:remove",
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
        rows = [row(place, model) for place, model in enumerate(loaded.models)]
        loose = any(model.model and not model.model.confined for model in loaded.models)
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

    key = [(m.record.label, m.record.file.id, m.problem, m.task, m.score) for m in loaded.models]
    return Region("workspace-models", key, build, class_name="part")


def _fitting(loaded: LoadedWorkspace, controls: Controls) -> Region:
    words = _fitting_words(loaded)
    ready = loaded.y is not None

    def build() -> Any:
        buttons = [
            button(key, "workspace:fit", [key], title=kind.description, aria_label=f"Fit {key}")
            for key, kind in training.KINDS.items()
        ]
        every = button("Fit all six", "workspace:fit", list(training.KINDS), "primary")
        return [
            html.H2("No model yet? Fit some here"),
            html.P(words, className="hint"),
            html.Div([every, *buttons], className="actions") if ready else None,
        ]

    return Region("workspace-fitting", words, build, class_name="part")


def _fitting_words(loaded: LoadedWorkspace) -> str:
    if loaded.y is None or loaded.reading is None:
        return "Choose the target below first: the column that the models should predict."
    try:
        task = "the class in" if loaded.has_classes else "the number in"
    except InputError as error:
        return str(error)
    words = f"They predict {task} “{loaded.y.name}”, and are fitted on three quarters of the rows. "
    if loaded.held_out is None:
        words += "The board then uses the other quarter."
    else:
        words += f"The board uses the other {counted(len(loaded.held_out), 'row')}."
    if left := loaded.unusable:
        named = [f"“{name}”" for name in left[:6]] + ([f"{len(left) - 6} more"] if left[6:] else [])
        words += f" Left out as dates, names or constants: {joined(named)}."
    return words
