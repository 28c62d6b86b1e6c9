import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from whyboard import explain
from whyboard.explain.data.variables import describe
from whyboard.explain.methods.helpers import pooling
from whyboard.explain.methods.helpers.coarse import Coarse

columns = st.lists(
    st.integers(0, 6) | st.integers(-(10**6), 10**6).map(lambda n: n / 7), min_size=5, max_size=120
).map(lambda values: np.array(values, dtype=float))


@given(columns)
def test_groups_hold_every_row_once_and_at_least_five(values):
    tiles = pooling.tiles([np.arange(len(values))], values, values[::-1])
    for groups in pooling.runs(values), tiles:
        assert sorted(np.concatenate(groups)) == list(range(len(values)))
        assert min(map(len, groups)) >= 5


@given(columns)
def test_named_values_keep_five_rows_beyond_them_and_bins_hold_five(values):
    coarse = Coarse(describe(pd.Series(values, name="a")), values)
    for value in coarse.values:
        assert min((values <= value).sum(), (values >= value).sum()) >= 5
    assert sum(len(rows) for _, rows in coarse.bins(10)) == len(values)
    if len(edges := coarse.edges(100)) > 2:
        inside = values[(values >= edges[0]) & (values <= edges[-1])]
        assert np.bincount(np.searchsorted(edges[1:-1], inside)).min() >= 5


@pytest.fixture(scope="module")
def ex():
    """Two crowds in `a`, with one row between them that stands out in `b`."""
    rng = np.random.default_rng(0)
    a = np.concatenate([rng.uniform(0, 10, 60), [50.3], rng.uniform(90, 100, 60)])
    data = pd.DataFrame({"a": a, "b": np.where(a == 50.3, 1000, rng.random(len(a)))})
    return explain.Explainer(lambda rows: rows.a * rows.b, data, data.a * data.b + data.b)


@pytest.mark.parametrize("kernel", ["gaussian", "window"])
def test_a_kernel_leaves_out_the_points_that_rest_on_one_row(ex, kernel):
    options = {"span": 0.03, "kernel": kernel}
    whole = explain.local_dependence(ex, "a", **options).table
    table = explain.aggregated(explain.local_dependence, ex, "a", **options).table
    # y / x is the weighted mean of b, in which the odd row counts 1000 and the others under 1.
    assert (whole.y / whole.x).max() == approx(1000)
    assert (table.y / table.x).max() < 1000 / 5 + 1


def test_a_cluster_of_one_row_is_left_out(ex):
    assert [size for _, size in explain.partial_dependence(ex, "a", clusters=2).groups] == [120, 1]
    result = explain.aggregated(explain.partial_dependence, ex, "a", clusters=2)
    assert (result.groups, result.table.y.max() < 100) == ((("1", 120),), True)


def test_a_curve_is_exact_on_its_round_grid(ex):
    table = explain.aggregated(explain.partial_dependence, ex, "a").table
    assert table.y.to_numpy() == approx(table.x.to_numpy() * ex.data.b.mean())
    assert table.x.to_numpy() == approx(table.x.round(1).to_numpy())


def test_groups_keep_the_rows_totals(ex):
    groups = explain.aggregated(explain.shapley_values, ex, ex.data[:40]).table
    totals = (groups.rows * groups.contribution).groupby(groups.variable).sum()
    assert totals.to_dict() == approx(
        explain.shapley_values(ex, ex.data[:40]).table.sum().to_dict()
    )
    near = explain.aggregated(explain.neighbours, ex, {"a": 5, "b": 0.5}, k=23).table
    residuals = explain.neighbours(ex, {"a": 5, "b": 0.5}, k=23).table.residual
    assert (near.rows.sum(), near.rows @ near.residual) == approx((23, residuals.sum()))
