from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from whyboard import explain
from whyboard.components.formatting import units
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences import (
    attributions,
    comparisons,
    diagnostics,
    profiles,
    quality,
    rankings,
)
from whyboard.components.sentences.footer import footer
from whyboard.explain.formatting import number
from whyboard.explain.methods.profile_evidence import profile_evidence
from whyboard.explain.outcome import Outcome

CHANCE = Outcome("probability", "chance")
DATA = pd.DataFrame({"a": range(11), "b": range(10, -1, -1)})


def answers(method, *models, **arguments):
    y = pd.Series(DATA.a, name="price")
    explainers = [
        explain.Explainer(model, DATA, y, f"m{i}", units={"price": "euros"})
        for i, model in enumerate(models, start=1)
    ]
    who = "Ann" if "obs" in arguments else ""
    return [LabelledResult(method(ex, **arguments), i, who) for i, ex in enumerate(explainers)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (3.9999999999999996, "4"),
        (-0.0, "0"),
        (2020, "2020"),
        (-1234567.8, "−1,234,568"),
        (0.000123456, "0.0001235"),
    ],
)
def test_numbers_read_as_people_write_them(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.934, "93%"),
        (0.996, "99.6%"),
        (0.0004, "0.04%"),
        (1e-7, "<0.01%"),
        (1 - 1e-7, ">99.99%"),
        (1, "100%"),
    ],
)
def test_only_certainty_reads_as_certain(value, text):
    assert units.level(CHANCE, value) == text


def test_kates_break_down(titanic, kate):
    ex = titanic.explainer("gam")
    series = [LabelledResult(explain.break_down(ex, kate), observation="Kate")]
    assert attributions.break_down(series) == (
        "On the way from the average of 32% to 91%, the biggest step for Kate is Gender (female), "
        "which adds 41 points."
    )
    assert attributions.order_matters([(series[0], explain.shapley(ex, kate))]) == (
        "Order matters: in gam, Age gets +2.7 here but +5.4 over all orders (SHAP)."
    )
    assert footer(series) == "Class “yes” · probability · 2,195 rows · exact · additive path"


def test_spans_of_signed_numbers_are_not_strung_together_with_to():
    models = lambda f: f.a - 7, lambda f: 2 * f.a - 11
    steps = answers(explain.break_down, *models, obs={"a": 6, "b": 0})
    assert attributions.break_down(steps).startswith(
        "On the way from an average between −2 and −1 to a prediction between −1 and 1 euros, "
    )
    assert profiles.shape(answers(explain.partial_dependence, *models, variable="a")) == (
        "rises from between −11 and −7 to 3–9 euros as a goes from 0 to 10"
    )


def test_order_does_not_matter_to_an_additive_model():
    arguments = {"obs": {"a": 9, "b": 2}}
    [steps] = answers(explain.break_down, lambda f: f.a**2 + f.b, **arguments)
    [shap] = answers(explain.shapley, lambda f: f.a**2 + f.b, **arguments)
    assert attributions.order_matters([(steps, shap.result)]) == ""


@pytest.mark.parametrize(
    ("models", "words"),
    [
        (
            [lambda f: 2 * f.a - f.b],
            "a (9), which adds 8 euros, then b (9), which takes away 4 euros.",
        ),
        ([lambda f: f.a + f.b], "a tie between a (9) and b (9), worth 4 euros each."),
        ([lambda f: f.a * 1e-7], "a (9), which adds 4e−07 euros."),
        ([lambda f: f.a, lambda f: 2 * f.a], "a (9), which adds 4–8 euros."),
        (
            [lambda f: f.a, lambda f: -f.b],
            "a (9), which adds 4 euros in m1, but b (9), which takes away 4 euros in m2.",
        ),
        (
            [lambda f: f.a, lambda f: -f.b, lambda f: f.a + f.b],
            "a (9), which adds 4 euros in m1; b (9), which takes away 4 euros in m2; and a tie "
            "between a (9) and b (9), worth 4 euros each in m3.",
        ),
    ],
)
def test_what_matters_most(models, words):
    series = answers(explain.shapley, *models, obs={"a": 9, "b": 9})
    assert attributions.shapley(series) == f"What matters most for Ann is {words}"


def test_a_model_that_ignores_everything():
    series = answers(explain.shapley, lambda f: 0.1 + 0 * f.a, obs={"a": 9, "b": 9})
    assert attributions.shapley(series) == "No variable moves the prediction for Ann."


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ([lambda f: 2 * f.a], "rises from 0 to 20 euros as a goes from 0 to 10"),
        (
            [lambda f: 30 - f.a, lambda f: 40 - f.a],
            "falls from 30–40 to 20–30 euros as a goes from 0 to 10",
        ),
        ([lambda f: f.b], "stays at 5 euros whatever the value of a"),
        (
            [lambda f: 50 - (f.a - 4) ** 2],
            "is highest where a is 4 (50 euros) and lowest at 10 (14)",
        ),
        (
            [lambda f: f.a, lambda f: 10 - f.a],
            "in m1 rises from 0 to 10 euros as a goes from 0 to 10; "
            "in m2 it falls from 10 to 0 euros",
        ),
        (
            [lambda f: f.a, lambda f: -f.a, lambda f: f.b],
            "moves with a in ways on which the models disagree",
        ),
    ],
)
def test_the_shape_of_a_profile(models, words):
    assert profiles.shape(answers(explain.partial_dependence, *models, variable="a")) == words


