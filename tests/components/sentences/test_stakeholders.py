"""The sentences and actions of the cards for people who read no SHAP plots."""

import json
from urllib.parse import parse_qs

import pandas as pd
import pytest
from whyboard import explain
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences import agreement, diagnostics, suggestions

DATA = pd.DataFrame({"a": range(11), "b": range(10, -1, -1), "kind": [*"xy" * 5, "x"]})
ANN = {"a": 2, "b": 2, "kind": "x"}


def answers(method, *models, obs=ANN, **arguments):
    y = pd.Series(DATA.a, name="price")
    units = {"price": "euros", "a": "kg"}
    explainers = [
        explain.Explainer(m, DATA, y, f"m{i}", units=units) for i, m in enumerate(models, 1)
    ]
    return [
        LabelledResult(method(ex, obs, **arguments), i, "Ann") for i, ex in enumerate(explainers)
    ]


def flat(frame):
    return frame.a * 0 + 3


@pytest.mark.parametrize(
    ("models", "target", "sentence"),
    [
        (
            [lambda f: 10 * f.a],
            55,
            "The predicted price for Ann would rise from 20 to 60 euros if a were 6 kg instead of "
            "2.",
        ),
        (
            [lambda f: -1e-7 * (f.kind == "y")],
            -1e-7,
            "The predicted price for Ann would fall from 0 to −1e−07 euros if kind were “y” "
            "instead of “x”.",
        ),
        (
            [lambda f: 1e6 + f.a / 1000],
            1e6 + 0.0035,
            "The predicted price for Ann would rise just enough, to 1,000,000 euros, if a were "
            "4 kg instead of 2.",
        ),
        (
            [flat],
            3.0001,
            "No allowed change takes the predicted price for Ann to 3 euros: the closest is just "
            "short of it.",
        ),
        ([flat], 3, "The predicted price for Ann is already at the target, 3 euros."),
        (
            [flat],
            4,
            "No allowed change takes the predicted price for Ann to 4 euros: the closest is 3 "
            "euros.",
        ),
        (
            [flat, lambda f: f.b],
            4,
            "In m2, the predicted price for Ann would rise from 2 to 4 euros if b were 4 instead "
            "of 2; in m1, no allowed change takes it to 4 euros: the closest is 3 euros.",
        ),
    ],
)
def test_what_would_change_it(models, target, sentence):
    found = answers(explain.counterfactuals, *models, target=target)
    assert suggestions.counterfactuals(found) == sentence


def test_a_search_that_could_not_try_everything_does_not_claim_that_there_is_no_way(monkeypatch):
    monkeypatch.setattr("whyboard.explain.methods.helpers.counterfactual_search.ALL_ROWS", 1)
    found = answers(explain.counterfactuals, flat, target=4, fixed=["kind"], limits={"a": "up"})
    assert suggestions.counterfactuals(found).startswith("The search found no allowed change")
    assert suggestions.rules(found) == "kind is fixed. a is limited."


@pytest.mark.parametrize(
    ("models", "ending"),
    [
        ([flat], "There is only m1 to go by. Turn on another model to compare them."),
        (
            [lambda f: f.a, lambda f: f.a + 100],
            "averages (5–105 euros), but their reasons are much the same.",
        ),
        ([flat, flat], "predict 3 euros, and for much the same reasons."),
        (
            [lambda f: f.a, lambda f: 1.05 * f.a],
            "predict 2–2.1 euros, and for much the same reasons.",
        ),
        (
            [lambda f: 2 * f.a + f.b, lambda f: 2 * f.a - f.b + 10],
            "predict 6–12 euros. They disagree on b (+3.00 in m2, −3.00 in m1).",
        ),
        (
            [lambda f: 1e-8 * f.a, lambda f: 0.9e-8 * f.b],
            "They disagree on a (0 in m2, −3e−08 in m1) and b (0 in m1, −2.7e−08 in m2).",
        ),
    ],
)
def test_whether_the_models_agree(models, ending):
    assert agreement.models(answers(explain.shapley, *models)).endswith(ending)


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        (
            lambda f: 2 * f.a + f.b,
            "9 euros lower than for Bob. The biggest reason is a (5 → 2 kg), which takes away 6 "
            "euros.",
        ),
        (flat, "the same as for Bob: nothing in which they differ counts."),
        (
            lambda f: f.a - f.b,
            "the same as for Bob: the differences cancel out, the largest being a tie between "
            "a (5 → 2 kg) and b (5 → 2), worth 3 euros each.",
        ),
    ],
)
def test_why_two_differ(model, ending):
    found = answers(explain.difference, model, other={"a": 5, "b": 5, "kind": "x"})
    assert agreement.observations(found, "Bob") == f"The predicted price for Ann is {ending}"


