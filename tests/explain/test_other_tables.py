"""An explainer on another table."""

import numpy as np
import pandas as pd
import pytest
from comparisons import assert_same_answers, every_path, problem
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from whyboard import explain
from whyboard.explain import Explainer, InputError
from whyboard.explain.engine.fast.trees import TreeEnsemble


@every_path
def test_another_table_answers_as_a_new_explainer_on_it(path, classes, model):
    explainer, data, tolerance = problem(model, classes)
    first, second, obs = data.head(50).dropna(), data.tail(40), dict(data.iloc[1], real=0.123)
    ours = explainer(first, is_training=True).on(second, name="Test")
    result = explain.shapley(ours, obs)
    assert (result.path, result.table_name, ours.is_training) == (path, "Test", False)
    assert_same_answers(ours, explainer(second, fast=False), obs, tolerance)


def towns(names, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"town": rng.choice(list(names), 60), "size": rng.random(60)})
    return data.assign(price=data["size"] + data.town.map(ord) / 3, note=seed)


def forest(data, unknown):
    encoder = OneHotEncoder(handle_unknown=unknown)
    columns = make_column_transformer((encoder, ["town"]), remainder="passthrough")
    model = make_pipeline(columns, RandomForestRegressor(5, random_state=0))
    return model.fit(data[["town", "size"]], data.price)


@pytest.mark.parametrize("dtype", [object, "category", "string"])
@pytest.mark.parametrize("unknown", ["ignore", "error"])
def test_levels_that_one_table_has_are_named_and_keep_the_trees(unknown, dtype, monkeypatch):
    first, second = towns("bcd", 0).astype({"town": dtype}), towns("abc", 1).astype({"town": dtype})
    model = forest(first, unknown)
    ex = Explainer(model, first, "price")
    obs = first[first.town == "d"].iloc[0]
    explain.shapley(ex, obs)
    monkeypatch.setattr(TreeEnsemble, "__init__", lambda *_, **__: pytest.fail("Built again."))
    other = ex.on(second)
    assert (other.new_levels, other.absent_levels) == ({"town": ("a",)}, {"town": ("d",)})
    kept = second if unknown == "ignore" else second[second.town != "a"]
    result = explain.shapley(other, obs)
    assert (result.path, result.rows_left_out) == ("tree", len(second) - len(kept))
    assert result.baseline == approx(model.predict(kept).mean())
    assert result.prediction == approx(model.predict(obs.to_frame().T)[0])
    assert set(explain.partial_dependence(other, "town").table.x) == set(kept.town)
    back = other.on(first)
    assert explain.shapley(back, kept.sort_values("town").iloc[0]).baseline == approx(ex.baseline)


def test_a_function_that_fails_on_some_new_levels_loses_only_those_rows():
    def model(rows):
        return rows.town.map({"a": 1, "b": 2, "c": 3, "e": 5})

    second = towns("adef", 1)
    other = Explainer(model, towns("bc", 0)[["town"]]).on(second)
    assert list(other.usable) == list(np.flatnonzero(second.town.isin(["a", "e"])))
    with pytest.raises(InputError, match="cannot take “d”, “f” in column “town”"):
        other.on(towns("df", 2))


def test_datasets_that_share_a_schema_serve_several_models():
    first, second = towns("bcd", 0), towns("abc", 1)
    ex = Explainer(model := forest(first, "ignore"), first, "price")
    shared = ex.dataset.with_table(second)
    other = ex.on(shared)
    assert other.dataset is shared
    assert other.baseline == approx(model.predict(second).mean())
    assert list(other.observed) == list(second.price)


def test_another_table_may_spell_names_and_values_in_its_own_way():
    days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"])
    first = pd.DataFrame({"Grade": ["1", "2", "x"], "day": days, "on": [True, False, True]})

    def model(rows):
        return 100 * (rows.Grade == "2") + rows.day.dt.day + 10 * rows.on

    second = pd.DataFrame({"on": [0, 1], "grade": [2, 1], "day": ["2024-01-05", "2024-01-07"]})
    other = Explainer(model, first).on(second)
    assert (list(other.engine.predictions[:, 0]), other.new_levels) == ([105, 17], {})


def test_a_table_that_does_not_fit_is_refused():
    first = towns("bcd", 0)
    ex = Explainer(forest(first, "ignore"), first, "price")
    for table, message in [
        (first.drop(columns="size"), "The table lacks “size”, which the model needs"),
        (first.assign(size="big"), "size must be a number such as 12.5, not “big”"),
        (first.head(0), "The table is empty"),
        (np.ones((3, 9)), "The table has 9 unnamed columns"),
        ("test.csv", "Pass a DataFrame"),
    ]:
        with pytest.raises(InputError, match=message):
            ex.on(table)


def test_the_target_and_weights_are_found_by_name_or_left_out():
    first, second = towns("bc", 1), towns("bc", 2)
    model = forest(first, "ignore")
    ex = Explainer(model, first, "price", weights="note").where("town=b")
    other = ex.on(second)
    assert (list(other.y), set(other.weights), other.cohort) == (list(second.price), {2}, "")
    bare = ex.on(second[["town", "size"]])
    assert (bare.y, bare.weights) == (None, None)
    assert Explainer(model, first, first.price + 0.01).on(second).y is None
