"""Counterfactuals: each suggestion's changed cells, over an arrow from now to its prediction."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any

from ...explain.results import Change, Counterfactuals, Suggestion
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import with_unit
from . import style
from .axes import Scale, outcome_scale, span_of
from .builder import Box, Canvas, Figure, FigureBuilder
from .text import escape, lines, measure, shorten

#: Of more changes in one suggestion than this, the rest are counted.
MAX_CHANGES = 6
#: A click's action for a suggestion.
Click = Callable[[LabelledResult[Counterfactuals], Suggestion], Any]


def lettered(series: Sequence[LabelledResult[Counterfactuals]]) -> list[dict[str, Suggestion]]:
    """Each series' suggestions by their letters, which run on through the series."""
    names = (first + second for first in ("", *ascii_uppercase) for second in ascii_uppercase)
    return [{next(names): found for found in labelled.result.suggestions} for labelled in series]


def change_text(change: Change) -> str:
    return with_unit(change.variable, change.text)


def suggestions(
    series: Sequence[LabelledResult[Counterfactuals]],
    canvas: Canvas,
    click: Click = lambda *_: None,
) -> Figure:
    builder, outcome = FigureBuilder(canvas), series[0].result.outcome
    ends = [v for labelled in series for v in (labelled.result.prediction, labelled.result.target)]
    ends += [found.prediction for labelled in series for found in labelled.result.suggestions]
    scale = outcome_scale(outcome, span_of(ends, margin=0.2), units.axis_title(outcome))
    min_width = 20 * builder.font
    room = builder.panel_width(len(series), min_width) - 2.2 * builder.font
    blocks = [
        {letter: (found, _lines(found, room, builder.font)) for letter, found in by_letter.items()}
        for by_letter in lettered(series)
    ]
    rows = max(sum(len(texts) + 1.9 for _, texts in block.values()) for block in blocks)
    height = (max(rows, 4) + 1.2) * builder.line_height + builder.axis_height
    for labelled, block, box in zip(
        series, blocks, builder.panels(series, height, min_width), strict=True
    ):
        _panel(builder, box, labelled, block, scale, click)
    return builder.figure()


def _lines(found: Suggestion, room: float, font: float) -> list[str]:
    changes = found.changes
    shown = changes if len(changes) <= MAX_CHANGES else changes[: MAX_CHANGES - 1]
    texts = []
    for change in shown:
        name, value = change.variable.label, change_text(change)
        if measure(f"{name}: {value}", font) <= room:
            texts.append(f"{name}: {value}")
        elif measure(value, font) <= room:
            texts += [shorten(f"{name}:", room, font), value]
        else:
            before = f"{name}: {change.texts[0]}"
            texts += [shorten(text, room, font) for text in (before, value[value.rindex("→") :])]
    more = [f"and {len(changes) - len(shown)} more"] if len(shown) < len(changes) else []
    return [*texts, *more] or ["No change"]


def _panel(
    builder: FigureBuilder,
    box: Box,
    labelled: LabelledResult[Counterfactuals],
    blocks: dict[str, tuple[Suggestion, list[str]]],
    scale: Scale,
    click: Click,
) -> None:
    result, colour, font, step = (
        labelled.result,
        style.colour(labelled),
        builder.font,
        builder.line_height,
    )
    plot = box.inset(scale.overhang(builder), 0, scale.overhang(builder), builder.axis_height)
    across = scale.across(builder, plot.width) | {"showgrid": False, "showline": True}
    panel = builder.panel(plot, across, {"range": [plot.height, 0], "visible": False})
    builder.title_below(box, plot, scale.title)
    now, goal = (units.level(result.outcome, v) for v in (result.prediction, result.target))
    ahead = "right" if result.target >= result.prediction else "left"
    clear = (scale.span[1] - scale.span[0]) * font / plot.width * (1 if ahead == "right" else -1)

    def track(y: float) -> None:
        panel.rules(scale.span, [y])
        panel.line([result.target] * 2, [y - font / 2, y + font / 2], style.GREY, 2)
        panel.points([result.prediction], [y], {"color": style.GREY, "size": 0.7 * font})

    y = 0.0
    for letter, (found, texts) in blocks.items():
        builder.label(f"<b>{letter}</b>", box.left, plot.top + y)
        builder.label(lines(*texts), box.left + 1.8 * font, plot.top + y)
        y += (len(texts) + 0.75) * step
        reached = units.level(result.outcome, found.prediction)
        track(y)
        panel.line([result.prediction, found.prediction], [y, y], colour, font / 4)
        mark = {"color": colour, "symbol": f"triangle-{ahead}", "size": font}
        hover = [lines(*texts, f"{now} → {reached}")]
        panel.points(
            [found.prediction], [y], mark, hovertext=hover, customdata=[click(labelled, found)]
        )
        panel.write([found.prediction + clear], [y], [f"<b>{escape(reached)}</b>"], ahead)
        y += 1.15 * step
    if not blocks:
        builder.label("No way" if result.exact else "No way found", box.left, plot.top, opacity=0.8)
        track(y := 1.75 * step)
        y += 1.15 * step
    key = f"● now {now}   | target {goal}"
    builder.label(
        escape(shorten(key, box.width, font)), box.left, plot.bottom - step - 3, opacity=0.7
    )
