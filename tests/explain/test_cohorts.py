"""An explainer on some of its rows."""

import numpy as np
import pandas as pd
import pytest
from comparisons import assert_same_answers, by_variable, every_path, problem
from pytest import approx
from sklearn.linear_model import LogisticRegression
from whyboard import explain
from whyboard.explain import Explainer, InputError


@every_path
def test_a_cohort_answers_as_a_new_explainer_on_its_rows(path, classes, model):
    explainer, data, tolerance = problem(model, classes)
    chosen, obs = (data.site == "north") & (data.real > -1), dict(data.iloc[1], real=0.123)
    # The first reference lacks most of the cohort's rows.
    ours = explainer(data, reference_rows=30).where("site=north").where("real>-1")
    theirs = explainer(data[chosen], fast=False)
    assert list(ours.rows) == list(ours.reference.positions) == list(np.flatnonzero(chosen))
    assert explain.shapley(ours, obs).path == path
    assert_same_answers(ours, theirs, obs, tolerance)
    assert list(by_variable(explain.importance(ours), "importance")) == approx(
        list(by_variable(explain.importance(theirs), "importance")), abs=10 * tolerance
    )


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": rng.integers(18, 80, 200), "pay": rng.normal(size=200)})
    y = pd.Series(np.where(data.pay + rng.normal(size=200) > 0, "good", "bad"), name="risk")
    model = LogisticRegression().fit(data, y)
    return Explainer(model, data, y.mask(data.index < 5)), model.predict_proba(data)[:, 1]


def test_a_cohort_may_speak_of_the_prediction_the_decision_and_the_target(people):
    ex, chance = people
    for text, threshold, expected in [
        ("prediction>0.3", None, chance > 0.3),
        ("Prediction <= 30%", None, chance <= 0.3),
        ("decision=good", None, chance >= 0.5),
        ("decision=good", 0.8, chance >= 0.8),
        ("decision!=good age>40", 0.8, (chance < 0.8) & (ex.data.age > 40)),
        ("risk=bad", None, ex.y == "bad"),
        ("correct=yes", 0.7, ex.y == np.where(chance >= 0.7, "good", "bad")),
        ("correct=no", 0.7, ex.y == np.where(chance >= 0.7, "bad", "good")),
    ]:
        for scaled in ex, ex.in_log_odds():
            found = scaled.with_threshold(threshold).matching(text)
            assert list(found) == list(np.flatnonzero(expected)), text
    assert list(ex.for_class("bad").matching("prediction>0.9")) == list(
        np.flatnonzero(chance < 0.1)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prediction>30", "prediction>30% or prediction>0.3"),
        ("decision=fine", "not one of the model's classes"),
        ("decision>good", "with = or !="),
        ("correct=maybe", "correct=yes or correct=no"),
        ("age>200", "The cohort is empty: no row has age>200"),
    ],
)
def test_a_cohort_that_cannot_be_is_refused(people, text, message):
    with pytest.raises(InputError, match=message):
        people[0].where(text)


def test_a_column_wins_over_a_word_for_the_model():
    data = pd.DataFrame({"a": [1.0, 2, 3], "prediction": [30, 20, 10]})
    ex = Explainer(lambda rows: rows.a, data)
    assert list(ex.matching("prediction>15")) == [0, 1]
    with pytest.raises(InputError, match="is for a classifier"):
        ex.matching("decision=1")


def test_a_cohort_is_named_in_its_results(people):
    ex = people[0]
    old, count = ex.where("age>60"), (ex.data.age > 60).sum()
    assert (ex.cohort, explain.performance(old).cohort) == ("", f"the {count} rows with age>60")
    assert old.where("age>0").cohort == f"the {count} rows with age>60 age>0"
    named = ex.where("age>60", "Old")
    assert named.where("age>0").cohort == f"the {count} rows of “Old” with age>0"
    assert ex.on_rows([7]).cohort == "the 1 chosen row"
    assert list(old.on_rows(np.arange(200), "All").rows) == list(old.rows)
    assert len(ex.matching("age>200")) == 0
    with pytest.raises(InputError, match="The cohort is empty"):
        ex.on_rows([])


def test_a_cohort_keeps_the_settings(people):
    ex, chance = people
    weights = np.arange(200) / 7
    first = ex.for_class("bad").with_threshold(0.2).with_weights(weights).in_log_odds()
    cohort, old = first.with_groups({"All": ["age", "pay"]}).where("age>60"), ex.data.age > 60
    assert (cohort.target_class, cohort.threshold, list(cohort.groups)) == ("bad", 0.2, ["All"])
    log_odds = np.log((1 - chance) / chance)
    assert cohort.baseline == approx(np.average(log_odds[old], weights=weights[old]))


def test_a_cohort_keeps_a_threshold_that_only_the_models_decisions_show(people):
    class Wary(LogisticRegression):
        def predict(self, rows):
            return self.classes_[(self.predict_proba(rows)[:, 1] >= 0.7) * 1]

    data, y = people[0].data, people[0].y.fillna("bad")
    ex = Explainer(Wary().fit(data, y), data, y, reference_rows=150)
    assert ex.where("prediction<0.3").threshold == ex.threshold == 0.7
    assert list(ex.matching("decision=good")) == list(np.flatnonzero(ex.predict(data) >= 0.7))


def test_a_cohort_asks_the_model_about_each_row_once():
    asked = []

    def model(rows):
        asked.extend(rows.a)
        return rows.a

    ex = Explainer(model, pd.DataFrame({"a": np.arange(1000.0)}), reference_rows=100)
    assert len(ex.where("prediction>=500").reference) == 100
    assert ex.where("a<50").baseline == 24.5
    assert sorted(asked) == list(range(1000))
