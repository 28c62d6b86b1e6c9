"""The page that describes a workspace's table and models."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dash import html

from ...explain.data.variables import Variable
from ..compute.jobs import Job
from ..figures.style import model_colour
from ..formatting.phrases import counted
from ..state.view import View
from ..workspaces.further_tables import level_notes
from ..workspaces.policy import Policy
from ..workspaces.workspace import Workspace
from .controls import Controls, button, dot
from .page import Page, Rendered, Window
from .recovery import Recovery, sections
from .regions import Region

#: For each kind of variable: the type that the table reader calls it, and its name on the page.
TYPES = {
    "numeric": ("number", "Number"),
    "categorical": ("category", "Category"),
    "boolean": ("boolean", "Yes or no"),
    "date": ("date", "Date"),
}
NEEDS_SECRET = (
    "This browser sees only the examples. To upload, or to open your own workspaces, open the "
    "whole link that Whyboard printed when it started."
)
_SHARED = "They are kept on the server, and no other visitor sees them."


@dataclass(frozen=True)
class DataPage(Page):
    view: View
    policy: Policy
    recovery: Recovery
    admitted: bool

    def render(self, jobs: Mapping[Hashable, Job], window: Window, controls: Controls) -> Rendered:
        workspace = self.view.workspace
        arguments = (workspace.main or workspace, self.policy, self.admitted)
        return Rendered([Region("page", _page, *arguments, parts=sections(self.recovery))])


def _page(workspace: Workspace, policy: Policy, admitted: bool, *recovery: Any) -> Any:
    rows, columns = len(workspace.dataset), len(workspace.columns)
    size = f"{counted(rows, 'row')}, {counted(columns, 'variable')}."
    variables = [
        [
            v.title,
            html.Code(v.name),
            TYPES[v.kind][1],
            values_in_words(v),
            f"{workspace.dataset.column(v.name).isna().sum():,}",
        ]
        for v in workspace.variables.values()
    ]
    models = [
        [[dot(model_colour(slot)), label], entry.description]
        for slot, (label, entry) in enumerate(workspace.models.items())
    ]
    return html.Main(
        [
            drop_zone(
                "Bring your own: drop a table and its models here",
                "Files, a folder or a zip: the table, the model, and its scalers and encoders. "
                f"{_SHARED if policy.is_visitor else 'They stay on this computer.'}",
            )
            if policy.uploads
            else None,
            None if admitted else html.P(NEEDS_SECRET, className="data-note"),
            *recovery,
            html.H1(workspace.title),
            html.P(workspace.description or size),
            html.P(workspace.note, className="data-note") if workspace.note else None,
            *_tables(workspace),
            html.H2("Variables"),
            table(["Variable", "Column", "Kind", "Values", "Missing"], variables),
            html.H2("Models"),
            table(["Model", "What it is"], models),
            html.P(f"Source: {workspace.source}", className="hint") if workspace.source else None,
        ],
        className="document",
    )


def _tables(main: Workspace) -> list[Any]:
    if not main.further:
        return []
    rows = []
    for workspace in map(main.on, main.tables):
        notes = level_notes(main.dataset, workspace.dataset, workspace.columns)
        if workspace.y is None and main.y is not None:
            notes.insert(0, "It has no target.")
        said = "The main table." if workspace is main else " ".join(notes)
        rows.append([workspace.table, f"{len(workspace.dataset):,}", said])
    return [html.H2("Tables"), table(["Table", "Rows", "Notes"], rows)]


def values_in_words(variable: Variable, count: int | None = None) -> str:
    """`count` is the number of levels, where the variable knows only some."""
    if not variable.has_levels:
        return f"{variable.text(variable.low)} to {variable.text(variable.high)}"
    texts = [variable.text(code)[:200] for code in range(min(len(variable.levels), 8))]
    more = (count or len(variable.levels)) - len(texts)
    return ", ".join(texts) + f" and {more:,} more" * (more > 0)


def table(head: Sequence[str], rows: Sequence[Sequence[Any]]) -> html.Div:
    body = [html.Tr([html.Td(cell) for cell in row]) for row in rows]
    made = html.Table([html.Thead(html.Tr([html.Th(name) for name in head])), html.Tbody(body)])
    return html.Div(made, className="table", tabIndex=0)


def drop_zone(title: str, hint: str) -> html.Div:
    """Files can be dropped anywhere on the page; this says so."""
    words = html.Div([html.B(title), html.P(hint, className="hint")])
    return html.Div([words, button("Choose files…", "choose")], className="drop")
