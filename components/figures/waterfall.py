"""Break-downs as waterfalls, side by side on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...explain.arrays import Floats
from ...explain.results import Attribution
from ..formatting import units
from ..formatting.labelled_result import Series
from . import style
from .axes import Scale, labels_width, outcome_scale, row_height, rows_axis, rows_panel, span_of
from .builder import Box, Canvas, Figure, Panel, Sheet
from .cells import ENDS, contribution_table
from .contributions import Row, most_rows, rows_for, totals
from .text import escape, lines, setting_line, shorten, wrap

MOST_WATERFALLS = 4


@dataclass(frozen=True)
class _Fall:
    series: Series[Attribution]
    rows: list[Row]
    #: The running total, from the average to the prediction.
    path: Floats
    #: What its two ends are called.
    ends: tuple[str, str]

    def texts(self, largest: float) -> list[str]:
        outcome = self.series.result.outcome
        start, end = (units.level(outcome, value) for value in self.path[[0, -1]])
        return [start, *(units.signed(outcome, s, largest) for s in np.diff(self.path)), end]

    def labels(self, sheet: Sheet, room: float) -> list[list[str]]:
        start, end = (wrap(name, room, sheet.font) for name in self.ends)
        return [start, *(row.label(sheet, room) for row in self.rows), end]


def break_down(
    series: Sequence[Series[Attribution]], canvas: Canvas, ends: tuple[str, str] = ENDS
) -> Figure:
    if len(series) > MOST_WATERFALLS:
        return contribution_table(series, canvas, by_size=False, ends=ends)
    sheet, outcome = Sheet(canvas), series[0].result.outcome
    falls = []
    for one in series:
        rows = rows_for([one], by_size=False, most=most_rows(sheet))
        path = one.result.baseline + np.cumsum([0, *totals(one.result, rows)])
        falls.append(_Fall(one, rows, path, ends))
    scale = outcome_scale(
        outcome, span_of(*(f.path for f in falls), canvas.shared or ()), units.axis_title(outcome)
    )
    largest = max(np.abs(np.diff(fall.path)).max(initial=0) for fall in falls)
    least_width = 17.5 * sheet.font
    width = sheet.panel_width(len(falls), least_width)
    narrow = width < 24.5 * sheet.font
    labels = [fall.labels(sheet, min(0.43 * width, 280)) for fall in falls]
    row = 2.5 * sheet.font if narrow else max(row_height(sheet, own) for own in labels)
    height = max(map(len, labels)) * max(row, 1.8 * sheet.font) + sheet.axis_height + 2 * sheet.font
    # Every panel leaves the same room on both sides, so that a point is equally wide in each.
    left = max(labels_width(sheet, own) for own in labels)
    right = sheet.measure(*(text for fall in falls for text in fall.texts(largest))) + 8
    boxes = sheet.boxes(len(falls), least_width, height)
    for fall, own, whole in zip(falls, labels, boxes, strict=True):
        box = sheet.heading(whole, fall.series.name_among(series), style.colour(fall.series))
        texts = fall.texts(largest)
        markup = [*map(escape, texts[:-1]), f"<b>{escape(texts[-1])}</b>"]
        if narrow:
            _draw(_labelled_above(sheet, box, fall, scale, markup, right), fall, texts, 0.2, 0.34)
        else:
            panel = rows_panel(sheet, box.inset(left - labels_width(sheet, own)), own, scale, right)
            _connect(panel, fall.path)
            _draw(panel, fall, texts, 0, 0.62)
            tips = [fall.path[0], *np.maximum(fall.path[:-1], fall.path[1:]), fall.path[-1]]
            panel.write(tips, range(len(tips)), [f"  {text}" for text in markup])
    return sheet.figure()


def _labelled_above(
    sheet: Sheet, box: Box, fall: _Fall, scale: Scale, markup: list[str], right: float
) -> Panel:
    """In a narrow panel each row's words go above its bar, and both get the whole width."""
    plot = box.inset(right=6, bottom=sheet.axis_height)
    (low, high), overhang = scale.span, scale.overhang(sheet)
    spare = (high - low) * overhang / max(plot.width - 2 * overhang, 1)
    limits = (max(low, scale.limits[0]), min(high, scale.limits[1]))
    scale = replace(scale, span=(low - spare, high + spare), limits=limits)
    across = scale.across(sheet, plot.width) | {"showgrid": False, "showline": True}
    panel = sheet.panel(plot, across, rows_axis(sheet, [], len(markup)))
    sheet.title_below(box, plot, scale.title)
    room, font = plot.width - right + 4, sheet.font - 1
    names = [setting_line(row.name, row.value, room, font) for row in fall.rows]
    start, end = (shorten(name, room, font) for name in fall.ends)
    ys = np.arange(len(markup))
    panel.rules(scale.span, ys + 0.2)
    panel.write([scale.span[0]] * len(ys), ys - 0.22, map(escape, [start, *names, end]))
    panel.write([scale.span[1]] * len(ys), ys - 0.22, markup, "left")
    return panel


def _connect(panel: Panel, path: Floats) -> None:
    panel.line([path[0]] * 2, [0, len(path) + 0.5], style.faded(style.GREY, 0.5), 1, dash="dot")
    panel.line(
        [x for value in path for x in (value, value, None)],
        [y for row in range(len(path)) for y in (row, row + 1, None)],
        style.GREY,
        1,
    )


def _draw(panel: Panel, fall: _Fall, texts: list[str], drop: float, thickness: float) -> None:
    colour, steps, font = style.colour(fall.series), np.diff(fall.path), panel.sheet.font
    unit = units.difference_unit(fall.series.result.outcome)
    panel.add(
        "bar",
        orientation="h",
        y=(np.arange(len(steps)) + 1 + drop).tolist(),
        x=steps.tolist(),
        base=fall.path[:-1].tolist(),
        width=thickness,
        marker={
            "color": [colour if step >= 0 else style.faded(colour, 0.3) for step in steps],
            "line": {"color": colour, "width": 1},
        },
        hovertext=[
            lines(r.text, f"{t} {unit}") for r, t in zip(fall.rows, texts[1:-1], strict=True)
        ],
        customdata=[row.action for row in fall.rows],
    )
    panel.points([fall.path[0]], [drop], {"color": style.GREY, "size": 0.75 * font})
    panel.points([fall.path[-1]], [len(steps) + 1 + drop], style.marker(fall.series, 0.9 * font))
