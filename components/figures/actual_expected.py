"""Actual beside predicted in bins: of the prediction for a lift chart, or of a variable."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...explain import InputError
from ...explain.formatting import number
from ...explain.results import Performance
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from . import style
from .axes import Scale, plot_area, row_height, rows_panel, span_of
from .builder import Box, Canvas, Figure, FigureBuilder, Panel
from .text import lines, swatch, wrap

Models = Sequence[LabelledResult[Performance]]
_BARS = {"color": style.faded(style.GREY, 0.35), "line": {"width": 0}}


def observed_text(result: Performance, value: float) -> str:
    """A mean of the truth, which for any classifier is a share."""
    return number(value, 3) if result.confusion is None else units.percent(value)


def lift(series: Models, canvas: Canvas) -> Figure:
    builder = FigureBuilder(canvas)
    tables = [labelled.result.curves["lift"] for labelled in series]
    scale = _scale(series, tables)
    _key(builder, series, [(swatch(style.GREY, "····"), "average")])
    boxes = builder.panels(series, builder.min_plot, 17 * builder.font)
    for labelled, table, box in zip(series, tables, boxes, strict=True):
        names = [f"Bin {place} of {len(table)}" for place in table["bin"]]
        plot, up = plot_area(builder, box, scale, 2)
        builder.title_below(box, plot, "From lowest to highest prediction")
        panel = builder.panel(plot, _bins_axis([[str(place)] for place in table["bin"]]), up)
        mean = labelled.result.mean_actual
        panel.line([0.5, len(table) + 0.5], [mean, mean], style.GREY, 1, dash="dot")
        _marks(panel, labelled, table, names, joined=True)
    return builder.figure()


def expected(series: Models, canvas: Canvas) -> Figure:
    """The bins run across where their names fit, and else down."""
    first, builder = series[0].result, FigureBuilder(canvas)
    if (variable := first.variable) is None:
        raise InputError("This view needs a variable. Give one to performance().")
    tables = [labelled.result.curves["expected"] for labelled in series]
    scale, font = _scale(series, tables), builder.font
    amount = "exposure" if first.has_exposure else "rows"
    _key(builder, series, [(swatch(style.faded(style.GREY, 0.5), "■"), amount)])
    width = builder.panel_width(len(series), builder.min_panel)
    parts = [[_two_lines(name) for name in table["values"]] for table in tables]
    widest = builder.measure(*(line for part in parts for label in part for line in label))
    across = (widest + 5) * max(map(len, tables)) <= width - 4.5 * font
    if not across:
        parts = [[wrap(name, 0.36 * width, font) for name in table["values"]] for table in tables]
    rows = max(len(part) * row_height(builder, part) for part in parts)
    height = builder.min_plot + 2 * font if across else rows + builder.axis_height + 2 * font
    boxes = builder.panels(series, height)
    for labelled, table, labels, box in zip(series, tables, parts, boxes, strict=True):
        sizes = table[amount].tolist()
        hover = [lines(f"{units.capital(amount)}: {number(size, 3)}") for size in sizes]
        bars = {"marker": _BARS, "hovertext": hover, "width": 0.8, "name": amount}
        if across:
            panel, strip = _across(builder, box, labels, scale, variable.title, max(sizes))
            strip.add("bar", x=table["bin"].tolist(), y=sizes, **bars)
        else:
            panel, strip = _down(builder, box, labels, scale, variable.title, max(sizes))
            strip.add("bar", orientation="h", y=list(range(len(table))), x=sizes, **bars)
        ordered = not variable.has_levels and "missing" not in set(table["values"])
        _marks(panel, labelled, table, table["values"].tolist(), ordered, down=not across)
    return builder.figure()


def _two_lines(name: str) -> list[str]:
    first, word, rest = name.partition(" and " if " and " in name else " to ")
    return [name] if not word or first == "up" else [first, f"to {rest}".replace("to up to", "to")]


def _scale(series: Models, tables: Sequence[pd.DataFrame]) -> Scale:
    first = series[0].result
    span = span_of(*(table[["predicted", "actual", "low", "high"]].to_numpy() for table in tables))
    if first.confusion is not None:
        return Scale(span, "How often it happened", 100, "%", (0, 1))
    name = "Rate per unit of exposure" if first.has_exposure else "Mean"
    return Scale(span, units.difference_title(first.outcome, name))


def _key(builder: FigureBuilder, series: Models, more: list[tuple[str, str]]) -> None:
    shade = style.colour(series[0]) if len(series) == 1 else style.GREY
    predicted = [(swatch(shade, "◆"), "predicted")]
    predicts = any(labelled.result.outcome.scale in ("value", "probability") for labelled in series)
    builder.key([(swatch(style.GREY), "actual (95%)"), *predicted * predicts, *more])


def _bins_axis(labels: Sequence[Sequence[str]]) -> dict[str, Any]:
    return {
        "type": "linear",
        "range": [0.5, len(labels) + 0.5],
        "tickvals": list(range(1, len(labels) + 1)),
        "ticktext": [lines(*label) for label in labels],
        "showgrid": False,
    }


def _across(
    builder: FigureBuilder, box: Box, labels: list[list[str]], y: Scale, title: str, most: float
) -> tuple[Panel, Panel]:
    more, strip = (max(map(len, labels)) - 1) * builder.line_height, 1.6 * builder.font
    plot, up = plot_area(builder, box.inset(bottom=more + strip + 4), y, 2)
    under = Box(plot.left, plot.bottom + 4, plot.width, strip)
    builder.title_below(box, replace(under, height=strip + more), title)
    axis = _bins_axis(labels)
    return (
        builder.panel(plot, axis | {"showticklabels": False}, up),
        builder.panel(under, axis, {"visible": False, "range": [0, most]}),
    )


def _down(
    builder: FigureBuilder, box: Box, labels: list[list[str]], x: Scale, title: str, most: float
) -> tuple[Panel, Panel]:
    box, strip = builder.title_above(box, title).inset(top=-0.7 * builder.font), 2.5 * builder.font
    panel = rows_panel(builder, box, labels, x, right=strip + builder.font)
    side = Box(box.right - strip, box.top, strip, box.height - builder.axis_height)
    hidden = {"visible": False, "range": [len(labels) - 0.5, -0.5]}
    return panel, builder.panel(side, {"visible": True, "range": [0, most], "tickvals": []}, hidden)


def _marks(
    panel: Panel,
    labelled: LabelledResult[Performance],
    table: pd.DataFrame,
    names: Sequence[str],
    joined: bool,
    down: bool = False,
) -> None:
    font, result = panel.builder.font, labelled.result
    places = (table["bin"] - down).tolist()

    def placed(at: list[Any], values: Any) -> tuple[list[Any], list[Any]]:
        known = [None if math.isnan(value) else value for value in values]
        return (known, at) if down else (at, known)

    ends = table[["low", "high"]].assign(gap=math.nan).to_numpy().ravel().tolist()
    thrice = [at for place in places for at in (place, place, None)]
    panel.line(*placed(thrice, ends), style.faded(style.GREY, 0.6), font / 6, name="Interval")
    hover = [
        lines(name, *_facts(result, line))
        for name, (_, line) in zip(names, table.iterrows(), strict=True)
    ]
    if table["predicted"].notna().all():
        points = placed(places, table["predicted"])
        if joined:
            panel.line(*points, style.colour(labelled), font / 7)
        diamond = style.marker(labelled, 0.85 * font) | {"symbol": "diamond"}
        panel.points(*points, diamond, hovertext=hover, name="Predicted")
    dot = {"color": style.GREY, "size": 0.55 * font}
    panel.points(*placed(places, table["actual"]), dot, hovertext=hover, name="Actual")


def _facts(result: Performance, line: pd.Series) -> list[str]:
    low, high, actual, predicted = (
        "" if math.isnan(line[column]) else observed_text(result, line[column])
        for column in ("low", "high", "actual", "predicted")
    )
    size = f"{line['rows']:,.0f} rows"
    return [
        f"Actual: {actual}" + f" ({low} to {high})" * bool(low),
        *([f"Predicted: {predicted}"] if predicted else []),
        f"{size}, exposure {number(line['exposure'], 3)}" if result.has_exposure else size,
    ]
