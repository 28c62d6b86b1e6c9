"""Run under other versions of the boosters: writes their files, and what those predict.

`python old_libraries.py FOLDER` needs only the libraries, and works from Python 3.8 on.
"""

import json
import pickle
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd


def table():
    rng = np.random.RandomState(0)
    rows = pd.DataFrame({"a": rng.normal(size=300), "b": rng.randint(0, 50, 300)})
    rows["grade"] = rng.randint(1, 6, 300)
    rows["kind"] = rng.choice(["u", "v", "w"], 300)
    return rows, rows.a + rows.b / 20 + 2 * (rows.kind == "v") + 3 * rows.grade.isin([2, 5])


def xgboost_models(rows, y):
    import xgboost
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    numbers, few = rows[["a", "b", "grade"]], {"n_estimators": 9, "n_jobs": 1}
    yield "regressor", xgboost.XGBRegressor(**few).fit(numbers, y + 100), numbers
    yield "classes", xgboost.XGBClassifier(**few).fit(numbers, pd.qcut(y, 3, labels=False)), numbers
    yield (
        "dart",
        xgboost.XGBClassifier(booster="dart", rate_drop=0.3, **few).fit(numbers, (y > 3) * 1),
        numbers,
    )
    pipeline = make_pipeline(StandardScaler(), xgboost.XGBClassifier(**few))
    yield "pipeline", pipeline.fit(numbers, (y > 3) * 1), numbers
    stopped = xgboost.XGBRegressor(n_estimators=60, learning_rate=1, early_stopping_rounds=2)
    yield (
        "stopped",
        stopped.fit(numbers[:200], y[:200], eval_set=[(numbers[200:], y[200:])], verbose=False),
        numbers,
    )
    coded = rows.astype({"grade": "category", "kind": "category"})
    model = xgboost.XGBRegressor(enable_categorical=True, tree_method="hist", **few)
    yield "categories", model.fit(coded, y), coded


def lightgbm_models(rows, y):
    import lightgbm

    coded, few = rows.astype({"kind": "category"}), {"n_estimators": 9, "verbose": -1, "n_jobs": 1}
    yield "categories", lightgbm.LGBMRegressor(**few).fit(coded, y), coded
    yield (
        "classes",
        lightgbm.LGBMClassifier(**few).fit(coded, np.where(y > 3, "high", "low")),
        coded,
    )


if __name__ == "__main__":
    folder, expected = Path(sys.argv[1]), {}
    for name, model, rows in (xgboost_models if find_spec("xgboost") else lightgbm_models)(
        *table()
    ):
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(model))
        chances = hasattr(model, "predict_proba")
        expected[f"{name}.pkl"] = (
            model.predict_proba(rows)[:, -1] if chances else model.predict(rows)
        ).tolist()
        if name == "categories" and hasattr(model, "save_model"):
            model.save_model(str(folder / "categories.json"))
            expected["categories.json"] = expected["categories.pkl"]
    (folder / "expected").write_text(json.dumps(expected))
