"""Weights and exposure, as a user gives them."""

import numpy as np
import pandas as pd
import pytest
from comparisons import assert_same_answers, every_path, problem
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from whyboard import explain
from whyboard.explain import Explainer, InputError


@every_path
def test_whole_weights_count_as_repeated_rows(path, classes, model):
    explainer, data, tolerance = problem(model, classes)
    data = data.head(40).assign(count=np.random.default_rng(0).integers(0, 4, 40))
    ours, obs = explainer(data, weights="count"), dict(data.iloc[1], real=0.123)
    result, rows = explain.shapley(ours, obs), (data["count"] > 0).sum()
    assert (result.path, result.weighted_by, result.exposure) == (path, "count", "")
    assert (result.rows_used, result.rows_given, result.rows_left_out) == (rows, rows, 0)
    repeated = data.loc[data.index.repeat(data["count"])]
    assert_same_answers(ours, explainer(repeated, fast=False), obs, tolerance)


def test_the_reference_sample_stands_for_the_weighted_rows():
    data = pd.DataFrame({"a": np.linspace(0, 1, 5000)})
    weights = data.a**8
    made = [
        Explainer(lambda rows: rows.a, data, weights=weights, reference_rows=200, seed=seed)
        for seed in range(20)
    ]
    assert {len(ex.reference) for ex in made} == {200}
    assert np.mean([ex.baseline for ex in made]) == approx(0.9, abs=0.005)
    assert made[0].with_weights(None).baseline == approx(0.5, abs=0.06)
    assert made[0].with_weights(None).with_weights(weights).baseline == made[0].baseline


@pytest.fixture(scope="module")
def policies():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": rng.normal(size=400), "years": rng.uniform(100, 900, 400)})
    data["claims"] = rng.poisson(data.years * np.exp(data.age / 2 - 2))
    rates = data.claims / data.years
    return PoissonRegressor(alpha=0).fit(data[["age"]], rates, data.years), data


def test_an_exposure_makes_rates_of_the_totals_and_weighs_the_rows(policies):
    model, data = policies
    with pytest.raises(InputError):
        Explainer(model, data, "claims")
    ex = Explainer(model, data, "claims", exposure="years")
    assert not ex.preparation.guesses
    assert (list(ex.y), list(ex.exposure), ex.weights) == (
        list(data.claims),
        list(data.years),
        None,
    )
    assert list(ex.observed) == approx(list(data.claims / data.years))
    # A Poisson regression with an intercept predicts the observed total.
    assert ex.baseline == approx(data.claims.sum() / data.years.sum(), rel=1e-3)
    assert ex.outcome.name == "predicted claims per unit of years"
    both, weights = ex.with_weights(data.age.abs()), data.age.abs() * data.years
    assert both.baseline == approx(np.average(model.predict(data[["age"]]), weights=weights))
    result = explain.performance(both)
    assert (result.weighted_by, result.exposure) == ("weights", "years")
    assert list(ex.with_exposure(None).observed) == list(data.claims)


def test_another_table_with_totals_needs_its_exposure(policies):
    model, data = policies
    ex = Explainer(model, data, "claims", exposure="years")
    assert list(ex.on(data.tail(9)).observed) == list(ex.observed[-9:])
    assert ex.on(data[["age"]]).outcome == ex.outcome
    with pytest.raises(InputError, match="has a target but no “years”"):
        ex.on(data.drop(columns="years"))


def test_their_columns_are_no_inputs_of_a_model_without_names(policies):
    data = policies[1].assign(share=0.5, claims=[0, 1] * 200)
    nameless = LinearRegression().fit(data[["age"]].to_numpy(), data.claims / data.years)
    for model in nameless, lambda rows: rows.sum(axis=1):
        ex = Explainer(model, data, "claims", weights="share", exposure="years")
        assert (ex.columns, ex.classes) == (["age"], ())
    named = LinearRegression().fit(data[["age", "years"]], data.claims)
    assert Explainer(named, data, "claims", weights="years").columns == ["age", "years"]


