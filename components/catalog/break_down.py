"""The card that adds up one prediction step by step."""

from collections.abc import Mapping

from ... import explain
from ..figures import waterfall
from ..figures.choice import Drawing
from ..sentences import attributions as words
from .attribution_parts import COALITION_VALUE, RATIOS, additive, attribution_content, table_width
from .options import Number, Variables, views
from .spec import Answers, Call, CardContext, CardSpec, Content, Guide, call


def _calls(context: CardContext) -> Mapping[str, Call]:
    if context.view == "alone":
        return {"steps": call(explain.leave_one_out)}
    pairs = (
        {"interactions": True, "preference": context.options["preference"]}
        if context.view == "pairs"
        else {}
    )
    return {
        "steps": call(explain.break_down, order=context.options["order"], **pairs),
        "shapley": call(explain.shapley, "optional"),
    }


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    given = answers["steps"]
    series = additive(given)
    if context.view == "alone":
        return attribution_content(given, draw(series), *words.leave_one_out(series))
    shap = {
        (labelled.model, labelled.observation): labelled.result
        for labelled in additive(answers["shapley"])
    }
    pairs = [(s, shap[s.model, s.observation]) for s in series if (s.model, s.observation) in shap]
    note = words.order_matters(pairs)
    if context.view == "pairs" and all(
        len(term) == 1 for labelled in series for term in labelled.result.terms
    ):
        note = "No pair earns a joint step; the menu can raise the preference for pairs."
    return attribution_content(given, draw(series), words.break_down(series), note)


CARD = CardSpec(
    key="break_down",
    name="Break-down",
    question=lambda context: (
        "What if one fact were unknown?" if context.view == "alone" else "How did it add up?"
    ),
    local=True,
    options=lambda classes: (
        views(steps="Steps", pairs="With pairs", alone="Leave one out"),
        Variables("order", "Order of the steps", "Largest effect first", views=("steps", "pairs")),
        Number("preference", "Preference for pairs", 1, 0, 100, 0.5, views=("pairs",)),
    ),
    calls=_calls,
    present=_present,
    takes_ratios=True,
    width=lambda context, n: n if n <= waterfall.MAX_WATERFALLS else table_width(n),
    guide=Guide(
        reading=(
            "Start at the top, from the model's average prediction. Each step tells the model one "
            "more fact about the observation, and the bar shows how far the average moves: solid "
            "bars go up, pale bars go down. The last step lands on the prediction itself.\n\n"
            "Where variables work together, a step's size depends on which steps came before it. "
            "SHAP averages over all orders. *With pairs* lets two such variables take one step "
            "together. *Leave one out* gives every variable the last step, so its bars need not "
            f"add up.{RATIOS}"
        ),
        formula=r"\Delta_j = v(S \cup \{j\}) - v(S)",
        symbols=f"{COALITION_VALUE} values; here $S$ holds the steps before $j$.",
        source=(
            "Staniak and Biecek (2018), The R Journal 10(2); Gosiewska and Biecek (2019), “Do not "
            "trust additive explanations”."
        ),
    ),
)
