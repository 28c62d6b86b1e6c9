"""Networks, CatBoost and models made of models, with weights, groups and scales, and as files."""

import joblib
import numpy as np
import pandas as pd
import pytest
from path_models import MODELS, NET, fitted, table
from pytest import approx
from sklearn.neural_network import MLPClassifier
from whyboard import explain
from whyboard.explain import Explainer
from whyboard.explain.engine.fast import network

FIRST = next(i for i, (path, _, _) in enumerate(MODELS) if path == "network")
WIDER = [i for i in range(FIRST, len(MODELS)) if MODELS[i][0] != "general"]


def answers(ex, obs):
    return [
        *explain.shapley(ex, obs).table.contribution,
        *explain.break_down(ex, obs).table.contribution,
    ]


@pytest.mark.parametrize("index", WIDER)
def test_weights_groups_and_scales_give_what_the_general_path_gives(index):
    (data, targets), (path, classes, model) = table(3), MODELS[index]
    model, obs = fitted(model, data, targets[classes]), dict(data.iloc[60], real=0.123)
    options = {"weights": np.random.default_rng(0).gamma(1, size=30)}
    options |= {"groups": {"Both": ["kind", "real"]}, "y": targets[classes][:30]}
    found = []
    for fast in True, False:
        ex = Explainer(model, data.head(30), fast=fast, **options)
        assert ex.engine.path_name() == (path if fast else "general")
        values = [*answers(ex, obs), *explain.importance(ex, repeats=2).table.importance]
        values += list(explain.partial_dependence(ex.where("real>0"), "rounded").table.y)
        if classes == 1:
            values += answers(ex.in_ratios(), obs)
        elif (np.abs(ex.engine.predictions - 0.5) < 0.4999).all():
            values += answers(ex.in_log_odds(), obs) + answers(ex.in_raw_scores(), obs)
        found.append(values)
    assert found[0] == approx(found[1], abs=1e-8)


@pytest.mark.parametrize("index", [FIRST + 1])
def test_an_uploaded_file_gets_the_path(index, tmp_path):
    (data, targets), (path, classes, model) = table(2), MODELS[index]
    joblib.dump(model := fitted(model, data, targets[classes]), tmp_path / "model")
    remote = explain.shapley(Explainer(explain.load_model(tmp_path / "model"), data), data.iloc[5])
    own = explain.shapley(Explainer(model, data, fast=False), data.iloc[5])
    assert remote.path == path
    assert list(remote.table.contribution) == approx(list(own.table.contribution), abs=1e-9)


@pytest.mark.parametrize(("classes", "dtype"), [(2, float), (3, float), (2, np.float32)])
def test_the_compiled_curves_of_a_network_are_its_own_predictions(classes, dtype, monkeypatch):
    monkeypatch.setattr(network, "_WORTH_COMPILING", 0)
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 3)).astype(dtype))
    data = data.add_prefix("v")
    y = pd.qcut(data.v0 * data.v1, classes, labels=False)
    model, grid = fitted(MLPClassifier(**NET), data, y), [-1, 0.5, 2]
    found = explain.partial_dependence(Explainer(model, data, target_class=1), "v1", grid)
    expected = [model.predict_proba(data.assign(v1=value))[:, 1].mean() for value in grid]
    assert found.path == "network"
    assert list(found.table.y) == approx(expected, abs=1e-12 if dtype is float else 1e-6)
