"""What each threshold would flag, find and cost."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...explain import InputError
from ...explain.formatting import number
from ...explain.results import Performance
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from . import style
from .axes import Scale
from .builder import Box, Canvas, Figure, FigureBuilder, Panel, Span, selects
from .text import lines, swatch

Models = Sequence[LabelledResult[Performance]]

#: Each share's name, colour and dash.
_SHARES = {
    "precision": ("Precision", style.GROUP_COLOURS[0], "solid"),
    "recall": ("Recall", style.GROUP_COLOURS[1], "solid"),
    "flagged": ("Flagged", style.GROUP_COLOURS[2], "dash"),
}
#: Under this share of the target class, most rows' chances lie too near 0 for an even axis.
_RARE = 0.15


def in_percent(threshold: float) -> float:
    return float(f"{100 * threshold:.10g}")


def thresholds(series: Models, canvas: Canvas) -> Figure:
    if not all("threshold" in labelled.result.curves for labelled in series):
        raise InputError("A regression has no threshold.")
    builder, rare = FigureBuilder(canvas), series[0].result.mean_actual < _RARE
    span = _rare_span(series) if rare else (0.0, 1.0)
    tables = [
        table[table["threshold"].between(*span)]
        for table in (labelled.result.curves["threshold"] for labelled in series)
    ]
    key = [
        (swatch(colour, "—" if dash == "solid" else "- -"), name)
        for name, colour, dash in _SHARES.values()
    ]
    builder.key([*key, ("◆", "cheapest")])
    marked = [max(one.result.present["cost"], one.result.cheapest["cost"]) for one in series]
    # Flagging every row can cost so much that the dip would be lost.
    top = min(max(table["cost"].max() for table in tables), 2.5 * max(marked) or math.inf)
    top = max(top, *marked) or 1
    alarm, miss = map(number, series[0].result.costs)
    title = f"Cost (false alarm {alarm}, miss {miss})"
    costs = Scale((-0.1 * top, 1.1 * top), title, limits=(0, math.inf))
    shares = Scale((-0.04, 1.04), factor=100, suffix="%", limits=(0, 1))
    boxes = builder.panels(series, builder.min_plot + 4 * builder.font, 17 * builder.font)
    for labelled, table, box in zip(series, tables, boxes, strict=True):
        upper, lower = _panels(builder, box, shares, costs, span, rare)
        clicks: dict[str, list[Any]] = {
            "hovertext": [_hover(line) for _, line in table.iterrows()],
            "customdata": [selects("threshold", in_percent(t)) for t in table["threshold"]],
        }
        xs, width = table["threshold"].tolist(), builder.font / 6
        for column, (name, colour, dash) in _SHARES.items():
            ys = [None if math.isnan(share) else share for share in table[column]]
            upper.line(xs, ys, colour, width, dash=dash, name=name, **clicks)
        lower.line(xs, table["cost"].tolist(), style.colour(labelled), width, name="Cost", **clicks)
        if (present := labelled.result.threshold) is not None:
            for panel, scale in (upper, shares), (lower, costs):
                panel.line([present] * 2, scale.span, style.GREY, 1.5, dash="dot", name="Present")
        else:
            level = [labelled.result.present["cost"]] * 2
            lower.line(span, level, style.GREY, 1.5, dash="dot", name="Present")
        best = table["cheapest"].to_numpy()
        lower.points(
            table["threshold"][best].tolist(),
            table["cost"][best].tolist(),
            style.marker(labelled, builder.font) | {"symbol": "diamond"},
            name="Cheapest",
            **{part: [items[i] for i in np.flatnonzero(best)] for part, items in clicks.items()},
        )
    return builder.figure()


def _rare_span(series: Models) -> Span:
    """From where nearly every row is flagged to where none is, with the marked thresholds."""
    ends = []
    for labelled in series:
        table = labelled.result.curves["threshold"].dropna(subset="threshold")
        moving = table["flagged"].between(0, 0.9, "neither")
        ends += table["threshold"][moving | table["present"] | table["cheapest"]].tolist()
    ends = [end for end in ends if end > 0] or [0.01, 1]
    return min(ends) / 1.3, min(max(ends) * 1.3, 1)


def _panels(
    builder: FigureBuilder, box: Box, shares: Scale, costs: Scale, span: Span, log: bool
) -> tuple[Panel, Panel]:
    """The shares above the cost, on one axis of thresholds."""
    font = builder.font
    area = box.inset(top=0.4 * font, right=1.6 * font, bottom=builder.axis_height)
    gap = builder.line_height + 1.1 * font
    high, low = 0.56 * (area.height - gap), 0.44 * (area.height - gap)
    ups = shares.up(builder, high), costs.up(builder, low)
    area = area.inset(left=builder.measure(*ups[0]["ticktext"], *ups[1]["ticktext"]) + 9)
    if log:
        across = _log_axis(builder, span, area.width)
    else:
        across = Scale((-0.01, 1.01), "", 100, "%", (0, 1)).across(builder, area.width)
    builder.title_above(box.inset(top=high + font), costs.title)
    builder.title_below(box, area, "Threshold (dotted: now)")
    return (
        builder.panel(area.inset(bottom=low + gap), across | {"showticklabels": False}, ups[0]),
        builder.panel(area.inset(top=high + gap), across, ups[1]),
    )


def _log_axis(builder: FigureBuilder, span: Span, width: float) -> dict[str, Any]:
    low, high = np.log10(span).tolist()
    for multiples in (1, 2, 5), (1, 3), (1,):
        ticks = [m / 10**power for power in range(4, -1, -1) for m in multiples]
        ticks = [tick for tick in ticks if span[0] <= tick <= span[1]]
        texts = [units.threshold(tick) for tick in ticks]
        apart = np.diff(np.log10(ticks)).min(initial=np.inf) / (high - low) * width
        if apart >= builder.measure(*texts) + 4:
            break
    return {"type": "log", "range": [low, high], "tickvals": ticks, "ticktext": texts}


def _hover(line: pd.Series) -> str:
    shares = [
        f"{name}: {units.percent(line[column])}"
        for column, (name, _, _) in _SHARES.items()
        if not math.isnan(line[column])
    ]
    return lines(
        f"Threshold {units.threshold(line['threshold'])}",
        *shares,
        f"False alarms: {line['false_alarms']:,.0f}, misses: {line['misses']:,.0f}",
        f"Cost: {number(line['cost'], 3)}",
    )
