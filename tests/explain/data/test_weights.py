"""Weighted statistics against NumPy on repeated rows."""

import numpy as np
import pytest
from features import is_before
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from whyboard.explain import InputError
from whyboard.explain.data.reference import Reference
from whyboard.explain.data.weights import Weights

SHARES = np.linspace(0, 1, 21)


@given(seed=st.integers(0, 10_000), rows=st.integers(1, 30))
def test_whole_weights_give_the_statistics_of_repeated_rows(seed, rows):
    rng = np.random.default_rng(seed)
    values, counts = rng.normal(size=rows).round(1), rng.integers(1, 5, rows)
    weights, repeated = Weights(counts), np.repeat(values, counts)
    assert weights.size == len(repeated)
    assert weights.mean(values) == approx(repeated.mean())
    assert weights.std(values) == approx(repeated.std())
    assert weights.quantiles(values, SHARES) == approx(np.quantile(repeated, SHARES))
    assert weights.median(values) == approx(np.median(repeated))
    edges = np.linspace(-3, 3, 7)
    assert list(weights.histogram(values, edges)) == list(np.histogram(repeated, edges)[0])


@pytest.mark.skipif(is_before("numpy", 2), reason="NumPy 1 has no weighted quantiles")
@given(seed=st.integers(0, 10_000))
def test_fractional_weights_give_numpys_weighted_quantiles(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=20), rng.random(20)
    expected = np.quantile(values, SHARES, weights=weights, method="inverted_cdf")
    assert Weights(weights).quantiles(values, SHARES, "inverted_cdf") == approx(expected)


def test_every_random_choice_follows_the_weights():
    weights = Weights(np.array([0.1, 0.2, 0.3, 0.4, 3.0, 0.5, 0.5]))
    rng, tries = np.random.default_rng(0), 4000
    for rows in weights.draw(rng, 7 * tries), [weights.shuffle(rng) for _ in range(tries)]:
        assert np.bincount(np.ravel(rows)) / (7 * tries) == approx(weights.shares, abs=0.01)
    totals = np.zeros(7)
    for seed in range(tries):
        rows, sampled = weights.sample(4, seed)
        totals[rows] += sampled.values
    assert totals / tries == approx(weights.values, abs=0.04)


def test_a_row_that_weighs_nothing_leaves_the_reference():
    reference = Reference.of(np.array([[1.0], [2], [1], [3]])).weighted([0.5, 0, 0.25, 2])
    assert list(reference.positions) == [0, 2, 3]
    distinct = reference.distinct
    assert dict(zip(distinct.codes[:, 0], distinct.weights.values, strict=True)) == {1: 0.75, 3: 2}


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], [1, np.inf]])
def test_weights_that_give_no_mean_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        Reference.of(np.zeros((2, 1))).weighted(weights)
