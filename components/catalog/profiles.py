"""Cards that follow the prediction along one variable."""

from collections.abc import Callable, Sequence
from typing import Any

from ... import explain
from ..figures import profiles as figures
from ..figures.sheet import Canvas, Span
from ..sentences import profiles as words
from ..sentences.footer import footer
from ..series import Series
from .entry import Answers, Ask, Content, Guide, Method, call, stacked
from .options import Choice, Number


def _presenter(
    sentence: Callable[[Sequence[Series[Any]]], str],
) -> Callable[[Answers, Ask, Canvas], Content]:
    def present(answers: Answers, ask: Ask, canvas: Canvas) -> Content:
        series = answers["profile"]
        return Content(
            figures.profiles(series, canvas),
            sentence(series),
            footer(series),
            stacked(series),
            note=words.levels_shown(series),
        )

    return present


def _extent(answers: Answers) -> Span:
    return figures.extent([one.result for series in answers.values() for one in series])


CETERIS_PARIBUS = Method(
    key="ceteris_paribus",
    name="ICE",
    question=lambda ask: f"What if {ask.variable.label} changed?",
    local=True,
    calls=lambda ask: {"profile": call(explain.ceteris_paribus, variable=ask.variable.name)},
    present=_presenter(words.ceteris_paribus),
    guide=Guide(
        reading=(
            "The curve is what the model would predict for this observation if one variable "
            "changed and all else stayed as it is (*ceteris paribus*). The large dot is the "
            "observation itself.\n\n"
            "The grey bars underneath show where the data lies. Where they are thin, the model "
            "has seen few rows and the curve is a guess."
        ),
        formula=r"\mathrm{ICE}_j(z) = m(x \text{ with } x_j = z)",
        symbols="$m$ is the model and $x$ the observation.",
        source="Goldstein, Kapelner, Bleich and Pitkin (2015), J. Comput. Graph. Stat. 24(1).",
    ),
)

PARTIAL_DEPENDENCE = Method(
    key="partial_dependence",
    name="PDP",
    question=lambda ask: f"What does {ask.variable.label} do on average?",
    local=False,
    options=(Choice("curves", "Rows’ own curves", {"0": "None", "30": "30", "100": "100"}),),
    calls=lambda ask: {
        "profile": call(
            explain.partial_dependence,
            variable=ask.variable.name,
            curves=int(ask.options["curves"]),
        )
    },
    present=_presenter(words.partial_dependence),
    extent=_extent,
    guide=Guide(
        reading=(
            "Give every row in the data the same value of one variable, and average the "
            "predictions. The partial dependence plot repeats that for each value.\n\n"
            "This can ask the model about rows that could not exist, such as a child in the crew. "
            "If the curve differs from ALE's, which avoids them, trust ALE."
        ),
        formula=r"\mathrm{PD}_j(z) = \frac1n \sum_{i=1}^n m(x_i \text{ with } x_{ij} = z)",
        symbols="$m$ is the model and $x_i$ are the rows of the data.",
        source="Friedman (2001), The Annals of Statistics 29(5).",
    ),
)

ALE = Method(
    key="ale",
    name="ALE",
    question=lambda ask: f"What does {ask.variable.label} do on its own?",
    local=False,
    options=(Number("bins", "Bins", 20, 1, 100),),
    calls=lambda ask: {
        "profile": call(explain.ale, variable=ask.variable.name, bins=ask.options["bins"])
    },
    present=_presenter(words.ale),
    extent=_extent,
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
