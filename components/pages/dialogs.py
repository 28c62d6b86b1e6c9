"""The dialogs: finding a row, how to read a chart, and the Python for it."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import dcc, html

from ...explain import InputError
from ...explain.arrays import Floats, Ints
from ..catalog import CARDS
from ..catalog.spec import CardSpec
from ..compute.cards import CardResults, card_for
from ..export.snippets import snippet
from ..figures import style
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted, joined
from ..state.observations import row_name
from ..state.row_search import search
from ..state.view import ROW_ORDERS, View
from . import limits
from .controls import Controls, aria, button, dot, segments
from .headline import actual
from .regions import Region

PAGE_ROWS = 10
MAX_COLUMNS = 30


def dialog(view: View, controls: Controls, rows: CardResults) -> tuple[Region, dict[str, Any]]:
    """The open dialog's body and props."""
    if view.dialog == "rows":
        body, title, size = finder(view, controls, rows), "Find a row", 1120
    elif view.dialog == "limits":
        body, title, size = limits.dialog(view, controls), "What may change", 680
    elif view.dialog in CARDS:
        method = CARDS[view.dialog]
        body, title, size = guide(method), f"How to read this: {method.name}", 640
    else:
        card = card_for(view, view.dialog.removeprefix("python-"))
        body, title, size = python(snippet(card)), f"{card.method.name} in Python", 820
    return body, {"opened": True, "title": title, "size": size}


def python(code: str) -> Region:
    def build() -> Any:
        return [
            html.Pre(code, id="python", className="code", tabIndex=0),
            button("Copy", "copy", "python"),
        ]

    return Region("dialog-body", code, build)


def guide(method: CardSpec) -> Region:
    text = method.guide
    markdown = (
        f"{text.reading}\n\n$$\n{text.formula}\n$$\n\n{text.symbols}\n\n**Source:** {text.source}"
    )
    return Region(
        "dialog-body", method.key, lambda: dcc.Markdown(markdown, mathjax=True, className="guide")
    )


def finder(view: View, controls: Controls, progress: CardResults) -> Region:
    orders = {
        k: name for k, name in ROW_ORDERS.items() if k != "worst" or view.workspace.y is not None
    }
    try:
        rows, error = search(view.workspace, view.search), None
    except InputError as problem:
        rows, error = np.empty(0, dtype=int), str(problem)
    pages = max(-(-len(rows) // PAGE_ROWS), 1)
    page = min(view.row_page, pages)
    text = controls.set("search", view.search, error=error)
    order = controls.set("sort", view.row_order)
    paging = controls.set("rows", page, total=pages)

    def build(table: Any) -> Any:
        box = dmc.TextInput(
            placeholder="Search for values, a row number, or a condition such as age>60",
            inputProps={"data-autofocus": True},
            **text,
            **aria(label="Search the rows"),
        )
        return [
            html.Div(
                [box, segments(order, orders, "Order by prediction")], className="finder-head"
            ),
            table,
            dmc.Pagination(size="sm", withControls=False, **paging),
        ]

    key = (
        view.search,
        view.row_order,
        page,
        progress.revision,
        progress.waiting,
        progress.failures,
    )
    part = Region("found", key, lambda: _found(view, rows, page, progress))
    return Region("dialog-body", ("rows", view.workspace.revision), build, [part])


def _found(view: View, rows: Ints, page: int, progress: CardResults) -> Any:
    workspace, series = view.workspace, progress.answers["rows"]
    caption = counted(len(rows), "row")
    if progress.waiting:
        caption += f". Waiting for {joined(progress.waiting)}…"
    if view.row_order != "data" and series:
        rows = rows[np.argsort(_sort_keys(view, series)[rows], kind="stable")]
        what = (
            "largest error"
            if view.row_order == "worst"
            else f"{view.row_order} {series[0].result.outcome.name}"
        )
        models = joined(one.model for one in series)
        caption += f", the {what} first ({models if len(series) == 1 else f'mean of {models}'})"
    rows = rows[(page - 1) * PAGE_ROWS :][:PAGE_ROWS]
    variables = list(workspace.variables.values())[:MAX_COLUMNS]
    codes = [
        variable.encode(workspace.dataset.column(variable.name).iloc[rows])
        for variable in variables
    ]
    predicted = [_column(view, one, "prediction") for one in series]
    head: list[Any] = [
        "Row",
        *([dot(style.colour(one)), one.model] for one in series),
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
                else html.B(units.level(one.result.outcome, values[row]))
                for one, values in zip(series, predicted, strict=True)
            ),
            *([] if workspace.y is None else [actual(workspace, row)]),
            *(variable.text(own[place]) for variable, own in zip(variables, codes, strict=True)),
        ]
        clickable: dict[str, Any] = {"data-action": "row", "data-value": row}
        body.append(html.Tr([html.Td(cell) for cell in cells], **clickable))
    table = html.Table([html.Thead(html.Tr([html.Th(name) for name in head])), html.Tbody(body)])
    return [
        html.P(caption, className="hint", role="status"),
        *(html.P(message, className="problem") for message in progress.messages(view.models)),
        html.Div(table, className="table found"),
    ]


def _column(view: View, one: LabelledResult[Any], name: str) -> Floats:
    """A result's column for every row of the data; NaN where the model could not take the row."""
    values = np.full(len(view.workspace.dataset), np.nan)
    values[one.result.table["row"]] = one.result.table.get(name, np.nan)
    return values


def _sort_keys(view: View, series: list[LabelledResult[Any]]) -> Floats:
    """Lowest for the rows that go first."""
    if view.row_order == "worst":
        return -np.mean([np.abs(_column(view, one, "residual")) for one in series], axis=0)
    mean = np.mean([_column(view, one, "prediction") for one in series], axis=0)
    return -mean if view.row_order == "highest" else mean
