"""A stored workspace's tables, once it has several, and those that are offered to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import html

from ..formatting.phrases import counted
from ..workspaces.further_tables import TableReview
from ..workspaces.loaded import LoadedWorkspace
from ..workspaces.manifest import MAIN, StoredTable
from ..workspaces.stored import StoredWorkspace
from ..workspaces.table_files import TableOutcome
from . import table_preview
from .controls import Control, Controls, aria, button, icon
from .regions import Region


@dataclass(frozen=True)
class _TableRow:
    key: str
    id: str
    name: str
    file_name: str
    file_id: str
    is_training: bool
    is_on_board: bool


def offers(stored: StoredWorkspace, loaded: LoadedWorkspace) -> Region:
    waiting = [(table.id, table.file.name) for table in loaded.manifest.further if table.is_offered]
    return Region("workspace-offers", _offers, stored.key, waiting, class_name="part")


def _offers(key: str, waiting: Sequence[tuple[str, str]]) -> Any:
    def offer(id: str, name: str) -> html.Div:
        # uploads.js sends this one, as it ends in another workspace like any upload.
        data: dict[str, Any] = {"data-offered": id, "data-into": key}
        answers = [
            button("Add it to this workspace", f"workspace:add_table:{id}", kind="primary"),
            html.Button("Start a new workspace", className="quiet", type="button", **data),
            button(icon("bin"), f"workspace:remove_table:{id}", aria_label=f"Remove {name}"),
        ]
        words: list[Any] = [html.B(name), " has this workspace’s columns. Where does it belong?"]
        body = [html.P(words), html.Div(answers, className="actions")]
        return html.Div(body, className="data-note ask", role="group", **aria(label=name))

    return [offer(*table) for table in waiting] or None


def section(stored: StoredWorkspace, loaded: LoadedWorkspace, controls: Controls) -> Region:
    tables = loaded.manifest.tables if table_preview.has_several(loaded) else ()
    parts = [_entry(stored, loaded, table, controls) for table in tables if not table.is_offered]
    return Region("workspace-tables", _section, parts=parts, class_name="part")


def _section(*parts: Any) -> Any:
    return [html.H2("Tables"), *parts] if parts else None


def _entry(
    stored: StoredWorkspace, loaded: LoadedWorkspace, table: StoredTable, controls: Controls
) -> Region:
    review, shown = stored.reviews.get(table.id), []
    if table.id == MAIN:
        scores = tuple((m.record.label, m.score) for m in loaded.models if m.score)
        review = TableReview(TableOutcome(loaded.reading), models=scores)
    elif review is not None:
        outcome = review.outcome
        shown = table_preview.reading_selects(
            table.reading, outcome.reading, outcome.sheets, controls, table.id
        )
    reading = review and review.outcome.reading
    usable = bool(review and reading and not review.problem and stored.workspace.models)
    file = table.file
    row = _TableRow(stored.key, table.id, table.name, file.name, file.id, table.is_training, usable)
    facts = file.name + (f", {counted(len(reading.frame), 'row')}" if reading else "")
    name = controls.set(f"workspace:table_name:{table.id}", table.name)
    ambiguity = review and review.outcome.ambiguity
    asked = (ambiguity.question, list(ambiguity.choices)) if ambiguity else None
    said = (review.problem, review.notes, review.models) if review else ("", (), ())
    done = reading.notes[:12] if reading and table.id != MAIN else []
    parts = [
        Region(f"table-{table.id}-head", _head, row, name, facts, class_name="actions"),
        Region(f"table-{table.id}-notes", _notes, table.id, asked, *said, class_name="notes"),
        Region(f"table-{table.id}-reading", _reading, shown, done),
    ]
    return Region(f"table-{table.id}", _parts, parts=parts, class_name="table-entry")


def _parts(*parts: Any) -> Any:
    return list(parts)


def _head(row: _TableRow, name: Control, facts: str) -> Any:
    address = "?" + urlencode({"example": row.key, "table": row.name})
    going: dict[str, Any] = {"data-action": "go", **aria(label=f"Open {row.name} on the board")}
    file = f"workspaces/{row.key}/files/{row.file_id}"
    remove = button(
        icon("bin"),
        f"workspace:remove_table:{row.id}",
        data_confirm=f"Remove “{row.name}”?",
        aria_label=f"Remove {row.name}",
    )
    return [
        dmc.TextInput(
            debounce=True, size="xs", **name.props, **aria(label=f"Name of {row.file_name}")
        ),
        html.Span(facts, className="muted facts"),
        table_preview.training_box(row.id, row.is_training),
        html.A("Open", href=address, **going) if row.is_on_board else None,
        html.A("Download", href=file, download="", **aria(label=f"Download {row.name}")),
        html.Span("Main", className="source") if row.id == MAIN else remove,
    ]


def _notes(
    id: str,
    asked: tuple[str, Sequence[str]] | None,
    problem: str,
    notes: Sequence[str],
    models: Sequence[tuple[str, str]],
) -> Any:
    scores = [html.Span([html.B(label), f" {words}"]) for label, words in models]
    parts = [
        table_preview.question(*asked, f"workspace:answer:{id}") if asked else None,
        html.P(problem, className="problem") if problem else None,
        html.P(scores, className="scores") if scores else None,
        *(html.P(note, className="hint") for note in notes),
    ]
    return [part for part in parts if part is not None] or None


def _reading(shown: Sequence[table_preview.Select], notes: Sequence[str]) -> Any:
    if not shown:
        return None
    body = [
        *(html.P(note, className="hint") for note in notes),
        html.Div(table_preview.selects(shown), className="settings"),
    ]
    parts = [html.Summary("How it is read"), html.Div(body, className="part")]
    return html.Details(parts, className="folded")
