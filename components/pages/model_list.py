"""A stored workspace's models: what each is, and what it still needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dash import html

from ..figures.style import model_colour
from ..workspaces.loaded import LoadedWorkspace
from ..workspaces.stored import StoredWorkspace
from .controls import aria, button, dot, icon
from .data import drop_zone, table
from .regions import Region
from .table_preview import has_several

_WAITING = {
    "guess": "It waits for you to accept a guess, below.",
    "steps": "It needs a step that Whyboard could not work out. See below.",
    "mapping": "It works, but not with this target. See below.",
}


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


def section(stored: StoredWorkspace, loaded: LoadedWorkspace) -> Region:
    slots = {label: slot for slot, label in enumerate(stored.workspace.models)}
    rows = []
    for status in loaded.models:
        record, model = status.record, status.model
        version = model and model.file.version
        rows.append(
            _ModelRow(
                record.label,
                slots.get(record.label),
                f"{model.name}, {status.task}" if model else "",
                "scikit-learn {}.{}".format(*version) if version else "",
                _WAITING.get(status.need, status.problem),
                status.score,
                status.need,
                f"workspaces/{stored.key}/files/{record.file.id}",
            )
        )
    companions = {
        f.name: f"workspaces/{stored.key}/files/{f.id}" for f in loaded.manifest.companions
    }
    unconfined = any(status.model and not status.model.confined for status in loaded.models)
    where = "On the main table" if has_several(loaded) else "On this table"
    arguments = (rows, companions, stored.folder.policy.downloads, unconfined, where)
    return Region("workspace-models", _section, *arguments, class_name="part")


def _section(
    rows: Sequence[_ModelRow],
    companions: Mapping[str, str],
    downloads: bool,
    unconfined: bool,
    where: str,
) -> Any:
    cells = [_cells(row, downloads) for row in rows]
    warning = "Some of these run with access to your files and network."
    return [
        html.H2("Models"),
        table(["Model", "What it is", where, "File"], cells) if cells else None,
        _companions(companions) if companions else None,
        html.P(warning, className="data-note") if unconfined else None,
        drop_zone(
            "Drop models here, with what was saved beside them",
            "Files, a folder or a zip: the model, its scalers, encoders and lists of columns",
        ),
    ]


def _companions(addresses: Mapping[str, str]) -> Any:
    files = [
        html.Span(
            [
                html.A(name, href=address, download=""),
                button(
                    icon("bin"),
                    "workspace:remove_file",
                    name,
                    data_confirm=f"Remove “{name}”?",
                    aria_label=f"Remove {name}",
                ),
            ],
            className="companion",
        )
        for name, address in addresses.items()
    ]
    return html.Div([html.Span("Saved with them:", className="muted"), *files], className="actions")


def _cells(row: _ModelRow, downloads: bool) -> list[Any]:
    label = row.label
    state: list[Any] = [
        html.P(row.problem, className="muted" if row.need in _WAITING else "problem")
        if row.problem
        else row.score or "Ready"
    ]
    if row.need == "libraries" and not downloads:
        state.append(
            "Fit it with the installed version, or ask whoever runs this server to allow downloads."
        )
    elif row.need == "libraries":
        state.append(button("Set up a matching environment", "workspace:fetch", label, "primary"))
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
