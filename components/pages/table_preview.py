"""A stored workspace's table: how it is read, and what each column holds."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import html

from ...explain.arrays import sample_positions
from ...explain.data.variables import Variable, describe
from ..formatting.phrases import counted
from ..state.view import View
from ..workspaces.loader import LoadedWorkspace
from .controls import Controls, aria, button, select
from .data import TYPES, table, values_in_words
from .regions import Region

PAGE_COLUMNS = 25
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "mac-roman": "Mac Roman",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
}


def section(loaded: LoadedWorkspace, view: View, controls: Controls) -> Region:
    reading, manifest = loaded.reading, loaded.manifest

    def summary() -> Any:
        if reading is None:
            assert loaded.question is not None
            answers = [
                button(f"Read as {c}", "workspace:answer", c, "primary")
                for c in loaded.question.choices
            ]
            return html.Div(
                [html.P(loaded.question.question), html.Div(answers, className="actions")],
                className="data-note ask",
                role="alert",
            )
        rows, columns = reading.frame.shape
        size = f"{manifest.table.name}: {counted(rows, 'row')}, {counted(columns, 'column')}."
        return [html.P(size), *(html.P(note, className="hint") for note in reading.notes[:12])]

    parts = [
        Region("table-summary", asdict(manifest.reading), summary),
        _settings(loaded, controls),
    ]
    parts += [] if reading is None else [_columns(loaded, reading.frame, view, controls)]
    return Region("workspace-table", None, lambda *made: [html.H2("Table"), *made], parts, "part")


def _settings(loaded: LoadedWorkspace, controls: Controls) -> Region:
    manifest, options, reading = loaded.manifest, loaded.manifest.reading, loaded.reading
    columns = {} if reading is None else {name: name for name in reading.frame}
    found = f"{reading.encoding}, as found" if reading and reading.encoding else "Automatic"
    order = {None: None, True: "day", False: "month"}[options.day_first]
    sheet = options.sheet or (reading and reading.sheet)
    offered: list[tuple[str, str, Any, Mapping[str, str], str]] = [
        ("target", "Target", manifest.target, columns, "None"),
        ("name_column", "Rows are named by", manifest.name_column, columns, "Their number"),
        ("sheet", "Sheet", sheet, {name: name for name in loaded.sheets}, "The first table"),
    ]
    if not loaded.sheets and (reading is None or reading.encoding):
        offered.append(("encoding", "Encoding", options.encoding, _ENCODINGS, found))
    if loaded.sheets or reading is None or reading.encoding:
        offered += [
            ("decimal", "Decimal mark", options.decimal, {".": "1.5", ",": "1,5"}, "Automatic"),
            (
                "day_first",
                "Dates",
                order,
                {"day": "Day first", "month": "Month first"},
                "Automatic",
            ),
        ]
    # What the page has asked about can be answered again.
    if options.header is not None:
        first = "names" if options.header else "data"
        offered.append(("header", "First row", first, {"names": "Names", "data": "Data"}, "Ask"))
    if options.total is not None:
        last = "total" if options.total else "data"
        offered.append(("total", "Last row", last, {"total": "A total", "data": "Data"}, "Ask"))
    shown = [
        (controls.set(f"workspace:{key}", value), label, choices, empty)
        for key, label, value, choices, empty in offered
        if choices
    ]

    def build() -> Any:
        return [
            select(control, choices, label=label, placeholder=empty, allowDeselect=True)
            for control, label, choices, empty in shown
        ]

    return Region("table-settings", [part[1:] for part in shown], build, class_name="settings")


def _columns(
    loaded: LoadedWorkspace, frame: pd.DataFrame, view: View, controls: Controls
) -> Region:
    pages = -(-frame.shape[1] // PAGE_COLUMNS)
    page = min(view.row_page, pages)
    paging = controls.set("rows", page, total=pages)
    places = range(frame.shape[1])[(page - 1) * PAGE_COLUMNS :][:PAGE_COLUMNS]
    makers = [_column(loaded, frame.iloc[:, place], place, controls) for place in places]

    def build() -> Any:
        head = ["Column", "Label on the board", "Type", "Missing", "Distribution", "Values"]
        pager = dmc.Pagination(size="sm", withControls=False, hideWithOnePage=True, **paging)
        return [table(head, [make() for make in makers]), pager]

    key = (asdict(loaded.manifest.reading), loaded.manifest.categorical, page)
    return Region("table-columns", key, build, class_name="part")


def _column(
    loaded: LoadedWorkspace, column: pd.Series, place: int, controls: Controls
) -> Callable[[], list[Any]]:
    name = str(column.name)
    as_levels = name in loaded.manifest.categorical
    kind = describe(column.head(200).dropna(), as_levels=as_levels).kind
    types = dict(TYPES.values())
    label = controls.set(f"workspace:label:{place}", loaded.manifest.labels.get(name, ""))
    chosen = controls.set(f"workspace:type:{place}", TYPES[kind][0])

    def build() -> list[Any]:
        variable = describe(column, as_levels=as_levels)
        return [
            html.B(name),
            dmc.TextInput(
                debounce=True,
                size="xs",
                placeholder=name,
                **label,
                **aria(label=f"Label of {name}"),
            ),
            select(chosen, types, w=120, **aria(label=f"Type of {name}")),
            f"{column.isna().sum():,}",
            _distribution(variable, column),
            html.Span(values_in_words(variable), className="values"),
        ]

    return build


def _distribution(variable: Variable, column: pd.Series) -> html.Div:
    codes = variable.encode(column.iloc[sample_positions(len(column), 20_000, 0)])
    known = codes[np.isfinite(codes)]
    if variable.has_levels:
        counts = np.sort(np.unique(known, return_counts=True)[1])[::-1][:16]
    else:
        counts = np.histogram(known / (np.abs(known).max(initial=0) or 1), 16)[0]
    heights = np.ceil(100 * counts / counts.max(initial=1))
    return html.Div([html.Span(style={"height": f"{h:g}%"}) for h in heights], className="spark")
