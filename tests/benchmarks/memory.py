"""Peak memory of single explanations, beyond the data and the model."""

import tracemalloc

import numpy as np
import pandas as pd
from harness import report, verdict
from sklearn.linear_model import LogisticRegression
from whyboard import explain

#: Rows, variables, classes, and whether the fast path is on.
SHAPES = {
    "19,500 × 8, 2 classes, general path (the largest exact SHAP)": (19_500, 8, 2, False),
    "19,500 × 8, 2 classes": (19_500, 8, 2, True),
    "75 × 16, 40 classes (the most coalitions)": (75, 16, 40, True),
    "20,000 × 12, 2 classes": (20_000, 12, 2, True),
    "20,000 × 6, 40 classes": (20_000, 6, 40, True),
    "100,000 × 100, 2 classes": (100_000, 100, 2, True),
}
METHODS = {
    "break-down": lambda ex, obs: explain.break_down(ex, obs),
    "SHAP": lambda ex, obs: explain.shapley(ex, obs),
    "PDP": lambda ex, obs: explain.partial_dependence(ex, "v0"),
    "ALE": lambda ex, obs: explain.ale(ex, "v0"),
    "local dependence": lambda ex, obs: explain.local_dependence(ex, "v0"),
    "clusters": lambda ex, obs: explain.partial_dependence(ex, "v0", clusters=3),
    "LIME": lambda ex, obs: explain.lime(ex, obs),
    "importance": lambda ex, obs: explain.importance(ex, repeats=1),
    "neighbours": lambda ex, obs: explain.neighbours(ex, obs, variable="v0"),
}


def memory():
    rng, rows = np.random.default_rng(0), []
    for name, (count, width, classes, fast) in SHAPES.items():
        data = pd.DataFrame(rng.normal(size=(count, width))).add_prefix("v")
        y = rng.integers(classes, size=count)
        model, peaks = LogisticRegression().fit(data, y), []
        for method in METHODS.values():
            tracemalloc.start()
            method(explain.Explainer(model, data, y, fast=fast), data.iloc[0] + 0.5)
            peaks.append(round(tracemalloc.get_traced_memory()[1] / 1e6))
            tracemalloc.stop()
        rows.append([name, *peaks])
    report("Peak memory in MB", ["table", *METHODS], rows)
    return verdict("The most, in MB", max(max(row[1:]) for row in rows), 500, at_most=True)
