from itertools import product

import awkward
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import problems
from pytest import approx
from whyboard import explain
from whyboard.explain import Explainer, InputError, counterfactuals
from whyboard.explain.examples import EXAMPLES
from whyboard.explain.methods.helpers import counterfactual_search

RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame({name: RNG.permutation(np.arange(505) % 101) for name in "abcd"})
START = dict.fromkeys("abcd", 10)


def linear(frame):
    return 4 * frame.a + 2 * frame.b + frame.c


def changes(result):
    return [{c.variable.name: c.value for c in one.changes} for one in result.suggestions]


def test_on_a_line_each_suggestion_is_the_smallest_change_of_its_variable():
    ex = Explainer(linear, WHOLE)
    result = counterfactuals(ex, START, 150)
    assert not result.exact
    assert changes(result)[0] == {"a": 30}
    assert {"b": 50} in changes(result)
    assert list(result.table.columns) == [*"abcd", "prediction"]
    assert list(result.table.prediction) == [150] * 3
    assert (result.table.d == 10).all()
    assert changes(counterfactuals(ex, START, 50))[0] == {"a": 5}


@pytest.mark.parametrize(
    ("rules", "nearest"),
    [
        ({"fixed": ["a"]}, {"b": 50}),
        ({"fixed": "a", "limits": {"b": "down"}}, {"c": 90}),
        ({"limits": {"a": (40, None)}}, {"a": 40}),
        ({"fixed": ["c"], "limits": {"a": (None, 20), "b": (0, 30)}}, {"a": 20, "b": 30}),
    ],
)
def test_fixed_variables_directions_and_ranges_are_kept_to(rules, nearest):
    assert changes(counterfactuals(Explainer(linear, WHOLE), START, 150, **rules))[0] == nearest


@pytest.mark.parametrize(("fixed", "closest"), [("bc", 430), ("ab", 160), ("abcd", 70)])
def test_where_there_is_no_way_the_table_is_empty(fixed, closest):
    result = counterfactuals(Explainer(linear, WHOLE), START, 701, list(fixed))
    assert result.table.shape == (0, 5)
    assert result.closest == approx(closest)


def test_a_prediction_at_the_target_needs_no_change():
    result = counterfactuals(Explainer(linear, WHOLE), START, 70)
    assert result.table.to_dict("records") == [START | {"prediction": 70}]


def test_a_way_is_found_where_no_single_change_moves_the_prediction():
    def corner(frame):
        return 1.0 * (frame[list("abc")] >= 80).all(axis=1)

    assert changes(counterfactuals(Explainer(corner, WHOLE), START, 1))[0] == dict.fromkeys(
        "abc", 80
    )


def test_a_target_that_takes_most_of_many_variables_is_reached():
    data = pd.DataFrame(np.random.default_rng(0).random((300, 40))).add_prefix("v")
    ex = Explainer(lambda frame: frame.sum(axis=1), data)
    result = counterfactuals(ex, dict.fromkeys(data, 0.5), 35)
    assert result.suggestions[0].prediction == approx(35, abs=0.05)


@given(problems(max_variables=4))
def test_suggestions_are_valid_on_any_table(problem):
    data, obs, ex = problem.data, problem.obs, Explainer(problem.model, problem.data)
    fixed = [name for name in data if problem.rng.random() < 0.25]
    target = problem.rng.normal()
    result = counterfactuals(ex, obs, target, fixed)
    if not (table := result.table).empty:
        assert list(table.prediction) == approx(list(problem.model(table)))
        assert (np.sign(target - ex.predict(obs)[0]) * (table.prediction - target) >= 0).all()
        assert not any(set(changed) & set(fixed) for changed in changes(result))
        assert pd.Series([s.distance for s in result.suggestions]).round(9).is_monotonic_increasing


@pytest.mark.parametrize("seed", range(12))
def test_the_cheapest_suggestion_is_that_of_brute_force(seed):
    """In a full grid every combination has rows. On odd seeds a range leaves out the present a."""
    rng = np.random.default_rng(seed)
    every = pd.DataFrame(product(range(6), repeat=3), columns=[*"abc"])
    heights = rng.normal(size=(6, 6, 6))
    ex = Explainer(lambda f: heights[f.a, f.b, f.c], pd.concat([every] * 3))
    obs, target = pd.Series({"a": 0, "b": 3, "c": 2}), heights[0, 3, 2] + rng.normal()
    way, least = np.sign(target - heights[0, 3, 2]), 2 * (seed % 2)
    hits = every[(way * (heights.ravel() - target) >= 0) & (every.a >= least)]
    costs = (hits - obs).abs().sum(axis=1) / 5 + 0.2 * (hits != obs).sum(axis=1)
    result = counterfactuals(ex, obs, target, limits={"a": (least, None)})
    found = [s.distance + 0.2 * len(s.changes) for s in result.suggestions]
    assert result.exact
    assert min(found, default=-1) == approx(costs.min() if len(costs) else -1)


