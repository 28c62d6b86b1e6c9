"""Every fast path against the general one, which is itself tested against brute force."""

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from features import needs_guess
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import shapley_by_definition
from path_models import FEW, HIST, MODELS, fitted, table
from pytest import approx
from scipy.special import logit
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from whyboard import explain
from whyboard.explain import Explainer
from whyboard.explain.engine.fast import trees
from whyboard.explain.engine.shapley.strategy import choose_strategy
from whyboard.explain.methods.shapley import shapley_steps
from whyboard.explain.models.model import EstimatorModel


def answers(ex, obs):
    return [
        explain.shapley(ex, obs).table.contribution,
        explain.break_down(ex, obs, order=list(obs)).table.contribution,
        explain.leave_one_out(ex, obs).table.contribution,
        explain.shapley_values(ex, ex.data.head(4)).table.to_numpy().ravel(),
        explain.ceteris_paribus(ex, obs, "rounded").table.y,
        explain.partial_dependence(ex, "gappy").table.y,
        explain.partial_dependence(ex, "real").table.y,
        explain.local_dependence(ex, "kind").table.y,
        explain.partial_dependence_2d(ex, "kind", "rounded", points=5).table.y,
    ]


@pytest.mark.parametrize(
    ("path", "classes", "model"), MODELS, ids=[f"{i}-{m[0]}" for i, m in enumerate(MODELS)]
)
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_each_path_answers_as_the_model_itself_does(path, classes, model, seed):
    data, targets = table(seed)
    model = fitted(model, data, targets[classes])
    rows = pd.concat([data.head(40), data.head(7)], ignore_index=True)
    target = seed % classes if classes > 1 else None
    options = {"target_class": target, "guess": needs_guess(model)}
    fast, slow = (Explainer(model, rows, fast=on, **options) for on in (True, False))
    obs = dict(data.iloc[60], real=0.123, gappy=[np.nan, 2][seed % 2])
    assert explain.shapley(fast, obs).path == path
    tolerance = 1e-5 if "XGB" in repr(model) else 1e-9
    for ours, theirs in zip(answers(fast, obs), answers(slow, obs), strict=True):
        assert list(ours) == approx(list(theirs), abs=tolerance)
    sampled, exact = explain.shapley(fast, obs, exact_rows=0), explain.shapley(slow, obs)
    assert (
        (sampled.table.contribution - exact.table.contribution).abs()
        <= 5 * sampled.table.std_error + tolerance
    ).all()
    for result in sampled, explain.shapley(fast, obs), explain.break_down(fast, obs):
        total = result.baseline + result.table.contribution.sum()
        assert total == approx(slow.predict(obs)[0], abs=1e-10)


def test_the_tree_path_equals_the_definition():
    data, targets = table(0, 30)
    numbers = data.drop(columns="kind")
    model = ensemble.RandomForestRegressor(**FEW).fit(numbers, targets[1])
    obs = {"real": 0.4, "rounded": 0.1, "gappy": 3}
    found = explain.shapley(Explainer(model, numbers), obs).table.contribution
    assert list(found) == approx(shapley_by_definition(model.predict, numbers, obs), abs=1e-12)


@pytest.mark.parametrize(
    "model",
    [linear_model.LogisticRegression(), ensemble.GradientBoostingClassifier(**FEW)],
    ids=["additive", "tree"],
)
def test_enumerated_probabilities_equal_the_lattices_and_an_idle_variable_gets_zero(model):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 8))).add_prefix("v")
    rest = make_column_transformer(("drop", ["v3"]), remainder="passthrough")
    model = fitted(make_pipeline(rest, model), data, pd.qcut(data.sum(axis=1), 3, labels=False))
    fast, slow = (Explainer(model, data, target_class=1, fast=on) for on in (True, False))
    assert choose_strategy(fast.game, fast.reference.codes[:2], 250_000).name == "enumeration"
    found = explain.shapley_values(fast, data.iloc[[0, 1, 0]])
    assert found.exact
    assert list(found.table.v3) == [0, 0, 0]
    for place, row in enumerate([0, 1, 0]):
        expected = list(explain.shapley(slow, data.iloc[row]).table.contribution)
        assert list(found.table.iloc[place]) == approx(expected, abs=1e-12)
        one = explain.shapley(fast, data.iloc[row])
        assert list(one.table.contribution) == approx(expected, abs=1e-12)


def test_rows_that_nearly_all_repeat_are_not_enumerated():
    data = pd.DataFrame(np.random.default_rng(0).integers(2, size=(500, 10))).add_prefix("v")
    ex = Explainer(linear_model.LogisticRegression().fit(data, data.sum(axis=1) > 5), data)
    assert ex.engine.path_name() == "additive"
    assert choose_strategy(ex.game, ex.reference.codes[:1], 5_000_000).name == "lattice"


@pytest.fixture(scope="module")
def wide():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 70))).add_prefix("v")
    return data, np.sin(data).sum(axis=1) + 3 * data.v0 * data.v1


def test_a_boosted_classifier_is_sampled_in_probability_and_exact_in_log_odds(wide):
    data, y = wide
    model = xgboost.XGBClassifier(**FEW).fit(data, y > 0)
    ex, obs = Explainer(model, data), data.iloc[0]
    assert not explain.shapley(ex, obs).exact
    chain = explain.break_down(ex, obs, order=list(data)).table.contribution
    general = explain.break_down(Explainer(model, data, fast=False), obs, order=list(data))
    assert list(chain) == approx(list(general.table.contribution), abs=1e-6)
    result, margins = (
        explain.shapley(ex.in_log_odds(), obs),
        model.predict(data, output_margin=True),
    )
    assert (result.exact, result.outcome.name) == (True, "log-odds of “1”")
    assert [result.baseline, result.prediction] == approx([margins.mean(), margins[0]], abs=1e-5)
    assert result.baseline + result.table.contribution.sum() == approx(result.prediction)


