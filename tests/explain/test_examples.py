from dataclasses import replace

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import r2_score, roc_auc_score
from whyboard import explain
from whyboard.explain.examples import example as module


@pytest.mark.parametrize("model", ["glm", "gam", "cart", "rf", "gbm", "svm"])
def test_each_titanic_model_is_about_as_good_as_rs(titanic, kate, model):
    ex = titanic.explainer(model)
    # R's six models have 0.79 to 0.85; much more would be a model that learned the rows by heart.
    assert 0.78 < roc_auc_score(ex.y, ex.predict(ex.data)) < 0.88
    assert ex.predict(kate)[0] > 0.75
    assert ex.predict(titanic.observations["Leonardo"])[0] < 0.25


@pytest.mark.parametrize("model", ["rf", "xgboost", "linear"])
def test_boston_is_explained_exactly_on_held_out_rows(boston, model):
    ex = boston.explainer(model)
    assert (len(boston.training), len(ex.data)) == (404, 102)
    assert boston.training.merge(boston.rows).empty
    assert r2_score(ex.y, ex.predict(ex.data)) > 0.55
    assert explain.shapley(ex, ex.data.iloc[10]).exact


def test_models_are_fitted_once_for_each_library_version(titanic, monkeypatch):
    example = replace(titanic, recipes={"m": module.Recipe("", DummyClassifier)})
    fits = []
    fit = DummyClassifier.fit
    monkeypatch.setattr(DummyClassifier, "fit", lambda *args: fits.append(1) or fit(*args))
    example.fitted("m")
    example.fitted("m")
    assert len(fits) == 1
    monkeypatch.setattr(module, "installed_version", lambda name: "0.0")
    example.fitted("m")
    assert len(fits) == 2


def test_a_cache_folder_that_cannot_be_made_costs_only_time(titanic, kate, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WHYBOARD_CACHE", str(tmp_path / "file" / "cache"))
    assert titanic.explainer("glm").predict(kate) == pytest.approx([0.9343485], abs=1e-6)
