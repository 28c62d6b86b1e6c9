"""Cards that split one prediction among the variables."""

from collections.abc import Mapping

from ... import explain
from ...explain.methods.shapley import shapley_steps
from ..figures import bars, waterfall
from ..figures.builder import Canvas
from ..sentences import attributions as words
from .options import Choice, Number, Variables, views
from .spec import Answers, Call, CardContext, CardSpec, Content, Guide, call, content

_VALUE = (
    "$v(S)$ is the mean prediction over the data with the variables $S$ set to the observation's"
)


def _table_width(series: int) -> float:
    return 1.5 if series <= 6 else 3


def _break_down_calls(context: CardContext) -> Mapping[str, Call]:
    if context.view == "alone":
        return {"steps": call(explain.leave_one_out)}
    pairs = (
        {"interactions": True, "preference": context.options["preference"]}
        if context.view == "pairs"
        else {}
    )
    return {
        "steps": call(explain.break_down, order=context.options["order"], **pairs),
        "shapley": call(shapley_steps, optional=True),
    }


def _present_break_down(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    series = answers["steps"]
    if context.view == "alone":
        return content(series, bars.contributions(series, canvas), *words.leave_one_out(series))
    shap = {(one.model, one.observation): one.result for one in answers["shapley"]}
    pairs = [(s, shap[s.model, s.observation]) for s in series if (s.model, s.observation) in shap]
    note = words.order_matters(pairs)
    if context.view == "pairs" and all(
        len(term) == 1 for one in series for term in one.result.terms
    ):
        note = "No pair earns a joint step; the menu can raise the preference for pairs."
    return content(series, waterfall.break_down(series, canvas), words.break_down(series), note)


BREAK_DOWN = CardSpec(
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
    calls=_break_down_calls,
    present=_present_break_down,
    width=lambda context, n: n if n <= waterfall.MAX_WATERFALLS else _table_width(n),
    guide=Guide(
        reading=(
            "Start at the top, from the model's average prediction. Each step tells the model one "
            "more fact about the observation, and the bar shows how far the average moves: solid "
            "bars go up, pale bars go down. The last step lands on the prediction itself.\n\n"
            "Where variables work together, a step's size depends on which steps came before it. "
            "SHAP averages over all orders. *With pairs* lets two such variables take one step "
            "together. *Leave one out* gives every variable the last step, so its bars need not "
            "add up."
        ),
        formula=r"\Delta_j = v(S \cup \{j\}) - v(S)",
        symbols=f"{_VALUE} values; here $S$ holds the steps before $j$.",
        source=(
            "Staniak and Biecek (2018), The R Journal 10(2); Gosiewska and Biecek (2019), “Do not "
            "trust additive explanations”."
        ),
    ),
)


def _present_shapley(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    series = answers["values"]
    orders = [len(one.result.by_order) for one in series if one.result.by_order is not None]
    note = f"The boxes show how much that varies over {min(orders)} orders." if orders else ""
    return content(series, bars.contributions(series, canvas), words.shapley(series), note)


SHAPLEY = CardSpec(
    key="shapley",
    name="SHAP",
    question=lambda context: "What mattered most?",
    local=True,
    options=lambda classes: (
        Choice("boxes", "Box plots over orders", {"off": "Hide", "on": "Show"}),
    ),
    calls=lambda context: {
        "values": call(
            shapley_steps, **({"by_order": True} if context.options["boxes"] == "on" else {})
        )
    },
    present=_present_shapley,
    width=lambda context, n: 1 if n <= bars.MAX_BARS else _table_width(n),
    guide=Guide(
        reading=(
            "Each bar is a variable's fair share of the gap between this prediction and the "
            "average one. Bars to the right raise the prediction, bars to the left lower it, and "
            "together they make up the whole gap.\n\n"
            "Where there are too many combinations to try them all, the shares are estimated and "
            "thin lines show two standard errors. The bars describe the model, not cause and "
            "effect."
        ),
        formula=(
            r"\varphi_j = \sum_{S \not\ni j} \frac{|S|!\,(p-|S|-1)!}{p!}"
            r"\,\bigl(v(S \cup \{j\}) - v(S)\bigr)"
        ),
        symbols=f"{_VALUE} values, and $p$ is the number of variables.",
        source="Shapley (1953), “A value for n-person games”; Lundberg and Lee (2017), NeurIPS.",
    ),
)
