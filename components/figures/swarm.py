"""Shapley values of many rows: their mean sizes, the beeswarm and the dependence plot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...explain.arrays import Floats
from ...explain.data.variables import Variable
from ...explain.methods.helpers.grids import binned
from ...explain.methods.shapley_values import interplay_partner
from ...explain.results import Result, ShapleyGroups, ShapleyValues
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from . import rankings, scatter, style
from .axes import Scale, row_height, rows_panel, span_of
from .bars import Bars, grouped_bars
from .builder import Canvas, Figure, FigureBuilder
from .contribution_axes import contribution_scale
from .contributions import MAX_HOVERED, Row
from .text import lines, shorten, swatch

MAX_COLOURS = 7
Series = Sequence[LabelledResult[ShapleyValues | ShapleyGroups]]


def _sizes(series: Series) -> list[LabelledResult[Any]]:
    return [labelled.holding(labelled.result.mean_sizes()) for labelled in series]


def importance(series: Series, canvas: Canvas) -> Figure:
    builder, outcome, sizes = FigureBuilder(canvas), series[0].result.outcome, _sizes(series)
    rows = rankings.top_rows(builder, sizes, "importance")
    keys = [row.terms[0] for row in rows]
    bars = [
        Bars(s, s.result.table.set_index("variable")["importance"].reindex(keys).to_numpy())
        for s in sizes
    ]
    largest = max(float(np.nanmax(lengths.values, initial=0)) for lengths in bars)
    scale = contribution_scale(outcome, span_of(*(b.reach for b in bars)), "Average size")
    return grouped_bars(builder, rows, bars, scale, lambda v: units.size(outcome, v, largest))


def beeswarm(series: Series, canvas: Canvas) -> Figure:
    builder, outcome = FigureBuilder(canvas), series[0].result.outcome
    rows = rankings.top_rows(builder, _sizes(series), "importance")
    tints = {row.terms[0]: _tint(series, row) for row in rows}
    unordered = [v for v in tints.values() if not _ordered(v)]
    builder.key(
        style.gradient_key("low value", "high value")
        + [(swatch(style.GREY), "no order")] * bool(unordered)
    )
    width = builder.panel_width(len(series), builder.min_panel)
    labels = [_label(builder, row, tints[row.terms[0]], min(0.36 * width, 260)) for row in rows]
    drawn = (s.result.column(key)[2] for s in series for key in tints if _credits(s.result, key))
    span = span_of([0], *drawn)
    scale = contribution_scale(outcome, span)
    height = len(rows) * max(row_height(builder, labels), 2.4 * builder.font) + builder.axis_height
    for labelled, box in zip(series, builder.panels(series, height), strict=True):
        panel, result = rows_panel(builder, box, labels, scale), labelled.result
        for place, (key, tint) in enumerate(tints.items()):
            if _credits(result, key):
                name = tint.name if tint.name in result.names else key
                variable, codes, values = result.column(name)
                shown = scatter.thinned(
                    len(values), len(values) if result.aggregated else swarm_points(len(series))
                )
                marker = _dots(builder, result, 0.36) | (
                    _shades(codes[shown])
                    if _ordered(variable) and name == tint.name
                    else {"color": style.GREY}
                )
                marks = _marks(result, shown, name, [name])
                ys = place + 0.8 * _spread(values[shown], span)
                panel.points(values[shown].round(9).tolist(), ys.round(2).tolist(), marker, **marks)
    return builder.figure()


def _credits(result: ShapleyValues | ShapleyGroups, key: str) -> bool:
    return any(player.name == key for player in result.players)


def _tint(series: Series, row: Row) -> Variable:
    """The variable that colours a row's dots: its own, or a group's leading member."""
    key = row.terms[0]
    return next(s.result.column(key)[0] for s in series if _credits(s.result, key))


def _label(builder: FigureBuilder, row: Row, tint: Variable, width: float) -> list[str]:
    ends = f"{tint.text(0)} → {tint.text(1)}" if len(tint.levels) == 2 else ""
    if tint.name == row.terms[0] or not _ordered(tint):
        return replace(row, value=ends).label(builder, width)
    by = f"by {tint.label} {ends}"
    return [shorten(text, width, builder.font) for text in (row.name, by)]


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
    variable = _along(series, variable)
    other = colour_variable(series[0].result, variable, colour)
    return _dependence(series, canvas, variable, other)


def colour_variable(result: ShapleyValues, name: str, chosen: str | None) -> str:
    return chosen if chosen and chosen in result.names else interplay_partner(result, name)


def grouped_dependence(
    series: Sequence[LabelledResult[ShapleyGroups]],
    canvas: Canvas,
    variable: str,
    colour: str | None = None,
) -> Figure:
    """A group mixes the other variables' values, so none of them can be its `colour`."""
    variable = _along(series, variable)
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


def _along(series: Series, name: str) -> str:
    """The variable on the axis. For a group's name, that is its leading member."""
    return series[0].result.column(name)[0].name


def _contribution_scale(series: Series, name: str) -> Scale:
    outcome, player = series[0].result.outcome, series[0].result.player(name)
    span = span_of([0], *(labelled.result.column(name)[2] for labelled in series))
    whose = f" of the group {player.label}" * player.is_group
    return contribution_scale(outcome, span, f"Contribution{whose}")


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
            if other in labelled.result.names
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
    if isinstance(result, ShapleyValues):
        told = [*told, *(result.names[j] for j in result.player(name).columns[:MAX_HOVERED])]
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
