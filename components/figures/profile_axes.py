"""The axes of a profile. Numbers and dates run across, over a histogram; levels run down."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...explain.arrays import Floats
from ...explain.data.variables import Variable
from ...explain.results import Profile
from . import style
from .axes import Scale, plot_area, row_height, rows_panel, span_of
from .builder import Box, FigureBuilder, Panel
from .text import wrap


@dataclass(frozen=True)
class ProfileAxes:
    panel: Panel
    variable: Variable
    #: The levels in the order of their rows; empty for numbers and dates.
    levels: Floats
    #: A narrow panel at the right, for the prediction where a number is missing.
    missing_panel: Panel | None = None

    def place(self, codes: Any, heights: Any, shift: float = 0) -> tuple[list[Any], list[Any]]:
        """Plotly's x and y for predictions at these codes. `shift` moves them within a row."""
        heights = np.asarray(heights, dtype=float).tolist()
        if not self.variable.has_levels:
            return positions(self.variable, codes), heights
        rows = np.searchsorted(self.levels, codes)
        shown = np.isin(np.nan_to_num(codes, nan=-1), np.nan_to_num(self.levels, nan=-1))
        return heights, [
            row + shift if ok else None for row, ok in zip(rows.tolist(), shown, strict=True)
        ]


def positions(variable: Variable, codes: Any) -> list[Any]:
    if variable.kind != "date":
        return np.asarray(codes, dtype=float).tolist()
    stamps = map(variable.value, codes)
    return [None if stamp is None else stamp.strftime("%Y-%m-%d %H:%M:%S") for stamp in stamps]


def level_labels(
    builder: FigureBuilder, profiles: Sequence[Profile], width: float
) -> tuple[Floats, list[list[str]]]:
    variable = profiles[0].variable
    if not variable.has_levels:
        return np.empty(0), []
    levels = np.unique(np.concatenate([profile.grid for profile in profiles]))
    return levels, [wrap(variable.text(code), 0.38 * width, builder.font) for code in levels]


def min_height(
    builder: FigureBuilder, profiles: Sequence[Profile], width: float, marks: int = 1
) -> float:
    """The height that the axes need, with `marks` dots in each level's row."""
    labels = level_labels(builder, profiles, width)[1]
    row = max(row_height(builder, labels), min(marks, 8) * 0.4 * builder.font + 6)
    return max(len(labels) * row + builder.axis_height, builder.min_plot)


def variable_axis(
    builder: FigureBuilder, variable: Variable, codes: Floats, width: float
) -> dict[str, Any]:
    span = span_of(codes, margin=0.02)
    if variable.kind != "date":
        return Scale(span, whole=variable.whole).across(builder, width) | {"showgrid": False}
    ticks = max(int(width / (7.5 * builder.font)), 2)
    day = "%Y-%m-%d" if variable.whole or span[1] - span[0] > 4e11 else "%m-%d %H:%M"
    ends = positions(variable, span)
    return {"type": "date", "range": ends, "nticks": ticks, "tickformat": day, "showgrid": False}


def overhang(builder: FigureBuilder, variable: Variable) -> float:
    if variable.kind == "date":
        return 3 * builder.font
    return Scale(span_of([variable.low, variable.high])).overhang(builder)


def profile_axes(
    builder: FigureBuilder,
    box: Box,
    profiles: Sequence[Profile],
    scale: Scale,
    extra: Sequence[float] = (),
) -> ProfileAxes:
    """Axes for profiles of one variable. The range also holds the codes in `extra`."""
    variable = profiles[0].variable
    levels, labels = level_labels(builder, profiles, box.width)
    if variable.has_levels:
        panel = rows_panel(builder, box, labels, scale)
        panel.rules(scale.span, np.arange(len(levels) - 1) + 0.5)
        return ProfileAxes(panel, variable, levels)
    has_missing = any(p.when_missing is not None for p in profiles) or bool(np.isnan(extra).any())
    missing_width = builder.measure("missing") + 4 if has_missing else 0
    plot, up = plot_area(builder, box, scale, overhang(builder, variable) + missing_width)
    strip = 1.4 * builder.font
    codes = np.concatenate([*(profile.grid for profile in profiles), extra])
    across = variable_axis(builder, variable, codes, plot.width)
    builder.title_below(box, plot, variable.title)
    curves = plot.inset(bottom=strip + 3)
    panel = builder.panel(curves, across | {"showticklabels": False}, up)
    under = builder.panel(plot.inset(top=plot.height - strip), across, {"visible": False})
    _histogram(under, profiles[0])
    if not has_missing:
        return ProfileAxes(panel, variable, levels)
    side = Box(box.right - missing_width, curves.top, missing_width, curves.height, box.owner)
    word = {"range": [-1, 1], "tickvals": [0], "ticktext": ["missing"], "showgrid": False}
    word["ticklabelstandoff"] = round(strip + 3)
    return ProfileAxes(
        panel, variable, levels, builder.panel(side, word, up | {"showticklabels": False})
    )


def _histogram(panel: Panel, profile: Profile) -> None:
    variable, data, weights = profile.variable, profile.data, profile.weights
    known = np.isfinite(data)
    # A group counts wholly where its mean is, so a bin must be wide enough for a few of them.
    most = int(np.clip(weights.size / (3 * profile.min_rows), 6, 40)) if profile.aggregated else 40
    extent = variable.high - variable.low
    step = np.ceil((extent + 1) / most)
    # Wide bins of whole numbers would run far past the end of the axis.
    if variable.kind == "numeric" and variable.whole and (step == 1 or not profile.aggregated):
        edges = np.arange(variable.low - 0.5, variable.high + step, step)
    else:
        edges = np.linspace(*span_of([variable.low, variable.high], margin=0), min(most + 1, 38))
    counts = weights[known].histogram(data[known], edges)
    # A bin with any row keeps a visible height, so that thin differs from empty.
    heights = np.where(counts > 0, np.maximum(counts / max(counts.max(), 1), 0.08), 0)
    panel.add(
        "bar",
        x=positions(variable, (edges[:-1] + edges[1:]) / 2),
        y=heights.round(3).tolist(),
        marker={"color": style.faded(style.GREY, 0.45), "line": {"width": 0}},
        hovertext=[f"{'About ' * profile.aggregated}{count:,.0f} rows" for count in counts],
    )
