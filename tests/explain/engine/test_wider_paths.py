"""Networks, CatBoost and models made of models, with weights, groups and scales, and as files."""

import subprocess
import sys

import catboost
import joblib
import numpy as np
import pandas as pd
import pytest
from oracles import shapley_by_definition
from path_models import CAT, MODELS, NET, RIDGE, fitted, table
from pytest import approx
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVR
from whyboard import explain
from whyboard.explain import Explainer, InputError
from whyboard.explain.engine.fast import network, oblivious
from whyboard.explain.engine.shapley.strategy import choose_strategy
from whyboard.explain.models.model import EstimatorModel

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
        ex = Explainer(model, data.head(30), fast=fast, as_is=True, **options)
        assert ex.engine.path_name() == (path if fast else "general")
        values = [*answers(ex, obs), *explain.importance(ex, repeats=2).table.importance]
        values += list(explain.partial_dependence(ex.where("real>0"), "rounded").table.y)
        if classes == 1:
            values += answers(ex.in_ratios(), obs)
        elif (
            ex.model.scale == "probability" and (np.abs(ex.engine.predictions - 0.5) < 0.4999).all()
        ):
            values += answers(ex.in_log_odds(), obs) + answers(ex.in_raw_scores(), obs)
        found.append(values)
    assert found[0] == approx(found[1], abs=1e-8)


@pytest.mark.parametrize("index", [FIRST + step for step in (1, 6, 8, 13, 15, 19, 26)])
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


@pytest.mark.parametrize("step", [5, 11, 16, 18])
def test_sums_of_members_have_the_shapley_values_of_the_definition_in_closed_form(step):
    data, targets = table(4)
    model, rows = fitted(MODELS[FIRST + step][2], data, targets[1]), data.head(20)
    ex = Explainer(model, rows)
    assert choose_strategy(ex.game, ex.reference.codes[:1], 1).name == "closed form"
    obs = {name: data[name].iloc[[50] * len(rows)].array for name in data}
    found = explain.shapley(ex, data.iloc[50]).table.contribution
    assert list(found) == approx(shapley_by_definition(model.predict, rows, obs), abs=1e-11)


@pytest.fixture(scope="module")
def boosted():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4))).add_prefix("v")
    return catboost.CatBoostRegressor(**CAT).fit(data, data.v0 * data.v1 + data.v2), data


def test_oblivious_trees_too_large_to_write_out_keep_their_path(boosted, monkeypatch):
    model, data = boosted
    expected = explain.shapley(Explainer(model, data), data.iloc[0]).table.contribution
    monkeypatch.setattr(oblivious, "_MAX_NODES", 10)
    ex = Explainer(model, data)
    found = explain.shapley(ex, data.iloc[0])
    assert (found.path, ex.engine.path().has_shapley) == ("tree", False)
    assert list(found.table.contribution) == approx(list(expected), abs=1e-12)


def test_a_catboost_file_of_trees_of_several_depths_gets_the_path(boosted, tmp_path):
    model, data = boosted
    stumps = catboost.CatBoostRegressor(**CAT | {"depth": 1}).fit(data, data.v3)
    both = catboost.sum_models([stumps, model, stumps])
    both.set_scale_and_bias(2, [5])
    for key in "params", "output_options":
        both.get_metadata()[key] = model.get_metadata()[key]
    both.save_model(str(tmp_path / "model.cbm"))
    obs = dict.fromkeys(data, 0.5)
    found = explain.shapley(Explainer(explain.load_model(tmp_path / "model.cbm"), data), obs)
    assert found.path == "tree"
    assert list(found.table.contribution) == approx(shapley_by_definition(both.predict, data, obs))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("feature", lambda array: array + 4),
        ("feature", lambda array: array - 4),
        ("threshold", lambda array: array[:-1]),
        ("leaves", lambda array: array[..., :-1]),
        ("leaves", lambda array: array[:, :-1]),
        ("missing_left", lambda array: array[:-1]),
    ],
)
def test_oblivious_arrays_out_of_bounds_leave_the_general_path(boosted, name, change):
    model = EstimatorModel(boosted[0])
    members, arrays = model.structure()
    place = members[0]["arrays"][name]
    arrays[place] = change(arrays[place])
    model.structure = lambda: (members, arrays)
    assert Explainer(model, boosted[1]).engine.path_name() == "general"


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("fast", [True, False])
def test_a_target_that_cannot_be_transformed_back_is_refused_on_both_paths(fast):
    data = pd.DataFrame({"a": np.arange(10.0, 40)})
    model = TransformedTargetRegressor(RIDGE, func=np.square, inverse_func=np.sqrt)
    ex = Explainer(fitted(model, data, np.sqrt(data.a)), data, fast=fast)
    assert ex.engine.path_name() == ("additive" if fast else "general")
    with pytest.raises(InputError, match="missing or infinite"):
        explain.partial_dependence(ex, "a", [-50, 20])


def test_isotonic_calibration_keeps_the_ties_of_its_training_rows():
    data, targets = table(1)
    model, y = fitted(MODELS[25][2], data, targets[2]), targets[2][:40]
    fast, slow = (
        explain.importance(Explainer(model, data.head(40), y, fast=on), repeats=20).table
        for on in (True, False)
    )
    assert list(fast.importance) == approx(list(slow.importance), abs=1e-12)


def test_a_kernels_shuffles_of_variables_with_few_values_are_the_general_paths():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"few": rng.integers(4, size=150), "many": rng.normal(size=150)})
    model = SVR().fit(data, y := data.few * data.many)
    fast, slow = (
        explain.importance(Explainer(model, data, y, fast=on), repeats=8) for on in (True, False)
    )
    assert fast.path == "kernel"
    assert list(fast.table.importance) == approx(list(slow.table.importance), abs=1e-12)


def test_a_long_profile_of_a_network_gets_the_compiled_loop_though_it_comes_in_blocks():
    code = """
import sys, numpy as np, pandas as pd
from sklearn.neural_network import MLPRegressor
from whyboard import explain
data = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 3))).add_prefix("v")
model = MLPRegressor(max_iter=1).fit(data, data.v0)
for rows in 500, 5000:
    explain.partial_dependence(explain.Explainer(model, data[:rows]), "v0")
    print("whyboard.explain.engine.fast.network_loops" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-W", "ignore", "-c", code], text=True)
    assert printed.split() == ["False", "True"]