@pytest.mark.parametrize("word", ["weights", "exposure"])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, -2, 1], "column “w” has “-2” in row 2"),
        ([1, 1, None], "column “w” has a missing value in row 3"),
        (pd.array([1, 1, None], "Int64"), "column “w” has a missing value in row 3"),
        ([np.inf, 1, 1], "column “w” has “inf” in row 1"),
        (["1", "heavy", "1"], "column “w” has “heavy” in row 2"),
        ([0, 0, 0], "column “w” is 0 in every row"),
        ([1e308] * 3, "too large"),
    ],
)
def test_bad_weights_are_refused_by_column_and_row(word, values, message):
    data = pd.DataFrame({"a": [1.0, 2, 3], "w": values})
    with pytest.raises(InputError, match=message):
        Explainer(lambda rows: rows.a, data, **{word: "w"})


def test_other_mistakes_with_weights_are_refused():
    data = pd.DataFrame({"a": [1.0, 2, 3], "w": [0, 0, 1]})
    ex = Explainer(LogisticRegression().fit(data[["a"]], [0, 1, 1]), data)
    for mistake, message in [
        (lambda: ex.with_exposure("w"), "is a classifier. Give “w” as weights"),
        (lambda: Explainer(ex.saved_model, data, exposure="w"), "is a classifier"),
        (lambda: ex.with_weights([1, 2]), "one value for each row"),
        (lambda: ex.with_weights(data.w[::-1]), r"weights.loc\[data.index\]"),
        (lambda: ex.with_weights("w").where("a<3"), "Each of these rows weighs 0"),
    ]:
        with pytest.raises(InputError, match=message):
            mistake()


def test_an_exposure_means_the_same_in_any_unit():
    rng = np.random.default_rng(0)
    data, days = pd.DataFrame({"a": rng.normal(size=60)}), rng.integers(1, 365, 60)
    curves = [
        explain.local_dependence(Explainer(lambda rows: rows.a**2, data, exposure=exposure), "a")
        for exposure in (days, days / 365.25)
    ]
    assert curves[0].bandwidth == approx(curves[1].bandwidth)
    assert list(curves[0].table.y) == approx(list(curves[1].table.y))


@pytest.mark.parametrize("seed", range(4))
def test_clusters_of_curves_are_those_of_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("abc"))
    counts = rng.choice([1, 2, 15], 40)

    def clusters(rows, **options):
        ex = Explainer(lambda t: t.a * t.b + t.a**2 * t.c, rows, **options)
        return list(explain.partial_dependence(ex, "a", [-1, 0, 1, 2], clusters=4).table.y)

    assert clusters(data, weights=counts) == approx(clusters(data.loc[data.index.repeat(counts)]))


def test_reports_count_rows_and_not_weight():
    heavy = np.arange(40) == 9
    data = pd.DataFrame({"a": np.arange(40) + 0.123456, "kind": np.where(heavy, "rare", "usual")})
    ex = Explainer(lambda rows: rows.a, data, weights=1 + 29 * heavy)
    by_kind = explain.aggregated(explain.partial_dependence, ex, "a", groups="kind")
    assert by_kind.groups == (("usual", 39),)
    assert by_kind.data[1] == approx(data.a[5:10].mean())
    obs = data.iloc[20]
    with pytest.raises(InputError, match="at least 5 rows"):
        explain.aggregated(explain.shapley, ex.with_weights([9] * 40).where("a<4"), obs)
    with pytest.raises(InputError, match="One row weighs more than all the others"):
        explain.aggregated(explain.shapley, ex.where("a<10"), obs)


@pytest.mark.parametrize("seed", range(4))
def test_a_right_model_of_rare_and_large_claims_is_not_questioned(seed):
    rng = np.random.default_rng(seed)
    risks = pd.DataFrame({"age": rng.integers(18, 90, 1500), "bonus": rng.integers(50, 150, 1500)})
    risks["density"] = rng.lognormal(6, 1.5, 1500).round()
    years = rng.uniform(0.003, 1.4, 1500).clip(max=1)
    counts = rng.poisson(years * np.exp(0.012 * (risks.bonus - 100) - 0.005 * risks.age - 2))
    data = risks.assign(years=years, cost=counts * rng.lognormal(7, 1.2, 1500))
    model = PoissonRegressor(solver="newton-cholesky")
    model.fit(risks.to_numpy(float), data.cost / years, years)
    ex = Explainer(model, data, "cost", exposure="years")
    assert list(ex.predict(data)) == approx(list(model.predict(risks.to_numpy(float))))
