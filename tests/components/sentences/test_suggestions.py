"""Advice, risks and neutral changes, as the card words and draws them."""

import pandas as pd
import pytest
from whyboard import explain
from whyboard.components.catalog import CARDS
from whyboard.components.catalog.spec import CardContext
from whyboard.components.figures.builder import Canvas
from whyboard.components.figures.choice import Drawing
from whyboard.components.formatting.labelled_result import LabelledResult

DATA = pd.DataFrame({"debt": range(11)})


class Lender:
    classes_ = ("repaid", "default")

    def __init__(self, slope=0.11):
        self.slope = slope

    def predict_proba(self, rows):
        chance = (self.slope * rows.debt).clip(0, 1)
        return pd.DataFrame({"repaid": 1 - chance, "default": chance}).to_numpy()

    def predict(self, rows):
        return [self.classes_[c] for c in self.predict_proba(rows).argmax(axis=1)]


def card(debt, slopes=(0.11,), **options):
    explainers = [explain.Explainer(Lender(s), DATA, label=f"m{i}") for i, s in enumerate(slopes)]
    series = [
        LabelledResult(explain.counterfactuals(ex, {"debt": debt}, **options), slot, "Ann")
        for slot, ex in enumerate(explainers)
    ]
    context = CardContext(explainers[0].variables[0], ("Ann",), {}, {})
    drawing = Drawing(Canvas(900, 300, 12), {})
    return CARDS["counterfactuals"].present({"ways": series}, context, drawing)


def clicks(content):
    return [trace for trace in content.figure["data"] if any(trace.get("customdata") or ())]


@pytest.mark.parametrize("wanted", ["repaid", None])
def test_advice_names_the_decision_and_can_be_applied(wanted):
    content = card(8, wanted=wanted)
    assert content.sentence == (
        "The chance of “default” for Ann would fall from 88% to 44% if debt were 4 instead of 8, "
        "which changes the decision to “repaid”."
    )
    assert [button.text for button in content.buttons] == ["Apply A"]
    assert len(clicks(content)) == 1


def test_someone_who_has_what_is_wanted_is_told_so_and_cannot_apply_a_risk():
    content = card(2, wanted="repaid")
    assert content.sentence == (
        "Ann already has the wanted decision, “repaid”. That is at risk if debt were 5 instead of "
        "2: the chance of “default” would rise from 22% to 55%."
    )
    assert (content.buttons, clicks(content)) == ((), [])
    assert "Risks to avoid" in str(content.figure["layout"]["annotations"])
    assert list(content.table().is_risk) == [True]


def test_models_that_decide_differently_each_get_their_words():
    content = card(6, slopes=(0.01, 0.11), wanted="repaid")
    assert content.sentence.startswith("In m1, the chance of “default” for Ann would fall from 66%")
    assert content.sentence.endswith("In m0, Ann already has the wanted decision, “repaid”.")
    assert [button.text for button in content.buttons] == ["Apply A"]


def test_no_risk_and_a_range_without_rows_are_said():
    assert card(2, (0.01,), wanted="repaid").sentence.endswith("No allowed change would lose that.")
    assert "debt has too few rows in its range." in card(8, limits={"debt": (20, 30)}).note
