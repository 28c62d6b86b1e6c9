"""The first page of a report that is written from Python, against the model's own numbers."""

import json

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score
from sklearn.svm import LinearSVC
from whyboard.app import report
from whyboard.explain import Explainer, InputError

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "debt": RNG.integers(0, 41, 800),
        "age": RNG.integers(20, 61, 800),
        "sex": RNG.choice(["f", "m"], 800),
    }
)
X = DATA[["debt", "age"]]
Y = pd.Series((0.25 * X.debt + RNG.logistic(size=800) > 9).astype(int), name="default")
MODEL = LogisticRegression().fit(X, Y)
WORDS = {"units": {"debt": "thousand euros"}, "class_labels": {0: "repaying", 1: "default"}}
FLAGGED, CLEAR = {"debt": 38, "age": 30, "sex": "f"}, {"debt": 10, "age": 30, "sex": "f"}


@pytest.fixture
def page(tmp_path):
    def page(explainers, observation, **options):
        path = report(explainers, observation, tmp_path / "r.json", methods=[], **options)
        return json.loads(path.read_text("utf-8"))["summaries"][0]

    return page


@pytest.fixture(scope="module")
def lender():
    return Explainer(MODEL, DATA, Y, "lender", threshold=0.1, **WORDS)


def chance(values):
    return MODEL.predict_proba(pd.DataFrame([values])[list(X)])[0, 1]


def test_a_flagged_person_learns_what_is_needed_and_what_is_enough(page, lender):
    found = page(lender, FLAGGED, name="Ann", wanted=0)
    assert (found["decision"]["headline"], found["decision"]["is_wanted"]) == ("default", False)
    assert found["decision"]["prediction"] == approx(chance(FLAGGED))
    assert "The decision “repaying” needs less than 10%." in found["decision"]["answer"]
    against = found["reasons"]["sides"][0]
    assert (against["heading"], against["items"][0]["text"]) == (
        "Against",
        "debt: 38 thousand euros",
    )
    parts = [item["contribution"] for side in found["reasons"]["sides"] for item in side["items"]]
    assert found["comparison"]["average"] + sum(parts) == approx(chance(FLAGGED))
    assert found["changes"]["ways"]
    for way in found["changes"]["ways"]:
        assert way["prediction"] == approx(chance(FLAGGED | way["values"]))
        assert (way["prediction"] < 0.1, way["verdict"]) == (True, "enough")


def test_changes_that_fall_short_are_called_not_enough(page, lender):
    found = page(lender, FLAGGED, wanted=0, fixed="age", limits={"debt": (36, None)})["changes"]
    assert [(way["values"], way["verdict"]) for way in found["ways"]] == [
        ({"debt": 36}, "not enough")
    ]


def test_someone_accepted_is_told_so_and_without_a_wanted_outcome_no_side_is_taken(page, lender):
    found = page(lender, CLEAR, wanted=0)
    assert found["changes"]["answer"].startswith("Nothing needs to change.")
    assert {way["verdict"] for way in found["changes"]["ways"]} == {"a risk"}
    neutral = page(lender, CLEAR)
    assert [side["heading"] for side in neutral["reasons"]["sides"]] == ["Raises it", "Lowers it"]
    assert "wanted" not in neutral["decision"]["answer"] + neutral["changes"]["answer"]


def test_quality_is_at_the_threshold_and_a_row_is_not_among_its_own_similar_cases(page, lender):
    row = int(X.debt.idxmax())
    flagged = MODEL.predict_proba(X)[:, 1] >= 0.1
    distances = ((X - X.iloc[row]).abs() / 40).sum(axis=1).round(9).drop(row)
    near = distances.sort_values(kind="stable").index[:80]
    for given in row, DATA.iloc[row]:
        found = page(lender, given, name="Ann")
        assert found["quality"]["right"] == approx(np.mean(flagged == Y))
        assert found["quality"]["right_with_this_decision"] == approx(precision_score(Y, flagged))
        assert found["quality"]["rare_class_found"] == approx(recall_score(Y, flagged))
        assert found["similar_cases"]["right"] == approx(np.mean(flagged[near] == Y[near]))
        assert found["similar_cases"]["actual"] == approx(Y[near].mean())
        assert found["similar_cases"]["question"] == "And for cases like Ann?"


@pytest.mark.parametrize("groups", [None, {"Person": ["age", "sex"]}])
def test_a_sensitive_variable_is_stated_though_small_grouped_or_unused(page, groups):
    def rent(rows):
        return 100 * rows.debt + 0.01 * (rows.sex == "f") + 0 * rows.age

    ex = Explainer(rent, DATA.assign(faith="x"), groups=groups, columns=list(DATA))
    found = page(ex, CLEAR, sensitive=["sex", "age", "faith"], wanted="lower")["sensitive"]
    sex, age, faith = found["variables"]
    assert sex["contribution"] == approx(0.01 * np.mean(DATA.sex == "m"))
    assert (age["is_used"], faith["is_used"]) == (True, False)
    for words in "sex (f) counted against", "made no difference", "faith did not count":
        assert words in found["answer"]


