"""The card that lays three kinds of profile over each other."""

from dataclasses import replace

import pandas as pd

from ... import explain
from ...explain.methods.profile_evidence import profile_evidence
from ..figures.choice import Drawing
from ..sentences import comparisons
from ..sentences import profiles as words
from . import tables
from .profile_parts import extent
from .spec import Answers, CardContext, CardSpec, Content, Guide, call, content


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    kinds = {kind: answers[kind] for kind in ("PDP", "Local dependence", "ALE")}
    figure, series = (
        draw([labelled for series in kinds.values() for labelled in series]),
        answers["PDP"],
    )
    sentence = comparisons.overlay(kinds, answers["related"], answers["evidence"])
    made = content(series, figure, sentence, words.caveats(series))
    return replace(
        made,
        table=lambda: pd.concat(
            tables.stacked(series, tables.profile).assign(method=kind)
            for kind, series in kinds.items()
        ),
    )


CARD = CardSpec(
    key="profiles",
    name="Three profiles",
    question=lambda context: f"Is it {context.variable.label}, or what goes with it?",
    local=False,
    calls=lambda context: {
        "PDP": call(explain.partial_dependence, variable=context.variable.name),
        "Local dependence": call(explain.local_dependence, variable=context.variable.name),
        "ALE": call(explain.ale, variable=context.variable.name),
        "related": call(explain.associations, "words", variable=context.variable.name),
        "evidence": call(profile_evidence, "words", variable=context.variable.name, of="curves"),
    },
    present=_present,
    chart=lambda context: {"view": "overlay"},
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
