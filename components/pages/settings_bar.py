"""The settings that serve every card: cohort, table, groups, threshold and wanted outcome."""

from collections.abc import Sequence
from typing import Any

from dash import html

from ...explain.results import Decision
from ..compute.query import QueryResults
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted
from ..state.settings import percent_text
from ..state.view import View
from ..workspaces.workspace import Workspace
from .controls import Control, Controls, button, number_input, select
from .regions import Region


def row_count(workspace: Workspace) -> int:
    return len(workspace.dataset if workspace.rows is None else workspace.rows)


def settings_bar(
    view: View,
    controls: Controls,
    size: QueryResults,
    decisions: Sequence[LabelledResult[Decision]],
) -> Region:
    workspace, title = view.workspace, view.cohort_title(view.cohort)
    if not view.cohort:
        title = f"all {counted(row_count(workspace), 'row')}"
    elif answers := size.answers["average"]:
        title += f" ({counted(answers[0].result.rows_given, 'row')})"
    beside = view.versus and view.cohort_title(view.versus)
    parts = [
        Region("cohort", _cohort, title, bool(view.cohort), beside, class_name="bar-item"),
        Region(
            "other-settings",
            _others,
            view.threshold is not None,
            len(view.groups),
            class_name="bar-item",
        ),
    ]
    table = controls.set("table", workspace.table) if len(workspace.tables) > 1 else None
    threshold = None
    if workspace.classes:
        own = {labelled.result.threshold for labelled in decisions}
        [only] = own if len(own) == 1 else [None]
        threshold = controls.set(
            "threshold",
            "" if view.threshold is None else percent_text(view.threshold),
            placeholder="own" if only is None else units.threshold(only).removesuffix("%"),
        )
    return Region(
        "settings", _bar, workspace.tables, table, threshold, parts=parts, class_name="setting-bar"
    )


def _bar(
    tables: Sequence[str],
    table: Control | None,
    threshold: Control | None,
    cohort: Any,
    others: Any,
) -> Any:
    names = dict(zip(tables, tables, strict=True))
    return [
        cohort,
        table and select(table, names, label="Table", className="bar-item table-picker"),
        html.Span(className="gap"),
        threshold
        and number_input(
            threshold,
            ends=(0, 100),
            percent=True,
            label="Threshold (%)",
            className="bar-item threshold",
        ),
        others,
    ]


def _cohort(title: str, is_set: bool, beside: str) -> Any:
    parts: list[Any] = [
        html.Span("Compared with"),
        button(
            title,
            "dialog",
            "cohort",
            "quiet set" if is_set else "quiet",
            title=title,
            aria_haspopup="dialog",
        ),
    ]
    if is_set:
        parts.append(button("×", "cohort", "", "link", aria_label="Compare with all rows"))
    if beside:
        parts += [
            html.Span("beside"),
            button(beside, "dialog", "cohort", "quiet set", title=beside, aria_haspopup="dialog"),
            button("×", "versus", "", "link", aria_label="Show one cohort only"),
        ]
    return parts


def _others(has_threshold: bool, groups: int) -> Any:
    own = button("Use the model’s own", "threshold", None, "link")
    return [
        own if has_threshold else None,
        button("Wanted outcome…", "dialog", "decision", "link"),
        button(f"{counted(groups, 'group')}…" if groups else "Groups…", "dialog", "groups", "link"),
    ]
