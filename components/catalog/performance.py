"""The card on how good the models are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ... import explain
from ...explain.arrays import Floats
from ...explain.data.variables import level_text
from ...explain.methods.helpers.losses import MAX_POWER
from ...explain.results import Performance
from ..figures import quality as figures
from ..figures import scatter
from ..figures.choice import Drawing
from ..figures.thresholds import in_percent
from ..formatting import units
from ..formatting.phrases import joined
from ..sentences import coverage
from ..sentences import quality as words
from . import tables
from .options import Cost, Number, Option, views
from .spec import Answers, Button, Call, CardContext, CardSpec, Content, Guide, call, content

_QUESTIONS = {
    "table": "How good is the model?",
    "threshold": "Where should the threshold be?",
    "confusion": "Which mistakes are made?",
    "roc": "How well are the classes told apart?",
    "precision_recall": "What does finding more cost?",
    "calibration": "Do the chances come true?",
    "lift": "Do outcomes rise with it?",
    "expected": "Where are predictions off?",
    "predicted_against_actual": "How close do predictions come?",
    "residuals_against": "Where does it go wrong?",
    "residual_distribution": "How large are the errors?",
}
_DOTS = ("predicted_against_actual", "residuals_against")
_PANELS = (*_DOTS, "threshold", "lift", "expected")
_COSTS = {"false_alarm_cost": "Cost of a false alarm", "miss_cost": "Cost of a miss"}
_MAX_COST = 1e12


def _options(classes: int) -> Sequence[Option]:
    binned = {"lift": "Lift", "expected": "Expected"}
    if not classes:
        return [
            views(
                table="Table",
                predicted_against_actual="Fit",
                residuals_against="Errors",
                residual_distribution="Spread",
                **binned,
            ),
            Number("power", "Tweedie power", None, 1, MAX_POWER, 0.1, views=("table",)),
        ]
    return [
        views(
            table="Table",
            threshold="Threshold",
            confusion="Confusion",
            roc="ROC",
            precision_recall="Precision",
            calibration="Calibration",
            **binned,
        ),
        *(
            Cost(k, label, 1, 0, _MAX_COST, 1.0, views=("threshold",))
            for k, label in _COSTS.items()
        ),
    ]


def _calls(context: CardContext) -> Mapping[str, Call]:
    """A view passes only what it uses, so that the others share one result."""
    given: dict[str, Any] = {}
    if context.view == "threshold":
        given = {key: context.options[key] for key in _COSTS}
    elif context.view == "table":
        given = {"power": context.options.get("power")}
    elif context.view in ("residuals_against", "expected"):
        given = {"variable": context.variable.name}
    return {"quality": call(explain.performance, **given)}


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series, view = answers["quality"], context.view
    sentence = getattr(words, view)
    if view in ("calibration", "expected"):
        series = [labelled for labelled in series if labelled.result.outcome.scale != "score"]
        if not series:
            raise explain.InputError("This view needs probabilities, and there are none.")
    elif view in figures.CURVES:
        if parted := [labelled for labelled in series if view in labelled.result.curves]:
            series = parted
        else:
            view, sentence = "confusion", words.one_class
    table = partial(_table, view=view)
    if view == "residual_distribution":
        table = partial(_histogram, edges=figures.residual_edges(series))
    notes = (_note(series, view), words.evidence(series), words.training(series))
    note = " ".join(filter(None, notes))
    made = content(series, draw(series, view=view), sentence(series), note, table=table)
    buttons = _buttons(series) if view == "threshold" else ()
    return replace(made, footer=_footer(made.footer, series[0].result, view), buttons=buttons)


def _note(series: figures.Models, view: str) -> str:
    first = series[0].result
    if view in _DOTS:
        return coverage.dots(first, len(first.rows), scatter.MAX_POINTS)
    if first.aggregated and view in (*figures.CURVES, "residual_distribution", "threshold"):
        return f"Rows are counted in groups of at least {first.min_rows}."
    if view == "threshold" and first.costs == (1, 1):
        return "Both mistakes cost 1 until you type your own costs."
    if view == "table" and first.confusion is not None:
        return f"Accuracy, precision, recall and F1 use {words.rule(series)}."
    lacking = [one.model for one in series if {*first.deviances} - {*one.result.metrics}]
    if view == "table" and lacking:
        return (
            f"A deviance is not defined for {joined(lacking)}: it needs predictions above 0 and, "
            "from a power of 2 on, outcomes too."
        )
    if view == "table" and first.is_sample and first.deviances:
        return f"The totals come from a sample of {first.rows_used:,} rows."
    return ""


def _footer(usual: str, result: Performance, view: str) -> str:
    """With more than two classes, say what became of the others."""
    if result.by_class is None:
        return usual
    named, count = f"Class “{level_text(result.outcome.target_class)}”", len(result.by_class)
    used = {
        "table": f"{named} against the rest, beside the mean of all {count} classes",
        "confusion": f"All {count} classes",
    }
    return usual.replace(named, used.get(view, f"{named} against the rest"), 1)


def _buttons(series: figures.Models) -> tuple[Button, ...]:
    models: dict[float, list[str]] = {}
    for labelled in series:
        if not (cheapest := labelled.result.cheapest)["present"]:
            models.setdefault(cheapest["threshold"], []).append(labelled.model)
    return tuple(
        Button(
            f"Use {units.threshold(threshold)}" + f" ({joined(names)})" * (len(series) > 1),
            f"Set the threshold to {units.threshold(threshold)}, the cheapest for {joined(names)}",
            "threshold",
            in_percent(threshold),
        )
        for threshold, names in models.items()
    )


def _table(result: Performance, view: str) -> pd.DataFrame:
    """The numbers behind a view."""
    if view == "table":
        if result.by_class is None:
            return result.table
        return result.table.join(result.by_class.T.add_prefix("class "), on="metric")
    if view in ("roc", "precision_recall"):
        now = {f"present_{column}": result.present[column] for column, _ in figures.CURVES[view]}
        return result.curves[view].assign(**now, threshold=result.threshold)
    if view in result.curves:
        return result.curves[view]
    if result.confusion is not None:
        return result.confusion.stack().rename("rows").reset_index()
    whose = {"row": result.rows + 1} if result.sizes is None else {"rows": result.sizes}
    table = pd.DataFrame(whose).assign(
        actual=result.actual, predicted=result.predicted, residual=result.residuals
    )
    if not result.aggregated and (result.has_exposure or not result.weights.are_equal):
        table["exposure" if result.has_exposure else "weight"] = result.weights.values
    if result.variable is None or result.codes is None:
        return table
    values = tables.values(result.variable, result.codes)
    return table.assign(variable=result.variable.name, value=values)


def _histogram(result: Performance, edges: Floats) -> pd.DataFrame:
    """Each residual, with its bin and that bin's share of the rows."""
    residuals, weights = result.spread
    if result.aggregated:
        table = pd.DataFrame({"rows": weights.counts, "residual": residuals})
    else:
        table = _table(result, "residual_distribution")
    bins = np.digitize(table["residual"], edges[1:-1])
    shares = figures.residual_shares(result, edges)
    return table.assign(bin_from=edges[bins], bin_to=edges[bins + 1], bin_share=shares[bins])


