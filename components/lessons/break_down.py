"""Lesson: how a break-down is built."""

from dataclasses import replace
from typing import Any

from ...explain.formatting import fixed
from ...explain.lessons.break_down import POINT, PartialBreakDown, partial_break_down
from ..catalog.options import Choice, Slider
from ..figures import style, waterfall
from ..figures.axes import Scale
from ..figures.builder import Canvas, Figure
from ..formatting.labelled_result import LabelledResult
from .charts import BLUE, ORANGE, PALE, RED, dots, evaluated_points, plane
from .spec import Experiment, Lesson


def _points(result: PartialBreakDown, _: Any, canvas: Canvas) -> Figure:
    key = [(PALE, "●", "data"), (BLUE, "●", "averaged"), (RED, "×", "averaged, but impossible")]
    key += [(ORANGE, "◆", "the observation")]
    panel = plane(canvas, Scale((-0.03, 1.03), "x₁"), Scale((-0.03, 1.03), "x₂"), key)
    shade = {"fill": "toself", "fillcolor": style.faded(style.GREY, 0.1)}
    panel.line([0, 1, 1, 0], [0, 0, 1, 0], PALE, 1, **shade)
    dots(panel, result.rows["x1"], result.rows["x2"], PALE)
    dots(panel, [POINT["x1"]], [POINT["x2"]], ORANGE, 22, symbol="diamond")
    evaluated_points(panel, result.points["x1"], result.points["x2"], result.impossible)
    return panel.builder.figure()


def _so_far(result: PartialBreakDown, _: Any, canvas: Canvas) -> Figure:
    whole, steps = result.chosen, result.steps
    part = replace(whole, table=whole.table.head(steps), terms=whole.terms[:steps])
    ends = ("Average", "Prediction" if steps == len(POINT) else "So far")
    return waterfall.break_down([LabelledResult(part)], replace(canvas, shared=(25, 50)), ends)


def _sentence(result: PartialBreakDown, _: Any) -> str:
    chosen, count = result.chosen, len(result.points)
    first, second = (term[0].variable.label for term in chosen.terms)
    steps = chosen.table["contribution"].tolist()
    level = fixed(chosen.baseline + sum(steps[: result.steps]), 1)
    if result.steps == 0:
        return f"Knowing nothing, we average the model over all {count} rows, which gives {level}."
    if result.steps == 1:
        return (
            f"Every row now has the observation’s {first}, and the average is {level}: a step of "
            f"{_signed(steps[0])}. Of these {count} points, {result.impossible.sum()} are "
            "impossible, but the model answers anyway."
        )
    last, early = result.swapped.table["contribution"].tolist()[::-1]
    return (
        f"All the points have become the observation, and the average is its prediction, {level}. "
        f"In this order {first} gets {_signed(steps[0])} and {second} {_signed(steps[1])}; in the "
        f"other order they get {_signed(last)} and {_signed(early)}."
    )


def _signed(value: float) -> str:
    return "+" * (value > 0) + fixed(value, 1)


LESSON = Lesson(
    key="break_down",
    title="How a break-down is built",
    idea=(
        "A break-down starts from the average prediction and learns one fact at a time. To learn "
        "a fact, it writes that value into *every* row and averages again. Here the model is "
        r"$100\,x_1 x_2$, every row has $0 \le x_2 \le x_1 \le 1$, and the observation is "
        "$x_1 = 0.75$, $x_2 = 0.65$."
    ),
    experiments=[
        Experiment(
            "Fix the variables one by one",
            "Go through the steps. Then swap the order and go through them again.",
            [
                Slider("steps", "Steps taken", 1, 0, 2),
                Choice("first", "Order", {"x1": "x₁ first", "x2": "x₂ first"}),
            ],
            partial_break_down,
            {"The points that are averaged": _points, "The break-down so far": _so_far},
            _sentence,
        )
    ],
    summary=(
        "The steps always add up to the prediction, but who gets the credit depends on the order "
        "whenever variables work together.\n\n$$\n"
        r"\Delta_j = v(S \cup \{j\}) - v(S)"
        "\n$$\n\nHere $v(S)$ is the average prediction once the variables $S$ are fixed."
    ),
    onwards=(
        "Kate’s break-down with class first, beside the average over orders",
        "models=rf&methods=break_down,shapley&break_down.order=class",
    ),
)
