"""A sentence that passes a judgement does so on pure noise at most one time in twenty."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from whyboard import explain
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences import diagnostics, quality
from whyboard.explain import Explainer
from whyboard.explain.methods.helpers.significance import bias_p_value

RUNS = 150
#: With a true rate of 5%, more than this many of the runs would come up once in a hundred seeds.
ALLOWED = stats.binom.ppf(0.99, RUNS, 0.05)


def series(method, models, data, y, *given, **options):
    explainers = (Explainer(m, data, y, f"m{slot}") for slot, m in enumerate(models))
    return [
        LabelledResult(method(ex, *given, **options), slot, "Ann")
        for slot, ex in enumerate(explainers)
    ]


def rare(frame):
    return 0.1 * frame.a


def simulate(kind, rng):
    """Rows, their target, and the model that is exactly right about them."""
    data = pd.DataFrame(rng.random((300, 3)), columns=list("abc"))
    if kind == "chances":
        return data, (rng.random(300) < rare(data)) * 1, rare
    return data, data.a + rng.exponential(size=300) - 1, lambda frame: frame.a


@pytest.mark.parametrize("kind", ["chances", "skewed numbers"])
def test_a_right_model_is_rarely_said_to_lean(kind):
    rng, near, along = np.random.default_rng(0), 0, 0
    for _ in range(RUNS):
        data, y, model = simulate(kind, rng)
        near += "tend" in diagnostics.neighbours(
            series(explain.neighbours, [model], data, y, dict.fromkeys("abc", 0.5))
        )
        if kind != "chances":
            along += "Where" in quality.residuals_against(
                series(explain.performance, [model], data, y, variable="b")
            )
    assert max(near, along) <= ALLOWED


def test_the_chance_of_a_lean_is_that_of_all_outcomes_as_far_out():
    data, chances = pd.DataFrame({"a": range(4)}), np.array([0.1, 0.2, 0.05, 0.4])
    ex = Explainer(lambda frame: chances[frame.a], data, [1, 1, 0, 1])
    tail = sum(
        np.where(outcome, chances, 1 - chances).prod()
        for outcome in itertools.product([0, 1], repeat=4)
        if sum(outcome) >= 3
    )
    assert bias_p_value(ex, ex.observed - chances, chances, 1) == pytest.approx(2 * tail)


def test_equally_good_models_are_rarely_ranked():
    rng, ranked = np.random.default_rng(0), 0
    for _ in range(RUNS):
        data, y, _ = simulate("numbers", rng)
        models = [lambda f, other=other: f.a + f[other] - 0.5 for other in "bc"]
        ranked += "best" in quality.table(series(explain.performance, models, data, y))
    assert ranked <= ALLOWED


def test_a_constant_does_not_win_where_it_is_as_often_right():
    data = pd.DataFrame({"a": np.random.default_rng(0).random(5000)})
    y = (np.random.default_rng(1).random(5000) < rare(data)) * 1
    models = [DummyClassifier().fit(data, y), rare, lambda frame: rare(frame) * 1.001]
    assert quality.table(series(explain.performance, models, data, y)).startswith(
        "By log loss, m1 and m2 tie for best."
    )
