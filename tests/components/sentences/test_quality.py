"""What the Performance card says, marks and offers."""

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from whyboard import explain
from whyboard.components.catalog import CARDS
from whyboard.components.catalog.spec import CardContext
from whyboard.components.figures.builder import Canvas
from whyboard.components.figures.choice import Drawing
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.explain import Explainer

CARD, rng = CARDS["performance"], np.random.default_rng(0)
DATA = pd.DataFrame({"a": rng.random(2000), "n": np.arange(2000)})
DATA["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(DATA.n, "D")
DATA["gappy"] = DATA.a.where(DATA.n % 7 > 0)
DATA["level"] = [f"a rather long level {n % 20}" for n in DATA.n]
FLAG = (rng.random(2000) < 0.25 * DATA.a**4) * 1
RARE = Explainer(lambda rows: 0.25 * rows.a**4, DATA, FLAG, "m")
RATES = Explainer(lambda rows: rows.a + 0.1, DATA, rng.poisson(DATA.a), "m", exposure=DATA.a + 0.5)


def shown(ex, view, variable="a", aggregated=False, **typed):
    options = {o.key: o.read(typed.get(o.key), ()) for o in CARD.options(len(ex.classes))}
    variable = ex.variables[ex.position(variable)]
    context = CardContext(variable, (), options | {"view": view}, {}, ex.scale)
    arguments = CARD.calls(context)["quality"].arguments
    result = (
        explain.aggregated(explain.performance, ex, **arguments)
        if aggregated
        else explain.performance(ex, **arguments)
    )
    drawing = Drawing(Canvas(), CARD.chart(context))
    return CARD.present({"quality": [LabelledResult(result)]}, context, drawing)


def views_of(ex):
    return list(CARD.options(len(ex.classes))[0].choices)


def trace(content, name):
    return next(trace for trace in content.figure["data"] if trace.get("name") == name)


def test_the_cheapest_threshold_is_offered_until_it_is_used():
    content = shown(RARE, "threshold", miss_cost="19")
    [button] = content.buttons

    def cost(percent):
        called = RARE.predict(DATA) >= percent / 100
        return (called > FLAG).sum() + 19 * (called < FLAG).sum()

    assert button.action == "threshold"
    assert cost(button.value) <= min(map(cost, range(1, 30)))
    assert "with 50%: a real saving" in content.sentence
    assert trace(content, "Cheapest")["customdata"] == [
        {"name": "threshold", "value": button.value}
    ]
    after = shown(RARE.with_threshold(button.value / 100), "threshold", miss_cost="19")
    assert after.buttons == ()
    assert after.sentence.startswith(f"No threshold costs less than {button.value:g}%")


def test_every_view_of_decisions_says_or_marks_the_threshold():
    ex = RARE.with_threshold(0.095)
    called = RARE.predict(DATA) >= 0.095
    assert "a threshold of 9.5%" in shown(ex, "table").note
    assert "a threshold of 9.5%" in shown(ex, "confusion").sentence
    assert trace(shown(ex, "calibration"), "Threshold")["x"] == [0.095, 0.095]
    assert trace(shown(ex, "roc"), "Now")["x"] == pytest.approx([called[FLAG == 0].mean()])
    assert trace(shown(ex, "precision_recall"), "Now")["y"] == pytest.approx([FLAG[called].mean()])


def test_the_table_and_footer_of_several_classes_follow_the_class():
    y = np.digitize(DATA.a + rng.normal(0, 0.2, 2000), [0.3, 0.8])
    ex = Explainer(LogisticRegression().fit(DATA[["a"]], y), DATA, y)
    for label in 0, 1:
        content = shown(ex.for_class(label), "table")
        own = content.table().set_index("metric")[f"class {label}"]["auc"]
        assert f"{own:.3f}" == next(t for t in content.figure["data"] if "text" in t)["text"][1]
        assert f"Class “{label}” against the rest, beside the mean of all 3" in content.footer
    assert "All 3 classes" in shown(ex, "confusion").footer
    assert "its own rule" in shown(ex, "threshold").sentence


def test_deviances_are_shown_only_where_they_are_of_use(boston):
    def labels(ex, **typed):
        return " ".join(
            shown(ex, "table", ex.columns[0], **typed).figure["layout"]["yaxis"]["ticktext"]
        )

    assert "deviance" not in labels(boston.explainer("rf"))
    assert "Tweedie deviance (1.2)" in labels(boston.explainer("rf"), power="1.2")
    assert "Poisson deviance" in labels(RATES)


@pytest.mark.parametrize("ex", [RARE, RATES])
@pytest.mark.parametrize("cohort", ["n<1", "n<3", "n<12", "a<0.2", "a>0.5"])
def test_every_view_names_a_cohort_however_small_or_uniform(ex, cohort):
    ex = ex.where(cohort)
    for view in views_of(ex):
        content = shown(ex, view)
        assert content.sentence.startswith(f"Among {explain.performance(ex).cohort}, ")
        assert "nan" not in content.sentence + to_json_plotly(content.figure)
        assert ("say little" in content.note) == cohort.startswith("n")


def test_a_cohort_of_one_class_has_no_curve_and_says_so():
    assert "no row is “1”" in shown(RARE.where("a<0.2"), "roc").sentence


@pytest.mark.parametrize("aggregated", [False, True])
@pytest.mark.parametrize("variable", ["when", "gappy", "level"])
def test_actual_and_expected_cover_all_rows_of_any_kind_of_variable(variable, aggregated):
    table = shown(RATES, "expected", variable, aggregated).table()
    assert table.rows.sum() == len(DATA)
    assert table["values"].is_unique


def test_decision_scores_have_thresholds_and_lift_but_no_expectation():
    ex = Explainer(LinearSVC().fit(DATA[["a"]], FLAG), DATA, FLAG)
    assert "a real saving" in shown(ex, "threshold", miss_cost="19").sentence
    assert "rises" in shown(ex, "lift").sentence
    with pytest.raises(explain.InputError, match="needs probabilities"):
        shown(ex, "expected")
