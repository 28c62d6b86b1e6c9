"""The card that compares models on an observation, or two observations."""

from collections.abc import Mapping

from ... import explain
from ...explain import InputError
from ...explain.methods.helpers.disagreement import disagreements
from ..figures import waterfall
from ..figures.choice import Drawing
from ..formatting.labelled_result import by_observation
from ..sentences import agreement as words
from .attribution_parts import RATIOS, additive, attribution_content
from .options import (
    views,
)
from .spec import Answers, Call, CardContext, CardSpec, Content, Guide, call


def _is_pair(context: CardContext) -> bool:
    return context.view == "observations"


def _calls(context: CardContext) -> Mapping[str, Call]:
    if _is_pair(context):
        return {"values": call(explain.difference, other=context.other)}
    decided = {} if context.scale == "value" else {"decided": call(explain.decision, "optional")}
    return {"values": call(explain.shapley), **decided}


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    given = answers["values"]
    series = additive(given)
    if not _is_pair(context):
        shaded = any(
            disagreements([labelled.result for labelled in g]) for g in by_observation(series)
        )
        note = "Those are shaded." * shaded
        sentence = words.models(series, answers.get("decided", ()))
        return attribution_content(given, draw(series), sentence, note)
    first, other = context.observations
    if not (given := [labelled for labelled in given if labelled.result.terms]):
        raise InputError(f"{first} and {other} have the same values. Change one of them.")
    series = additive(given)
    figure = draw(series, ends=(other, first))
    return attribution_content(given, figure, words.observations(series, other))


CARD = CardSpec(
    key="compare",
    name="Compare",
    question=lambda context: (
        "Why do these two differ?" if _is_pair(context) else "Do the models agree?"
    ),
    local=True,
    pairs=_is_pair,
    options=lambda classes: (views(models="Models", observations="Two observations"),),
    calls=_calls,
    present=_present,
    takes_ratios=True,
    chart=lambda context: {} if _is_pair(context) else {"view": "models"},
    width=lambda context, n: (
        min(n, 3) if _is_pair(context) and n <= waterfall.MAX_WATERFALLS else 1 + (n > 3) + (n > 6)
    ),
    guide=Guide(
        reading=(
            "*Models* sets each model's SHAP values side by side. A shaded row is a variable that "
            "the models weigh very differently, or in opposite directions; trust that reason "
            "least.\n\n"
            "*Two observations* turns one into the other, a variable at a time. Each bar is a "
            "variable's fair share of the gap between their predictions, and the bars add up to "
            f"it. Variables in which the two are the same play no part.{RATIOS}"
        ),
        formula=(
            r"m(x) - m(z) = \sum_j \varphi_j, \qquad "
            r"v(S) = m(z \text{ with } S \text{ taken from } x)"
        ),
        symbols=r"$\varphi_j$ is the Shapley value of variable $j$ under $v$, from $z$ to $x$.",
        source="Sundararajan and Najmi (2020), “The many Shapley values for model explanation”.",
    ),
)
