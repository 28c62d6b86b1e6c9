"""Tables and models on which explanations tend to go wrong."""

import datetime

import numpy as np
import pandas as pd
import pytest
from features import needs_guess
from pytest import approx
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from whyboard import explain
from whyboard.explain import Explainer, InputError
from xgboost import XGBRegressor

PROFILES = [
    explain.partial_dependence,
    explain.ale,
    explain.local_dependence,
    lambda ex, name: explain.ceteris_paribus(ex, ex.data.iloc[0], name),
]
every_profile = pytest.mark.parametrize("profile", PROFILES)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def ab(rng):
    return pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])


def contributions(ex, obs):
    return explain.shapley(ex, obs).table.set_index("variable").contribution


def test_columns_are_matched_by_name_and_extras_ignored(ab):
    model = LinearRegression().fit(ab, 5 * ab.a)
    ex = Explainer(model, ab[["b", "a"]].assign(y=5 * ab.a, id=range(80)), "y")
    values = contributions(ex, {"id": 1, "b": 3, "a": 1})
    assert values.to_dict() == approx({"a": 5 * (1 - ab.a.mean()), "b": 0})


def test_a_model_of_a_bare_array_has_its_columns_counted(ab):
    model = LinearRegression().fit(ab.to_numpy(), ab.b)
    assert Explainer(model, ab).predict({"a": 1, "b": 2}) == approx([2])
    with pytest.raises(InputError, match="2 unnamed columns, but the data has 3"):
        Explainer(model, ab.assign(c=ab.a * ab.b))


@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=20, categorical_features="from_dtype"),
        XGBRegressor(enable_categorical=True),
    ],
)
def test_category_columns_keep_their_dtype_for_an_edited_observation(ab, rng, model):
    data = ab.assign(c=pd.Categorical(rng.choice(list("zyx"), 80), categories=list("zyx")))
    model.fit(data, data.a + 3 * (data.c == "x"))
    edited = data.iloc[:1].assign(c=pd.Categorical(["x"], categories=list("zyx")))
    ex = Explainer(model, data, guess=needs_guess(model))
    total = ex.baseline + contributions(ex, dict(ab.iloc[0], c="x")).sum()
    assert total == approx(model.predict(edited)[0], abs=1e-6)
    assert list(explain.ale(ex, "c").table.x) == list("zyx")


def test_every_call_has_the_dtypes_of_the_data(rng):
    days = pd.date_range("2020-01-01", periods=6)
    data = pd.DataFrame(
        {
            "small": np.arange(6, dtype="int8"),
            "single": rng.random(6).astype("float32"),
            "nullable": pd.array([1, 2, None, 4, 5, 6], "Int64"),
            "maybe": pd.array([True, None, False] * 2, "boolean"),
            "objects": pd.Series(["a", None, "b"] * 2, dtype=object),
            "text": ["a", None, "b"] * 2,
            "zoned": days.tz_localize("Europe/Warsaw"),
            "nanos": days.as_unit("ns"),
            "days": days.date,
        }
    )
    frames = []

    def model(frame):
        frames.append(frame)
        return np.zeros(len(frame))

    ex = Explainer(model, data)
    pd.testing.assert_frame_equal(frames[0], data)
    for local in explain.shapley, explain.lime, explain.oscillations:
        local(ex, data.iloc[1])
    explain.interactions(ex)
    for name in data:
        for profile in PROFILES:
            profile(ex, name)
    assert all(frame.dtypes.equals(data.dtypes) for frame in frames)


@every_profile
def test_a_flag_has_two_points(ab, profile):
    ex = Explainer(
        lambda f: f.a + 2 * f.flag, pd.concat([ab.assign(flag=on) for on in (True, False)])
    )
    table = profile(ex, "flag").table
    assert list(table.x) == [False, True]
    assert table.y[1] - table.y[0] == approx(2)


