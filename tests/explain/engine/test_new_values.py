"""Values that no row has, in pipelines whose ColumnTransformer is run branch by branch."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)
from whyboard import explain

NUMBERS = ["count", "size"]
#: Between the rows' values, beyond them, and an imputer's mark for a gap.
NEW = [2.5, -1.0, 0.0, 40.25]


def table(rows=300):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "count": rng.integers(1, 9, rows),
            "kind": rng.choice(list("abcdef"), rows),
            "size": rng.uniform(1, 9, rows),
        }
    )
    return data, np.sin(data["size"]) + data["count"] * (data.kind == "a") + data["count"] / 2


def columns(numeric, dense=True, **options):
    levels = OneHotEncoder(sparse_output=not dense)
    branches = [("levels", levels, ["kind"]), ("numbers", numeric, NUMBERS)]
    return ColumnTransformer(branches, sparse_threshold=int(not dense), **options)


class Counted(OneHotEncoder):
    calls = 0

    def transform(self, rows):
        Counted.calls += 1
        return super().transform(rows)


STEPS = {
    "passthrough": lambda: [columns("passthrough")],
    "remainder": lambda: [
        make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough", sparse_threshold=0)
    ],
    "sparse": lambda: [columns("passthrough", dense=False)],
    "weighted": lambda: [columns("passthrough", transformer_weights={"numbers": 3})],
    "pandas": lambda: [columns(StandardScaler()).set_output(transform="pandas")],
    "splines": lambda: [columns(SplineTransformer())],
    "rounded": lambda: [columns(FunctionTransformer(lambda rows: rows.round({"count": 0})))],
    "clipped": lambda: [columns(FunctionTransformer(lambda rows: rows.clip(1, 9)))],
    "marked": lambda: [columns(SimpleImputer(missing_values=-1))],
    "then clipped": lambda: [columns("passthrough"), FunctionTransformer(lambda a: a.clip(0, 9))],
    "first clipped": lambda: [
        FunctionTransformer(lambda rows: rows.assign(size=rows["size"].clip(1, 9))),
        columns("passthrough"),
    ],
}
FINALS = {
    "linear": Ridge,
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=8, n_jobs=1),
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("final", FINALS)
@pytest.mark.parametrize("steps", STEPS)
def test_a_new_value_gets_the_models_own_prediction(steps, final):
    data, y = table()
    model = make_pipeline(*STEPS[steps](), FINALS[final]()).fit(data, y)
    ex = explain.Explainer(model, data, as_is=True)
    for name in NUMBERS:
        # A branch is checked when it first runs alone, and trusted afterwards.
        for grid in [3.75], NEW:
            profile = explain.ceteris_paribus(ex, data.iloc[0], name, grid)
            rows = data.iloc[[0] * len(grid)].assign(**{name: grid})
            assert profile.path != "general"
            np.testing.assert_allclose(profile.table["y"], model.predict(rows), atol=1e-5)


def test_an_edit_runs_no_branch_that_it_does_not_move():
    data, y = table()
    steps = make_column_transformer(
        (Counted(sparse_output=False), ["kind"]),
        (StandardScaler(), ["size"]),
        remainder="passthrough",
    )
    ex = explain.Explainer(make_pipeline(steps, Ridge()).fit(data, y), data)
    explain.shapley(ex, {**data.iloc[0], "size": 3.75})
    before = Counted.calls
    explain.shapley(ex, {**data.iloc[0], "size": 4.75})
    explain.shapley(ex, {**data.iloc[0], "count": 4.75})
    assert Counted.calls == before
