"""Every number is R's; see README.md in this folder."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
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
    values = ex.game.values(ex.encode(r[who]), coalitions)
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


@people
@pytest.mark.parametrize(
    ("key", "over"), [("emp", {}), ("uni", {"over": "uniform"}), ("quant", {"over": "quantiles"})]
)
def test_oscillations(ex, r, who, key, over):
    table = explain.oscillations(ex, r[who], **over).table
    assert table.importance.is_monotonic_decreasing
    close(table.set_index("variable").importance[r["vars"]], r[f"{who}_osc_{key}"])


@pytest.mark.parametrize(
    ("prefix", "variable", "span"),
    [("", "age", 0.25), ("", "class", 0.25), ("q", "age", 0.25), ("s", "age", 0.1)],
)
def test_local_dependence_and_kernel_ale(ex, r, prefix, variable, span):
    options = {"grid": r[f"{prefix}grid_{variable}"], "span": span}
    close(explain.local_dependence(ex, variable, **options).table.y, r[f"{prefix}cond_{variable}"])
    close(explain.ale(ex, variable, **options).table.y, r[f"{prefix}acc_{variable}"])


def test_partial_dependence_by_group(ex, r):
    table = explain.partial_dependence(ex, "age", groups="gender").table
    for gender, expected in r["pdp_age_by_gender"].items():
        close(table.y[table.group == gender], expected)


def test_clustered_profiles(titanic, model, r):
    ex = explain.Explainer(titanic.fitted(model), titanic.rows.head(100))
    table = explain.partial_dependence(ex, "age", r["sgrid_age"], clusters=3).table
    close([table.y[table.group == cluster] for cluster in (1, 2, 3)], r["k3_age"])


def test_importance_within_five_standard_errors(ex, r):
    result = explain.importance(ex, repeats=200)
    table = result.table.set_index("variable").loc[r["vars"]]
    close(result.full_loss, r["vi_full"])
    error = np.hypot(table["std"], r["vi_sd"]) / np.sqrt(200)
    assert (np.abs(table.importance - r["vi_mean"]) <= 5 * error).all()
    # A standard deviation from 200 draws has a standard error of 5%, and both have one.
    np.testing.assert_allclose(table["std"], r["vi_sd"], rtol=5 * 0.05 * np.sqrt(2))


def test_performance(ex, r):
    metrics = explain.performance(ex).metrics
    close([metrics[name] for name in r["perf"]], list(r["perf"].values()))


def test_shapley_values_of_both_people_at_once(ex, r):
    result = explain.shapley_values(ex, pd.DataFrame([r["kate"], r["leonardo"]]))
    close(result.table, [r["kate_shapley"], r["leonardo_shapley"]])


@people
def test_leave_one_out(ex, r, who):
    values = r[f"{who}_coalitions"]
    expected = [values[63] - values[63 - 2**j] for j in range(6)]
    close(explain.leave_one_out(ex, r[who]).table.contribution, expected)


def test_limes_conditions_are_localmodels(ex, model, kate):
    conditions = explain.lime(ex, kate).table.set_index("variable").condition
    assert conditions["age"] == {"glm": "Age ≤ 26", "gam": "15 < Age ≤ 49"}[model]
    assert conditions["class"] == "Class = 1st, 2nd or deck crew"


def test_the_mean_absolute_shapley_value_of_gender(titanic):
    table = explain.shapley_values(titanic.explainer("glm")).table
    assert table.shape == (2195, 6)
    assert table.gender.abs().mean() == pytest.approx(0.177, abs=5e-4)
    close(table.mean(), 0)
