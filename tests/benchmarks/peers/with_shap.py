"""Times shap's and WOODELF's tree explainers, each in its own environment."""

import json
import statistics
import sys
import time
from pathlib import Path

import joblib
import pandas as pd


def one_more_row(model, data, rows):
    import shap

    # Left alone, shap would keep just 100 of the reference rows.
    reference = shap.maskers.Independent(data, max_samples=len(data))
    explainer = shap.TreeExplainer(model, reference, feature_perturbation="interventional")
    for row in range(len(rows)):
        yield lambda row=row: explainer.shap_values(rows.iloc[[row]], check_additivity=False)


def woodelf(model, data, rows):
    from woodelf import WoodelfExplainer

    for _ in range(3):
        yield lambda: WoodelfExplainer(model, data).shap_values(rows, verbose=False)


def main(asked, answered):
    request = joblib.load(asked)
    data, rows = (
        pd.DataFrame(request[key], columns=request["columns"]) for key in ("data", "rows")
    )
    seconds, results = [], []
    for work in globals()[request["work"]](request["model"], data, rows):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        results.append(result.tolist())
    Path(answered).write_text(
        json.dumps({"seconds": statistics.median(seconds), "results": results})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
