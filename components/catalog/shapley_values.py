"""The card of many rows' Shapley values."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ... import explain
from ...explain import InputError
from ..figures import scatter, swarm
from ..figures.choice import Drawing
from ..formatting.labelled_result import LabelledResult
from ..sentences import comparisons, coverage
from ..sentences import rankings as words
from . import tables
from .attribution_parts import RATIOS, additive, attribution_content
from .options import (
    Number,
    OneVariable,
    views,
)
from .spec import Answers, CardContext, CardSpec, Content, Guide, call


def _chart(context: CardContext) -> Mapping[str, Any]:
    if context.view != "dependence":
        return {"view": context.view}
    colour = {"colour": context.options["colour"]} if context.options["colour"] else {}
    return {"view": "dependence", "variable": context.variable.name, **colour}


def _dependence_table(result: Any, first: Any, context: CardContext) -> pd.DataFrame:
    name, chosen = context.variable.name, context.options["colour"]
    colour = "" if first.aggregated else swarm.colour_variable(first, name, chosen)
    return tables.dependence(result, name, colour)


def _naming_group(labelled: LabelledResult[Any], name: str) -> LabelledResult[Any]:
    """For a sentence on a member of a group, whose contributions are the whole group's."""
    result = labelled.result
    if len(result.player(name).columns) == 1:
        return labelled
    variables = tuple(
        replace(v, label=f"{v.label}, with the rest of its group,") if v.name == name else v
        for v in result.variables
    )
    return labelled.holding(replace(result, variables=variables))


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    given, name = answers["values"], context.variable.name
    if context.view == "dependence":
        given = [labelled for labelled in given if name in labelled.result.names]
    series = additive(given)
    drawn: int | None
    table: tables.Tabulate
    if context.view == "dependence":
        if not series:
            raise InputError(
                f"No model that is on uses {context.variable.label}. Choose another variable."
            )
        named = [_naming_group(labelled, name) for labelled in series]
        sentence, drawn = comparisons.dependence(named, name), scatter.MAX_POINTS
        table = partial(_dependence_table, first=series[0].result, context=context)
    else:
        sentence = words.shapley_sizes(series)
        drawn = swarm.swarm_points(len(series)) if context.view == "swarm" else None
        table = tables.swarm if context.view == "swarm" else tables.mean_sizes
    note = coverage.shapley_values(series, drawn)
    return attribution_content(given, draw(series), sentence, note, table)


CARD = CardSpec(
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
            explain.shapley_values, most=context.options["rows"], exact_rows=70_000, samples=64
        )
    },
    present=_present,
    takes_ratios=True,
    chart=_chart,
    width=lambda context, n: 1 if context.view == "bars" else min(n, 3),
    guide=Guide(
        reading=(
            "SHAP, worked out for many rows. *Ranking* is the average size of each variable's "
            "contribution, whichever way it points.\n\n"
            "In *Beeswarm* every dot is a row, placed by the contribution and coloured by the "
            "variable's value. *Dependence* plots one variable's contribution against its value; "
            "if the colours separate, a second variable changes what the first one does. Click a "
            "dot to explain that row. A group's dots are coloured by the member that its "
            f"contribution follows most closely.{RATIOS}"
        ),
        formula=r"I_j = \frac1n \sum_{i=1}^n |\varphi_{ij}|",
        symbols=r"$\varphi_{ij}$ is the Shapley value of variable $j$ in row $i$.",
        source="Lundberg and others (2020), Nature Machine Intelligence 2(1).",
    ),
)
