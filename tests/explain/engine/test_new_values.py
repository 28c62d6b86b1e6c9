"""Values that no row has, or hardly any, in a pipeline's steps."""

import itertools
from unittest.mock import Mock

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import SVR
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


def test_an_edit_runs_no_branch_that_it_does_not_move(monkeypatch):
    data, y = table()
    steps = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["kind"]),
        (StandardScaler(), ["size"]),
        remainder="passthrough",
    )
    ex = explain.Explainer(make_pipeline(steps, Ridge()).fit(data, y), data)
    explain.shapley(ex, {**data.iloc[0], "size": 3.75})
    encoder = steps.named_transformers_["onehotencoder"]
    monkeypatch.setattr(encoder, "transform", spy := Mock(wraps=encoder.transform))
    for name in NUMBERS:
        assert explain.shapley(ex, {**data.iloc[0], name: 4.75}).path == "additive"
    spy.assert_not_called()


def brute_shapley(model, data, obs):
    def worth(names):
        return model.predict(data.assign(**{name: obs[name] for name in names})).mean()

    orders = list(itertools.permutations(data))
    steps = [[worth(o[: o.index(n) + 1]) - worth(o[: o.index(n)]) for n in data] for o in orders]
    return np.mean(steps, axis=0)


def require_exact(model, data, obs, name):
    ex = explain.Explainer(model, data, as_is=True)
    grid, found = [5, obs[name]], explain.shapley(ex, obs).table.set_index("variable")
    np.testing.assert_allclose(found.contribution[list(data)], brute_shapley(model, data, obs))
    rows = pd.DataFrame([obs | {name: value} for value in grid])
    curve = explain.ceteris_paribus(ex, obs, name, grid).table["y"]
    np.testing.assert_allclose(curve, model.predict(rows))
    means = [model.predict(data.assign(**{name: value})).mean() for value in grid]
    np.testing.assert_allclose(explain.partial_dependence(ex, name, grid).table["y"], means)
    return ex


def from_size(rows):
    return rows.assign(count=rows["count"].where(rows["count"] > 0, rows["size"]))


@pytest.mark.parametrize("rows", [300, 5000], ids=["looked up", "run"])
@pytest.mark.parametrize("in_data", [False, True])
def test_a_step_that_mixes_columns_at_one_value_gets_the_general_path_there(rows, in_data):
    data, y = table(rows)
    data = data[NUMBERS].astype(float)
    data.loc[7, "count"] = 0 if in_data else 1
    model = make_pipeline(FunctionTransformer(from_size), Ridge()).fit(data, y)
    ex = require_exact(model, data, {"count": 0.0, "size": 8.5}, "count")
    usual = explain.shapley(ex, {"count": 2.5, "size": 8.5})
    assert usual.path == ("general" if in_data else "additive")


def test_an_imputer_may_fill_a_mark_from_other_columns():
    data, y = table()
    data = data[NUMBERS].astype(float)
    model = make_pipeline(KNNImputer(missing_values=0), Ridge()).fit(data, y)
    require_exact(model, data, {"count": 0.0, "size": 8.5}, "count")


@pytest.mark.filterwarnings("ignore:The current default behavior")
def test_a_value_may_fall_in_a_bin_that_none_of_the_rows_has():
    data, y = table()
    bins = KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform")
    model = make_pipeline(columns(bins), Ridge()).fit(data, y)
    obs = {"count": 2, "kind": "a", "size": 8.5}
    require_exact(model, data[data["size"] < 5.5], obs, "size")


def test_a_kernel_that_was_fitted_on_sparse_rows_has_its_path():
    data, y = table(100)
    model = make_pipeline(columns(StandardScaler(), dense=False), SVR()).fit(data, y)
    ex = require_exact(model, data, {"count": 2, "kind": "a", "size": 8.5}, "size")
    assert ex.engine.path_name() == "kernel"
