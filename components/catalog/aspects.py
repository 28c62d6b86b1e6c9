"""The card that proposes groups of variables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ... import explain
from ...explain.results import Aspects
from ..figures.choice import Drawing
from ..formatting.phrases import counted, joined
from ..sentences import aspects as words
from ..sentences.footer import data_footer
from .options import Slider
from .spec import Answers, Button, CardContext, CardSpec, Content, Guide, call, content


def _table(result: Aspects) -> pd.DataFrame:
    """The whole tree: the variables in its order, each with where it joins the next."""
    orders, joins = [[j] for j in range(len(result.table))], np.full(len(result.table), np.nan)
    for left, right, distance, _ in result.linkage.tolist():
        joins[orders[int(left)][-1]] = 1 - distance
        orders.append(orders[int(left)] + orders[int(right)])
    weakest = result.table["group"].map({name: result.weakest(name) for name in result.groups})
    return result.table.assign(least_association=weakest, joins_next_at=joins).iloc[orders[-1]]


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    # Associations are in the data, so models differ only in which variables they take.
    widest = max(answers["groups"], key=lambda labelled: len(labelled.result.labels))
    groups = widest.result.groups
    made = content([widest], draw([widest]), words.proposal(widest.result), table=_table)
    made = replace(made, footer=data_footer([widest]))
    if not groups:
        return made
    button = Button(
        "Use this group" if len(groups) == 1 else f"Use these {counted(len(groups), 'group')}",
        f"Use as one variable each: {joined(f'“{name}”' for name in groups)}",
        "groups",
        {name: list(members) for name, members in groups.items()},
    )
    return replace(made, buttons=(button,))


CARD = CardSpec(
    key="aspects",
    name="Aspects",
    question=lambda context: "Which variables go together?",
    local=False,
    options=lambda classes: (Slider("cut", "Cut", 0.5, 0.05, 0.95, 0.05),),
    calls=lambda context: {"groups": call(explain.aspects, cut=context.options["cut"])},
    present=_present,
    mixes_scales=True,
    needs_usual_scale=True,
    guide=Guide(
        reading=(
            "Variables that go together join close to their names. What has joined "
            "to the right of the dashed cut is a group, and any two of its members are at "
            "least that closely associated. A lower cut gives larger groups.\n\n"
            "Related variables split the credit for what they share, so that each looks weak. "
            "Used as a group they count as one variable in Break-down, SHAP, Compare and "
            "Importance. The tree describes the data, not the model."
        ),
        formula=r"a(G) = \min_{i,\,j \in G} a_{ij}",
        symbols=(
            r"$a_{ij}$ is $|\rho|$ (Spearman) for two numbers, bias-corrected Cramér's $V$ for two "
            r"variables with levels, and $\sqrt{\eta^2}$ (Kruskal–Wallis) for one of each."
        ),
        source="Complete-linkage clustering, as in SciPy’s “scipy.cluster.hierarchy.linkage”.",
    ),
)
