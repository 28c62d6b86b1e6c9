"""Times shapiq, WOODELF and shap, from the fitted model to the answer."""

import json
import statistics
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd


def shapiq(model, data, rows):
    from shapiq import TreeExplainer

    given = {"mode": "interventional", "reference_dataset": data.to_numpy(), "backend": "shapiq"}
    values = TreeExplainer(model, **given).explain(rows.to_numpy()[0])
    return [[values[(j,)] for j in range(data.shape[1])]]


def woodelf(model, data, rows):
    from woodelf import WoodelfExplainer

    return WoodelfExplainer(model, data).shap_values(rows, verbose=False)


def shap(model, data, rows):
    from shap import TreeExplainer

    return TreeExplainer(model, data, model_output="probability").shap_values(rows)


def main(asked, answered):
    request = joblib.load(asked)
    data, rows = (
        pd.DataFrame(request[key], columns=request["columns"]) for key in ("data", "rows")
    )
    work, seconds = globals()[request["work"]], []
    # This leaves imports and compilation out.
    work(request["model"], data.head(20), rows.head(1))
    for _ in range(request["runs"]):
        start = time.perf_counter()
        result = work(request["model"], data, rows)
        seconds.append(time.perf_counter() - start)
    answer = {"seconds": statistics.median(seconds), "values": np.asarray(result, float).tolist()}
    Path(answered).write_text(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
