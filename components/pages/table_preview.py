"""A stored workspace's table: how it is read, and what each column holds."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import html

from ...explain.arrays import sample_positions
from ...explain.data.variables import Variable, describe
from ...explain.tables.reader import TableReading
from ..formatting.phrases import counted
from ..state.view import View
from ..workspaces.loaded import LoadedWorkspace
from .controls import Control, Controls, aria, button, select
from .data import TYPES, table, values_in_words
from .regions import Region

PAGE_COLUMNS = 25
_SAMPLE_ROWS = 20_000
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
    if loaded.reading is None:
        assert loaded.ambiguity is not None
        asked = (loaded.ambiguity.question, list(loaded.ambiguity.choices))
        parts = [Region("table-summary", _question, *asked), _settings(loaded, controls)]
    else:
        parts = [
            Region("table-summary", _summary, loaded.manifest.table.name, loaded.reading),
            _settings(loaded, controls),
            _columns(loaded, loaded.reading, view, controls),
        ]
    return Region("workspace-table", _section, parts=parts, class_name="part")


def _section(*parts: Any) -> Any:
    return [html.H2("Table"), *parts]


def _question(question: str, choices: Sequence[str]) -> Any:
    answers = [button(f"Read as {c}", "workspace:answer", c, "primary") for c in choices]
    body = [html.P(question), html.Div(answers, className="actions")]
    return html.Div(body, className="data-note ask", role="alert")


def _summary(name: str, reading: TableReading) -> Any:
    rows, columns = reading.frame.shape
    size = f"{name}: {counted(rows, 'row')}, {counted(columns, 'column')}."
    return [html.P(size), *(html.P(note, className="hint") for note in reading.notes[:12])]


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
    return Region("table-settings", _selects, shown, class_name="settings")


def _selects(settings: Sequence[tuple[Control, str, Mapping[str, str], str]]) -> Any:
    return [
        select(control, choices, label=label, placeholder=empty, allowDeselect=True)
        for control, label, choices, empty in settings
    ]


def _columns(
    loaded: LoadedWorkspace, reading: TableReading, view: View, controls: Controls
) -> Region:
    frame, manifest = reading.frame, loaded.manifest
    pages = -(-frame.shape[1] // PAGE_COLUMNS)
    page = min(view.row_page, pages)
    paging, rows = controls.set("rows", page, total=pages), []
    for place in range(frame.shape[1])[(page - 1) * PAGE_COLUMNS :][:PAGE_COLUMNS]:
        name = frame.columns[place]
        is_classes = (
            name == manifest.target and frame[name].dtype.kind in "iuf" and loaded.has_classes
        )
        as_levels = name in manifest.categorical or is_classes
        kind = describe(frame[name].head(200).dropna(), as_levels=as_levels).kind
        label = controls.set(f"workspace:label:{place}", manifest.labels.get(name, ""))
        rows.append(
            (name, as_levels, label, controls.set(f"workspace:type:{place}", TYPES[kind][0]))
        )
    return Region("table-columns", _column_table, reading, rows, paging, class_name="part")


def _column_table(
    reading: TableReading, rows: Sequence[tuple[str, bool, Control, Control]], paging: Control
) -> Any:
    head = ["Column", "Label on the board", "Type", "Missing", "Distribution", "Values"]
    pager = dmc.Pagination(size="sm", withControls=False, hideWithOnePage=True, **paging.props)
    return [table(head, [_cells(reading.frame[row[0]], *row[1:]) for row in rows]), pager]


def _cells(column: pd.Series, as_levels: bool, label: Control, kind: Control) -> list[Any]:
    # Describing millions of rows would keep other visitors waiting.
    sample = column.iloc[sample_positions(len(column), _SAMPLE_ROWS, 0)]
    ends = column.dtype.kind in "iufM" and column.count()
    shown = pd.concat([sample, column.loc[[column.idxmin(), column.idxmax()]]]) if ends else sample
    name, variable = str(column.name), describe(shown, as_levels=as_levels)
    count = column.nunique() if variable.has_levels and len(sample) < len(column) else None
    return [
        html.B(name),
        dmc.TextInput(
            debounce=True,
            size="xs",
            placeholder=name,
            **label.props,
            **aria(label=f"Label of {name}"),
        ),
        select(kind, dict(TYPES.values()), w=120, **aria(label=f"Type of {name}")),
        f"{column.isna().sum():,}",
        _distribution(variable, sample),
        html.Span(values_in_words(variable, count), className="values"),
    ]


def _distribution(variable: Variable, column: pd.Series) -> html.Div:
    codes = variable.encode(column)
    known = codes[np.isfinite(codes)]
    if variable.has_levels:
        counts = np.sort(np.unique(known, return_counts=True)[1])[::-1][:16]
    else:
        counts = np.histogram(known / (np.abs(known).max(initial=0) or 1), 16)[0]
    heights = np.ceil(100 * counts / counts.max(initial=1))
    return html.Div([html.Span(style={"height": f"{h:g}%"}) for h in heights], className="spark")
