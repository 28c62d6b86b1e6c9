"""The dialog in which a row of the data is found."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import html

from ...explain import InputError
from ...explain.arrays import Floats, Ints
from ..compute.query import QueryResults
from ..figures import style
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted, joined
from ..state.observations import row_name
from ..state.row_search import search
from ..state.view import ROW_ORDERS, View
from ..workspaces.workspace import Workspace
from .controls import Control, Controls, aria, button, dot, segments
from .headline import actual
from .regions import Region

PAGE_ROWS = 10
MAX_COLUMNS = 30


def dialog(view: View, controls: Controls, results: QueryResults) -> Region:
    rows, error = _search(view.workspace, view.search)
    pages = max(-(-len(rows) // PAGE_ROWS), 1)
    page = min(view.row_page, pages)
    text = controls.set("search", view.search, error=error)
    order = controls.set("sort", view.row_order)
    paging = controls.set("rows", page, total=pages)
    state = (results.answers["rows"], results.waiting, results.messages(view.models))
    found = Region("found", _found, view.workspace, view.search, view.row_order, page, *state)
    return Region("dialog-body", _finder, view.workspace, text, order, paging, parts=[found])


def _search(workspace: Workspace, text: str) -> tuple[Ints, str | None]:
    try:
        return search(workspace, text), None
    except InputError as error:
        return np.empty(0, dtype=int), str(error)


def _finder(
    workspace: Workspace, text: Control, order: Control, paging: Control, found: Any
) -> Any:
    orders = {k: name for k, name in ROW_ORDERS.items() if k != "worst" or workspace.y is not None}
    box = dmc.TextInput(
        placeholder="Search for values, a row number, or a condition such as age>60",
        inputProps={"data-autofocus": True},
        **text.props,
        **aria(label="Search the rows"),
    )
    return [
        html.Div([box, segments(order, orders, "Order by prediction")], className="finder-head"),
        found,
        dmc.Pagination(size="sm", withControls=False, **paging.props),
    ]


def _found(
    workspace: Workspace,
    text: str,
    order: str,
    page: int,
    series: Sequence[LabelledResult[Any]],
    waiting: Sequence[str],
    problems: Sequence[str],
) -> Any:
    rows, _ = _search(workspace, text)
    caption = counted(len(rows), "row")
    if waiting:
        caption += f". Waiting for {joined(waiting)}…"
    if order != "data" and series:
        rows = rows[np.argsort(_sort_keys(workspace, order, series)[rows], kind="stable")]
        what = "largest error" if order == "worst" else f"{order} {series[0].result.outcome.name}"
        models = joined(labelled.model for labelled in series)
        caption += f", the {what} first ({models if len(series) == 1 else f'mean of {models}'})"
    rows = rows[(page - 1) * PAGE_ROWS :][:PAGE_ROWS]
    variables = list(workspace.variables.values())[:MAX_COLUMNS]
    codes = [
        variable.encode(workspace.dataset.column(variable.name).iloc[rows])
        for variable in variables
    ]
    predicted = [_column(workspace, labelled, "prediction") for labelled in series]
    head: list[Any] = [
        "Row",
        *([dot(style.colour(labelled)), labelled.model] for labelled in series),
        *([] if workspace.y is None else [units.capital(workspace.target_label)]),
        *(variable.label for variable in variables),
    ]
    body = []
    for place, row in enumerate(rows.tolist()):
        cells = [
            button(
                f"{row + 1} {workspace.name_of(row)}".strip(),
                "row",
                row,
                "link",
                aria_label=f"Explain {row_name(row)}",
            ),
            *(
                "–"
                if np.isnan(values[row])
                else html.B(units.level(labelled.result.outcome, values[row]))
                for labelled, values in zip(series, predicted, strict=True)
            ),
            *([] if workspace.y is None else [actual(workspace, row)]),
            *(
                variable.text(column[place])
                for variable, column in zip(variables, codes, strict=True)
            ),
        ]
        clickable: dict[str, Any] = {"data-action": "row", "data-value": row}
        body.append(html.Tr([html.Td(cell) for cell in cells], **clickable))
    table = html.Table([html.Thead(html.Tr([html.Th(name) for name in head])), html.Tbody(body)])
    return [
        html.P(caption, className="hint", role="status"),
        *(html.P(message, className="problem") for message in problems),
        html.Div(table, className="table found"),
    ]


def _column(workspace: Workspace, labelled: LabelledResult[Any], name: str) -> Floats:
    """A result's column for every row of the data; NaN where the model could not take the row."""
    values = np.full(len(workspace.dataset), np.nan)
    values[labelled.result.table["row"]] = labelled.result.table.get(name, np.nan)
    return values


def _sort_keys(workspace: Workspace, order: str, series: Sequence[LabelledResult[Any]]) -> Floats:
    """Lowest for the rows that go first."""
    if order == "worst":
        return -np.mean(
            [np.abs(_column(workspace, labelled, "residual")) for labelled in series], axis=0
        )
    mean = np.mean([_column(workspace, labelled, "prediction") for labelled in series], axis=0)
    return -mean if order == "highest" else mean
