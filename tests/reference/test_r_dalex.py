"""Every number is R's; see README.md in this folder."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from whyboard import explain

close = partial(np.testing.assert_allclose, atol=1e-6, rtol=0)
people = pytest.mark.parametrize("who", ["kate", "leonardo"])
variables = pytest.mark.parametrize("variable", ["age", "class"])


@pytest.fixture(scope="module", params=["glm", "gam"])
def model(request):
    return request.param


@pytest.fixture(scope="module")
def r(model):
    return json.loads((Path(__file__).parent / f"titanic_{model}.json").read_text())


@pytest.fixture(scope="module")
def ex(titanic, model):
    return titanic.explainer(model)


def test_the_example_has_the_same_rows_people_and_predictions(titanic, ex, r):
    assert len(ex.data) == r["n"]
    assert [variable.name for variable in ex.variables] == r["vars"]
    assert titanic.observations == {"Kate": r["kate"], "Leonardo": r["leonardo"]}
    close(ex.predict(titanic.rows.head(20)), r["pred_head"])
    close(ex.baseline, r["mean_pred"])


@people
@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("greedy", {}),
        ("fixed", {"order": ["gender", "class", "age", "parch", "sibsp", "embarked"]}),
        ("inter", {"interactions": True}),
        ("inter_pref10", {"interactions": True, "preference": 10}),
    ],
)
def test_break_down(ex, r, who, key, options):
    result = explain.break_down(ex, r[who], **options)
    assert list(result.table.variable) == r[f"{who}_bd_{key}"]["order"]
    close(result.table.contribution, r[f"{who}_bd_{key}"]["contrib"])
    close([result.baseline, result.prediction], [r["mean_pred"], r[f"{who}_pred"]])


@people
def test_shapley(ex, r, who):
    result = explain.shapley(ex, r[who])
    assert result.exact
    assert result.rows_used == r["n"]
    close(result.table.contribution, r[f"{who}_shapley"])


@people
def test_every_coalition(ex, r, who):
    coalitions = (np.arange(64)[:, None] >> np.arange(6) & 1).astype(bool)
    values = ex.engine.coalition_values(ex.encode(r[who]), coalitions, ex.output)
    close(values, r[f"{who}_coalitions"])


@people
@variables
def test_ceteris_paribus_on_the_default_grid(ex, r, who, variable):
    table = explain.ceteris_paribus(ex, r[who], variable).table
    assert list(table.x) == pytest.approx(r[f"grid_{variable}"])
    close(table.y, r[f"{who}_cp_{variable}"])


@variables
def test_partial_dependence(ex, r, variable):
    close(explain.partial_dependence(ex, variable).table.y, r[f"pdp_{variable}"])


def test_partial_dependence_on_the_quantile_grid(ex, r):
    close(explain.partial_dependence(ex, "age", grid=r["qgrid_age"]).table.y, r["qpdp_age"])


def test_binned_ale_is_aleplots_shifted_to_the_mean(ex, r):
    table = explain.ale(ex, "age").table
    close(table.x, r["ale_age_edges"])
    close(table.y - r["mean_pred"], r["ale_age"])


@people
def test_neighbours(ex, r, who):
    result, expected = explain.neighbours(ex, r[who]), r[f"{who}_nn"]
    assert list(result.table.row) == expected["row"]
    close(result.table.distance, expected["dist"])
    close(result.table.residual, expected["resid"])
    close(result.ks_statistic, expected["ks"])
