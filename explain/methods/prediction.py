"""Plain predictions and decisions, as results."""

import pandas as pd

from ..arguments import Observation
from ..errors import InputError
from ..explainer import Explainer
from ..results import Decision, Prediction, Result, common_fields


def prediction(ex: Explainer, obs: Observation) -> Prediction:
    value = ex.predict_row(x := ex.encode(obs))
    return Prediction(
        **common_fields(ex, x), table=pd.DataFrame({"prediction": [value]}), prediction=value
    )


def decision(ex: Explainer, obs: Observation) -> Decision:
    """A classifier's prediction, and the class that it puts the observation in."""
    if not ex.classes:
        raise InputError(f"{ex.label} predicts a number, so it makes no decision.")
    value = ex.predict_row(x := ex.encode(obs))
    decided = ex.classes[ex.decisions(x[None])[0]]
    return Decision(
        **common_fields(ex, x),
        table=pd.DataFrame({"prediction": [value], "decision": [decided]}),
        prediction=value,
        decision=decided,
        threshold=ex.threshold,
    )


def row_predictions(ex: Explainer) -> Result:
    """For every row that the model can take: its prediction on the usual scale, and the rest."""
    outputs = ex.bound.outputs(ex.usable)
    table = pd.DataFrame({"row": ex.usable, "prediction": outputs[:, ex.output]})
    if ex.classes:
        table["decision"] = pd.Categorical.from_codes(ex.decisions_at(ex.usable), list(ex.classes))
    if ex.y is not None and ex.y.notna().any():
        table["residual"] = ex.residuals(ex.usable, outputs)
    return Result(**common_fields(ex, rows_used=len(table), model_only=True), table=table)


def average(ex: Explainer) -> Result:
    """The mean prediction. Its fields say how many rows that is over."""
    table = pd.DataFrame({"average": [ex.baseline]})
    return Result(**common_fields(ex, model_only=True), table=table)


def rows_with(ex: Explainer, *, condition: str) -> Result:
    """The positions of the rows that meet a cohort's condition."""
    table = pd.DataFrame({"row": ex.matching(condition)})
    return Result(**common_fields(ex, rows_used=len(table), model_only=True), table=table)