def test_ale_speaks_of_changes_and_not_of_heights():
    assert profiles.shape(answers(explain.ale, lambda f: 2 * f.a, variable="a")) == (
        "rises by 20 euros as a goes from 0 to 10"
    )


def test_diagnostics_name_a_lean():
    series = answers(
        explain.neighbours, lambda f: f.a - 11 + 2 * (f.a < 8), obs={"a": 10, "b": 0.1}, k=3
    )
    assert diagnostics.neighbours(series) == (
        "On the 3 rows most like Ann, the model is off by 11 euros on average, against 9.5 on all "
        "rows, and m1 tends to predict too low there."
    )


def test_the_footer_gives_the_error_of_a_sampled_answer():
    series = answers(explain.shapley, lambda f: f.a * f.b, obs={"a": 9, "b": 9}, exact_rows=0)
    error = number(2 * np.max(series[0].result.table.std_error), 2)
    assert footer(series) == f"Predicted price · 11 rows · sampled, ± {error} euros · general path"


def test_lime_says_first_when_it_fits_poorly():
    [one] = answers(explain.lime, lambda f: 4.0 * (f.a > 6), obs={"a": 9, "b": 9})
    rule = "Near Ann, the strongest rule is “a > 6”, which adds 4 euros."
    assert rankings.lime([one]) == rule
    assert rankings.lime([one.holding(replace(one.result, fidelity=0.31))]) == (
        f"Simple rules describe m1 (fidelity 0.31) poorly here, so do not rely on them. {rule}"
    )


def test_leave_one_out_owns_up_to_its_total(titanic, kate):
    series = [LabelledResult(explain.leave_one_out(titanic.explainer("glm"), kate))]
    assert attributions.leave_one_out(series)[1] == (
        "These need not add up: in glm they make +54.9, and the gap from the average is +61.0."
    )


@pytest.mark.parametrize(
    ("related", "words"), [(True, "because a goes with b in the data"), (False, "the three agree")]
)
def test_the_overlay_names_what_is_behind_a_disagreement(related, words):
    a, noise, other = np.random.default_rng(0).normal(size=(3, 3000))
    data = pd.DataFrame({"a": a, "b": a * related + noise, "c": other, "twin": a})
    ex = explain.Explainer(lambda f: f.a + f.b + f.c, data)
    methods = explain.partial_dependence, explain.local_dependence, explain.ale
    kinds = {method.__name__: [LabelledResult(method(ex, "a"))] for method in methods}
    tests = explain.associations(ex, "a"), profile_evidence(ex, "a", "curves")
    assert words in comparisons.overlay(kinds, *([LabelledResult(test)] for test in tests))


def test_groups_are_told_apart_model_by_model():
    def by_b(result):
        return explain.partial_dependence(result, "a", groups="b")

    series = answers(by_b, lambda f: f.a * (f.b > 8), lambda f: f.a + f.b)
    assert comparisons.groups(series) == (
        "In m1, a matters most where b is 9 to 10 (10 euros) and least where b is 0 to 2 (0); "
        "in m2, it matters alike in all (10 euros)."
    )


def test_models_whose_ties_overlap_are_not_said_to_differ():
    def said(*models):
        return rankings.oscillations(answers(explain.oscillations, *models, obs={"a": 0, "b": 0}))

    assert said(lambda f: f.a + f.b, lambda f: 2 * f.b).endswith(
        "one of b and a (5–10 euros on average)."
    )
    assert said(lambda f: f.a, lambda f: f.b).endswith("in m1, but b (5 euros on average) in m2.")


def test_rankings_with_nothing_to_rank():
    assert "No two variables" in rankings.interactions(
        answers(explain.interactions, lambda f: f.a + f.b)
    )
    assert "No variable is missed" in rankings.importance(
        answers(explain.importance, lambda f: 0 * f.a)
    )


def test_quality_is_set_against_a_guess(titanic):
    series = [
        LabelledResult(explain.performance(titanic.explainer(model))) for model in ("glm", "gam")
    ]
    assert quality.table(series) == (
        "By log loss, gam is best. It gets 80% of the rows right, against 68% for always saying "
        "“no”."
    )
    assert "(AUC 0.816)" in quality.roc(series[1:])
    assert quality.table(answers(explain.performance, lambda f: f.a + 1)) == (
        "The model is off by 1 euros on average, against 2.7 for always guessing the mean."
    )


def test_a_flat_model_is_not_said_to_fall():
    series = answers(
        explain.partial_dependence, lambda f: 1000 - f.a / 100, lambda f: f.b, variable="a"
    )
    assert profiles.shape(series) == (
        "in m1 falls by 0.1 euros as a goes from 0 to 10; in m2 it stays at 5 euros whatever the "
        "value of a"
    )
