"""Times dalex. Runs in dalex's own environment: request file in, answer file out."""

import json
import statistics
import sys
import time
import warnings
from pathlib import Path

import dalex
import joblib
import numpy as np
import pandas as pd


def shap(explainer, request):
    table = explainer.predict_parts(pd.DataFrame([request["obs"]]), type="shap").result
    return table[table.B == 0].set_index("variable_name").contribution.to_dict()


def attributions(explainer, request):
    explainer.predict_parts(pd.DataFrame([request["obs"]]), type="break_down")
    return shap(explainer, request)


def profile(explainer, request):
    options = {"N": None, "variable_splits_type": "uniform", "verbose": False}
    return explainer.model_profile(variables=["age"], **options).result["_yhat_"].tolist()


def importance(explainer, request):
    losses = explainer.model_parts(N=None, B=10).result.set_index("variable").dropout_loss
    return (losses - losses["_full_model_"]).to_dict()


def main(asked, answered):
    warnings.simplefilter("ignore")
    request = joblib.load(asked)
    data, y = pd.DataFrame(request["data"]), np.array(request["y"])
    explainer = dalex.Explainer(request["model"], data, y, verbose=False)
    seconds, results = [], []
    for _ in range(request.get("runs", 3)):
        start = time.perf_counter()
        results.append(globals()[request["work"]](explainer, request))
        seconds.append(time.perf_counter() - start)
    Path(answered).write_text(
        json.dumps({"seconds": statistics.median(seconds), "results": results})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
