"""Lesson: from ICE to PDP, local dependence and ALE."""

from typing import Any

import numpy as np

from ...explain.formatting import fixed
from ...explain.lessons.profiles import ROW, ProfilePoints, profile_points
from ..catalog.options import Choice, Slider
from ..figures import style
from ..figures.axes import Scale
from ..figures.builder import Canvas, Figure
from ..formatting.phrases import counted
from .charts import BLUE, ORANGE, PALE, RED, dots, evaluated_points, plane
from .spec import Experiment, Lesson

_WAYS = {
    "ICE": "moves one row there",
    "PDP": "moves every row there and averages",
    "Local dependence": "averages only the rows that are nearby already",
    "ALE": "nudges the rows of one narrow bin from its left edge to its right, and adds their "
    "average change to the curve",
}
_LINES = dict(zip(_WAYS, map(style.group_colour, range(4)), strict=True))


def _points(result: ProfilePoints, values: dict[str, Any], canvas: Canvas) -> Figure:
    key = [(PALE, "●", "data"), (BLUE, "●", "asked"), (RED, "×", "asked, far from any data")]
    panel = plane(canvas, Scale((-3.8, 3.8), "x₁"), Scale((-3.8, 3.8), "x₂"), key)
    dots(panel, result.rows["x1"], result.rows["x2"], PALE, 5)
    if alone := values["method"] == "ICE":
        panel.line([ROW["x1"], values["at"]], [ROW["x2"]] * 2, ORANGE, 2, dash="dot")
        dots(panel, [ROW["x1"]], [ROW["x2"]], ORANGE, 12)
    evaluated_points(
        panel, result.points["x1"], result.points["x2"], result.unlikely, 13 if alone else 6
    )
    return panel.builder.figure()


def _height(result: ProfilePoints, values: dict[str, Any]) -> float:
    profile = result.profiles[values["method"]]
    return float(np.interp(values["at"], profile.grid, profile.table["y"]))


def _curves(result: ProfilePoints, values: dict[str, Any], canvas: Canvas) -> Figure:
    key = [(colour, "▬", name) for name, colour in _LINES.items()]
    panel = plane(canvas, Scale((-2.1, 2.1), "x₁"), Scale((-3, 8), "Prediction"), key)
    for name, profile in result.profiles.items():
        width = 4.5 if name == values["method"] else 1.8
        panel.line(profile.grid.tolist(), profile.table["y"].tolist(), _LINES[name], width)
    dots(panel, [values["at"]], [_height(result, values)], _LINES[values["method"]], 15)
    return panel.builder.figure()


def _sentence(result: ProfilePoints, values: dict[str, Any]) -> str:
    method, count, far = values["method"], len(result.points), int(result.unlikely.sum())
    share = f"{far} of them" if far else "none of them"
    share = share if count > 1 else "and it is" if far else "and it is not"
    return (
        f"For x₁ = {fixed(values['at'], 2)}, {method.replace('Local', 'local')} {_WAYS[method]}, "
        f"which gives {fixed(_height(result, values), 1)}. It asks about "
        f"{counted(count, 'point')}, {share} far from any data."
    )


LESSON = Lesson(
    key="profiles",
    title="From ICE to PDP and ALE",
    idea=(
        "Four curves all claim to show what a variable does. They differ in *where they ask the "
        "model*. Here the model is $x_1 + x_2 + x_1 x_2$, and we follow $x_1$."
    ),
    experiments=[
        Experiment(
            "See where each method asks",
            "Go through the four methods, and slide along x₁. Then take the correlation to 0.",
            [
                Choice("method", "Method", {name: name for name in _WAYS}),
                Slider("at", "x₁", 1.5, -1.75, 2, 0.25),
                Slider("correlation", "Correlation of x₁ and x₂", 0.8, 0, 0.95, 0.05),
            ],
            profile_points,
            {"The points that the model is asked about": _points, "The four curves": _curves},
            _sentence,
        )
    ],
    summary=(
        "Without correlation, the three averages agree. With it, the PDP leans on points that do "
        "not exist, and local dependence mixes in the effect of $x_2$. ALE stays near the data "
        "and counts only what moving $x_1$ does. With correlation $\\rho$, they tend to:\n\n$$\n"
        r"\text{PD}(z) = z \qquad \text{LD}(z) = z + \rho z + \rho z^2 \qquad "
        r"\text{ALE}(z) = z + \tfrac12 \rho z^2 + c"
        "\n$$"
    ),
    onwards=(
        "The same curves for age on the Titanic",
        "models=rf&variable=age&methods=ceteris_paribus,profiles",
    ),
)