@every_profile
def test_missing_is_a_value_of_its_own(ab, profile):
    data = ab.assign(a=ab.a.mask(ab.index % 20 == 3), c=["u", "v", "u", None] * 20)
    ex = Explainer(lambda f: f.a.fillna(9), data)
    levels = profile(Explainer(lambda f: f.c.isna() * 4, data), "c").table
    numbers = profile(ex, "a").table
    assert levels.x.isna().tolist() == [False, False, True]
    assert levels.y[2] - levels.y[0] == approx(4)
    assert (numbers.x.min(), numbers.x.max()) == (data.a.min(), data.a.max())
    assert contributions(ex, data.iloc[3])["a"] == approx(9 - data.a.fillna(9).mean())


def test_rows_that_the_model_cannot_take_are_counted_and_positions_kept(ab):
    model = LinearRegression().fit(ab, ab.a)
    ex = Explainer(model, ab.assign(a=ab.a.mask(ab.index < 4)), ab.a)
    result = explain.neighbours(ex, dict(ab.iloc[10] + 1e-9))
    assert (result.rows_used, result.rows_left_out, result.table.row[0]) == (76, 4, 10)
    with pytest.raises(InputError, match="cannot take a missing “a”"):
        explain.shapley(ex, {"a": None, "b": 0})


@every_profile
def test_dates_stay_dates(ab, profile):
    data = ab.assign(day=pd.date_range("2021-01-01", periods=80, freq="3D"))
    ex = Explainer(lambda f: f.day.dt.month, data)
    table = profile(ex, "day").table
    assert list(table.y - table.y[0]) == approx(list(table.x.dt.month - 1))
    assert ex.predict({"a": 0, "b": 0, "day": "2021-05-02"}) == [5]
    with pytest.raises(InputError, match="a date such as"):
        ex.predict({"a": 0, "b": 0, "day": "01/02/2021"})


@every_profile
def test_a_constant_column_has_no_effect(ab, profile):
    ex = Explainer(lambda f: f.a * f.same, ab.assign(same=2.5))
    assert list(profile(ex, "same").table.x) == [2.5]
    assert contributions(ex, ex.data.iloc[0])["same"] == 0


@every_profile
def test_of_many_levels_the_most_frequent_are_shown(ab, profile):
    ex = Explainer(lambda f: f.a, ab.assign(id=["usual"] * 5 + [f"p{i}" for i in range(75)]))
    result = profile(ex, "id")
    assert "usual" in list(result.table.x)
    assert (len(result.table), result.levels_left_out) == (20, 56)


def test_any_column_name_and_level_works():
    names = ["x", "value", "prediction", "a.b {c}, <b>", "年齢"]
    data = pd.DataFrame(dict.fromkeys(names, ("None", "NA", "01", "1", "2")))
    ex = Explainer(lambda f: (f == "01").sum(axis=1), data)
    values = contributions(ex, dict(zip(names, ["01", "NA", "None", 1, 2.0], strict=True)))
    assert values.to_dict() == approx(dict(zip(names, [0.8, -0.2, -0.2, -0.2, -0.2], strict=True)))


@pytest.mark.parametrize("labels", [("bad", "good"), (1, 2), (False, True)])
def test_labels_are_mapped_through_the_models_classes(ab, labels):
    y = pd.Series(np.where(ab.a > 0, *labels))
    model = LogisticRegression().fit(ab, y)
    for ex, column in (Explainer(model, ab, y), 1), (Explainer(model, ab, y, None, labels[0]), 0):
        expected = (y == labels[column]) - model.predict_proba(ab)[:, column]
        assert ex.residuals(np.arange(80)) == approx(expected.to_numpy())


def test_without_probabilities_the_score_is_explained_and_named(ab):
    model = LinearSVC().fit(ab, ab.a > 0)
    ex = Explainer(model, ab)
    assert ex.predict(ab) == approx(model.decision_function(ab))
    assert ex.outcome.name == "decision score for “True”"


def test_a_function_is_a_classifier_only_for_a_target_of_two_values(ab):
    def chance(frame):
        return 1 / (1 + np.exp(-frame.a))

    assert Explainer(chance, ab, ab.b).outcome.scale == "value"
    assert Explainer(lambda f: f.a, ab, ab.b > 0).outcome.scale == "score"
    assert Explainer(chance, ab, ab.b > 0, target_class=False).predict(ab) == approx(1 - chance(ab))


