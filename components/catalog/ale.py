"""The card of accumulated local effects."""

from collections.abc import Mapping

from ... import explain
from ..sentences import profiles as words
from .options import Choice, Number
from .profile_parts import extent, presenter
from .spec import Call, CardContext, CardSpec, Guide, call


def _calls(context: CardContext) -> Mapping[str, Call]:
    option = "span" if context.options["smoothing"] == "kernel" else "bins"
    smoothing = {option: context.options[option]}
    return {"profile": call(explain.ale, variable=context.variable.name, **smoothing)}


CARD = CardSpec(
    key="ale",
    name="ALE",
    question=lambda context: f"What does {context.variable.label} do on its own?",
    local=False,
    options=lambda classes: (
        Choice("smoothing", "Smoothing", {"bins": "Bins", "kernel": "Kernel"}),
        Number("bins", "Bins", 20, 1, 100),
        Number("span", "The kernel’s span, as a share of the range", 0.25, 0.005, 2, 0.01),
    ),
    calls=_calls,
    present=presenter(words.ale),
    extent=extent,
    guide=Guide(
        reading=(
            "Accumulated local effects nudge each row only a little, across the narrow bin that "
            "it lies in, and add up the changes from bin to bin. The model is asked only about "
            "rows close to real ones, so related variables do not distort the curve.\n\n"
            "Read the rises and falls rather than the height: the curve is shifted so that its "
            "average is the average prediction. Levels are chained from each to the most similar."
        ),
        formula=(
            r"\mathrm{ALE}_j(z_K) = c + \sum_{k=1}^{K} \frac1{n_k} \sum_{i \in B_k}"
            r"\bigl(m(x_i \text{ with } z_k) - m(x_i \text{ with } z_{k-1})\bigr)"
        ),
        symbols="Bin $B_k$ runs from $z_{k-1}$ to $z_k$ and holds $n_k$ rows; $c$ is the shift.",
        source="Apley and Zhu (2020), Journal of the Royal Statistical Society B 82(4).",
    ),
)
