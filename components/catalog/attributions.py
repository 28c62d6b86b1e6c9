"""Cards that split one prediction among the variables."""

from ... import explain
from ...explain.methods.shapley import shapley_steps
from ..figures import bars, waterfall
from ..figures.sheet import Canvas
from ..sentences import attributions as words
from ..sentences.footer import footer
from .entry import Answers, Ask, Content, Guide, Method, call, stacked
from .options import Choice, Variables

_VALUE = (
    "$v(S)$ is the mean prediction over the data with the variables $S$ set to the observation's"
)


def _table_width(series: int) -> float:
    return 1.5 if series <= 6 else 3


def _present_break_down(answers: Answers, ask: Ask, canvas: Canvas) -> Content:
    series = answers["steps"]
    shap = {(one.model, one.observation): one.result for one in answers["shapley"]}
    pairs = [(s, shap[s.model, s.observation]) for s in series if (s.model, s.observation) in shap]
    return Content(
        waterfall.break_down(series, canvas),
        words.break_down(series),
        footer(series),
        stacked(series),
        note=words.order_matters(pairs),
    )


BREAK_DOWN = Method(
    key="break_down",
    name="Break-down",
    question=lambda ask: "How did it add up?",
    local=True,
    options=(Variables("order", "Order of the steps", "Largest effect first"),),
    calls=lambda ask: {
        "steps": call(explain.break_down, order=ask.options["order"]),
        "shapley": call(shapley_steps, optional=True),
    },
    present=_present_break_down,
    width=lambda ask, n: n if n <= waterfall.MOST_WATERFALLS else _table_width(n),
    guide=Guide(
        reading=(
            "Start at the top, from the model's average prediction. Each step tells the model one "
            "more fact about the observation, and the bar shows how far the average moves: solid "
            "bars go up, pale bars go down. The last step lands on the prediction itself.\n\n"
            "Where variables work together, a step's size depends on which steps came before it. "
            "SHAP averages over all orders."
        ),
        formula=r"\Delta_j = v(S \cup \{j\}) - v(S)",
        symbols=f"{_VALUE} values; here $S$ holds the steps before $j$.",
        source="Staniak and Biecek (2018), The R Journal 10(2).",
    ),
)


def _present_shapley(answers: Answers, ask: Ask, canvas: Canvas) -> Content:
    series = answers["values"]
    orders = [len(one.result.by_order) for one in series if one.result.by_order is not None]
    return Content(
        bars.shapley(series, canvas),
        words.shapley(series),
        footer(series),
        stacked(series),
        note=f"The boxes show how much that varies over {min(orders)} orders." if orders else "",
    )


SHAPLEY = Method(
    key="shapley",
    name="SHAP",
    question=lambda ask: "What mattered most?",
    local=True,
    options=(Choice("boxes", "Box plots over orders", {"off": "Hide", "on": "Show"}),),
    calls=lambda ask: {
        "values": call(
            shapley_steps, **({"by_order": True} if ask.options["boxes"] == "on" else {})
        )
    },
    present=_present_shapley,
    width=lambda ask, n: 1 if n <= bars.MOST_BARS else _table_width(n),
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
