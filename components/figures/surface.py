"""Partial dependence on two variables, as a heat map with the data's points on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...explain.arrays import Floats
from ...explain.data.variables import Variable
from ...explain.results import Surface
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from . import scatter, style
from .axes import Scale, labels_width, row_height, rows_axis, span_of
from .builder import Box, Canvas, Figure, FigureBuilder
from .profile_axes import overhang, positions, variable_axis
from .text import escape, lines, shorten, wrap


def heat_maps(series: Sequence[LabelledResult[Surface]], canvas: Canvas) -> Figure:
    builder, first = FigureBuilder(canvas), series[0].result
    low, high = span_of(*(labelled.result.heights for labelled in series), margin=0)
    words = [units.level(first.outcome, value) for value in (low, high, (low + high) / 2)]
    builder.key(
        [
            *style.gradient_key(*words),
            ("○", "groups of rows" if first.aggregated else "rows of the data"),
        ]
    )
    # Names read better down the side than along the bottom.
    turned = first.variables[0].has_levels and len(first.grids[0]) > len(first.variables[1].levels)
    across, up = (1, 0) if turned else (0, 1)
    width = builder.panel_width(len(series), builder.min_panel)
    labels = _labels(builder, first.variables[up], first.grids[up], width)
    height = max(
        len(labels) * row_height(builder, labels) + 5.5 * builder.font,
        builder.min_plot + 2 * builder.font,
    )
    for labelled, box in zip(series, builder.panels(series, height), strict=True):
        _heat_map(builder, box, labelled.result, across, up, (low, high))
    return builder.figure()


def _labels(
    builder: FigureBuilder, variable: Variable, grid: Floats, width: float
) -> list[list[str]]:
    shown = grid if variable.has_levels else grid[:0]
    return [wrap(variable.text(code), 0.36 * width, builder.font) for code in shown]


def _heat_map(
    builder: FigureBuilder,
    box: Box,
    result: Surface,
    across: int,
    up: int,
    span: tuple[float, float],
) -> None:
    x, y = result.variables[across], result.variables[up]
    xs, ys = result.grids[across], result.grids[up]
    plot = builder.title_above(box, y.title).inset(
        right=overhang(builder, x), bottom=builder.axis_height
    )
    if y.has_levels:
        labels = _labels(builder, y, ys, box.width)
        side, left = rows_axis(builder, labels), labels_width(builder, labels)
    elif y.kind == "date":
        side, left = variable_axis(builder, y, ys, 2 * plot.height), 7 * builder.font
    else:
        side = Scale(span_of(ys, margin=0.02), whole=y.whole).up(builder, plot.height)
        left = builder.measure(*side["ticktext"]) + 9
    plot = plot.inset(left=left)
    builder.title_below(box, plot, x.title)
    panel = builder.panel(plot, _bottom(builder, x, xs, plot.width), side | {"showgrid": False})
    heights = result.heights if across else result.heights.T
    panel.add(
        "heatmap",
        x=_places(x, xs, xs),
        y=_places(y, ys, ys),
        z=heights.tolist(),
        zmin=span[0],
        zmax=span[1],
        colorscale=style.colour_scale(),
        showscale=False,
        xgap=int(x.has_levels),
        ygap=int(y.has_levels),
        hovertext=[
            [
                lines(
                    f"{x.label} = {x.text(a)}",
                    f"{y.label} = {y.text(b)}",
                    units.levels(result.outcome, [z]),
                )
                for a, z in zip(xs, row, strict=True)
            ]
            for b, row in zip(ys, heights, strict=True)
        ],
    )
    shown = scatter.thinned(len(result.data[0]))
    for variable, grid, data in zip(result.variables, result.grids, result.data, strict=True):
        on_grid = np.isin(np.nan_to_num(data[shown], nan=-1), np.nan_to_num(grid, nan=-1))
        shown = shown[on_grid if variable.has_levels else np.isfinite(data[shown])]
    a, b = result.data[across][shown], result.data[up][shown]
    dots = {
        "size": scatter.dot_size(builder, result, 0.3),
        "color": "rgba(255,255,255,0.7)",
        "line": {"color": "rgba(0,0,0,0.55)", "width": 0.6},
    }
    texts = [
        lines(f"{x.label} = {x.text(i)}", f"{y.label} = {y.text(j)}")
        for i, j in zip(a, b, strict=True)
    ]
    shifts = 0.7 * scatter.jitter(len(shown))
    panel.points(
        _places(x, xs, a, shifts),
        _places(y, ys, b, np.random.default_rng(0).permutation(shifts)),
        dots,
        **scatter.marks(result, shown, texts),
    )


def _places(variable: Variable, grid: Floats, codes: Floats, shifts: Any = 0) -> list[Any]:
    if variable.has_levels:
        return (np.searchsorted(grid, codes) + shifts).tolist()
    return positions(variable, codes)


def _bottom(
    builder: FigureBuilder, variable: Variable, grid: Floats, width: float
) -> dict[str, Any]:
    if not variable.has_levels:
        return variable_axis(builder, variable, grid, width)
    step = int(np.ceil(len(grid) * 3 * builder.font / width))
    room = width / len(grid) * step - 4
    return {
        "range": [-0.5, len(grid) - 0.5],
        "tickvals": list(range(0, len(grid), step)),
        "ticktext": [
            escape(shorten(variable.text(code), room, builder.font)) for code in grid[::step]
        ],
        "showgrid": False,
    }
