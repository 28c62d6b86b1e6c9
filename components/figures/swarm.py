"""Shapley values of many rows: their mean sizes, the beeswarm and the dependence plot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...explain import InputError
from ...explain.arrays import Floats
from ...explain.data.variables import Variable
from ...explain.methods.helpers.grids import binned
from ...explain.methods.shapley_values import interplay_partner
from ...explain.results import Result, ShapleyGroups, ShapleyValues
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from . import rankings, scatter, style
from .axes import Scale, difference_scale, row_height, rows_panel, span_of
from .builder import Canvas, Figure, FigureBuilder
from .text import lines, swatch

MAX_COLOURS = 7
Series = Sequence[LabelledResult[ShapleyValues | ShapleyGroups]]


def _sizes(series: Series) -> list[LabelledResult[Any]]:
    return [labelled.holding(labelled.result.mean_sizes()) for labelled in series]


def importance(series: Series, canvas: Canvas) -> Figure:
    return rankings.mean_sizes(_sizes(series), canvas, "Average size")


def beeswarm(series: Series, canvas: Canvas) -> Figure:
    builder, outcome = FigureBuilder(canvas), series[0].result.outcome
    rows = rankings.top_rows(builder, _sizes(series), "importance")
    unordered = [v for v in series[0].result.variables if not _ordered(v)]
    builder.key(
        style.gradient_key("low value", "high value")
        + [(swatch(style.GREY), "no order")] * bool(unordered)
    )
    width = builder.panel_width(len(series), builder.min_panel)
    pairs = {
        v.name: f"{v.text(0)} → {v.text(1)}"
        for v in series[0].result.variables
        if len(v.levels) == 2
    }
    rows = [replace(row, value=pairs.get(row.terms[0], "")) for row in rows]
    labels = [row.label(builder, min(0.36 * width, 260)) for row in rows]
    span = span_of(
        [0],
        *(
            s.result.column(r.variable)[2]
            for s in series
            for r in rows
            if r.variable in s.result.names
        ),
    )
    scale = difference_scale(outcome, span, units.difference_title(outcome, "Contribution"))
    height = len(rows) * max(row_height(builder, labels), 2.4 * builder.font) + builder.axis_height
    for labelled, box in zip(series, builder.panels(series, height), strict=True):
        panel, result = rows_panel(builder, box, labels, scale), labelled.result
        for place, row in enumerate(rows):
            if row.variable and row.variable in result.names:
                variable, codes, values = result.column(row.variable)
                shown = scatter.thinned(
                    len(values), len(values) if result.aggregated else swarm_points(len(series))
                )
                marker = _dots(builder, result, 0.36) | (
                    _shades(codes[shown]) if _ordered(variable) else {"color": style.GREY}
                )
                marks = _marks(result, shown, row.variable, [row.variable])
                ys = place + 0.8 * _spread(values[shown], span)
                panel.points(values[shown].round(9).tolist(), ys.round(2).tolist(), marker, **marks)
    return builder.figure()


def swarm_points(panels: int) -> int:
    """How many rows a beeswarm draws. Each is a point for every variable."""
    return max(scatter.MAX_POINTS // panels, 120)


def dependence(
    series: Sequence[LabelledResult[ShapleyValues]],
    canvas: Canvas,
    variable: str,
    colour: str | None = None,
) -> Figure:
    """Without a `colour`, the dots show the variable that best explains their spread."""
    _require_variable(series, variable)
    other = colour_variable(series[0].result, variable, colour)
    return _dependence(series, canvas, variable, other)


def colour_variable(result: ShapleyValues, name: str, chosen: str | None) -> str:
    return chosen if chosen and chosen in result.table else interplay_partner(result, name)


def grouped_dependence(
    series: Sequence[LabelledResult[ShapleyGroups]],
    canvas: Canvas,
    variable: str,
    colour: str | None = None,
) -> Figure:
    """A group mixes the other variables' values, so none of them can be its `colour`."""
    _require_variable(series, variable)
    builder, scale = FigureBuilder(canvas), _contribution_scale(series, variable)
    scatter.note_levels(builder, *series[0].result.column(variable)[:2])
    height = scatter.scatter_height(builder, *series[0].result.column(variable)[:2], len(series))
    for labelled, box in zip(series, builder.panels(series, height), strict=True):
        along, codes, values = labelled.result.column(variable)
        shown = np.flatnonzero(scatter.plottable(along, codes))
        marker = _dots(builder, labelled.result, 0.45) | {"color": style.colour(labelled)}
        marks = _marks(labelled.result, shown, variable, [variable])
        scatter.against(builder, box, along, codes[shown], values[shown], scale, marker, **marks)
    return builder.figure()


