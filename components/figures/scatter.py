"""Plots whose points are rows of the data or groups of them, with a variable along an axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...explain.arrays import Floats, Ints
from ...explain.data.variables import Variable
from ...explain.results import Performance, Result, Surface
from .axes import Scale, plot_area, row_height, rows_panel
from .builder import Box, FigureBuilder, selects
from .profile_axes import overhang, positions, variable_axis
from .text import wrap

MAX_POINTS = 400
MAX_LEVELS = 12


def thinned(count: int, limit: int = MAX_POINTS) -> Ints:
    """The same sample of the points every time, in no order, so that none is always on top."""
    return np.random.default_rng(0).permutation(count)[:limit]


def jitter(count: int) -> Floats:
    """From −½ to ½. Golden-ratio steps spread points evenly, and the same way every time."""
    return (np.arange(count) * 0.618034 + 0.5) % 1 - 0.5


def row_marks(rows: Ints | Sequence[int], texts: Sequence[str]) -> dict[str, Any]:
    """Hover texts and click actions for points that stand for rows. `texts` are markup."""
    return {
        "hovertext": [f"Row {row + 1}<br>{text}" for row, text in zip(rows, texts, strict=True)],
        "customdata": [selects("row", int(row)) for row in rows],
    }


def group_marks(sizes: Ints | Sequence[int], texts: Sequence[str]) -> dict[str, Any]:
    """The same for points that stand for groups, of which none can be selected."""
    pairs = zip(sizes, texts, strict=True)
    return {"hovertext": [f"Mean of {size:,} rows<br>{text}" for size, text in pairs]}


def marks(result: Performance | Surface, shown: Ints, texts: Sequence[str]) -> dict[str, Any]:
    if result.sizes is None:
        return row_marks(result.rows[shown], texts)
    return group_marks(result.sizes[shown], texts)


def dot_size(builder: FigureBuilder, result: Result, ems: float) -> float:
    """Groups are fewer than rows, so their dots can be larger."""
    return ems * builder.font * (1.4 if result.aggregated else 1)


def _levels(codes: Floats) -> Floats:
    levels, counts = np.unique(codes, return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])


def _labels(
    builder: FigureBuilder, variable: Variable, codes: Floats, width: float
) -> list[list[str]]:
    return [wrap(variable.text(code), 0.38 * width, builder.font) for code in _levels(codes)]


def plottable(variable: Variable, codes: Floats) -> np.ndarray:
    """Which rows have a place on the variable's axis."""
    if not variable.has_levels:
        return np.isfinite(codes)
    return np.isin(np.nan_to_num(codes, nan=-1), np.nan_to_num(_levels(codes), nan=-1))


def note_levels(builder: FigureBuilder, variable: Variable, codes: Floats) -> None:
    """Say so if some levels have no place on the axis."""
    if variable.has_levels and (count := len(np.unique(codes))) > MAX_LEVELS:
        builder.key([("", f"The commonest {MAX_LEVELS} of {count:,} levels; the CSV has all.")])


def scatter_height(builder: FigureBuilder, variable: Variable, codes: Floats, count: int) -> float:
    width = builder.panel_width(count, builder.min_panel)
    labels = _labels(builder, variable, codes, width) if variable.has_levels else []
    return max(
        len(labels) * (row_height(builder, labels) + 4) + builder.axis_height,
        builder.min_plot + builder.font,
    )


def against(
    builder: FigureBuilder,
    box: Box,
    variable: Variable,
    codes: Floats,
    values: Floats,
    scale: Scale,
    marker: dict[str, Any],
    **marks: Any,
) -> None:
    """Values against a variable: across if it is a number or a date, and down if it has levels."""
    if variable.has_levels:
        panel = rows_panel(builder, box, _labels(builder, variable, codes, box.width), scale)
        rows = np.searchsorted(_levels(codes), codes) + 0.6 * jitter(len(codes))
        panel.points(values.tolist(), rows.tolist(), marker, **marks)
    else:
        plot, up = plot_area(builder, box, scale, overhang(builder, variable))
        builder.title_below(box, plot, variable.title)
        across = variable_axis(
            builder, variable, np.array([variable.low, variable.high, *codes]), plot.width
        )
        builder.panel(plot, across, up).points(
            positions(variable, codes), values.tolist(), marker, **marks
        )
