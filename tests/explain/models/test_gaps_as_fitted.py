"""Whole models that were fitted on a table with gaps take that table as it is."""

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from whyboard import explain


def table():
    """A gap says much about the target."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"m": rng.integers(1, 9, 200).astype(float), "b": rng.normal(size=200)})
    data.loc[::5, "m"] = np.nan
    return data, data.m.fillna(-3) + data.b


MODELS = {
    "neighbours": lambda: make_pipeline(KNNImputer(), Ridge()),
    "scaled neighbours": lambda: make_pipeline(StandardScaler(), KNNImputer(), Ridge()),
    "scaled mean": lambda: make_pipeline(StandardScaler(), SimpleImputer(), Ridge()),
    "mean": lambda: make_pipeline(SimpleImputer(), Ridge()),
    "lightgbm": lambda: LGBMRegressor(n_estimators=10, verbose=-1, n_jobs=1),
}


@pytest.mark.parametrize("form", ["plain", "nullable", "saved"])
@pytest.mark.parametrize("kind", MODELS)
def test_no_fill_is_guessed_and_the_predictions_are_the_models_own(kind, form, tmp_path):
    data, y = table()
    data = data.astype({"b": "Float64"}) if form == "nullable" else data
    given = model = MODELS[kind]().fit(data, y)
    if form == "saved":
        joblib.dump(model, tmp_path / "model.joblib")
        given = explain.load_model(tmp_path / "model.joblib")
    found = explain.Explainer(given, data, y, guess=True).predict(data)
    np.testing.assert_allclose(found, model.predict(data))
    if form == "saved":
        given.close()


def test_a_mark_that_lightgbm_was_fitted_on_is_still_found():
    data, y = table()
    model = MODELS["lightgbm"]().fit(data.fillna(-1), y)
    found = explain.Explainer(model, data, y, guess=True).predict(data)
    np.testing.assert_allclose(found, model.predict(data.fillna(-1)))


def test_nullable_numbers_beside_booleans_keep_the_fast_path():
    data, y = table()
    data = data.astype({"m": "Int64"}).assign(flag=data.b > 0)
    steps = make_column_transformer((StandardScaler(), ["b"]), remainder="passthrough")
    model = make_pipeline(steps.set_output(transform="pandas"), RandomForestRegressor(5))
    assert explain.Explainer(model.fit(data, y), data, y).engine.path_name() == "tree"
