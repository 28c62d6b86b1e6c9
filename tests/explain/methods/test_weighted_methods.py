"""Importance, pairs, neighbours, LIME and oscillations with weights, and on a cohort."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from whyboard import explain
from whyboard.explain import Explainer
from whyboard.explain.methods.profile_evidence import profile_evidence

_rng = np.random.default_rng(0)
DATA = pd.DataFrame(_rng.normal(size=(60, 3)), columns=list("abc"))
COUNTS = np.where(DATA.a > 0, 5, 1) * _rng.integers(1, 3, 60) * (DATA.index % 9 > 0)
OBS = {"a": 0.3, "b": -0.2, "c": 0.5}


def model(f):
    return 2 * f.a + f.a * f.b + f.b * f.c / 2


Y = model(DATA) + DATA.c + _rng.normal(size=60)
EXACT = {
    "interactions": explain.interactions,
    "data": lambda ex: explain.oscillations(ex, OBS),
    "uniform": lambda ex: explain.oscillations(ex, OBS, over="uniform"),
    "quantiles": lambda ex: explain.oscillations(ex, OBS, over="quantiles"),
    "evidence": lambda ex: profile_evidence(ex, "a", "shapes", "c"),
}
ALL = EXACT | {
    "importance": explain.importance,
    "lime": lambda ex: explain.lime(ex, OBS),
    "neighbours": lambda ex: explain.neighbours(ex, OBS),
}


@pytest.fixture(scope="module")
def pair():
    rows = DATA.index.repeat(COUNTS)
    return Explainer(model, DATA, Y, weights=COUNTS), Explainer(model, DATA.loc[rows], Y[rows])


@pytest.mark.parametrize("name", EXACT)
def test_whole_weights_are_repeated_rows(pair, name):
    pd.testing.assert_frame_equal(*(EXACT[name](ex).table for ex in pair))


def test_sampled_answers_with_whole_weights_are_those_of_repeated_rows_within_their_noise(pair):
    ours, theirs = (explain.importance(ex, repeats=300) for ex in pair)
    assert ours.full_loss == approx(theirs.full_loss)
    assert ours.table.importance.tolist() == approx(theirs.table.importance.tolist(), abs=0.03)
    errors = [result.noise["importance"].errors[0] for result in (ours, theirs)]
    assert errors[0] == approx(errors[1], rel=0.3)
    ours, theirs = (explain.lime(ex, OBS, samples=40_000).table for ex in pair)
    assert ours.condition.tolist() == theirs.condition.tolist()
    assert ours.weight.tolist() == approx(theirs.weight.tolist(), abs=0.05)


def test_weighted_neighbours_are_their_repeats(pair):
    ours = explain.neighbours(pair[0], OBS, 10)
    assert COUNTS[ours.table.row].all()
    theirs = explain.neighbours(pair[1], OBS, int(COUNTS[ours.table.row].sum()))
    for field in "bias", "mean_error", "overall_error", "ks_statistic", "ks_p_value":
        assert getattr(ours, field) == approx(getattr(theirs, field))


def test_right_rates_are_rarely_said_to_lean_and_wrong_ones_are():
    rng = np.random.default_rng(0)

    def leans(factor):
        years = rng.uniform(0.05, 2, len(DATA))
        claims = rng.poisson(factor * years * np.exp(DATA.a / 2))
        ex = Explainer(lambda f: np.exp(f.a / 2), DATA, claims, exposure=years, as_is=True)
        return explain.neighbours(ex, OBS).bias_p_value < 0.05

    assert sum(leans(1) for _ in range(60)) <= stats.binom.ppf(0.99, 60, 0.05)
    assert leans(3)


@pytest.mark.parametrize("name", ALL)
def test_a_cohort_is_a_new_explainer_on_its_rows(name):
    kept = DATA.b > -0.5
    pair = Explainer(model, DATA, Y).where("b>-0.5"), Explainer(model, DATA[kept], Y[kept])
    tables = (ALL[name](ex).table.drop(columns="row", errors="ignore") for ex in pair)
    pd.testing.assert_frame_equal(*tables)
