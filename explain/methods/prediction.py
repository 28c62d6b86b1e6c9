"""One prediction, beside the mean."""

import pandas as pd

from ..explainer import Explainer, Observation
from ..results import Prediction, about
from .attribution import predict_one


def prediction(ex: Explainer, obs: Observation) -> Prediction:
    value = predict_one(ex, ex.encode(obs))
    return Prediction(**about(ex), table=pd.DataFrame({"prediction": [value]}), prediction=value)