def test_the_search_comes_close_to_trying_everything(titanic, monkeypatch):
    ex = titanic.explainer("rf")

    def nearest(row):
        found = counterfactuals(ex, ex.data.iloc[row], fixed=titanic.fixed).suggestions
        return min(
            (s.distance + counterfactual_search.PER_CHANGE * len(s.changes) for s in found),
            default=0,
        )

    rows = range(0, 2195, 150)
    best = list(map(nearest, rows))
    monkeypatch.setattr(counterfactual_search, "ALL_ROWS", 1)
    assert list(map(nearest, rows)) == approx(best, abs=0.15)


def test_a_way_that_is_unlike_the_data_is_not_given(titanic):
    def crew_or_large_family(frame):
        return 1.0 * ((frame["class"] == "deck crew") | ((frame.sibsp >= 4) & (frame.parch >= 2)))

    ex = Explainer(crew_or_large_family, titanic.rows.drop(columns="survived"))
    girl = titanic.observations["Leonardo"] | {"gender": "female", "age": 9}
    assert changes(counterfactuals(ex, girl, 1))[0] == {"sibsp": 4, "parch": 2}
    assert not any("class" in own for own in changes(counterfactuals(ex, girl, 1, titanic.fixed)))
    stuck = counterfactuals(ex, girl, 1, [*titanic.fixed, "sibsp"])
    assert (stuck.suggestions, stuck.left_data) == ((), True)


@pytest.mark.parametrize("model", ["rf", "glm", "gbm"])
def test_anna_is_refused_and_has_ways_that_leave_her_sex_and_age_alone(model):
    loans = EXAMPLES["loans"]()
    ex, (anna, jonas) = loans.explainer(model), loans.observations.values()
    assert ex.predict(anna)[0] < 0.45 < 0.55 < ex.predict(jonas)[0]
    table = counterfactuals(ex, anna, 0.5, loans.fixed).table
    assert len(table) >= 2
    assert (loans.fitted(model).predict_proba(table[list(anna)])[:, 1] >= 0.5).all()
    assert set(table.sex) | set(table.age) == {"female", 27}
    assert table.equals(counterfactuals(loans.explainer(model), anna, 0.5, loans.fixed).table)


def test_dates_gaps_and_a_variable_called_prediction():
    data = awkward.table().rename(columns={"few": "prediction"})
    ex = Explainer(lambda f: f["day"].dt.year + f["value"].notna() + f["prediction"] / 10, data)
    obs = dict(data.iloc[0], value=None, prediction=0)
    result = counterfactuals(ex, obs, 2022, limits={"day": ("2022-03-01", None)})
    assert changes(result)[0] == {"day": pd.Timestamp("2022-03-01")}
    assert [list(changed) for changed in changes(counterfactuals(ex, obs, 2022))] == [
        ["day"],
        ["value"],
    ]
    assert list(result.table.columns) == [*data.columns, "prediction_"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": 60}, "from 0 to 1"),
        ({"target": "yes"}, "must be a number"),
        ({"wanted": "higher"}, "not one of the model's classes"),
        ({"fixed": ["sex"]}, "no variable “sex”"),
        ({"limits": {"class": "up"}}, "free or fixed"),
        ({"limits": {"age": "sideways"}}, "A limit is"),
        ({"limits": {"age": (50, 20)}}, "Swap its ends"),
    ],
)
def test_bad_arguments_are_named(titanic, kate, arguments, message):
    with pytest.raises(InputError, match=message):
        explain.counterfactuals(titanic.explainer("glm"), kate, **arguments)


def test_a_target_within_rounding_of_the_prediction_is_reached_already():
    ex = Explainer(lambda f: f.a + f.b, WHOLE / 100)
    [same] = counterfactuals(ex, dict(START, a=0.1, b=0.2), 0.3).suggestions
    assert same.changes == ()


@pytest.mark.parametrize("target", [4.95, 11.95, 14.95])
def test_among_many_skewed_values_a_change_is_the_least_that_will_do(target):
    data = pd.DataFrame(np.random.default_rng(0).lognormal(size=(20_000, 3)), columns=[*"abc"])
    result = counterfactuals(
        Explainer(lambda f: f.sum(axis=1), data), dict.fromkeys("abc", 1), target
    )
    singles = [own.popitem() for own in changes(result) if len(own) == 1]
    assert singles
    for _, value in singles:
        assert value == round(target - 2)


@pytest.mark.parametrize(("levels", "found"), [(40, True), (300, False)])
def test_a_rarer_level_is_tried_or_else_no_way_is_not_claimed(levels, found):
    data = pd.DataFrame({"city": [f"c{i}" for i in range(levels)] * 21 + ["rare"] * 20, "id": 1})
    result = counterfactuals(Explainer(lambda f: 1 * (f.city == "rare"), data), data.iloc[0], 1)
    assert (bool(result.suggestions), result.exact) == (found, found)


def test_a_column_that_the_model_ignores_may_be_fixed(titanic, kate):
    ex = Explainer(titanic.fitted("cart"), titanic.rows.assign(id=1), "survived")
    assert counterfactuals(ex, kate, fixed=["id"], limits={"age": np.array([1, 30])}).suggestions
