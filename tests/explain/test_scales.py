"""Log-odds and raw scores of three classes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logit, logsumexp
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from whyboard import explain

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 3)), columns=list("abc"))
KINDS = np.digitize(DATA.a + DATA.b + np.random.default_rng(1).normal(size=150), [-1, 1])
LOGISTIC = LogisticRegression().fit(DATA, KINDS)


@pytest.mark.parametrize("model", [LOGISTIC, RandomForestClassifier(10, max_depth=2)])
@pytest.mark.parametrize("kind", range(3))
def test_log_odds_are_the_logit_of_the_chance(model, kind):
    expected = logit(model.fit(DATA, KINDS).predict_proba(DATA)[:, kind])
    ex = explain.Explainer(model, DATA, target_class=kind).in_log_odds()
    assert ex.predict(DATA) == approx(expected)
    result = explain.shapley(ex, DATA.iloc[0])
    assert expected.mean() + result.table.contribution.sum() == approx(expected[0])


def test_log_odds_keep_their_digits_where_the_chance_rounds_to_certainty():
    far = DATA.head(20) * 300
    scores = LOGISTIC.decision_function(far)
    ex = explain.Explainer(LOGISTIC, DATA).in_log_odds()
    assert ex.predict(far) == approx(scores[:, 2] - logsumexp(scores[:, :2], axis=1))


def test_raw_scores_of_a_logistic_model_split_by_its_coefficients():
    ex = explain.Explainer(LOGISTIC, DATA, target_class=1)
    explain.shapley(ex.in_log_odds(), DATA.iloc[0])
    result = explain.shapley(ex.in_raw_scores(), DATA.iloc[0])
    slopes = LOGISTIC.coef_[1] - LOGISTIC.coef_.mean(axis=0)
    assert result.by_term() == approx(dict((DATA.iloc[0] - DATA.mean()) * slopes))
    assert (result.outcome.name, result.exact) == ("raw score for “1”", True)
