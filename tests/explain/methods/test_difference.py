"""The gap between two observations, and whether an observation is like the data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from oracles import problems, shapley_by_definition
from pytest import approx
from sklearn.ensemble import HistGradientBoostingRegressor
from whyboard import explain
from whyboard.explain import Explainer
from whyboard.explain.methods.helpers.support import Support


@given(problems())
def test_the_gap_is_split_by_shapley_values_against_the_other_observation(problem):
    other = problem.data.iloc[[0]]
    result = explain.difference(Explainer(problem.model, problem.data), problem.obs, other)
    found = result.table.set_index("variable").contribution.reindex(problem.data.columns)
    expected = shapley_by_definition(problem.model, other, problem.obs)
    assert result.exact
    assert list(found.fillna(0)) == approx(expected, abs=1e-10)
    assert result.baseline == approx(problem.model(other)[0])


@pytest.mark.parametrize("fast", [True, False])
def test_with_many_differences_trees_are_exact_and_a_sample_still_adds_up(fast):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 25))).add_prefix("v")
    model = HistGradientBoostingRegressor(max_iter=30, max_depth=1).fit(data, data.sum(axis=1))
    result = explain.difference(Explainer(model, data, fast=fast), data.iloc[0], data.iloc[1])
    # One-split trees add up, so a variable's share is the effect of swapping it alone.
    other = data.iloc[[1]]
    alone = [model.predict(other.assign(**{n: data[n][0]}))[0] for n in result.table.variable]
    assert list(result.table.contribution) == approx(alone - model.predict(other), abs=1e-9)
    assert result.exact == fast


def test_in_log_odds_the_gap_of_a_logistic_model_is_its_coefficients(titanic, kate):
    ex = titanic.explainer("glm").in_log_odds()
    [share] = explain.difference(ex, kate, kate | {"gender": "male"}).table.contribution
    assert share == approx(-titanic.fitted("glm")[-1].coef_[0, 0])


@pytest.mark.parametrize(
    ("changes", "oddities"),
    [
        ({}, []),
        ({"age": 8, "class": "engineering crew"}, [["8", "engineering crew"]]),
        ({"age": 13, "class": "engineering crew"}, [["13", "engineering crew"]]),
        ({"age": 30, "class": "engineering crew"}, []),
        ({"gender": "female", "class": "deck crew"}, [["female", "deck crew"]]),
        ({"age": 90}, [["90"]]),
    ],
)
def test_what_is_unlike_the_titanics_data(titanic, changes, oddities):
    result = explain.neighbours(
        titanic.explainer("glm"), titanic.observations["Leonardo"] | changes
    )
    assert [[setting.text for setting in term] for term in result.oddities] == oddities


def test_the_curve_of_a_crew_member_is_unsupported_in_childhood(titanic):
    stoker = titanic.observations["Leonardo"] | {"class": "engineering crew"}
    result = explain.ceteris_paribus(titanic.explainer("glm"), stoker, "age", [2, 8, 25, 45, 99])
    assert list(result.supported) == [False, False, True, True, False]


@given(problems())
def test_no_row_of_the_data_is_unlike_it(problem):
    ex = Explainer(problem.model, problem.data)
    for row in ex.reference.codes[:5]:
        assert Support(ex).oddities(row) == ()
        assert all(Support(ex).along(row, j, row[j : j + 1])[0] for j in range(len(row)))


@pytest.mark.parametrize(("correlation", "most", "least"), [(0, 0.02, 0), (0.95, 1, 0.25)])
def test_independent_values_are_odd_only_where_the_data_ties_them(correlation, most, least):
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=(400, 5))
    drawn[:, 1] = correlation * drawn[:, 0] + (1 - correlation**2) ** 0.5 * drawn[:, 1]
    support = Support(Explainer(lambda frame: frame.sum(axis=1), pd.DataFrame(drawn)))
    share = np.mean([bool(support.oddities(row)) for row in rng.permuted(drawn, axis=0)])
    assert least <= share <= most
