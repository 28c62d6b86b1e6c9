"""A variables × models table with bars in its cells, for more series than a chart can hold."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from ...explain.methods.helpers.disagreement import disagreements
from ...explain.results import Attribution, Shapley
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from . import style
from .axes import labels_width, row_height, rows_axis
from .builder import Box, Canvas, Figure, FigureBuilder
from .contributions import max_rows, rows_for, totals
from .text import escape, lines, shorten, swatch, wrap

ENDS = ("Average", "Prediction")


def contribution_table(
    series: Sequence[LabelledResult[Attribution]],
    canvas: Canvas,
    by_size: bool = True,
    ends: tuple[str, str] = ENDS,
    marked: Mapping[int, Sequence[str]] = MappingProxyType({}),
) -> Figure:
    """`marked` holds, by an observation's slot, the variables to shade. They are shown first."""
    builder = FigureBuilder(canvas)
    room = min(0.36 * builder.width, 11 * builder.font)
    min_cell = 4.4 * builder.font
    fitting = max(int((builder.width - room - 10) // min_cell), 1)
    blocks = [
        [group[i] for i in part]
        for group in by_observation(series)
        for part in np.array_split(range(len(group)), -(-len(group) // fitting))
    ]
    rows = [
        rows_for(block, by_size, max_rows(builder), marked.get(block[0].observation_slot, ()))
        for block in blocks
    ]
    first, last = (wrap(name, room, builder.font) for name in ends)
    labels = [
        [first, *(row.label(builder, room) for row in block_rows), last] for block_rows in rows
    ]
    height = max(
        len(block_labels) * max(row_height(builder, block_labels), 2.4 * builder.font)
        for block_labels in labels
    )
    width = room + 10 + min_cell * max(map(len, blocks))
    boxes = builder.boxes(len(blocks), width, height + 3.6 * builder.font)
    largest = max(
        np.nanmax(np.abs(totals(labelled.result, block_rows)))
        for block, block_rows in zip(blocks, rows, strict=True)
        for labelled in block
    )
    for block, box, block_rows, label in zip(blocks, boxes, rows, labels, strict=True):
        outcome = block[0].result.outcome
        title = units.difference_title(outcome, f"Contributions for {block[0].who}")
        plot = builder.heading(box, title).inset(
            left=labels_width(builder, label), top=1.6 * builder.font
        )
        across: dict[str, Any] = {"range": [-0.5, len(block) - 0.5], "visible": False}
        panel = builder.panel(plot, across, rows_axis(builder, label))
        disputed = set(marked.get(block[0].observation_slot, ()))
        if shaded := [y for y, row in enumerate(block_rows, 1) if disputed & {*row.terms}]:
            shade = {"color": style.faded(style.HIGHLIGHT, 0.22), "line": {"width": 0}}
            widths = [len(block)] * len(shaded)
            panel.add("bar", orientation="h", y=shaded, x=widths, base=-0.5, width=1, marker=shade)
        for column, labelled in enumerate(block):
            column_head(builder, plot, labelled, column, len(block))
            colour, values = style.colour(labelled), totals(labelled.result, block_rows)
            texts = ["–" if np.isnan(v) else units.signed(outcome, v, largest) for v in values]
            ys = np.arange(1, len(block_rows) + 1)
            panel.add(
                "bar",
                orientation="h",
                y=(ys + 0.22).tolist(),
                x=(np.nan_to_num(values) / (largest or 1) * 0.46).tolist(),
                base=column,
                width=0.26,
                marker={"color": colour, "line": {"color": colour, "width": 1}},
                hovertext=[
                    lines(r.text, f"{labelled.model}: {t}")
                    for r, t in zip(block_rows, texts, strict=True)
                ],
                customdata=[row.action for row in block_rows],
            )
            start, end = (
                escape(units.level(outcome, v))
                for v in (labelled.result.baseline, labelled.result.prediction)
            )
            heights = [0, *(ys - 0.18), len(block_rows) + 1]
            panel.write(
                [column] * len(heights), heights, [start, *texts, f"<b>{end}</b>"], "center"
            )
        panel.rules((-0.5, len(block) - 0.5), np.arange(len(block_rows) + 1) + 0.5)
    return builder.figure()


def model_comparison(series: Sequence[LabelledResult[Shapley]], canvas: Canvas) -> Figure:
    """The table, shaded where the models disagree."""
    marked = {
        group[0].observation_slot: [
            found.variable.name for found in disagreements([labelled.result for labelled in group])
        ]
        for group in by_observation(series)
    }
    return contribution_table(series, canvas, marked=marked)


def column_head(
    builder: FigureBuilder, plot: Box, labelled: LabelledResult[Any], column: int, columns: int
) -> None:
    width = plot.width / columns
    name = escape(shorten(labelled.model, width - 1.6 * builder.font, builder.font))
    centre = plot.left + (column + 0.5) * width
    builder.label(
        f"{swatch(style.colour(labelled))} {name}",
        centre,
        plot.top,
        "center",
        yshift=1.5 * builder.font,
    )