def test_a_forest_on_rounded_data_adds_up(ab):
    data = ab.round(1)
    model = RandomForestRegressor(10, random_state=0).fit(data, data.a * data.b)
    ex = Explainer(model, data)
    assert ex.baseline + contributions(ex, data.iloc[5]).sum() == approx(model.predict(data)[5])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"class": "4th"}, "Class has no level “4th”.*“1st”"),
        ({"class": None}, "cannot take a missing “Class”"),
        ({"age": ""}, "Age is empty"),
        ({"age": "old"}, "Age must be a number"),
        ({"age": float("inf")}, "Age must be a number"),
        ({"age": datetime.date(2020, 1, 1)}, "Age must be a number"),
        ({"age": [1, 2]}, "Age takes one value"),
    ],
)
def test_a_bad_value_is_named(titanic, kate, change, message):
    with pytest.raises(InputError, match=message):
        explain.break_down(titanic.explainer("glm"), kate | change)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda ex, d: Explainer("model.pkl", d), "Pass a fitted estimator"),
        (lambda ex, d: Explainer(LinearRegression(), d), "not fitted"),
        (lambda ex, d: Explainer(ex.model, d[["a"]]), "lacks “b”"),
        (lambda ex, d: Explainer(ex.model, d[["a", "b", "a"]]), "More than one column"),
        (lambda ex, d: Explainer(ex.model, d.head(0)), "empty"),
        (lambda ex, d: Explainer(ex.model, d, [1, 2]), "one value for each row"),
        (lambda ex, d: Explainer(ex.model, d, ["low"] * 80), "predicts a number"),
        (lambda ex, d: Explainer(ex.model, d, target_class=1), "no class"),
        (lambda ex, d: Explainer(lambda f: f, d), "one number for each row"),
        (lambda ex, d: Explainer(lambda f: f.a * np.nan, d), "missing or infinite"),
        (lambda ex, d: explain.shapley(ex, {"a": 1}), "observation lacks “b”"),
        (lambda ex, d: explain.shapley(ex, d), "one row, not 80"),
        (lambda ex, d: explain.ale(ex, "c"), "no variable “c”"),
        (lambda ex, d: explain.ale(ex, "a", bins=0), "bins must be"),
        (lambda ex, d: explain.shapley_values(ex, most=0), "most must be"),
        (lambda ex, d: explain.shapley_values(ex, most=-1), "most must be"),
        (lambda ex, d: explain.shapley(ex, d.iloc[0], seed=-1), "seed must be"),
        (
            lambda ex, d: explain.performance(Explainer(ex.model, d, d.a), threshold="a"),
            "threshold",
        ),
        (lambda ex, d: explain.ale(ex, "a", grid=5), "list of values"),
        (lambda ex, d: explain.break_down(ex, d.iloc[0], ["a", "a"]), "repeats"),
        (lambda ex, d: explain.neighbours(ex, d.iloc[0]), "no target column"),
    ],
)
def test_bad_input_names_its_cause(ab, attempt, message):
    with pytest.raises(InputError, match=message):
        attempt(Explainer(LinearRegression().fit(ab, ab.a), ab), ab)


def test_a_function_is_for_the_text_label_that_it_predicts(ab):
    y = np.where(ab.a > 0, "alive", "dead")
    for target in None, "alive":
        ex = Explainer(lambda f: 1 / (1 + np.exp(-f.a)), ab, y, target_class=target)
        assert (ex.target_class, explain.performance(ex).metrics["auc"]) == ("alive", 1)


def test_a_target_in_another_order_is_not_matched_blindly(ab):
    with pytest.raises(InputError, match="another order"):
        Explainer(lambda f: f.a, ab, ab.a[::-1])


def test_single_precision_values_show_as_typed(ab):
    ex = Explainer(lambda f: f.a, ab.round(1).astype("float32"))
    assert list(explain.shapley(ex, ex.data.iloc[0]).table.value) == list(ab.round(1).iloc[0])


def test_a_model_with_several_targets_is_refused(ab):
    with pytest.raises(InputError, match="several targets"):
        Explainer(DecisionTreeClassifier().fit(ab, ab > 0), ab)