@pytest.mark.parametrize("scale", [Explainer.in_log_odds, Explainer.in_raw_scores])
@pytest.mark.parametrize("classes", [2, 3])
def test_log_scales_are_the_same_on_every_path(classes, scale):
    data, targets = table(1)
    model = fitted(ensemble.HistGradientBoostingClassifier(**HIST), data, targets[classes])
    fast, slow = (scale(Explainer(model, data, target_class=0, fast=on)) for on in (True, False))
    for ours, theirs in zip(
        answers(fast, dict(data.iloc[3])), answers(slow, dict(data.iloc[3])), strict=True
    ):
        assert list(ours) == approx(list(theirs), abs=1e-9)
    if classes == 2 or scale is Explainer.in_log_odds:
        assert fast.predict(data) == approx(logit(model.predict_proba(data)[:, 0]))


def test_past_the_cap_on_tables_the_sampler_takes_over_and_says_so(wide, monkeypatch):
    data, y = wide
    model, obs = ensemble.RandomForestRegressor(**FEW).fit(data, y), data.iloc[0]
    whole = Explainer(model, data)
    exact, steps = explain.shapley(whole, obs), explain.break_down(whole, obs)
    monkeypatch.setattr(trees, "TABLE_BYTES", 1000)
    capped = Explainer(model, data)
    sampled = explain.shapley(capped, obs)
    assert (exact.exact, sampled.exact, sampled.path) == (True, False, "tree")
    assert list(sampled.table.contribution) == approx(list(exact.table.contribution), abs=0.1)
    assert list(
        explain.break_down(capped, obs, list(steps.table.variable)).table.contribution
    ) == approx(list(steps.table.contribution))


def test_a_gap_that_the_data_never_had_goes_to_the_model_itself(wide):
    data, y = wide[0].iloc[:50, :3], wide[1][:50]
    model = make_pipeline(SimpleImputer(add_indicator=True), linear_model.Ridge())
    model.fit(data.assign(v2=data.v2.mask(y > 0)), y)
    fast, slow = (
        explain.shapley(Explainer(model, data, fast=on), {"v0": 0, "v1": 0, "v2": None})
        for on in (True, False)
    )
    assert list(fast.table.contribution) == approx(list(slow.table.contribution))


class Tampered(EstimatorModel):
    def __init__(self, estimator, name, change):
        super().__init__(estimator)
        self.part, self.change = name, change

    def structure(self):
        members, arrays = super().structure()
        place = members[0]["arrays"][self.part]
        arrays[place] = self.change(np.array(arrays[place]))
        return members, arrays


def first_becomes(value):
    return lambda array: np.concatenate([[value], array[1:]])


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("left", first_becomes(10**9)),
        ("left", first_becomes(0)),
        ("right", first_becomes(-5)),
        ("right", first_becomes(1)),
        ("feature", first_becomes(70)),
        ("feature", first_becomes(-1)),
        ("category", first_becomes(0)),
        ("sizes", first_becomes(10**6)),
        ("threshold", lambda array: array[:-1]),
        ("values", lambda array: array[:, :0]),
        ("bias", lambda array: np.zeros(3)),
        ("values", lambda array: array * 1.001),
    ],
)
def test_arrays_out_of_bounds_or_unlike_the_model_leave_the_general_path(wide, name, change):
    data, y = wide
    model = tree.DecisionTreeRegressor(max_depth=3).fit(data, y)
    assert Explainer(Tampered(model, name, lambda array: array), data).engine.path_name() == "tree"
    assert Explainer(Tampered(model, name, change), data).engine.path_name() == "general"


@pytest.mark.parametrize("index", [2, 12, 15, 27])
def test_an_uploaded_model_gets_its_path_through_the_worker(index, tmp_path):
    (data, targets), (path, classes, model) = table(2), MODELS[index]
    joblib.dump(model := fitted(model, data, targets[classes]), tmp_path / "model")
    remote, own = (
        explain.shapley(Explainer(m, data, guess=needs_guess(model)), data.iloc[5])
        for m in (explain.load_model(tmp_path / "model"), model)
    )
    assert remote.path == path
    assert list(remote.table.contribution) == approx(list(own.table.contribution), abs=1e-12)


@pytest.mark.parametrize("model", [svm.SVR(), linear_model.Ridge(), tree.DecisionTreeRegressor()])
def test_a_model_without_steps_is_given_the_numbers_as_they_are(wide, model):
    data, y = wide[0].iloc[:30, :4], wide[1][:30]
    obs, model = dict.fromkeys(data, 0.5), fitted(model, data, y)
    found = explain.shapley(Explainer(model, data), obs)
    assert found.path != "general"
    assert list(found.table.contribution) == approx(shapley_by_definition(model.predict, data, obs))


def test_a_slow_closed_form_gets_a_preview_and_is_not_used_for_many_rows(wide):
    data, y = wide[0].iloc[:, :20], wide[1]
    ex = Explainer(svm.SVR().fit(data, y), data)
    assert [step.exact for step in shapley_steps(ex, data.iloc[0])] == [False, True]
    assert not explain.shapley_values(ex, data.head(2)).exact


def test_a_result_names_the_path_that_its_own_question_took():
    data = pd.DataFrame({"a": np.arange(60.0), "b": np.arange(60.0) % 7})
    y = data.a * data.b
    ex = Explainer(ensemble.HistGradientBoostingRegressor(max_iter=5).fit(data, y), data, y)
    assert explain.shapley(ex, {"a": 3, "b": 2}).path == "tree"
    assert explain.shapley(ex, {"a": None, "b": 2}).path == "general"
    assert explain.performance(ex).path == "general"
