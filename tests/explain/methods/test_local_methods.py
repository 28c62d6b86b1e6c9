"""LIME, oscillations, local dependence and kernel ALE."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import problems
from pytest import approx
from scipy.stats import ks_2samp
from sklearn.linear_model import LinearRegression
from whyboard import explain


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    columns = {"a": rng.integers(0, 100, 2000), "b": rng.random(2000), "idle": rng.random(2000)}
    return pd.DataFrame(columns | {"kind": rng.choice(list("uvw"), 2000)})


OBS = {"a": 3, "b": 0.9, "idle": 0.5, "kind": "u"}


def test_lime_recovers_a_model_made_of_conditions(data):
    ex = explain.Explainer(lambda f: 5 * (f.a <= 7) - 2 * f.kind.isin(["u", "w"]) + 1, data)
    result = explain.lime(ex, OBS, variable="a")
    assert list(result.table.condition) == ["a ≤ 7", "kind ≠ v"]
    assert [*result.table.weight, result.intercept, result.fidelity] == approx([5, -2, 1, 1])
    assert result.step == approx(result.profile.table.y.to_numpy())


def test_lime_knows_when_it_fits_badly_and_a_narrow_width_stays_nearer(data):
    def parity(frame):
        return 1.0 * ((frame.a <= 50) ^ (frame.b > 0.5) ^ (frame.kind == "u"))

    ex = explain.Explainer(parity, data)
    wide, narrow = (explain.lime(ex, OBS, width=width) for width in (10, 0.25))
    assert wide.fidelity < 0.1
    assert narrow.fidelity > 0.8


def test_lime_repeats_and_keeps_few_terms(titanic, kate):
    first, second = (explain.lime(titanic.explainer("rf"), kate, terms=2) for _ in range(2))
    assert first.table.equals(second.table)
    assert list(first.table.variable) == ["gender", "class"]


@given(problems())
def test_lime_runs_on_any_table_and_its_fidelity_is_a_share(p):
    result = explain.lime(explain.Explainer(p.model, p.data), p.obs, variable=p.data.columns[0])
    assert -1e-9 <= result.fidelity <= 1 + 1e-9
    assert np.isfinite([*result.table.weight, *result.step]).all()


@given(problems())
def test_oscillations_follow_their_definition(p):
    table = explain.oscillations(explain.Explainer(p.model, p.data), p.obs).table
    own = p.model(pd.DataFrame([p.obs]))[0]
    for name, value in zip(table.variable, table.importance, strict=True):
        moved = p.data.assign(**{k: v for k, v in p.obs.items() if k != name})
        assert value == approx(np.abs(p.model(moved) - own).mean(), abs=1e-12)


def test_a_window_averages_the_rows_within_it(data):
    ex = explain.Explainer(lambda f: f.a * f.b, data)
    table = explain.local_dependence(ex, "a", [0, 40, 100], 0.05, kernel="window").table
    assert list(table.y) == approx([z * data.b[(data.a - z).abs() <= 5].mean() for z in table.x])


@pytest.mark.parametrize("kernel", ["gaussian", "window"])
def test_the_default_bandwidth_follows_correlated_variables_without_a_false_dip(kernel):
    rng = np.random.default_rng(0)
    x1 = rng.random(5000)
    data = pd.DataFrame({"x1": x1, "x2": x1 + rng.normal(0, 0.05, 5000)})
    ex = explain.Explainer(lambda f: f.x1 + f.x2 + 10 * (f.x1 - f.x2) ** 2, data)
    table = explain.local_dependence(ex, "x1", kernel=kernel).table
    # E[m | x1 = z] = 2z + 10 × 0.05².
    assert list(table.y) == approx(list(2 * table.x + 0.025), abs=0.08)
    dipping = explain.ale(ex, "x1", span=0.25).table.y
    assert dipping[50] < dipping[0] - 0.3
    assert list(explain.associations(ex, "x1").table.variable) == ["x2"]


def test_far_from_all_rows_the_nearest_stand_in():
    ex = explain.Explainer(lambda f: f.b, pd.DataFrame({"a": [0, 1, 1000], "b": [1, 2, 9]}))
    for kernel in "gaussian", "window":
        table = explain.local_dependence(ex, "a", [300, 800], 1e-4, kernel=kernel).table
        assert list(table.y) == [2, 9]


def test_associations_pass_over_what_is_unrelated_or_unused(data):
    twins = data.assign(used=data.a + data.b, unused=-data.a)
    ex = explain.Explainer(lambda f: f.a + f.used + f.idle, twins)
    assert list(explain.associations(ex, "a").table.variable) == ["used"]


def test_lime_finds_variables_that_only_act_together():
    flags = pd.DataFrame(np.indices((2, 2, 2)).reshape(3, -1).T, columns=list("abc"))
    ex = explain.Explainer(lambda f: 10 * f.a * f.b + 0.1 * f.c, flags)
    result = explain.lime(ex, {"a": 0, "b": 0, "c": 1})
    assert set(result.table.condition[:2]) == {"a = 0", "b = 0"}
    assert result.fidelity < 0.8


def test_neighbours_residuals_are_tested_as_scipy_tests_them():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.normal(size=300)})
    y = data.a + np.sin(3 * data.a) / 3 + rng.normal(size=300).round(1)
    result = explain.neighbours(explain.Explainer(lambda frame: frame.a, data, y), {"a": 0.5})
    residuals, near = y - data.a, result.table["row"]
    expected = ks_2samp(residuals[near], residuals.drop(near), method="asymp")
    assert result.ks_p_value == approx(expected.pvalue)


def test_a_row_is_not_its_own_neighbour_but_its_twin_is():
    data = pd.DataFrame({"a": [0, 1, 1, 3, 7]}, index=[9, 8, 7, 6, 5])
    ex = explain.Explainer(lambda frame: frame.a, data, [0, 1, 2, 3, 4])

    def nearest(obs, **options):
        return list(explain.neighbours(ex, obs, 2, **options).table.row)

    assert nearest(data.iloc[2]) == nearest(data.iloc[[2]]) == nearest({"a": 1}, row=2) == [1, 0]
    assert nearest({"a": 1}) == nearest(pd.Series({"a": 1}, name=9)) == [1, 2]
    with pytest.raises(explain.InputError, match="row"):
        nearest({"a": 1}, row=5)


def test_plain_values_are_taken_for_a_row_only_where_that_is_clear():
    data = pd.DataFrame({"a": [0, 1, 1, *range(3, 60)], "name": [f"n{i}" for i in range(60)]})

    def nearest(y, **obs):
        model = LinearRegression().fit(data[["a"]], data.a)
        return list(explain.neighbours(explain.Explainer(model, data, y), obs, 2).table.row)

    assert nearest(data.index, a=9) == nearest(data.index, a=9, name="n9") == [8, 10]
    assert nearest(data.index, a=9, name="someone else") == [9, 8]
    assert nearest(data.index, a=1) == [1, 2]
    assert nearest(data.index, a=1, name="n2") == [1, 0]
    # These twins have one target, so it does not matter which of them it is.
    assert nearest(data.a, a=1) == [2, 0]
