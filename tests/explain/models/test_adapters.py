"""Each library's adapter, against the library's own answers."""

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from features import needs_guess
from pytest import approx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from whyboard import explain
from whyboard.explain.models.model import as_model
from whyboard.explain.models.worker.adapters import ADAPTERS, Adapter, adapter_for

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)), columns=["a", "b"])
Y = (DATA.a + np.random.default_rng(1).normal(size=120) > 0).astype(int)


def test_a_model_gets_the_adapter_of_its_nearest_library():
    class Mine(xgboost.XGBRegressor):
        pass

    class Plain:
        predict = None

    models = Mine(), lightgbm.LGBMRegressor(), make_pipeline(Mine()), Plain()
    expected = [ADAPTERS["xgboost"], ADAPTERS["lightgbm"], ADAPTERS["sklearn"], Adapter]
    assert [type(adapter_for(model)) for model in models] == expected


@pytest.mark.parametrize("uploaded", [False, True])
def test_the_decision_is_the_models_own_and_not_the_likeliest_class(uploaded, tmp_path):
    labels = Y.map({0: "no", 1: "yes"})
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.8).fit(DATA, labels)
    joblib.dump(model, tmp_path / "model")
    ours = explain.load_model(tmp_path / "model") if uploaded else as_model(model, None)
    assert [ours.classes[i] for i in ours.decide(DATA)] == list(model.predict(DATA))
    assert list(ours.decide(DATA)) != list(ours.predict(DATA).argmax(axis=1))


@pytest.mark.parametrize("y", [Y, Y + (DATA.b > 0.5)], ids=["two classes", "three"])
def test_a_bare_booster_decides_as_its_estimator_does(y):
    first = xgboost.XGBClassifier(n_estimators=4).fit(DATA, y)
    second = lightgbm.LGBMClassifier(n_estimators=4, verbose=-1).fit(DATA, y)
    for model, booster in (first, first.get_booster()), (second, second.booster_):
        assert list(as_model(booster, None).decide(DATA)) == list(model.predict(DATA))


def test_xgboosts_levels_beyond_ascii_reach_it_from_text():
    kinds = pd.Categorical(np.resize(["é", "bb", "c"], 120))
    data = DATA.assign(kind=kinds)
    model = xgboost.XGBRegressor(n_estimators=4, enable_categorical=True)
    model.fit(data, data.a + 3 * (data.kind == "bb"))
    text = data.astype({"kind": str})
    ex = explain.Explainer(model, text, guess=needs_guess(model))
    assert ex.predict(text) == approx(model.predict(data))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_calibrated_model_with_both_scores_and_chances_keeps_its_path(method):
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    model = CalibratedClassifierCV(inner, method=method, cv=2).fit(DATA, Y)
    assert explain.shapley(explain.Explainer(model, DATA), DATA.iloc[0]).path == "additive"


def test_what_a_model_saw_is_followed_through_a_column_transformers_remainder():
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    data = DATA.assign(kind=np.resize(["u", "v"], len(DATA)))
    seen = adapter_for(make_pipeline(columns, LogisticRegression()).fit(data, Y)).seen()
    assert [seen[j]["mean"] for j in (0, 1)] == approx(list(DATA.mean()))
