"""Suggestions lead to what is wanted, hold as printed, and stay where the data has rows."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC, LinearSVC
from whyboard.components.formatting import units
from whyboard.explain import Explainer, InputError, aggregated, counterfactuals
from whyboard.explain.methods.helpers import counterfactual_search

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "ratio": RNG.beta(2, 4, 600),
        "income": RNG.lognormal(10.5, 0.5, 600),
        "score": RNG.normal(size=600).astype("float32"),
    }
)
Z = 6 * X.ratio - 2 * np.log(X.income / 36_000) + X.score + RNG.logistic(size=600) / 2
TWO = np.where(Z > 3.5, "default", "repaid")
THREE = np.array([*"ABC"])[np.digitize(Z, [1, 3])]
SCALED = (X - X.mean()) / X.std()


def changes(result):
    return [{c.variable.name: c.value for c in found.changes} for found in result.suggestions]


def forest(y):
    return RandomForestClassifier(30, min_samples_leaf=2, random_state=0).fit(X, y)


@pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (LogisticRegression(), TWO),
        (LogisticRegression(), THREE),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9), TWO),
        (RandomForestClassifier(4, random_state=0), TWO),
        (RandomForestClassifier(4, random_state=0), THREE),
        (SVC(probability=True, class_weight="balanced", random_state=0), TWO),
        (LinearSVC(), THREE),
    ],
)
def test_rows_gain_the_wanted_class_or_are_risks_whichever_class_is_explained(model, y):
    ex, decided = Explainer(model.fit(SCALED, y), SCALED), model.predict(SCALED)
    for row in (np.flatnonzero(decided == label)[0] for label in ex.classes):
        for wanted in ex.classes:
            result = counterfactuals(ex, SCALED.iloc[[row]], wanted=wanted, count=2)
            then = model.predict(result.table[list(X)])
            assert (result.decision, result.is_risk) == (decided[row], decided[row] == wanted)
            assert ((then == wanted) != result.is_risk).all()
            assert [found.decision for found in result.suggestions] == list(then)


@pytest.mark.parametrize("wanted", [*"ABC"])
def test_a_threshold_for_one_of_three_classes_is_followed(wanted):
    model = LogisticRegression().fit(SCALED, THREE)
    ex = Explainer(model, SCALED, target_class="C", threshold=0.1)
    result = counterfactuals(ex, dict.fromkeys(X, 0), wanted=wanted)
    chances = model.predict_proba(result.table[list(X)])
    then = np.where(chances[:, 2] >= 0.1, "C", np.where(chances[:, 0] > chances[:, 1], "A", "B"))
    assert ((then == wanted) != result.is_risk).all()
    assert list(result.table.prediction) == approx(chances[:, "ABC".index(wanted)])
    assert result.target == (0.1 if wanted == "C" else None)


def test_a_threshold_is_followed_in_log_odds():
    ex = Explainer(LogisticRegression().fit(SCALED, TWO), SCALED, threshold=0.95).in_log_odds()
    assert counterfactuals(ex, dict.fromkeys(X, 0)).target == approx(np.log(19))


@pytest.mark.parametrize(
    ("wanted", "now", "is_risk", "then"),
    [
        ("higher", 2, False, 5),
        ("higher", 5, True, 4),
        ("higher", 8, True, 4),
        ("lower", 8, False, 5),
        ("lower", 2, True, 6),
        (None, 8, False, 5),
    ],
)
def test_a_number_is_wanted_higher_or_lower_than_the_target(wanted, now, is_risk, then):
    ex = Explainer(lambda f: f.a, pd.DataFrame({"a": range(11)}))
    result = counterfactuals(ex, {"a": now}, wanted=wanted)
    assert (result.is_risk, changes(result)) == (is_risk, [{"a": then}])
    with pytest.raises(InputError, match="“higher” or “lower”"):
        counterfactuals(ex, {"a": now}, wanted="more")


def test_a_target_on_the_unwanted_side_is_a_risk():
    ex = Explainer(LogisticRegression().fit(SCALED, TWO), SCALED, target_class="default")
    row = SCALED.iloc[[np.abs(ex.predict(SCALED) - 0.22).argmin()]]
    assert counterfactuals(ex, row, 0.5, wanted="repaid").is_risk
    assert not counterfactuals(ex, row, 0.1, wanted="repaid").is_risk


@pytest.mark.parametrize("threshold", [None, 0.1])
def test_what_is_printed_gives_the_printed_chance_and_side(threshold):
    model = forest(TWO)
    ex = Explainer(model, X, target_class="default", threshold=threshold)
    for row in range(8):
        form = aggregated if row % 2 else lambda method, *given: method(*given)
        result = form(counterfactuals, ex, X.iloc[[row]])
        assert result.suggestions
        for found in result.suggestions:
            typed = X.iloc[[row]].copy()
            for change in found.changes:
                text = change.texts[1].replace(",", "").replace("−", "-")
                assert len(re.sub(r"\D", "", text).strip("0")) <= 3
                typed[change.variable.name] = float(text)
            chance = model.predict_proba(typed)[0, 0]
            assert units.level(result.outcome, found.prediction) == units.level(
                result.outcome, chance
            )
            flagged = chance >= threshold if threshold else model.predict(typed)[0] == "default"
            assert flagged == (result.decision == "repaid")


def rare_delinquencies():
    return pd.DataFrame(
        {
            "late": np.repeat([0, 1, 2], [2755, 200, 3]),
            "debt": RNG.permutation(np.arange(2958) % 51),
        }
    )


def test_a_value_that_few_rows_hold_is_not_suggested_unless_they_weigh_much():
    data = rare_delinquencies()
    ex, obs = Explainer(lambda f: 50 * (f.late == 2) + f.debt, data), {"late": 0, "debt": 0}
    assert changes(counterfactuals(ex, obs, 45)) == [{"debt": 45}]
    heavy = ex.with_reference(ex.reference.weighted(np.where(data.late == 2, 30.5, 1)))
    assert changes(counterfactuals(ex, obs, 51)) == []
    assert changes(counterfactuals(heavy, obs, 51))[0]["late"] == 2
    light = ex.with_reference(ex.reference.weighted(np.where(data.debt > 40, 0.001, 1)))
    assert changes(counterfactuals(light, obs, 45)) == []


@pytest.mark.parametrize("all_rows", [20_000, 1])
def test_values_that_are_common_apart_are_not_suggested_together(all_rows, monkeypatch):
    monkeypatch.setattr(counterfactual_search, "ALL_ROWS", all_rows)
    rooms = RNG.integers(1, 9, 2000)
    data = pd.DataFrame({"rooms": rooms, "area": 20 * rooms + RNG.integers(-10, 11, 2000)})
    ex = Explainer(lambda f: 30 * f.rooms + 0.01 * f.area, data)
    [found] = changes(counterfactuals(ex, {"rooms": 2, "area": 40}, 210))
    assert found["rooms"] == 7
    assert abs(found["area"] - 140) <= 10 + 0.05 * np.ptp(data.area)


def test_three_levels_whose_pairs_occur_are_not_suggested_if_no_row_has_all():
    rows = [(a, b, c) for a in "ny" for b in "ny" for c in "ny"][:-1]
    ex = Explainer(lambda f: (f == "y").sum(axis=1), pd.DataFrame(rows * 50, columns=[*"abc"]))
    assert len(counterfactuals(ex, dict.fromkeys("abc", "n"), 2).suggestions) == 3
    result = counterfactuals(ex, dict.fromkeys("abc", "n"), 3)
    assert (result.suggestions, result.left_data, result.closest) == ((), True, 2)


@pytest.mark.parametrize("present", [0.9, 0.01, None])
def test_a_range_is_kept_though_the_present_value_is_outside_it(present):
    ex = Explainer(lambda f: f.score + 0 * f.ratio.fillna(0), X)
    obs = {"ratio": present, "income": 30_000, "score": 0}
    result = counterfactuals(ex, obs, 1, limits={"ratio": (0.3031, 0.3039)})
    assert result.table.ratio.between(0.3031, 0.3039).all()
    assert set(changes(result)[0]) == {"ratio", "score"}
    nowhere = counterfactuals(ex, obs, 1, limits={"ratio": (5, 6)})
    assert (nowhere.suggestions, [v.name for v in nowhere.stranded]) == ((), ["ratio"])


def test_where_nothing_is_enough_the_changes_that_help_most_are_given():
    data = pd.DataFrame({name: RNG.permutation(np.arange(550) % 11) for name in "abc"})
    result = counterfactuals(Explainer(lambda f: 2 * f.a - f.b, data), dict.fromkeys("abc", 5), 99)
    helps = [(s.changes[0].variable.name, s.changes[0].value, s.prediction) for s in result.partial]
    assert helps == [("a", 10, 15), ("b", 0, 10)]


def test_a_stray_value_gives_way_to_the_popular_one_beside_it():
    data = pd.DataFrame({"months": [*np.repeat(range(6, 97, 6), 20), 47]})
    assert changes(counterfactuals(Explainer(lambda f: f.months, data), {"months": 6}, 45)) == [
        {"months": 48}
    ]


def test_three_numbers_are_not_suggested_in_a_corner_that_no_row_reaches():
    data = pd.DataFrame(np.random.default_rng(0).integers(0, 101, (3000, 3)), columns=[*"abc"])
    start, emptied = dict.fromkeys("abc", 50), data[(data < 84).any(axis=1)]
    for rows, ways in (data, 1), (emptied, 0):
        result = counterfactuals(Explainer(lambda f: f.min(axis=1), rows), start, 90)
        assert len(result.suggestions) == ways
