"""Axes whose ticks are chosen here, so that their widths are known and they never collide."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...explain.formatting import number
from ...explain.outcome import Outcome
from ..formatting import units
from .builder import Box, FigureBuilder, Panel, Span
from .text import lines

#: By how many times its length an axis may grow to take in the threshold.
MAX_GROWTH = 1.5


@dataclass(frozen=True)
class Scale:
    """A numeric axis."""

    span: Span
    title: str = ""
    #: Ticks are multiplied by `factor` and followed by `suffix`, and stay within `limits`.
    factor: float = 1
    suffix: str = ""
    limits: Span = (-math.inf, math.inf)
    whole: bool = False
    zero_line: bool = False
    #: Whether it is a predicted chance, on which the canvas's thresholds are marked.
    is_chance: bool = False

    def ticks(self, count: float) -> dict[float, str]:
        low, high = self.span
        rough = (high - low) / count
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(m * power for m in (1, 2, 2.5, 5, 10) if m * power >= rough * 0.999)
        if self.whole:
            step = max(1.0, 2.0 if step == 2.5 else step)
        first, last = max(low, self.limits[0]) / step, min(high, self.limits[1]) / step
        values = [i * step for i in range(math.ceil(first - 1e-9), math.floor(last + 1e-9) + 1)]
        return {
            value: _tick(value * self.factor, step * self.factor) + self.suffix for value in values
        }

    def across(self, builder: FigureBuilder, width: float) -> dict[str, Any]:
        """The finest ticks whose labels keep apart."""
        per_pixel = (self.span[1] - self.span[0]) / width
        for count in 8, 6, 4, 3, 2, 1:
            ticks = self.ticks(count)
            needed = (builder.measure(*ticks.values()) + builder.font) * per_pixel
            if np.diff(list(ticks)).min(initial=np.inf) >= needed:
                break
        return self._marked(builder, ticks, (builder.measure("100.0%") + 4) * per_pixel)

    def up(self, builder: FigureBuilder, height: float) -> dict[str, Any]:
        ticks = self.ticks(np.clip(height / (1.9 * builder.font), 2, 7))
        room = 1.4 * builder.font * (self.span[1] - self.span[0]) / height
        return self._marked(builder, ticks, room) | {"ticklabelstandoff": 4}

    def overhang(self, builder: FigureBuilder) -> float:
        """How far the first or last label may stick out."""
        return builder.measure(*self.ticks(8).values()) / 2 + 2

    def _marked(
        self, builder: FigureBuilder, ticks: dict[float, str], room: float
    ) -> dict[str, Any]:
        """The axis with its thresholds. A shared one gets a tick, with `room` on either side."""
        low, high = self.span
        thresholds = builder.canvas.thresholds if self.is_chance else ()
        marks = [(chance, colour) for chance, colour in thresholds if low <= chance <= high]
        if marks and len(thresholds) == 1:
            [(chance, _)] = marks
            ticks = {value: text for value, text in ticks.items() if abs(value - chance) >= room}
            ticks = dict(sorted({**ticks, chance: units.threshold(chance)}.items()))
        return self._axis(ticks) | ({"marks": marks} if marks else {})

    def _axis(self, ticks: dict[float, str]) -> dict[str, Any]:
        return {
            "type": "linear",
            "range": list(self.span),
            "tickvals": list(ticks),
            "ticktext": list(ticks.values()),
            "zeroline": self.zero_line,
        }


def span_of(*groups: Iterable[float], margin: float = 0.04) -> Span:
    """A span that holds all finite values with a little to spare, and is never empty."""
    values = np.concatenate([np.ravel(np.asarray(group, dtype=float)) for group in groups])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    flat = high - low <= 1e-9 * max(abs(low), abs(high))
    spare = (abs(high) * 0.1 or 1) if flat else (high - low) * margin
    return low - spare, high + spare


def outcome_scale(outcome: Outcome, span: Span, title: str = "") -> Scale:
    if outcome.scale == "probability":
        (low, high), chance = span, outcome.threshold
        # The axis grows to show the threshold, unless that would flatten what it is for.
        if chance is not None and low - MAX_GROWTH * (high - low) < chance < high + MAX_GROWTH * (
            high - low
        ):
            spare = 0.04 * (high - low)
            span = min(low, chance - spare), max(high, chance + spare)
        return Scale(span, title, factor=100, suffix="%", limits=(0, 1), is_chance=True)
    return Scale(span, title)


def difference_scale(outcome: Outcome, span: Span, title: str = "") -> Scale:
    return Scale(span, title, factor=100 if outcome.scale == "probability" else 1, zero_line=True)


def rows_axis(
    builder: FigureBuilder, labels: Sequence[Sequence[str]], count: int = 0
) -> dict[str, Any]:
    """One row for each label, from the top, at y = 0, 1, …. A label is a list of lines."""
    return {
        "type": "linear",
        "range": [max(len(labels), count) - 0.5, -0.5],
        "tickvals": list(range(len(labels))),
        "ticktext": [lines(*label) for label in labels],
        "ticklabelstandoff": 6,
        "showgrid": False,
    }


def labels_width(builder: FigureBuilder, labels: Sequence[Sequence[str]]) -> float:
    return builder.measure(*(line for label in labels for line in label)) + 10


def row_height(builder: FigureBuilder, labels: Sequence[Sequence[str]]) -> float:
    return max(map(len, labels), default=1) * builder.line_height + (3 if labels else 0)


def rows_panel(
    builder: FigureBuilder,
    box: Box,
    labels: Sequence[Sequence[str]],
    scale: Scale,
    right: float = 0,
    min_rows: int = 0,
) -> Panel:
    """Labelled rows against a scale. `right` is room for text beside the marks."""
    scale = replace(scale, span=builder.covering(scale.title, scale.span))
    overhang = scale.overhang(builder)
    plot = box.inset(
        left=max(labels_width(builder, labels), overhang),
        right=max(right, overhang),
        bottom=builder.axis_height,
    )
    builder.title_below(box, plot, scale.title)
    return builder.panel(
        plot, scale.across(builder, plot.width), rows_axis(builder, labels, min_rows)
    )


def plot_area(
    builder: FigureBuilder, box: Box, y: Scale, right: float
) -> tuple[Box, dict[str, Any]]:
    """What is left of a box after the titles and ticks, and its y axis."""
    y = replace(y, span=builder.covering(y.title, y.span))
    below = builder.title_above(box, y.title) if y.title else box.inset(top=builder.font / 2)
    plot = below.inset(right=right, bottom=builder.axis_height)
    axis = y.up(builder, plot.height)
    return plot.inset(left=builder.measure(*axis["ticktext"]) + 9), axis


def xy_panel(builder: FigureBuilder, box: Box, x: Scale, y: Scale) -> Panel:
    plot, up = plot_area(builder, box, y, x.overhang(builder))
    builder.title_below(box, plot, x.title)
    return builder.panel(plot, x.across(builder, plot.width), up)


def _tick(value: float, step: float) -> str:
    for size, letter, finest in (1e9, "bn", 1e8), (1e6, "M", 2e5), (1e3, "k", 5e3):
        if step >= finest and value:
            return number(value / size, 12) + letter
    return number(value, 12)
