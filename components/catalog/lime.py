"""The card of LIME's rules."""

from ... import explain
from ..figures.choice import Drawing
from ..sentences import rankings as words
from . import tables
from .options import Number, views
from .spec import Answers, CardContext, CardSpec, Content, Guide, call, content


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series = answers["fit"]
    precision = f"fitted to {series[0].result.samples:,} samples"
    sentence = words.lime_steps if context.view == "step" else words.lime
    return content(series, draw(series), sentence(series), precision=precision, table=tables.lime)


CARD = CardSpec(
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
    present=_present,
    chart=lambda context: {"view": context.view},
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
