"""The tables of the views that draw more than their result's table, against brute force."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from whyboard import explain
from whyboard.components.server import downloads
from whyboard.components.server.services import RequestContext
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.components.workspaces.sources import from_explainers

DATA = pd.DataFrame(np.random.default_rng(0).integers(9, size=(40, 2)), columns=["a", "b"])
Y = pd.Series(np.random.default_rng(1).normal(20, 5, 40))


def model(rows):
    return 3.0 * rows.a + rows.b


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    workspace = from_explainers([explain.Explainer(model, DATA, Y)], key="sum")
    context = RequestContext(WorkspaceRegistry([workspace], tmp_path_factory.mktemp("home")))
    return lambda key, option: downloads.card_table(context, f"?variable=a&{key}.{option}", key)


def rows_of(table):
    return DATA.iloc[table.row.fillna(1).to_numpy(int) - 1].set_index(table.index)


@pytest.mark.parametrize(
    ("key", "option", "count"), [("neighbours", "k=4", 4), ("partial_dependence", "curves=30", 30)]
)
def test_thin_curves(table, key, option, count):
    points = table(key, option).dropna(subset=["row", "y"])
    assert len(points) == count * 9
    assert list(points.y) == approx(list(model(rows_of(points).assign(a=points.x))))


def test_limes_step(table):
    points = table("lime", "view=step")
    assert list(points.y) == approx(list(3 * points.x + DATA.b[0]))
    assert points.step.nunique() == 2
    for height, side in points.groupby("step"):
        assert side.y.min() <= height <= side.y.max()


def test_shap_of_all_rows(table):
    exact = (DATA - DATA.mean()) * [3, 1]
    assert list(table("shapley_values", "view=bars").importance) == approx(list(exact.abs().mean()))
    points = table("shapley_values", "view=dependence").sort_values("row")
    assert points[["value", "colour_value"]].to_numpy().tolist() == DATA.to_numpy().tolist()
    assert list(points.contribution) == approx(list(exact.a))


def test_residuals(table):
    points = table("performance", "view=residuals_against")
    assert list(points.value) == list(DATA.a)
    assert list(points.residual) == approx(list(Y - model(DATA)))
    bins = table("performance", "view=residual_distribution")
    inside = [bins.residual.between(bin.bin_from, bin.bin_to).mean() for bin in bins.itertuples()]
    assert list(bins.bin_share) == approx(inside)