def _width(context: CardContext, models: int) -> float:
    """A classifier's tabs need more than an ordinary card."""
    least = 1.5 if models > 4 or context.scale != "value" else 1
    if context.view == "confusion":
        return max(min(-(-models * 2 // 3), 3), least)
    return max(min(models, 3), least) if context.view in _PANELS else least


CARD = CardSpec(
    key="performance",
    name="Performance",
    question=lambda context: _QUESTIONS[context.view],
    local=False,
    options=_options,
    calls=_calls,
    present=_present,
    chart=lambda context: {"view": context.view},
    width=_width,
    mixes_scales=True,
    needs_usual_scale=True,
    judges=True,
    guide=Guide(
        reading=(
            "The table sets predictions against what really happened. An arrow says which way is "
            "better, and the best model is in bold. Judge a model on rows that it was not fitted "
            "on.\n\n"
            "For classes: *Threshold* shows what each threshold would flag, find and cost; click "
            "a curve to use one. *Confusion* counts right and wrong calls at the present one. "
            "*ROC* and *Precision* show the trade between finding more and raising more false "
            "alarms; higher curves are better, and a ring marks where the model is now. In "
            "*Calibration*, chances can be taken at face value if the curve follows the line.\n\n"
            "For numbers: *Fit* plots predictions against the truth, *Errors* plots their "
            "differences along the chosen variable, and *Spread* shows how large those are.\n\n"
            "*Lift* sorts the rows by their prediction into ten bins that weigh the same; a "
            "steeper rise is better. *Expected* bins them by the chosen variable. In both, the "
            "prediction should mostly lie within the 95% interval of what happened."
        ),
        formula=(
            r"\text{precision} = \frac{TP}{TP + FP}, \quad \text{recall} = \frac{TP}{TP + FN}, "
            r"\quad "
            r"\text{RMSE} = \sqrt{\tfrac1n \textstyle\sum_i r_i^2}"
        ),
        symbols=(
            "$TP$, $FP$ and $FN$ count hits, false alarms and misses; $r_i$ is actual minus "
            "predicted."
        ),
        source="Biecek and Burzykowski (2021), Explanatory Model Analysis, chapter 15.",
    ),
)
