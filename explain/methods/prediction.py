"""Plain predictions, as results."""

import pandas as pd

from ..arguments import Observation
from ..explainer import Explainer
from ..results import Prediction, Result, common_fields


def prediction(ex: Explainer, obs: Observation) -> Prediction:
    value = ex.predict_row(x := ex.encode(obs))
    return Prediction(
        **common_fields(ex, x), table=pd.DataFrame({"prediction": [value]}), prediction=value
    )


def row_predictions(ex: Explainer) -> Result:
    """The prediction for every row that the model can take and, given a target, its residual."""
    if ex.engine.log_scale is None:
        outputs = ex.bound.outputs(ex.usable)
    else:
        whole = len(ex.usable) == len(ex.data)
        outputs = ex.engine.predict_table(ex.data if whole else ex.data.iloc[ex.usable])
    table = pd.DataFrame({"row": ex.usable, "prediction": outputs[:, ex.output]})
    if ex.y is not None and ex.y.notna().any():
        table["residual"] = ex.residuals(ex.usable, outputs)
    return Result(**common_fields(ex, rows_used=len(table), model_only=True), table=table)
