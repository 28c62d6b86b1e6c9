"""The partial dependence card, with its groups, clusters and pairs."""

from collections.abc import Mapping

from ... import explain
from ...explain.methods.profile_evidence import profile_evidence
from ..figures import profiles, scatter
from ..figures.builder import Span
from ..figures.choice import Drawing
from ..formatting.phrases import counted
from ..sentences import comparisons, coverage
from ..sentences import profiles as words
from ..sentences import rankings as ranking_words
from . import tables
from .options import (
    Choice,
    Number,
    OneVariable,
    switch,
    views,
)
from .profile_parts import extent
from .spec import Answers, Call, CardContext, CardSpec, Content, Guide, call, content


def _question(context: CardContext) -> str:
    label = context.variable.label
    return {
        "curve": f"What does {label} do on average?",
        "groups": f"Does {label} act alike in all groups?",
        "clusters": f"Does {label} act alike on all rows?",
        "surface": f"What do {label} and {context.second('other').label} do together?",
        "pairs": "Which variables work together?",
    }[context.view]


def _calls(context: CardContext) -> Mapping[str, Call]:
    name, options = context.variable.name, context.options
    if context.view == "pairs":
        return {"profile": call(explain.interactions)}
    if context.view == "surface":
        return {
            "profile": call(
                explain.partial_dependence_2d, variable=name, other=context.second("other").name
            )
        }
    chosen = {
        "centred": options["centred"] == "on",
        "curves": context.view == "curve" and int(options["curves"]),
        "groups": context.view == "groups" and context.second("groups", prefer_levels=True).name,
        "clusters": context.view == "clusters" and options["clusters"],
    }
    arguments = {key: value for key, value in chosen.items() if value}
    calls = {"profile": call(explain.partial_dependence, variable=name, **arguments)}
    if groups := chosen["groups"]:
        calls["evidence"] = call(
            profile_evidence, "words", variable=name, of="shapes", groups=groups
        )
    return calls


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series = answers["profile"]
    first = series[0].result
    if context.view == "pairs":
        skipped = first.variables_left_out
        notes = [ranking_words.strongest_interaction(series)]
        notes += [f"Pairs with the {counted(skipped, 'weakest variable')} are left out."] * bool(
            skipped
        )
        figure = draw(series)
        return content(series, figure, ranking_words.interactions(series), " ".join(notes).strip())
    if context.view == "surface":
        note = coverage.dots(first, len(first.rows), scatter.MAX_POINTS)
        return content(series, draw(series), comparisons.surface(series), note)
    if first.groups:
        sentence = comparisons.groups(profiles.largest_groups(series), answers.get("evidence", ()))
    else:
        sentence = words.partial_dependence(series)
    return content(series, draw(series), sentence, words.caveats(series), table=tables.profile)


def _extent(answers: Answers, context: CardContext) -> Span | None:
    return (
        extent(answers, context)
        if context.view == "curve" and context.options["centred"] == "off"
        else None
    )


CARD = CardSpec(
    key="partial_dependence",
    name="PDP",
    question=_question,
    local=False,
    options=lambda classes: (
        views(curve="All", groups="Groups", clusters="Clusters", surface="Map", pairs="Pairs"),
        Choice(
            "curves", "Rows’ own curves", {"0": "None", "30": "30", "100": "100"}, views=("curve",)
        ),
        OneVariable("groups", "Group by", views=("groups",)),
        Number("clusters", "Clusters", 3, 2, 8, views=("clusters",)),
        switch("centred", "Start every curve at 0", ("curve", "groups", "clusters")),
        OneVariable("other", "Second variable", views=("surface",)),
    ),
    calls=_calls,
    present=_present,
    width=lambda context, n: 1 if context.view in ("curve", "pairs") else min(n, 3),
    extent=_extent,
    guide=Guide(
        reading=(
            "Give every row in the data the same value of one variable, and average the "
            "predictions. The partial dependence plot repeats that for each value. This can ask "
            "the model about rows that could not exist, such as a child in the crew; ALE does "
            "not.\n\n"
            "An average can hide differences. *Groups* averages within another variable's levels, "
            "and *Clusters* within rows whose curves have the same shape. *Map* moves two "
            "variables at once; trust it where there are dots. *Pairs* ranks pairs by how much of "
            "their joint effect is more than the sum of their separate ones."
        ),
        formula=(
            r"\mathrm{PD}_j(z) = \frac1n \sum_{i=1}^n m(x_i \text{ with } x_{ij} = z), \qquad "
            r"H^2_{jk} = \frac{\sum (\mathrm{PD}_{jk} - \mathrm{PD}_j - \mathrm{PD}_k)^2}{\sum "
            r"\mathrm{PD}_{jk}^2}"
        ),
        symbols=(
            "$m$ is the model and $x_i$ are the rows. In $H^2$ the curves are centred and summed "
            "over the rows."
        ),
        source=(
            "Friedman (2001), The Annals of Statistics 29(5); Friedman and Popescu (2008), The "
            "Annals of Applied Statistics 2(3)."
        ),
    ),
)