def test_whether_an_observation_is_like_the_data(titanic, kate):
    def said(**changes):
        result = explain.neighbours(
            titanic.explainer("glm"), titanic.observations["Leonardo"] | changes
        )
        return diagnostics.familiarity([LabelledResult(result, 0, "Leo")])

    assert said() == "No value of Leo’s, or pair of values, is unusual."
    assert said(age=8, **{"class": "engineering crew"}) == (
        "Leo is unlike the data: no row has anything like Age (8 years) together with Class "
        "(engineering crew), so the prediction is a guess."
    )
    assert "Age (8 years)" in said(**kate | {"age": 8, "class": "engineering crew"})
    assert "Age (90 years) is outside its 0.1667 to 74," in said(age=90)


def limits(visitor):
    return json.loads(parse_qs(visitor.address)["counterfactuals.limits"][0])


def test_the_examples_fix_sex_and_age_until_the_user_says_otherwise(visit):
    visitor = visit("?models=rf&observations=Leonardo&methods=counterfactuals")
    visitor.settle()
    assert "Gender" not in str(visitor.charts)
    visitor.settle(("limit:0:rule", "free"), ("limit:1:rule", "free"))
    assert limits(visitor) == {}
    assert "Gender: male → female" in str(visitor.charts)
    visitor.settle(("limit:1:rule", "range"), ("limit:1:to", 2), ("limit:3:rule", "up"))
    assert limits(visitor) == {"age": [None, 2], "sibsp": "up"}


@pytest.mark.parametrize("text", ["{", "[1]", '{"age":[[1]]}'])
def test_damaged_limits_free_nothing(visit, text):
    visitor = visit(f"?models=rf&methods=counterfactuals&counterfactuals.limits={text}")
    visitor.settle()
    assert visitor.charts["counterfactuals"]["sentence"].count("No allowed change") == 1


def test_the_compare_card_follows_the_number_of_observations(visit):
    visitor = visit("?methods=compare")
    visitor.settle()
    assert visitor.charts["compare"]["title"] == "Do the models agree?"
    visitor.settle(("observations", ["Kate", "Leonardo"]))
    assert "higher than for Leonardo" in visitor.charts["compare"]["sentence"]
    visitor = visit("?example=boston&methods=compare&compare.view=observations")
    visitor.settle()
    assert "than for a typical row" in visitor.charts["compare"]["sentence"]


def test_the_reason_for_a_gap_goes_the_way_of_the_gap():
    def model(f):
        return 3 * (f.kind == "x") + 0.8 * f.a + 0.5 * f.b

    found = answers(explain.difference, model, other={"a": 5, "b": 5, "kind": "y"})
    said = agreement.observations(found, "Bob")
    assert "lower than for Bob. The biggest reason is a (5 → 2 kg), which takes away 2.4" in said
    assert said.endswith("The largest single difference is kind (y → x), which adds 3 euros.")


def test_a_change_too_fine_for_the_usual_digits_is_written_out():
    data = pd.DataFrame({"t": [0, 1508.01, 1508.02, 3000]})
    ex = explain.Explainer(lambda f: f.t, data)
    found = explain.difference(ex, {"t": 1508.02}, {"t": 1508.01})
    assert "1508.01 → 1508.02" in agreement.observations([LabelledResult(found, 0, "Ann")], "Bob")


@pytest.mark.parametrize(("typed", "target"), [("0", "target 0"), ("-0.3", "target −0.3")])
def test_the_target_of_a_decision_score_is_no_percentage(visit, typed, target):
    visitor = visit(
        f"?example=mixed&models=svm&methods=counterfactuals&counterfactuals.target={typed}"
    )
    visitor.settle()
    notes = visitor.charts["counterfactuals"]["figure"]["layout"]["annotations"]
    assert [note for note in notes if note["text"].endswith(target)]


def test_a_row_saved_under_a_new_name_is_not_its_own_neighbour(visit):
    visitor = visit("?example=boston&observations=97&models=linear&methods=neighbours")
    visitor.settle()
    before = visitor.charts["neighbours"]
    visitor.settle(("save", "Our house"))
    after = visitor.charts["neighbours"]
    assert after["sentence"] == before["sentence"].replace("Row 97", "Our house")
    assert after["footer"] == before["footer"]
