"""Counterfactuals: each suggestion's changed cells, over an arrow from now to its prediction."""

from collections.abc import Callable, Sequence
from dataclasses import replace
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
#: What marks a risk in place of a letter, and its colour, which is no model's.
RISK, RISK_COLOUR = "!", "#dc3545"
#: A click's action for a suggestion.
Click = Callable[[LabelledResult[Counterfactuals], Suggestion], Any]


def lettered(series: Sequence[LabelledResult[Counterfactuals]]) -> list[dict[str, Suggestion]]:
    """Each series' suggestions by letter, running on through the series. Risks have none."""
    names = (first + second for first in ("", *ascii_uppercase) for second in ascii_uppercase)
    return [
        {} if s.result.is_risk else {next(names): found for found in s.result.suggestions}
        for s in series
    ]


def change_text(change: Change) -> str:
    return with_unit(change.variable, change.text)


def suggestions(
    series: Sequence[LabelledResult[Counterfactuals]],
    canvas: Canvas,
    click: Click = lambda *_: None,
) -> Figure:
    builder, outcome = FigureBuilder(canvas), series[0].result.outcome
    ends = [v for s in series for v in (s.result.prediction, s.result.target) if v is not None]
    ends += [found.prediction for labelled in series for found in labelled.result.suggestions]
    # Each track marks the threshold itself. A line through the panel would cross the words.
    unmarked = replace(outcome, threshold=None)
    scale = outcome_scale(unmarked, span_of(ends, margin=0.2), units.axis_title(outcome))
    scale = replace(scale, is_chance=False)
    min_width = 20 * builder.font
    room = builder.panel_width(len(series), min_width) - 2.2 * builder.font
    blocks = [
        [
            (letter, found, _lines(found, room, builder.font))
            for letter, found in by_letter.items() or [(RISK, r) for r in s.result.suggestions]
        ]
        for s, by_letter in zip(series, lettered(series), strict=True)
    ]
    rows = max(
        sum(len(texts) + 1.9 for *_, texts in block) + 1.3 * s.result.is_risk
        for s, block in zip(series, blocks, strict=True)
    )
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
    blocks: list[tuple[str, Suggestion, list[str]]],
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
    now = units.level(result.outcome, result.prediction)
    gap = (scale.span[1] - scale.span[0]) * font / plot.width

    def track(y: float) -> None:
        panel.rules(scale.span, [y])
        if result.target is not None:
            panel.line([result.target] * 2, [y - font / 2, y + font / 2], style.GREY, 2)
        panel.points([result.prediction], [y], {"color": style.GREY, "size": 0.7 * font})

    y = 0.0
    if result.is_risk and blocks:
        heading = shorten("Already there. Risks to avoid:", box.width - font, font)
        builder.label(_warning(heading), box.left, plot.top)
        y += 1.3 * step
    for letter, found, texts in blocks:
        sign = _warning(letter) if result.is_risk else f"<b>{letter}</b>"
        builder.label(sign, box.left, plot.top + y)
        builder.label(lines(*texts), box.left + 1.8 * font, plot.top + y)
        y += (len(texts) + 0.75) * step
        reached = units.level(result.outcome, found.prediction)
        ahead, clear = ("right", gap) if found.prediction >= result.prediction else ("left", -gap)
        track(y)
        ends, hover = [result.prediction, found.prediction], [lines(*texts, f"{now} → {reached}")]
        if result.is_risk:
            panel.line(ends, [y, y], RISK_COLOUR, font / 7, dash="dot")
            mark = {"color": RISK_COLOUR, "symbol": "x", "size": 0.85 * font}
            panel.points(ends[1:], [y], mark, hovertext=hover)
        else:
            panel.line(ends, [y, y], colour, font / 4)
            mark = {"color": colour, "symbol": f"triangle-{ahead}", "size": font}
            panel.points(ends[1:], [y], mark, hovertext=hover, customdata=[click(labelled, found)])
        panel.write([found.prediction + clear], [y], [f"<b>{escape(reached)}</b>"], ahead)
        y += 1.15 * step
    if not blocks:
        nothing = "Already there. No risk" if result.is_risk else "No way"
        builder.label(nothing + " found" * (not result.exact), box.left, plot.top, opacity=0.8)
        track(1.75 * step)
    key = f"● now {now}"
    if result.target is not None:
        line = "threshold" if result.changes_decision else "target"
        key += f"   | {line} {units.level(result.outcome, result.target)}"
    builder.label(
        escape(shorten(key, box.width, font)), box.left, plot.bottom - step - 3, opacity=0.7
    )


def _warning(text: str) -> str:
    return f'<b><span style="color:{RISK_COLOUR}">{text}</span></b>'
