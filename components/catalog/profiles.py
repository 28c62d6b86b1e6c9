"""Cards that follow the prediction along one variable."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ... import explain
from ...explain.results import Profile
from ..figures import profiles as figures
from ..figures.builder import Canvas, Span
from ..formatting.labelled_result import LabelledResult
from ..sentences import comparisons
from ..sentences import profiles as words
from .options import Choice, Number
from .spec import Answers, Call, CardContext, CardSpec, Content, Guide, call, content, stacked


def _presenter(
    sentence: Callable[[Sequence[LabelledResult[Any]]], str],
) -> Callable[[Answers, CardContext, Canvas], Content]:
    def present(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
        series = answers["profile"]
        return content(
            series, figures.profiles(series, canvas), sentence(series), words.caveats(series)
        )

    return present


def extent(answers: Answers, context: CardContext) -> Span:
    results = [one.result for series in answers.values() for one in series]
    return figures.extent([result for result in results if isinstance(result, Profile)])


def _local_dependence(
    context: CardContext, kernel: str = "gaussian", span: float | None = None
) -> Call:
    return call(explain.local_dependence, variable=context.variable.name, kernel=kernel, span=span)


def _ale(
    context: CardContext, smoothing: str = "bins", bins: int = 20, span: float | None = None
) -> Call:
    if smoothing == "kernel":
        return call(explain.ale, variable=context.variable.name, span=span)
    return call(explain.ale, variable=context.variable.name, bins=bins)


CETERIS_PARIBUS = CardSpec(
    key="ceteris_paribus",
    name="ICE",
    question=lambda context: f"What if {context.variable.label} changed?",
    local=True,
    calls=lambda context: {
        "profile": call(explain.ceteris_paribus, variable=context.variable.name)
    },
    present=_presenter(words.ceteris_paribus),
    guide=Guide(
        reading=(
            "The curve is what the model would predict for this observation if one variable "
            "changed and all else stayed as it is (*ceteris paribus*). The large dot is the "
            "observation itself.\n\n"
            "The grey bars underneath show where the data lies. The curve fades where no row has "
            "that value together with the observation's others; there it is a guess."
        ),
        formula=r"\mathrm{ICE}_j(z) = m(x \text{ with } x_j = z)",
        symbols="$m$ is the model and $x$ the observation.",
        source="Goldstein, Kapelner, Bleich and Pitkin (2015), J. Comput. Graph. Stat. 24(1).",
    ),
)

LOCAL_DEPENDENCE = CardSpec(
    key="local_dependence",
    name="Local dependence",
    question=lambda context: f"What goes with {context.variable.label}?",
    local=False,
    options=lambda classes: (
        Choice("kernel", "Nearness", {"gaussian": "Gaussian", "window": "Window"}),
        Number("span", "Span, as a share of the range", None, 0.005, 2, 0.01),
    ),
    calls=lambda context: {"profile": _local_dependence(context, **context.options)},
    present=_presenter(words.local_dependence),
    extent=extent,
    guide=Guide(
        reading=(
            "At each value of the variable, this averages the predictions of just the rows that "
            "have about that value. It is what to expect of such rows.\n\n"
            "It includes whatever else tends to come with the value, so it can rise even for a "
            "variable that the model ignores. For the variable's own effect, see ALE."
        ),
        formula=r"\mathrm{LD}_j(z) = \sum_{i=1}^n w_i(z)\, m(x_i \text{ with } x_{ij} = z)",
        symbols=(
            "The weights $w_i(z)$ add up to 1, and fall as row $i$'s own value gets further from "
            "$z$."
        ),
        source=(
            "Apley and Zhu (2020), Journal of the Royal Statistical Society B 82(4), as the M-plot."
        ),
    ),
)

ALE = CardSpec(
    key="ale",
    name="ALE",
    question=lambda context: f"What does {context.variable.label} do on its own?",
    local=False,
    options=lambda classes: (
        Choice("smoothing", "Smoothing", {"bins": "Bins", "kernel": "Kernel"}),
        Number("bins", "Bins", 20, 1, 100),
        Number("span", "The kernel’s span, as a share of the range", 0.25, 0.005, 2, 0.01),
    ),
    calls=lambda context: {"profile": _ale(context, **context.options)},
    present=_presenter(words.ale),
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


def _present_overlay(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    kinds = {kind: series for kind, series in answers.items() if kind != "related"}
    figure, series = figures.overlay(kinds, canvas), answers["PDP"]
    made = content(
        series, figure, comparisons.overlay(kinds, answers["related"]), words.caveats(series)
    )
    return replace(
        made,
        table=lambda: pd.concat(stacked(own).assign(method=kind) for kind, own in kinds.items()),
    )


PROFILES = CardSpec(
    key="profiles",
    name="Three profiles",
    question=lambda context: f"Is it {context.variable.label}, or what goes with it?",
    local=False,
    calls=lambda context: {
        "PDP": call(explain.partial_dependence, variable=context.variable.name),
        "Local dependence": _local_dependence(context),
        "ALE": _ale(context),
        "related": call(explain.associations, variable=context.variable.name),
    },
    present=_present_overlay,
    width=lambda context, n: min(n, 3),
    extent=extent,
    guide=Guide(
        reading=(
            "Three ways to ask what a variable does. *PDP* forces each value on every row. *Local "
            "dependence* takes the rows that have that value, with all that comes with it. *ALE* "
            "nudges each row a little and adds up the changes.\n\n"
            "If the variable is unrelated to the others, the three have the same shape. If they "
            "part, the sentence names the related variables that the model also uses."
        ),
        formula=(
            r"\mathrm{PD} = E\,[m(z, X_{-j})], \quad \mathrm{LD} = E\,[m(z, X_{-j}) \mid X_j = "
            r"z], \quad "
            r"\mathrm{ALE}' = E\,[\partial_j m \mid X_j = z]"
        ),
        symbols="$m$ is the model, $X_j$ the variable and $X_{-j}$ the others.",
        source="Apley and Zhu (2020), Journal of the Royal Statistical Society B 82(4).",
    ),
)
