"""Importance, performance, interactions, grouped profiles and Shapley values of many rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import problems, random_model
from pytest import approx
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from whyboard import explain
from whyboard.explain.examples import EXAMPLES
from whyboard.explain.methods.importance import importance_steps
from whyboard.explain.methods.shapley_values import shapley_values_steps


@pytest.fixture(scope="module")
def data():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("abc"))


@pytest.fixture(scope="module")
def wine():
    return EXAMPLES["wine"]()


def importances(ex, *arguments, **options):
    return explain.importance(ex, *arguments, **options).table.set_index("variable").importance


def test_shuffling_costs_what_the_variance_says(data):
    ex = explain.Explainer(lambda f: 3 * f.a + f.b, data, 3 * data.a + data.b)
    # Two independent draws differ by √2 standard deviations in root mean square.
    expected = {"a": 3 * 2**0.5 * data.a.std(), "b": 2**0.5 * data.b.std(), "c": 0}
    assert importances(ex, repeats=60).to_dict() == approx(expected, rel=0.02)


def test_a_group_is_shuffled_as_one(data):
    twins = data.assign(b=data.a)
    ex = explain.Explainer(lambda f: f.a - f.b + f.c, twins, twins.c)
    assert importances(ex)["a"] > 1
    assert importances(ex, groups={"Twins": ["a", "b"]})["Twins"] == approx(0)
    assert list(importances(ex, groups=[["a", "b"]]).index) == ["c", "a:b"]


@pytest.mark.parametrize("example", ["titanic", "wine"])
def test_the_losses_are_scikit_learns(request, example):
    example = request.getfixturevalue(example)
    ex, model = example.explainer("rf"), example.fitted("rf")
    y, chances = ex.y, model.predict_proba(ex.data)
    scores = chances[:, 1] if len(ex.classes) == 2 else chances
    own = (y == ex.target_class, chances[:, -1])
    expected = {
        "auc": 1 - metrics.roc_auc_score(y, scores, multi_class="ovr"),
        "log_loss": metrics.log_loss(y, chances),
        "error_rate": 1 - metrics.accuracy_score(y, model.predict(ex.data)),
        "rmse": metrics.root_mean_squared_error(*own),
        "mae": metrics.mean_absolute_error(*own),
    }
    assert {key: explain.importance(ex, key, 1).full_loss for key in expected} == approx(expected)
    default = "auc" if len(ex.classes) == 2 else "log_loss"
    assert importances(ex, repeats=2).equals(importances(ex, default, 2))
    ratios, differences = (importances(ex, repeats=2, ratio=ratio) for ratio in (True, False))
    assert ratios.to_dict() == approx((1 + differences / expected[default]).to_dict())


def test_more_repeats_extend_the_earlier_ones(titanic):
    ex = titanic.explainer("glm")
    steps = list(importance_steps(ex, repeats=70))
    assert [len(step.repeats) for step in steps] == [30, 70]
    assert steps[0].table.equals(explain.importance(ex, repeats=30).table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 1000}, "from 1 to 999"),
        ({"loss": "auc"}, "“rmse”, “mae”"),
        ({"ratio": True}, "no ratios"),
        ({"groups": ["a", "b"]}, "list of variables"),
    ],
)
def test_importance_refuses_what_it_cannot_do(data, options, message):
    with pytest.raises(explain.InputError, match=message):
        explain.importance(explain.Explainer(lambda f: f.a, data, data.a), **options)


@pytest.mark.parametrize("method", [explain.importance, explain.performance])
def test_without_a_target_they_say_so(data, method):
    with pytest.raises(explain.InputError, match="no target column"):
        method(explain.Explainer(lambda f: f.a, data))


def test_regression_metrics_are_scikit_learns(boston):
    ex = boston.explainer("linear")
    pair = ex.y, ex.predict(ex.data)
    result = explain.performance(ex)
    assert not result.is_training
    assert {key: result.metrics[key] for key in ("rmse", "mae", "mad", "mse", "r2")} == approx(
        {
            "rmse": metrics.root_mean_squared_error(*pair),
            "mae": metrics.mean_absolute_error(*pair),
            "mad": metrics.median_absolute_error(*pair),
            "mse": metrics.mean_squared_error(*pair),
            "r2": metrics.r2_score(*pair),
        }
    )


@pytest.mark.parametrize("target", ["yes", "no"])
@pytest.mark.parametrize("threshold", [0.2, 0.5])
def test_binary_metrics_and_curves_are_scikit_learns(titanic, target, threshold):
    ex = titanic.explainer("gam").for_class(target)
    y, p = ex.y == target, ex.predict(ex.data)
    result, called = explain.performance(ex, threshold=threshold), p >= threshold
    assert result.is_training
    assert result.metrics == approx(
        {
            "auc": metrics.roc_auc_score(y, p),
            "accuracy": metrics.accuracy_score(y, called),
            "precision": metrics.precision_score(y, called),
            "recall": metrics.recall_score(y, called),
            "f1": metrics.f1_score(y, called),
            "log_loss": metrics.log_loss(y, p),
            "brier": metrics.brier_score_loss(y, p),
            "average_precision": metrics.average_precision_score(y, p),
            "gini": np.sign(p[y][:, None] - p[~y]).mean(),
            "ks": stats.ks_2samp(p[y], p[~y]).statistic,
        }
    )
    assert result.confusion.loc[target, target] == (y & called).sum()
    assert result.confusion[target].sum() == called.sum()
    assert metrics.auc(*result.curves["roc"].T.to_numpy()) == approx(result.metrics["auc"])
    actual, predicted = calibration_curve(y, p, n_bins=10, strategy="quantile")
    assert list(result.curves["calibration"].actual) == approx(actual)
    assert list(result.curves["calibration"].predicted) == approx(predicted)


def test_multiclass_metrics_are_scikit_learns(wine):
    ex, model = wine.explainer("gbm"), wine.fitted("gbm")
    y, called, chances = ex.y, model.predict(ex.data), model.predict_proba(ex.data)
    result = explain.performance(ex)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, called, average="macro")
    assert result.metrics == approx(
        {
            "auc": metrics.roc_auc_score(y, chances, multi_class="ovr"),
            "accuracy": metrics.accuracy_score(y, called),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "log_loss": metrics.log_loss(y, chances),
            "average_precision": metrics.average_precision_score(
                y.to_numpy()[:, None] == model.classes_, chances
            ),
            "gini": 2 * metrics.roc_auc_score(y, chances, multi_class="ovr") - 1,
            "ks": np.mean(
                [
                    stats.ks_2samp(p[y == c], p[y != c]).statistic
                    for c, p in zip(model.classes_, chances.T, strict=True)
                ]
            ),
            "brier": sum(
                metrics.brier_score_loss(y == label, chances[:, j])
                for j, label in enumerate(model.classes_)
            ),
        }
    )
    assert (result.confusion.to_numpy() == metrics.confusion_matrix(y, called)).all()


@pytest.mark.parametrize("estimator", [LinearSVC(), LogisticRegression()])
@pytest.mark.parametrize("labels", [("good", "bad"), (2, 1), (True, False)])
def test_auc_and_accuracy_for_any_labels_and_for_scores(data, estimator, labels):
    y = np.where(data.a + data.c > 0, *labels)
    model = estimator.fit(data[["a", "b"]], y)
    found = explain.performance(explain.Explainer(model, data, y)).metrics
    assert found["auc"] == approx(
        metrics.roc_auc_score(y, model.decision_function(data[["a", "b"]]))
    )
    assert found["accuracy"] == approx(model.score(data[["a", "b"]], y))


def test_h_squared_of_known_functions():
    signs = pd.DataFrame(np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1, columns=list("abc"))
    table = explain.interactions(explain.Explainer(lambda f: f.a * f.b + f.a + f.c, signs)).table
    # The pair's joint effect ab + a has variance 2, of which ab has 1.
    assert table.to_dict("list") == {
        "variable": ["a:b", "a:c", "b:c"],
        "h2": [0.5, 0, 0],
        "strength": [1, 0, 0],
    }


def test_a_wide_model_pairs_its_strongest_variables_on_a_sample():
    wide = pd.DataFrame(np.random.default_rng(0).random((600, 12))).add_prefix("v")
    result = explain.interactions(explain.Explainer(lambda f: f.v9 * f.v11 + f.v0, wide))
    assert (result.table.variable[0], result.exact, result.variables_left_out) == (
        "v9:v11",
        False,
        4,
    )
    assert result.table.h2[1] == 0


def test_the_two_variable_profile_follows_its_definition(titanic):
    ex = titanic.explainer("rf")
    table = explain.partial_dependence_2d(ex, "age", "class").table
    for x, x2, y in table.iloc[::23].itertuples(index=False):
        assert y == approx(ex.predict(ex.data.assign(age=x, **{"class": x2})).mean())


def test_groups_of_a_number_are_quartiles_that_average_to_the_whole(data):
    ex = explain.Explainer(lambda f: f.a * f.b, data)
    result = explain.partial_dependence(ex, "a", groups="b")
    assert [size for _, size in result.groups] == [100] * 4
    whole = explain.partial_dependence(ex, "a").table.y
    assert list(result.table.groupby("x").y.mean()) == approx(list(whole))


def test_clusters_go_by_shape_and_centred_curves_start_at_zero():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"a": rng.random(3500), "up": rng.random(3500) < 0.3, "lift": rng.random(3500)}
    )
    ex = explain.Explainer(lambda f: np.where(f.up, f.a, -f.a) + 100 * f.lift, rows)
    result = explain.partial_dependence(ex, "a", [0, 1], clusters=2, centred=True, curves=5)
    assert list(result.table.y) == approx([0, -1, 0, 1])
    assert [size for _, size in result.groups] == [(~rows.up).sum(), rows.up.sum()]
    assert not result.curves[:, 0].any()


@given(problems())
def test_shapley_values_of_many_rows_are_those_of_each(p):
    ex = explain.Explainer(p.model, p.data.set_index(p.data.index + 7))
    result = explain.shapley_values(ex)
    assert result.exact
    assert list(result.table.index) == list(ex.data.index)
    for row in range(0, len(p.data), 5):
        each = explain.shapley(ex, ex.data.iloc[[row]]).table.contribution
        assert list(result.table.iloc[row]) == approx(list(each), abs=1e-10)


def test_sampled_values_arrive_in_steps_and_add_up():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(40, 25))).add_prefix("real")
    ex = explain.Explainer(random_model(rng, list(wide)), wide)
    steps = list(shapley_values_steps(ex))
    assert [len(step.table) for step in steps] == [8, 16, 32, 40]
    assert not steps[-1].exact
    assert steps[-1].table.loc[steps[0].table.index].equals(steps[0].table)
    assert list(steps[-1].table.sum(axis=1) + ex.baseline) == approx(ex.predict(wide))
