"""Lesson: permutation importance."""

from typing import Any

from ...explain.formatting import fixed
from ...explain.lessons.importance import COLUMNS, HOMES, ShuffledColumn, shuffle_column
from ..catalog.options import Choice, Slider
from ..figures import rankings, style
from ..figures.axes import Scale
from ..figures.builder import Canvas, Figure
from ..formatting.labelled_result import LabelledResult
from .charts import BLUE, ORANGE, PALE, dots, plane
from .spec import Experiment, Lesson


def _errors(result: ShuffledColumn, _: Any, canvas: Canvas) -> Figure:
    span, moved = (90, 510), result.after != result.before
    key = [(BLUE, "●", "as it was"), (ORANGE, "●", "moved by the shuffle"), (PALE, "▬", "perfect")]
    panel = plane(canvas, Scale(span, "Actual price"), Scale(span, "Predicted price"), key)
    panel.line(span, span, style.GREY, 1)
    trails = list(zip(result.actual[moved], result.before[moved], result.after[moved], strict=True))
    xs = [x for actual, _, _ in trails for x in (actual, actual, None)]
    panel.line(xs, [y for _, *ends in trails for y in (*ends, None)], style.faded(ORANGE, 0.25), 1)
    dots(panel, result.actual[~moved], result.after[~moved], style.faded(BLUE, 0.75))
    dots(panel, result.actual[moved], result.after[moved], ORANGE)
    return panel.builder.figure()


def _sentence(result: ShuffledColumn, _: Any) -> str:
    before, after = fixed(result.importance.full_loss, 1), fixed(result.loss, 1)
    if result.moved < 2:
        return f"With nothing shuffled, the model’s typical error (RMSE) is {before}."
    lead = f"With {COLUMNS[result.column]} shuffled among {result.moved} of the {HOMES} homes,"
    if (result.after == result.before).all():
        return f"{lead} no prediction moves, and the typical error stays at {before}."
    return f"{lead} the typical error (RMSE) goes from {before} to {after}."


LESSON = Lesson(
    key="importance",
    title="Importance by shuffling",
    idea=(
        "To learn whether a model relies on a column, spoil that column and see how much worse "
        "the model gets. Shuffling spoils it neatly: the values stay the same, but they belong to "
        "the wrong rows. Here a model prices 200 homes as 150 + 2 × size − age."
    ),
    experiments=[
        Experiment(
            "Shuffle a column",
            "Shuffle more and more of the homes. Then try the other two columns.",
            [
                Choice("column", "Column", COLUMNS),
                Slider("share", "Homes shuffled (%)", 30, 0, 100, 5),
            ],
            shuffle_column,
            {
                "Predictions against the truth": _errors,
                "What shuffling all of each column costs": lambda result, _, canvas: (
                    rankings.importance([LabelledResult(result.importance)], canvas)
                ),
            },
            _sentence,
        )
    ],
    summary=(
        "A column’s importance is the rise in the loss, averaged over several shuffles. It says "
        "what this model relies on, which need not be what matters in the world.\n\n$$\n"
        r"I_j = L(y,\ m(X \text{ with column } j \text{ shuffled})) - L(y,\ m(X))"
        "\n$$"
    ),
    onwards=("What the Titanic models rely on", "methods=importance,performance"),
)
