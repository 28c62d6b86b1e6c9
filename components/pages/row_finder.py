"""The dialog in which a row of the data is found."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import html

from ...explain import InputError
from ...explain.arrays import Floats, Ints
from ...explain.data.variables import level_text
from ...explain.methods.prediction import row_predictions, rows_with
from ...explain.results import Result
from ..catalog.spec import Call, call
from ..compute.query import QueryResults
from ..figures import style
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted, joined
from ..state.observations import row_name
from ..state.row_search import search, split_terms
from ..state.view import ROW_ORDERS, View
from ..workspaces.workspace import Workspace
from .controls import Control, Controls, aria, button, dot, segments
from .headline import actual
from .regions import Region

PAGE_ROWS = 10
MAX_COLUMNS = 30
#: Each model's rows that meet the conditions on what it says. None if there is no such condition.
_Matching = Sequence[LabelledResult[Any]] | None


def calls(view: View) -> dict[str, Call]:
    condition = split_terms(view.workspace, view.search)[1]
    matching = {"matching": call(rows_with, condition=condition)} if condition else {}
    return {"rows": call(row_predictions), **matching}


def dialog(view: View, controls: Controls, results: QueryResults) -> Region:
    matching = results.answers.get("matching")
    rows, error = _search(view.workspace, view.search, matching)
    pages = max(-(-len(rows) // PAGE_ROWS), 1)
    page = min(view.row_page, pages)
    text = controls.set("search", view.search, error=error)
    order = controls.set("sort", view.row_order)
    paging = controls.set("rows", page, total=pages)
    state = (results.answers["rows"], matching, results.waiting, results.messages(view.models))
    found = Region(
        "found", _found, view.workspace, view.exposure, view.search, view.row_order, page, *state
    )
    return Region("dialog-body", _finder, view.workspace, text, order, paging, parts=[found])


def _search(workspace: Workspace, text: str, matching: _Matching) -> tuple[Ints, str | None]:
    """Conditions on the prediction or the decision are the first model's."""
    try:
        rows = search(workspace, split_terms(workspace, text)[0])
    except InputError as error:
        return np.empty(0, dtype=int), str(error)
    if matching is None:
        return rows, None
    return rows[np.isin(rows, matching[0].result.table["row"] if matching else [])], None


def _finder(
    workspace: Workspace, text: Control, order: Control, paging: Control, found: Any
) -> Any:
    orders = {k: name for k, name in ROW_ORDERS.items() if k != "worst" or workspace.y is not None}
    box = dmc.TextInput(
        placeholder="Values, a row number, or conditions such as age>60 prediction>0.5",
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
    exposure: str | None,
    text: str,
    order: str,
    page: int,
    series: Sequence[LabelledResult[Any]],
    matching: _Matching,
    waiting: Sequence[str],
    problems: Sequence[str],
) -> Any:
    rows, _ = _search(workspace, text, matching)
    caption = counted(len(rows), "row")
    if matching and len(series) > 1:
        caption += f" by {matching[0].model}"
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
            *(_prediction(labelled.result, row) for labelled in series),
            *([] if workspace.y is None else [actual(workspace, row, exposure)]),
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


def _prediction(result: Result, row: int) -> Any:
    """With a classifier's decision."""
    table = result.table
    place = int(np.searchsorted(table["row"], row))
    if place == len(table) or table["row"].iloc[place] != row:
        return "–"
    value = html.B(units.level(result.outcome, table["prediction"].iloc[place]))
    if "decision" not in table:
        return value
    return [value, html.Span(f" → {level_text(table['decision'].iloc[place])}", className="muted")]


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
