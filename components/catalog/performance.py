"""The card on how good the models are."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ... import explain
from ...explain.arrays import Floats
from ...explain.results import Performance
from ..figures import quality as figures
from ..figures import scatter
from ..figures.choice import Drawing
from ..sentences import coverage
from ..sentences import quality as words
from . import tables
from .options import Option, Slider, views
from .spec import Answers, CardContext, CardSpec, Content, Guide, call, content

_QUESTIONS = {
    "table": "How good is the model?",
    "roc": "How well are the classes told apart?",
    "precision_recall": "What does finding more cost?",
    "calibration": "Do the chances come true?",
    "confusion": "Which mistakes are made?",
    "predicted_against_actual": "How close do predictions come?",
    "residuals_against": "Where does it go wrong?",
    "residual_distribution": "How large are the errors?",
}
_PANELS = ("confusion", "predicted_against_actual", "residuals_against")


def _options(classes: int) -> Sequence[Option]:
    if not classes:
        return [
            views(
                table="Table",
                predicted_against_actual="Fit",
                residuals_against="Errors",
                residual_distribution="Spread",
            )
        ]
    return [
        views(
            table="Table",
            roc="ROC",
            precision_recall="Precision",
            calibration="Calibration",
            confusion="Confusion",
        ),
        # Until the slider is moved, each model decides as its own `predict` does.
        Slider("threshold", "Threshold", None, 0, 1, 0.01, views=("confusion",)),
    ]


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series, view = answers["quality"], context.view
    notes = [words.training(series)]
    if view in figures.CURVES:
        series = [labelled for labelled in series if view in labelled.result.curves]
        if not series:
            need = "probabilities" if view == "calibration" else "rows of this class and of others"
            raise explain.InputError(f"This view needs {need}, and there are none.")
    first = series[0].result
    if view in _PANELS[1:]:
        notes.append(coverage.dots(first, len(first.rows), scatter.MAX_POINTS))
    elif first.aggregated and view in (*figures.CURVES, "residual_distribution"):
        notes.append(f"Rows are counted in groups of at least {first.min_rows}.")
    table = partial(_table, view=view)
    if view == "residual_distribution":
        table = partial(_histogram, edges=figures.residual_edges(series))
    sentence = getattr(words, view)(series)
    return content(series, draw(series), sentence, " ".join(notes).strip(), table=table)


def _table(result: Performance, view: str) -> pd.DataFrame:
    """The numbers behind a view."""
    if view == "table" or view in result.curves:
        return result.curves.get(view, result.table)
    if result.confusion is not None:
        return result.confusion.stack().rename("rows").reset_index()
    whose = {"row": result.rows + 1} if result.sizes is None else {"rows": result.sizes}
    table = pd.DataFrame(whose).assign(
        actual=result.actual, predicted=result.predicted, residual=result.residuals
    )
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
    if context.view == "confusion":
        return min(-(-models * 2 // 3), 3)
    return min(models, 3) if context.view in _PANELS else 1.5 if models > 4 else 1


CARD = CardSpec(
    key="performance",
    name="Performance",
    question=lambda context: _QUESTIONS[context.view],
    local=False,
    options=_options,
    calls=lambda context: {
        "quality": call(
            explain.performance,
            threshold=context.options["threshold"] if context.view == "confusion" else None,
            variable=context.variable.name if context.view == "residuals_against" else None,
        )
    },
    present=_present,
    chart=lambda context: {"view": context.view},
    width=_width,
    mixes_scales=True,
    needs_usual_scale=True,
    guide=Guide(
        reading=(
            "The table sets predictions against what really happened. An arrow says which way is "
            "better, and the best model is in bold. Judge a model on rows that it was not fitted "
            "on.\n\n"
            "For classes: *ROC* and *Precision* show the trade between finding more and raising "
            "more false alarms; higher curves are better. In *Calibration*, chances can be taken "
            "at face value if the curve follows the line. *Confusion* counts right and wrong calls "
            "at a threshold that you can move.\n\n"
            "For numbers: *Fit* plots predictions against the truth, *Errors* plots their "
            "differences along the chosen variable, and *Spread* shows how large those are."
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
