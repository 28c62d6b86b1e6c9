"""Importance's noise, classes and groups."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from whyboard import explain
from whyboard.components import figure
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences import rankings
from whyboard.components.sentences.footer import footer
from whyboard.explain import Explainer
from whyboard.explain.methods.helpers.loss_parts import losses_and_parts
from whyboard.explain.methods.helpers.losses import LOSSES


@pytest.mark.parametrize(
    ("key", "width"),
    [
        (key, width)
        for key, loss in LOSSES.items()
        for scale, width in (("value", 1), ("probability", 2), ("probability", 3))
        if scale in loss.scales
    ],
)
def test_a_rows_part_is_what_more_weight_on_it_would_do(key, width):
    rng, measure = np.random.default_rng(0), LOSSES[key].measure
    truth = rng.random(12) + 0.1 if width == 1 else np.arange(12.0) % width
    outputs, shares = rng.integers(1, 6, (2, 12, width)) / 6, rng.dirichlet(np.ones(12))
    before = measure(truth, outputs, width - 1, shares)
    nudged = [shares * (1 + 1e-6 * (np.arange(12) == row)) for row in range(12)]
    slopes = [(measure(truth, outputs, width - 1, s / s.sum()) - before) / 1e-6 for s in nudged]
    _, parts = losses_and_parts(measure, truth, outputs, width - 1, shares)
    assert approx(np.array(slopes), abs=1e-6) == parts.T


def test_the_standard_error_is_the_spread_over_fresh_rows():
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        data = pd.DataFrame({"a": rng.normal(size=200)})
        result = explain.importance(Explainer(lambda f: f.a, data, data.a + rng.normal(size=200)))
        found.append([result.table.importance[0], result.noise["importance"].errors[0]])
    values, errors = np.transpose(found)
    assert errors.mean() == approx(values.std(), rel=0.25)


@pytest.fixture(scope="module")
def three():
    """a tells class u from the others, and b tells v from w."""
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    y = pd.Series(np.where(data.a > 1.2, "u", np.where(data.b > 0, "v", "w")))
    return Explainer(LogisticRegression().fit(data, y), data, y, "m", "u"), data, y


@pytest.mark.parametrize("loss", ["log_loss", "auc"])
def test_a_class_is_judged_as_a_model_of_it_against_the_rest_would_be(three, loss):
    ex, data, y = three
    expected = explain.importance(Explainer(ex.predict, data, y == "u"), loss).table
    table = explain.importance(ex, loss).table.set_index("variable")
    assert table.class_importance[expected.variable].tolist() == approx(
        expected.importance.tolist()
    )
    other = explain.importance(ex.for_class("v"), loss).table.set_index("variable")
    assert other.importance.equals(table.importance)


def test_a_class_is_wrong_where_the_model_chooses_or_misses_it(three):
    ex, _, y = three
    chosen = ex.decisions() == 0
    assert explain.importance(ex, "error_rate").for_class.full_loss == approx(
        np.mean(chosen != (y == "u"))
    )


def test_the_card_gives_both_and_its_footer_says_what_was_used(three):
    series = [LabelledResult(explain.importance(three[0]))]
    first, second = rankings.importance(series).split(" For “u” against the rest, it is ")
    assert first.startswith("Over all classes, what hurts most when it is shuffled is b ")
    assert second.startswith("a ")
    assert footer(series).startswith(
        "All classes, and “u” against the rest · probability · loss: log loss · 300 rows"
    )
    bars = [trace for trace in figure(series[0].result).data if trace.type == "bar"]
    columns = series[0].result.table[["importance", "class_importance"]].to_numpy().T
    assert np.sort([bar.x for bar in bars]) == approx(np.sort(columns))
    rmse = [LabelledResult(explain.importance(three[0], "rmse"))]
    assert footer(rmse).startswith("Class “u” · probability · loss: RMSE")


def test_the_explainers_groups_are_shuffled_as_one():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("abc"))
    ex, groups = Explainer(lambda f: f.a - f.b + f.c, data, data.c), {"Both": ["a", "b"]}
    expected = explain.importance(ex, groups=groups).table
    assert explain.importance(ex.with_groups(groups)).table.equals(expected)
    assert len(explain.importance(ex.with_groups(groups), groups=[["b", "a"]]).table) == 2