def test_the_page_says_when_a_sensitive_variable_alone_turns_the_decision(page, lender):
    found = page(lender, FLAGGED, sensitive=["debt", "age"])["sensitive"]["variables"]
    ages = [chance(FLAGGED | {"age": age}) < 0.1 for age in range(20, 61)]
    assert [variable["changes_decision_alone"] for variable in found] == [True, any(ages)]


def test_rows_that_share_a_sensitive_value_are_not_taken_to_clear_it(page):
    women = Explainer(lambda rows: rows.debt + 9 * (rows.sex == "f"), DATA).where("sex=f")
    found = page(women, CLEAR, sensitive="sex")
    assert "so it may matter more than that" in found["sensitive"]["answer"]
    assert "rows with sex=f" in found["comparison"]["answer"]


def test_a_model_that_decides_otherwise_is_named(page, lender):
    lenient = Explainer(MODEL, DATA, Y, "lenient", threshold=0.9, **WORDS)
    found = page([lender, lenient], FLAGGED)["other_models"]
    assert found["answer"].startswith("No. “lenient” decides “repaying”")


def test_a_score_and_a_table_without_outcomes_are_said_to_be_so(page):
    model = LinearSVC().fit(X, Y)
    found = page(Explainer(model, DATA), FLAGGED | {"debt": 90})
    assert "no chance" in found["decision"]["answer"]
    assert found["decision"]["threshold"] == 0
    assert "could not be checked" in found["quality"]["answer"]
    assert "None has anything like debt (90)" in found["comparison"]["answer"]


def test_of_three_classes_the_page_is_about_the_wanted_one(page):
    grades = np.array([*"ABC"])[np.digitize(X.debt, [14, 28])]
    model = LogisticRegression(max_iter=1000).fit(X, grades)
    found = page(Explainer(model, X, grades), FLAGGED, wanted="A")
    assert (found["decision"]["decision"], found["decision"]["threshold"]) == ("C", None)
    assert found["decision"]["outcome"] == found["changes"]["outcome"] == "chance of “A”"
    assert {way["decision"] for way in found["changes"]["ways"]} == {"A"}


def test_a_regression_is_told_in_its_units(page):
    y = (10 * X.debt + np.where(X.age % 2, 3, -3)).rename("premium")
    exact, high = (
        Explainer(lambda rows, add=add: 10 * rows.debt + add, X, y, label, units={"premium": "EUR"})
        for label, add in [("exact", 0), ("high", 50)]
    )
    found = page([exact, high], FLAGGED, wanted="lower")
    assert found["decision"]["headline"] == "380 EUR"
    assert found["changes"]["ways"][0]["values"] == {"debt": int(X.debt.mean())}
    for section in "quality", "similar_cases":
        assert "off by 3 EUR on average" in found[section]["answer"]
    assert "by up to 50 EUR, which is more than its usual" in found["other_models"]["answer"]


def test_the_html_says_all_that_the_json_does(page, lender, tmp_path):
    options = {"wanted": 0, "sensitive": ["sex"]}
    path = report(lender, FLAGGED, tmp_path / "r.html", methods=[], **options)
    text = BeautifulSoup(path.read_text("utf-8"), "html.parser").select_one(".summary").text
    found = page(lender, FLAGGED, **options)
    sections = [part for part in found.values() if isinstance(part, dict)]
    assert len(sections) == 9
    assert all(part["question"] in text and part["answer"] in text for part in sections)
    assert all(way["text"] in text for way in found["changes"]["ways"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "r.pdf"}, ".html or .json"),
        ({"observation": 800}, "observation"),
        ({"observation": {"debt": 1}}, "lacks"),
        ({"wanted": "higher"}, "not one of the model's classes"),
        ({"sensitive": ["hat"]}, "sensitive takes variables"),
        ({"limits": {"debt": "sideways"}}, "A limit is"),
        ({"limits": {"debt": (9, 1)}}, "Swap its ends"),
        ({"target": 30}, "from 0 to 1"),
        ({"methods": ["tarot"]}, "no method “tarot”"),
        ({"variable": "hat"}, "no variable “hat”"),
    ],
)
def test_bad_arguments_are_named_and_write_nothing(lender, tmp_path, options, message):
    given = {"observation": CLEAR, "path": "r.json"} | options
    with pytest.raises(InputError, match=message):
        report(lender, **given | {"path": tmp_path / given["path"]})
    assert not list(tmp_path.iterdir())