def _require_variable(series: Series, name: str) -> None:
    if not all(name in labelled.result.names for labelled in series):
        raise InputError(f"These results have no variable “{name}”.")


def _contribution_scale(series: Series, name: str) -> Scale:
    outcome = series[0].result.outcome
    span = span_of([0], *(labelled.result.column(name)[2] for labelled in series))
    return difference_scale(outcome, span, units.difference_title(outcome, "Contribution"))


def _dependence(
    series: Sequence[LabelledResult[ShapleyValues]], canvas: Canvas, name: str, other: str
) -> Figure:
    """One variable's contributions against its values, coloured by another variable."""
    builder, first = FigureBuilder(canvas), series[0].result
    tint, tints, _ = first.column(other)
    levels = np.unique(tints[binned(tint, tints, MAX_COLOURS) != MAX_COLOURS])
    if tint.has_levels:
        entries = [
            (swatch(style.group_colour(i)), tint.text(code)) for i, code in enumerate(levels)
        ]
        entries += [(swatch(style.GREY), "other levels")] * (len(levels) < len(np.unique(tints)))
    else:
        entries = style.gradient_key(tint.text(tint.low), tint.text(tint.high))
    builder.key([(entries[0][0], f"{tint.label}: {entries[0][1]}"), *entries[1:]])
    variable, codes, _ = first.column(name)
    scatter.note_levels(builder, variable, codes)
    scale = _contribution_scale(series, name)
    height = scatter.scatter_height(builder, variable, codes, len(series))
    for labelled, box in zip(series, builder.panels(series, height), strict=True):
        _, codes, values = labelled.result.column(name)
        shown = scatter.thinned(len(codes))
        shown = shown[scatter.plottable(variable, codes[shown])]
        tints = (
            labelled.result.column(other)[1][shown]
            if other in labelled.result.table
            else np.full(len(shown), np.nan)
        )
        colours = {tint.text(code): style.group_colour(i) for i, code in enumerate(levels)}
        by_level = {"color": [colours.get(tint.text(code), style.GREY) for code in tints.tolist()]}
        marker = _dots(builder, first, 0.45) | (by_level if tint.has_levels else _shades(tints))
        marks = _marks(labelled.result, shown, name, [name, other])
        scatter.against(builder, box, variable, codes[shown], values[shown], scale, marker, **marks)
    return builder.figure()


def _ordered(variable: Variable) -> bool:
    return len(variable.levels) <= 2


def _dots(builder: FigureBuilder, result: Result, ems: float) -> dict[str, Any]:
    return {"size": scatter.dot_size(builder, result, ems), "opacity": 0.8, "line": {"width": 0}}


def _shades(codes: Floats) -> dict[str, Any]:
    """By rank, so that one far value does not leave all the others the same colour."""
    ranks = rankdata(codes, "dense", nan_policy="omit") - 1
    shares = ranks / max(np.nanmax(ranks, initial=0), 1)
    colours = [style.GREY if np.isnan(share) else round(share, 2) for share in shares.tolist()]
    return {"color": colours, "colorscale": style.colour_scale(), "cmin": 0, "cmax": 1}


def _spread(values: Floats, span: tuple[float, float]) -> Floats:
    """From −½ to ½: points fan out as far as they are crowded."""
    bins = ((values - span[0]) / (span[1] - span[0]) * 60).astype(int)
    density = np.bincount(bins)[bins]
    return scatter.jitter(len(values)) * np.sqrt((density - 1) / max(density.max(initial=0) - 1, 8))


def _marks(
    result: ShapleyValues | ShapleyGroups, shown: Any, name: str, told: Sequence[str]
) -> dict[str, Any]:
    columns = [result.column(other) for other in dict.fromkeys(told) if other in result.names]
    values = result.column(name)[2]
    texts = [
        lines(
            *(f"{v.label} = {v.text(codes[i])}" for v, codes, _ in columns),
            units.signed(result.outcome, values[i]),
        )
        for i in shown
    ]
    if isinstance(result, ShapleyGroups):
        return scatter.group_marks(result.groups(name)["rows"].to_numpy()[shown], texts)
    return scatter.row_marks(result.rows[shown], texts)
