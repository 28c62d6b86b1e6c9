"""Factors that multiply up to a positive prediction."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from features import needs_guess
from path_models import HIST, LGBM, XGB, encoded, fitted, table
from pytest import approx
from sklearn import ensemble, linear_model
from whyboard import explain
from whyboard.explain import Explainer, InputError
from whyboard.explain.engine.shapley.strategy import choose_strategy

DATA, TARGETS = table(5)
Y = TARGETS[1].rename("y")


@pytest.mark.parametrize(
    "model",
    [
        encoded(linear_model.GammaRegressor()),
        encoded(linear_model.TweedieRegressor(power=1.5)),
        ensemble.HistGradientBoostingRegressor(loss="gamma", **HIST),
        xgboost.XGBRegressor(objective="count:poisson", **XGB),
        lightgbm.LGBMRegressor(objective="tweedie", **LGBM),
    ],
)
def test_a_log_link_has_a_closed_form(model):
    ex = Explainer(fitted(model, DATA, Y), DATA, guess=needs_guess(model)).in_ratios()
    assert choose_strategy(ex.game, ex.reference.codes, 1).name == "closed form"
    result = explain.shapley_values(ex)
    assert result.baseline == approx(np.exp(np.log(ex.predict(DATA)).mean()))
    assert (result.baseline * result.table.prod(axis=1)).tolist() == approx(
        ex.predict(DATA), rel=1e-12
    )


def test_the_factors_of_a_glm_are_its_coefficients_on_the_distance_from_the_mean():
    data = DATA[["real", "rounded"]]
    model = linear_model.PoissonRegressor().fit(data, Y)
    result = explain.shapley_values(Explainer(model, data).in_ratios())
    logs = (data - data.mean()) * model.coef_
    assert result.table.to_numpy() == approx(np.exp(logs).to_numpy())
    assert dict(result.mean_sizes().table.to_numpy()) == approx(dict(np.exp(logs.abs().mean())))


def test_a_logged_target_has_a_closed_form():
    data = DATA[["real", "rounded"]]
    model = linear_model.LinearRegression().fit(data, np.log10(Y))
    ex = Explainer(
        model, data, Y, preparation="inputs(real, rounded)\noutput(10 ** prediction)"
    ).in_ratios()
    assert choose_strategy(ex.game, ex.reference.codes, 1).name == "closed form"
    factors = 10 ** ((data - data.mean()) * model.coef_)
    assert explain.shapley_values(ex).table.to_numpy() == approx(factors.to_numpy())


@pytest.mark.parametrize("fast", [True, False])
def test_a_prediction_that_is_not_positive_is_refused(fast):
    data = pd.DataFrame({"a": [1.0, 5, 3], "b": [0.0, 4, 1]})
    model = linear_model.LinearRegression().fit(data, data.a - data.b)
    ex = Explainer(model, data, fast=fast).in_ratios()
    with pytest.raises(InputError, match=r"above 0.* as little as −3 for this row or its mixtures"):
        explain.shapley(ex, data.iloc[0])
    with pytest.raises(InputError, match=r"above 0.*reference rows"):
        Explainer(model, data.assign(b=9.0), fast=fast).in_ratios()


def test_log_odds_have_no_ratios():
    ex = Explainer(fitted(encoded(linear_model.LogisticRegression()), DATA, TARGETS[2]), DATA)
    with pytest.raises(InputError, match="log-odds have no ratios"):
        ex.in_log_odds().in_ratios()
    assert not ex.in_ratios().in_log_odds().ratios


def test_the_other_methods_keep_to_the_usual_scale():
    ex = Explainer(fitted(encoded(linear_model.PoissonRegressor()), DATA, Y), DATA, Y)
    obs = DATA.iloc[0]
    for method, given in [
        (explain.partial_dependence, ["real"]),
        (explain.ceteris_paribus, [obs, "real"]),
        (explain.importance, []),
        (explain.performance, []),
        (explain.lime, [obs]),
        (explain.oscillations, [obs]),
    ]:
        explain.shapley(ex.in_ratios(), obs)
        result, usual = method(ex.in_ratios(), *given), method(ex, *given)
        assert result.outcome.contributions == "differences"
        pd.testing.assert_frame_equal(result.table, usual.table)


def test_an_aggregated_factor_is_a_geometric_mean():
    data = pd.DataFrame({"a": np.arange(5.0)})
    ex = Explainer(lambda rows: np.exp(rows.a), data).in_ratios()
    assert explain.aggregated(explain.shapley_values, ex).table["contribution"].tolist() == approx(
        [1]
    )
