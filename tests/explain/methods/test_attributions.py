import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import Counting, coalition_value, problems, random_model, shapley_by_definition
from pytest import approx
from whyboard import explain
from whyboard.explain.methods.shapley import shapley_steps


def shap(model, data, obs, **options):
    result = explain.shapley(explain.Explainer(model, data), obs, **options)
    return result.table.set_index("variable").contribution


def test_the_three_player_game():
    scores = {"": 0, "A": 6, "B": 4, "C": 2, "AB": 20, "AC": 15, "BC": 10, "ABC": 24}

    def game(frame):
        return [scores["".join(row.index[row == 1])] for _, row in frame.iterrows()]

    nobody = pd.DataFrame({"A": [0], "B": [0], "C": [0]})
    assert list(shap(game, nobody, {"A": 1, "B": 1, "C": 1})) == approx([11.5, 8, 4.5])


@given(problems())
def test_shapley_is_the_mean_over_all_orders(p):
    assert list(shap(p.model, p.data, p.obs)) == approx(
        shapley_by_definition(p.model, p.data, p.obs), abs=1e-10
    )


@pytest.mark.parametrize("exact_rows", [10**6, 0], ids=["exact", "sampled"])
class TestAxioms:
    @given(p=problems(7))
    def test_efficiency(self, p, exact_rows):
        gap = p.model(pd.DataFrame([p.obs]))[0] - p.model(p.data).mean()
        assert shap(p.model, p.data, p.obs, exact_rows=exact_rows).sum() == approx(gap, abs=1e-10)

    @given(p=problems(3))
    def test_a_dummy_gets_nothing(self, p, exact_rows):
        data = p.data.assign(dummy=p.rng.normal(size=len(p.data)))
        values = shap(p.model, data, p.obs | {"dummy": 9}, exact_rows=exact_rows)
        assert values["dummy"] == approx(0, abs=1e-12)


@given(problems(3))
def test_symmetry(p):
    twins = p.rng.integers(0, 4, len(p.data))

    def model(frame):
        return p.model(frame) * frame.left * frame.right + np.sin(frame.left + frame.right)

    values = shap(model, p.data.assign(left=twins, right=twins), p.obs | {"left": 2, "right": 2})
    assert values["left"] == approx(values["right"], abs=1e-12)


@given(problems())
def test_linearity(p):
    other = random_model(p.rng, list(p.data))
    together = shap(lambda frame: 2 * p.model(frame) - 3 * other(frame), p.data, p.obs)
    apart = 2 * shap(p.model, p.data, p.obs) - 3 * shap(other, p.data, p.obs)
    assert list(together) == approx(list(apart), abs=1e-10)


@given(problems(7))
def test_break_down_adds_up_with_and_without_pairs(p):
    ex = explain.Explainer(p.model, p.data)
    for result in explain.break_down(ex, p.obs), explain.break_down(ex, p.obs, None, True, 10):
        assert result.baseline == approx(p.model(p.data).mean())
        assert result.prediction == approx(p.model(pd.DataFrame([p.obs]))[0])
        assert result.baseline + result.table.contribution.sum() == approx(result.prediction)


@given(problems())
def test_each_step_of_a_given_order_is_a_difference_of_means(p):
    order = list(p.rng.permutation(list(p.data)))
    table = explain.break_down(explain.Explainer(p.model, p.data), p.obs, order=order).table
    means = [coalition_value(p.model, p.data, p.obs, order[:i]) for i in range(len(order) + 1)]
    assert list(table.variable) == order
    assert list(table.contribution) == approx(np.diff(means), abs=1e-12)


def test_a_partial_order_is_followed_by_the_greedy_one(titanic, kate):
    table = explain.break_down(titanic.explainer("gam"), kate, order=["embarked"]).table
    assert list(table.variable) == ["embarked", "gender", "class", "age", "sibsp", "parch"]
    assert list(table.value) == ["Southampton", "female", "1st", 17, 1, 2]


def test_the_orders_average_to_the_shapley_values(titanic, kate):
    result = explain.shapley(titanic.explainer("cart"), kate, by_order=True)
    assert len(result.by_order) == 720
    assert list(result.by_order.mean()) == approx(list(result.table.contribution), abs=1e-12)


def test_many_variables_are_exact_when_few_hybrid_rows_are_distinct():
    data = pd.DataFrame(np.eye(100, dtype=int)).add_prefix("v")
    weights = np.arange(100.0)
    result = explain.shapley(explain.Explainer(lambda f: f @ weights, data), data.iloc[7])
    assert result.exact
    assert list(result.table.contribution) == approx(list(weights * (data.iloc[7] - 0.01)))


def test_exactness_ends_at_the_count_of_distinct_rows(titanic, kate):
    ex = titanic.explainer("glm")
    hybrids = pd.concat(
        ex.data.assign(**{name: kate[name] for j, name in enumerate(kate) if mask >> j & 1})
        for mask in range(64)
    )
    count = len(hybrids.drop_duplicates())
    assert explain.shapley(ex, kate, exact_rows=count).exact
    assert not explain.shapley(ex, kate, exact_rows=count - 1).exact


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(200, 10))).add_prefix("real")
    return explain.Explainer(random_model(rng, list(data)), data)


def test_two_standard_errors_cover_the_exact_values_about_95_times_in_100(wide):
    obs = wide.data.iloc[0]
    truth = explain.shapley(wide, obs).table.contribution
    tables = [next(shapley_steps(wide, obs, exact_rows=0, seed=seed)).table for seed in range(60)]
    covered = np.mean([(t.contribution - truth).abs() <= 2 * t.std_error for t in tables])
    assert 0.92 < covered < 0.98


def test_slow_questions_get_a_preview_and_end_on_the_exact_answer(wide):
    steps = list(shapley_steps(wide, wide.data.iloc[1]))
    assert [step.exact for step in steps] == [False, True]
    assert steps[-1].table.equals(explain.shapley(wide, wide.data.iloc[1]).table)


def test_sampling_repeats_with_its_seed(wide):
    def sample(seed):
        fresh = explain.Explainer(wide.model, wide.data)
        return explain.shapley(fresh, wide.data.iloc[2], exact_rows=0, seed=seed).table

    assert sample(3).equals(sample(3))
    assert not sample(3).equals(sample(4))


def test_a_slow_model_is_asked_little_before_the_first_answer(wide):
    model = Counting(wide.model.function)
    ex = explain.Explainer(model, wide.data)
    model.calls.clear()
    next(shapley_steps(ex, wide.data.iloc[0]))
    assert 0 < sum(model.calls) < 1000
