"""Lesson: LIME."""

from typing import Any

import numpy as np

from ...explain.arrays import Floats
from ...explain.formatting import fixed
from ...explain.lessons.lime import (
    PATCHES,
    PIXELS,
    DigitPatches,
    LocalLine,
    digit_patches,
    local_line,
    wavy,
)
from ..catalog.options import Slider
from ..figures import style
from ..figures.axes import Scale
from ..figures.builder import Box, Canvas, Figure, FigureBuilder, Panel
from ..figures.text import escape, swatch
from ..formatting import units
from .charts import BLUE, ORANGE, RED, dots, plane
from .spec import Experiment, Lesson

_SIDE = PATCHES * PIXELS
_ROWS, _COLUMNS = ("top", "second", "third", "bottom"), ("first", "second", "third", "last")


def _fit(result: LocalLine, _: Any, canvas: Canvas) -> Figure:
    key = [(style.GREY, "▬", "the model"), (BLUE, "●", "samples, sized by weight")]
    key += [(ORANGE, "▬", "the local fit")]
    panel = plane(canvas, Scale((-0.2, 10.2), "x"), Scale((2, 14), "Prediction"), key)
    xs = np.linspace(0, 10, 201)
    panel.line(xs.tolist(), wavy(xs).tolist(), style.GREY, 1.5)
    sizes = (3 + 13 * result.weights**0.5).tolist()
    dots(panel, result.samples, wavy(result.samples), style.faded(BLUE, 0.45), sizes)
    panel.line([0, 10], [result.intercept, result.intercept + 10 * result.slope], ORANGE, 3)
    dots(panel, [result.at], [wavy(result.at)], ORANGE, 16, symbol="diamond")
    return panel.builder.figure()


def _slope(result: LocalLine, _: Any) -> str:
    return (
        f"The line’s slope is {fixed(result.slope, 2)}, and the model’s own at this point is "
        f"{fixed(result.true_slope, 2)}. The line accounts for "
        f"{units.percent(max(result.fidelity, 0))} of what the model does in this neighbourhood: "
        "that is its fidelity."
    )


def _ink(builder: FigureBuilder, box: Box, image: Floats) -> Panel:
    """The picture, square in the middle of a box."""
    side = min(box.width, box.height)
    square = Box(box.left + (box.width - side) / 2, box.top, side, side)
    axis = {"range": [-0.5, _SIDE - 0.5], "visible": False}
    panel = builder.panel(square, axis, axis | {"range": [_SIDE - 0.5, -0.5]})
    shades = [[0, style.faded(style.GREY, 0.08)], [1, style.GREY]]
    panel.add("heatmap", z=image.tolist(), zmin=0, zmax=16, colorscale=shades, showscale=False)
    return panel


def _samples(result: DigitPatches, _: Any, canvas: Canvas) -> Figure:
    builder = FigureBuilder(canvas)
    builder.key([("", "The picture, five samples, and their chances")])
    boxes = builder.boxes(len(result.samples), (builder.width - 2.5 * builder.font) / 3, 0)
    for box, image, chance in zip(boxes, result.samples, result.chances, strict=True):
        builder.label(escape(units.percent(chance)), box.left + box.width / 2, box.top, "center")
        _ink(builder, box.inset(top=builder.line_height + 2), image)
    return builder.figure()


def _patches(result: DigitPatches, _: Any, canvas: Canvas) -> Figure:
    builder = FigureBuilder(canvas)
    builder.key(
        [(swatch(BLUE, "■"), f"speaks for a {result.digit}"), (swatch(RED, "■"), "against")]
    )
    panel, largest = _ink(builder, builder.rest(), result.image), np.abs(result.weights).max()
    for (row, column), weight in np.ndenumerate(result.weights):
        left, top = PIXELS * column - 0.5, PIXELS * row - 0.5
        xs, ys = left + PIXELS * np.array([0, 1, 1, 0, 0]), top + PIXELS * np.array([0, 0, 1, 1, 0])
        fill = style.faded(BLUE if weight > 0 else RED, round(0.6 * abs(weight) / largest, 3))
        panel.line(xs.tolist(), ys.tolist(), style.GREY, 0.7, fill="toself", fillcolor=fill)
        if weight:
            text = f"<b>{'+' * bool(weight > 0)}{fixed(100 * float(weight), 0)}</b>"
            panel.write([left + PIXELS / 2], [top + PIXELS / 2], [text], "center", builder.font + 1)
    return builder.figure()


def _best_patch(result: DigitPatches, _: Any) -> str:
    row, column = divmod(int(result.weights.argmax()), PATCHES)
    return (
        f"The model gives this picture a {units.percent(result.chance)} chance of being a "
        f"{result.digit}. The {_COLUMNS[column]} patch of the {_ROWS[row]} row speaks most for "
        f"that, with {fixed(100 * result.weights.max(), 0)} points. The fidelity is "
        f"{units.percent(result.fidelity)}."
    )


LESSON = Lesson(
    key="lime",
    title="LIME: a simple stand-in",
    idea=(
        "A model may be too tangled to read, and still be simple close to one point. LIME asks the "
        "model about many made-up samples, gives most weight to those near the observation, and "
        "fits a straight line to the answers. Then we read the line instead."
    ),
    experiments=[
        Experiment(
            "On a curve",
            "Widen the neighbourhood until the line slopes the wrong way. Then move the point.",
            [
                Slider("width", "Width of the neighbourhood", 0.8, 0.2, 6, 0.1),
                Slider("at", "The observation’s x", 2.6, 0.5, 9.5, 0.1),
            ],
            local_line,
            {"The samples, their weights and the fit": _fit},
            _slope,
        ),
        Experiment(
            "On a picture",
            "A handwritten digit is cut into 16 patches. A sample blanks some of them at random, "
            "and the fit finds what showing each patch is worth. Try other digits.",
            [Slider("digit", "Digit", 3, 0, 9)],
            digit_patches,
            {"Samples with patches blanked": _samples, "What each patch is worth": _patches},
            _best_patch,
        ),
    ],
    summary=(
        "The answer depends on the neighbourhood, which is a choice, so always look at the "
        "fidelity. On the board, the patches’ part is played by rules such as “age ≤ 26”.\n\n$$\n"
        r"\min_\beta \sum_s w_s \bigl(m(x_s) - \beta_0 - \beta \cdot x_s\bigr)^2, \qquad "
        r"w_s = e^{-(\text{distance}_s / \text{width})^2}"
        "\n$$"
    ),
    onwards=("The simple rules that hold near Kate", "methods=lime,ceteris_paribus"),
)
