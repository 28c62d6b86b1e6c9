"""The card of one prediction's Shapley values."""

from ... import explain
from ..figures import bars
from ..figures.choice import Drawing
from ..sentences import attributions as words
from .attribution_parts import COALITION_VALUE, RATIOS, additive, attribution_content, table_width
from .options import Choice
from .spec import Answers, CardContext, CardSpec, Content, Guide, call


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series = additive(answers["values"])
    orders = [
        len(labelled.result.by_order) for labelled in series if labelled.result.by_order is not None
    ]
    note = f"The boxes show how much that varies over {min(orders)} orders." if orders else ""
    return attribution_content(answers["values"], draw(series), words.shapley(series), note)


CARD = CardSpec(
    key="shapley",
    name="SHAP",
    question=lambda context: "What mattered most?",
    local=True,
    options=lambda classes: (
        Choice("boxes", "Box plots over orders", {"off": "Hide", "on": "Show"}),
    ),
    calls=lambda context: {
        "values": call(explain.shapley, by_order=context.options["boxes"] == "on")
    },
    present=_present,
    takes_ratios=True,
    width=lambda context, n: 1 if n <= bars.MAX_BARS else table_width(n),
    guide=Guide(
        reading=(
            "Each bar is a variable's fair share of the gap between this prediction and the "
            "average one. Bars to the right raise the prediction, bars to the left lower it, and "
            "together they make up the whole gap.\n\n"
            "Where there are too many combinations to try them all, the shares are estimated and "
            "thin lines show two standard errors. The bars describe the model, not cause and "
            f"effect.{RATIOS}"
        ),
        formula=(
            r"\varphi_j = \sum_{S \not\ni j} \frac{|S|!\,(p-|S|-1)!}{p!}"
            r"\,\bigl(v(S \cup \{j\}) - v(S)\bigr)"
        ),
        symbols=f"{COALITION_VALUE} values, and $p$ is the number of variables.",
        source="Shapley (1953), “A value for n-person games”; Lundberg and Lee (2017), NeurIPS.",
    ),
)
