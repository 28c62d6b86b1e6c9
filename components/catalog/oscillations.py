"""The card on how far each variable could move one prediction."""

from ... import explain
from ..figures.choice import Drawing
from ..sentences import rankings as words
from .options import Choice
from .spec import Answers, CardContext, CardSpec, Content, Guide, call, content


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series = answers["swings"]
    return content(series, draw(series), words.oscillations(series))


CARD = CardSpec(
    key="oscillations",
    name="Oscillations",
    question=lambda context: "What could swing it most?",
    local=True,
    options=lambda classes: (
        Choice(
            "over",
            "Average over",
            {"data": "The data", "uniform": "Even grid", "quantiles": "Quantiles"},
        ),
    ),
    calls=lambda context: {"swings": call(explain.oscillations, over=context.options["over"])},
    present=_present,
    guide=Guide(
        reading=(
            "Swap one of the observation's values for another row's, and see how far the "
            "prediction moves, up or down. A bar is the average of that over all rows.\n\n"
            "A long bar marks a variable whose what-if curve is worth a look: click it."
        ),
        formula=r"\frac1n \sum_{i=1}^n \bigl|\, m(x \text{ with } x_j = x_{ij}) - m(x) \,\bigr|",
        symbols=(
            "$m$ is the model, $x$ the observation and $x_{ij}$ the variable's value in row $i$."
        ),
        source="Biecek and Burzykowski (2021), Explanatory Model Analysis, chapter 11.",
    ),
)
