import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import problems
from pytest import approx
from whyboard import explain


@given(problems())
def test_ice_and_pdp_follow_their_definitions(p):
    ex, name = explain.Explainer(p.model, p.data), p.data.columns[-1]
    ice = explain.ceteris_paribus(ex, p.obs, name).table.iloc[::10]
    pdp = explain.partial_dependence(ex, name).table.iloc[::10]
    assert list(ice.y) == approx([p.model(pd.DataFrame([p.obs | {name: x}]))[0] for x in ice.x])
    assert list(pdp.y) == approx([p.model(p.data.assign(**{name: x})).mean() for x in pdp.x])


def test_the_sample_of_curves_belongs_to_the_rows_it_names(titanic):
    ex = titanic.explainer("gam")
    result = explain.partial_dependence(ex, "age", curves=7)
    assert len(set(result.curve_rows)) == 7
    for row, curve in zip(result.curve_rows, result.curves, strict=True):
        assert curve == approx(explain.ceteris_paribus(ex, ex.data.iloc[row], "age").table.y)


def test_default_ale_draws_no_false_dip_for_correlated_variables():
    rng = np.random.default_rng(0)
    x1 = rng.random(5000)
    data = pd.DataFrame({"x1": x1, "x2": x1 + rng.normal(0, 0.05, 5000)})
    ex = explain.Explainer(lambda f: f.x1 + f.x2 + 10 * (f.x1 - f.x2) ** 2, data)
    table = explain.ale(ex, "x1").table
    assert table.y.is_monotonic_increasing
    assert list(table.y - table.y[0]) == approx(list(table.x), abs=0.1)


def test_ale_keeps_the_rise_across_bins_without_rows():
    ex = explain.Explainer(lambda f: 3 * f.a, pd.DataFrame({"a": [0, 1, 9, 10]}))
    table = explain.ale(ex, "a", grid=np.linspace(0, 10, 21)).table
    assert list(np.diff(table.y)) == approx([1.5] * 20)


def test_levels_accumulate_by_similarity_and_are_shown_in_level_order():
    # By `size` the levels lie a, c, b. The steps a→c and c→b use the rows of just those two.
    size = {"a": [0, 1, 2], "b": [2, 3, 4], "c": [1, 2, 3]}
    data = pd.DataFrame([(k, s) for k in size for s in size[k]], columns=["kind", "size"])
    ex = explain.Explainer(lambda f: f.kind.map({"a": 0, "b": 5, "c": 1}) * f["size"], data)
    table = explain.ale(ex, "kind").table
    assert list(table.x) == ["a", "b", "c"]
    assert list(table.y - table.y[0]) == approx([0, 1 * 1.5 + 4 * 2.5, 1 * 1.5])
    assert table.y.mean() == approx(ex.baseline)


def test_neighbours_curves_pass_through_their_own_predictions(titanic, kate):
    ex = titanic.explainer("rf")
    result = explain.neighbours(ex, kate, variable="class")
    rows = ex.data.iloc[result.table.row]
    own = result.profile.curves[np.arange(25), result.codes.astype(int)]
    assert own == approx(ex.predict(rows))


def test_gower_passes_over_constants_gaps_and_rows_without_a_target():
    data = pd.DataFrame({"a": [0, 10, np.nan, 5], "b": list("xyyx"), "same": 1})
    ex = explain.Explainer(lambda f: f.same * 1.0, data, [3, 5, 8, None])
    table = explain.neighbours(ex, {"a": 20, "b": "y", "same": 1}).table
    assert table.to_dict("list") == {
        "row": [2, 1, 0],
        "distance": [0, 0.25, 1],
        "residual": [7, 4, 2],
    }


@pytest.mark.parametrize("dtype", [int, float, "Int64", "int8"])
def test_whole_numbers_get_a_whole_grid_but_a_given_grid_is_kept(dtype):
    ex = explain.Explainer(lambda f: f.n * 2.0, pd.DataFrame({"n": range(50)}, dtype=dtype))
    assert list(explain.partial_dependence(ex, "n").table.x) == list(range(50))
    given_grid = explain.partial_dependence(ex, "n", grid=[300, 1.5]).table
    assert given_grid.to_dict("list") == {"x": [300, 1.5], "y": [600, 3]}


@pytest.mark.parametrize("others", [np.ones(40), np.linspace(1, 100, 40)])
def test_ale_sits_on_the_pdp_when_most_rows_are_zero(others):
    ex = explain.Explainer(lambda f: 10.0 * f.a, pd.DataFrame({"a": [*np.zeros(360), *others]}))
    table = explain.ale(ex, "a").table
    assert list(table.y) == approx(list(10 * table.x), abs=0.002 * table.y.max())
