"""A stored workspace's models: what each is, and what it still needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..figures.style import model_colour
from ..workspaces.loader import LoadedWorkspace
from ..workspaces.stored import StoredWorkspace
from .controls import Control, Controls, aria, button, dot, icon
from .data import drop_zone, table
from .regions import Region


@dataclass(frozen=True)
class _ModelRow:
    label: str
    #: Its place on the board, if it has one.
    slot: int | None
    what: str
    version: str
    problem: str
    score: str
    need: str
    address: str
    #: The columns in their order, where that is asked for.
    order: Control | None


def section(stored: StoredWorkspace, loaded: LoadedWorkspace, controls: Controls) -> Region:
    slots = {label: slot for slot, label in enumerate(stored.workspace.models)}
    rows = []
    for place, status in enumerate(loaded.models):
        record, model = status.record, status.model
        asks_order = status.need == "order"
        order = controls.set(f"workspace:order:{place}", [*record.columns]) if asks_order else None
        version = model and model.file.version
        rows.append(
            _ModelRow(
                record.label,
                slots.get(record.label),
                f"{model.name}, {status.task}" if model else "",
                "scikit-learn {}.{}".format(*version) if version else "",
                status.problem,
                status.score,
                status.need,
                f"workspaces/{stored.key}/files/{record.file.id}",
                order,
            )
        )
    columns = [] if loaded.reading is None else list(loaded.reading.frame.columns)
    unconfined = any(status.model and not status.model.confined for status in loaded.models)
    arguments = (rows, columns, stored.folder.policy.downloads, unconfined)
    return Region("workspace-models", _section, *arguments, class_name="part")


def _section(
    rows: Sequence[_ModelRow], columns: list[str], downloads: bool, unconfined: bool
) -> Any:
    cells = [_cells(row, columns, downloads) for row in rows]
    warning = "Some of these run with access to your files and network."
    return [
        html.H2("Models"),
        table(["Model", "What it is", "On this table", "File"], cells) if cells else None,
        html.P(warning, className="data-note") if unconfined else None,
        drop_zone(
            "Drop model files here", "joblib, pickle, skops, or XGBoost’s and LightGBM’s own files"
        ),
    ]


def _cells(row: _ModelRow, columns: list[str], downloads: bool) -> list[Any]:
    label = row.label
    state: list[Any] = [
        html.P(row.problem, className="problem") if row.problem else row.score or "Ready"
    ]
    if row.need == "libraries" and not downloads:
        state.append(
            "Fit it with the installed version, or ask whoever runs this server to allow downloads."
        )
    elif row.need == "libraries":
        state.append(button("Set up a matching environment", "workspace:fetch", label, "primary"))
    if row.order:
        picker = dmc.MultiSelect(
            data=columns,
            searchable=True,
            limit=200,
            hidePickedOptions=True,
            withPillsReorder=True,
            size="xs",
            **row.order.props,
            **aria(label=f"Columns of {label}, in order"),
        )
        state += [picker, button("Confirm this order", "workspace:confirm", label, "primary")]
    download = html.A("Download", href=row.address, download="", **aria(label=f"Download {label}"))
    remove = button(
        icon("bin"),
        "workspace:remove",
        label,
        data_confirm=f"Remove “{label}”?",
        aria_label=f"Remove {label}",
    )
    name: Any = label if row.slot is None else [dot(model_colour(row.slot)), label]
    return [
        html.B(name),
        [html.Div(row.what), html.Div(row.version, className="hint") if row.version else None],
        html.Div(state, className="state"),
        html.Div([download, remove], className="actions"),
    ]
