"""Cards on which variables the model relies on as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...explain import InputError
from ...explain.methods.helpers.losses import LOSSES
from ...explain.methods.importance import MAX_REPEATS, importance_steps
from ...explain.methods.shapley_values import interplay_partner, shapley_values_steps
from ..figures import rankings, scatter, swarm
from ..figures.builder import Canvas
from ..formatting import units
from ..formatting.phrases import counted
from ..sentences import comparisons, quality
from ..sentences import rankings as words
from .options import Choice, Number, OneVariable, Option, Variables, views
from .spec import Answers, Call, CardContext, CardSpec, Content, Guide, call, content, stacked

_GROUPS = ("group1", "group2", "group3")


def _importance_options(classes: int) -> Sequence[Option]:
    scale = "probability" if classes else "value"
    losses = {key: units.capital(loss.name) for key, loss in LOSSES.items() if scale in loss.scales}
    return (
        Choice("loss", "Loss", {"usual": "Automatic", **losses}),
        Choice("as", "Compare by", {"difference": "Difference", "ratio": "Ratio"}),
        Number("repeats", "Repeats", 10, 1, MAX_REPEATS),
        *(
            Variables(key, f"Shuffle together, group {key[-1]}", "Choose variables")
            for key in _GROUPS
        ),
    )


def _importance_calls(context: CardContext) -> Mapping[str, Call]:
    options = context.options
    return {
        "importance": call(
            importance_steps,
            loss=None if options["loss"] == "usual" else options["loss"],
            repeats=options["repeats"],
            ratio=options["as"] == "ratio",
            groups=tuple(dict.fromkeys(options[key] for key in _GROUPS if options[key])),
        )
    }


def _present_importance(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    series = answers["importance"]
    if len({one.result.loss for one in series}) > 1:
        raise InputError("These models have different usual losses. Choose one in the card's menu.")
    precision = counted(min(len(one.result.repeats) for one in series), "shuffle")
    figure = rankings.importance(series, canvas)
    return content(series, figure, words.importance(series), quality.training(series), precision)


IMPORTANCE = CardSpec(
    key="importance",
    name="Importance",
    question=lambda context: "What does the model rely on?",
    local=False,
    options=_importance_options,
    calls=_importance_calls,
    present=_present_importance,
    mixes_scales=True,
    judges=True,
    guide=Guide(
        reading=(
            "Shuffle one column, so that it no longer belongs to its rows, and see how much worse "
            "the model gets. A long bar is a variable that the model needs. The small boxes show "
            "how much the result varies from one shuffle to the next.\n\n"
            "Variables that carry the same information can cover for each other. Shuffle them "
            "together, in the card's menu, to see what they are worth as a group."
        ),
        formula=(
            r"L\bigl(y,\, m(X \text{ with column } j \text{ shuffled})\bigr) - L\bigl(y,\, "
            r"m(X)\bigr)"
        ),
        symbols="$L$ is the loss, $y$ the true outcomes, $m$ the model and $X$ the data.",
        source=(
            "Breiman (2001), Machine Learning 45(1); Fisher, Rudin and Dominici (2019), JMLR 20."
        ),
    ),
)


def _present_values(answers: Answers, context: CardContext, canvas: Canvas) -> Content:
    series, name = answers["values"], context.variable.name
    drawn = None
    if context.view == "dependence":
        series = [one for one in series if name in one.result.table]
        if not series:
            raise InputError(
                f"No model that is on uses {context.variable.label}. Choose another variable."
            )
        chosen = context.options["colour"]
        other = (
            chosen
            if chosen in series[0].result.table
            else interplay_partner(series[0].result, name)
        )
        figure, drawn = swarm.dependence(series, canvas, name, other), scatter.MAX_POINTS
        sentence = comparisons.dependence(series, name)
    else:
        figure = (swarm.beeswarm if context.view == "swarm" else swarm.importance)(series, canvas)
        sentence = words.shapley_sizes(series)
        drawn = swarm.swarm_points(len(series)) if context.view == "swarm" else None
    tables = [one.result.table.set_axis(one.result.rows + 1).rename_axis("row") for one in series]
    numbered = [
        one.holding(replace(one.result, table=table.reset_index(allow_duplicates=True)))
        for one, table in zip(series, tables, strict=True)
    ]
    made = content(series, figure, sentence, comparisons.coverage(series, drawn))
    return replace(made, table=lambda: stacked(numbered))


SHAPLEY_VALUES = CardSpec(
    key="shapley_values",
    name="SHAP, all rows",
    question=lambda context: (
        f"What does {context.variable.label} add, row by row?"
        if context.view == "dependence"
        else "What matters overall?"
    ),
    local=False,
    options=lambda classes: (
        views(bars="Ranking", swarm="Beeswarm", dependence="Dependence"),
        OneVariable("colour", "Colour by", views=("dependence",)),
        Number("rows", "Most rows", 2500, 50, 20_000, 50),
    ),
    calls=lambda context: {
        "values": call(
            shapley_values_steps, most=context.options["rows"], exact_rows=70_000, samples=64
        )
    },
    present=_present_values,
    width=lambda context, n: 1 if context.view == "bars" else min(n, 3),
    guide=Guide(
        reading=(
            "SHAP, worked out for many rows. *Ranking* is the average size of each variable's "
            "contribution, whichever way it points.\n\n"
            "In *Beeswarm* every dot is a row, placed by the contribution and coloured by the "
            "variable's value. *Dependence* plots one variable's contribution against its value; "
            "if the colours separate, a second variable changes what the first one does. Click a "
            "dot to explain that row."
        ),
        formula=r"I_j = \frac1n \sum_{i=1}^n |\varphi_{ij}|",
        symbols=r"$\varphi_{ij}$ is the Shapley value of variable $j$ in row $i$.",
        source="Lundberg and others (2020), Nature Machine Intelligence 2(1).",
    ),
)
