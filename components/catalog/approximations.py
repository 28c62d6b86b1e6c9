"""Cards that sum up one observation's ICE curves: LIME and oscillations."""

from ... import explain
from ..figures import profiles, rankings
from ..figures.builder import Canvas
from ..sentences import rankings as words
from .options import Choice, Number, views
from .spec import Answers, CardContext, CardSpec, Content, Guide, call, content


def _present_lime(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    series = answers["fit"]
    precision = f"fitted to {series[0].result.samples:,} samples"
    if context.view == "step":
        return content(
            series, profiles.steps(series, canvas), words.lime_steps(series), precision=precision
        )
    return content(series, rankings.lime(series, canvas), words.lime(series), precision=precision)


LIME = CardSpec(
    key="lime",
    name="LIME",
    question=lambda context: (
        f"How is {context.variable.label} simplified?"
        if context.view == "step"
        else "Which simple rules hold nearby?"
    ),
    local=True,
    options=lambda classes: (
        views(rules="Rules", step="Curve and step"),
        Number("width", "Width of the neighbourhood", 0.75, 0.1, 10, 0.05),
        Number("terms", "Most rules", 6, 1, 12),
    ),
    calls=lambda context: {
        "fit": call(
            explain.lime,
            width=context.options["width"],
            terms=context.options["terms"],
            variable=context.variable.name if context.view == "step" else None,
        )
    },
    present=_present_lime,
    width=lambda context, n: min(n, 3),
    guide=Guide(
        reading=(
            "LIME imitates the model near one observation with a few yes-or-no rules, all of which "
            "the observation meets. A bar is what meeting its rule is worth.\n\n"
            "*Fidelity* says how good the imitation is, from 0 (useless) to 1 (perfect). The rules "
            "come from the observation's what-if curves; *Curve and step* shows one."
        ),
        formula=(
            r"\min_\beta \sum_s e^{-b_s/\text{width}^2}"
            r"\Bigl(m(x_s) - \beta_0 - \sum_j \beta_j c_j(x_s)\Bigr)^2"
        ),
        symbols=(
            "Each sample $x_s$ breaks a share $b_s$ of the rules $c_j$. Few $\\beta_j$ may be "
            "other than 0."
        ),
        source=(
            "Ribeiro, Singh and Guestrin (2016), KDD; the rules follow the localModel package for "
            "R."
        ),
    ),
)


def _present_oscillations(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    series = answers["swings"]
    return content(series, rankings.oscillations(series, canvas), words.oscillations(series))


OSCILLATIONS = CardSpec(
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
    present=_present_oscillations,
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
