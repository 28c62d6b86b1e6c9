"""Each judgement on rankings, profiles and novelty: rare on noise, and made where it is true."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from whyboard import explain
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences import (
    agreement,
    attributions,
    comparisons,
    diagnostics,
    profiles,
    rankings,
)
from whyboard.explain import Explainer
from whyboard.explain.methods.profile_evidence import profile_evidence
from whyboard.explain.methods.shapley import shapley_steps

RUNS = 60
#: With a true rate of 5%, more than this many of the runs would come up once in a hundred seeds.
ALLOWED = stats.binom.ppf(0.99, RUNS, 0.05)


def table(rng, rows=150, names="abc"):
    return pd.DataFrame(rng.normal(size=(rows, len(names))), columns=list(names))


def of(*results):
    return [LabelledResult(result, slot, "Ann") for slot, result in enumerate(results)]


def seed(rng):
    return int(rng.integers(2**30))


def a_variable_is_missed(rng, effect, classes=False):
    data = table(rng, names="abcdefgh")
    y = 2 * effect * data.a + rng.normal(size=len(data))
    link, y = (expit, (y > 1) * 1) if classes else (np.asarray, y)
    ex = Explainer(lambda f: link(f.to_numpy().sum(axis=1) / 4), data, y, as_is=True)
    return "hurts most" in rankings.importance(of(explain.importance(ex, repeats=5)))


def a_variable_is_missed_by_auc(rng, effect):
    return a_variable_is_missed(rng, effect, classes=True)


def one_variable_is_missed_most(rng, effect, classes=False):
    data = table(rng)
    y = (1 + effect) * data.a + data.b + rng.normal(size=len(data)) / 2
    link, y = (expit, (y > 0) * 1) if classes else (np.asarray, y)
    ex = Explainer(lambda f: link((1 + effect) * f.a + f.b), data, y, as_is=True)
    return "tie" not in rankings.importance(of(explain.importance(ex, repeats=20)))


def one_variable_is_missed_most_by_auc(rng, effect):
    return one_variable_is_missed_most(rng, effect, classes=True)


def symmetric(rng, rows=40):
    """Rows in which a and b, and c and d, can change places."""
    half = table(rng, rows // 2, "abcd")
    return pd.concat([half, half.set_axis(list("badc"), axis=1)], ignore_index=True)


def first_sample(ex, rng):
    return next(shapley_steps(ex, dict.fromkeys("abcd", 1), exact_rows=0, seed=seed(rng)))


def one_sampled_reason_leads(rng, effect):
    ex = Explainer(lambda f: (1 + 3 * effect) * f.a + f.b + f.a * f.b / 4, symmetric(rng))
    return "Ann is a tie" not in attributions.shapley(of(first_sample(ex, rng)))


def models_disagree(rng, effect):
    data = table(rng, 40, "abcd") + 1
    models = [lambda f, k=k: f.a * f.b - f.c * f.d + k * (f.a - 1) ** 2 for k in (0, 9 * effect)]
    results = (
        first_sample(Explainer(model, data, label=f"m{i}"), rng) for i, model in enumerate(models)
    )
    return "disagree" in agreement.models(of(*results))


def order_matters(rng, effect):
    ex = Explainer(lambda f: f.a + f.b - f.c * f.c + 9 * effect * f.c * f.d, symmetric(rng))
    [steps] = of(explain.break_down(ex, dict.fromkeys("abcd", 1)))
    shap = explain.shapley(ex, dict.fromkeys("abcd", 1)) if effect else first_sample(ex, rng)
    return bool(attributions.order_matters([(steps, shap)]))


def one_variable_moves_most_rows(rng, effect, aggregated=False):
    ex = Explainer(lambda f: (1 + 2 * effect) * f.a + f.b, symmetric(rng, 200)[["a", "b"]])
    method = (
        [explain.aggregated, explain.shapley_values] if aggregated else [explain.shapley_values]
    )
    result = method[0](*method[1:], ex, most=40, seed=seed(rng))
    return "tie" not in rankings.shapley_sizes(of(result))


def one_variable_moves_most_rows_in_a_report(rng, effect):
    return one_variable_moves_most_rows(rng, effect, aggregated=True)


def one_pair_works_together_most(rng, effect):
    def model(f):
        return f.a + f.b + f.c + f.d + (1 + 3 * effect) * f.a * f.c + f.b * f.d

    result = explain.interactions(Explainer(model, symmetric(rng, 1000)), seed=seed(rng))
    assert not result.exact
    return "tie" not in rankings.interactions(of(result))


def one_rule_is_strongest(rng, effect):
    ex = Explainer(lambda f: (1 + effect) * f.a + f.b, symmetric(rng))
    result = explain.lime(ex, dict.fromkeys("abcd", 1), samples=300, seed=seed(rng))
    return "tie" not in rankings.lime(of(result))


def groups_differ(rng, effect):
    data = table(rng).assign(c=rng.choice(list("uvwxy"), 150))
    data["b"] = np.exp(data.b / 2) + 2 * effect * (data.c == "u")
    ex = Explainer(lambda f: f.a * f.b, data)
    profile = explain.partial_dependence(ex, "a", [-1, 1], groups="c")
    return "most" in comparisons.groups(of(profile), of(profile_evidence(ex, "a", "shapes", "c")))


def predictions_go_with_a_variable(rng, effect):
    data = table(rng)
    ex = Explainer(lambda f: np.exp(f.b / 2), data.assign(a=data.a + 2 * effect * data.b))
    results = (
        explain.local_dependence(ex, "a", [-1, 0, 1]),
        profile_evidence(ex, "a", "predictions"),
    )
    return "chance" not in profiles.local_dependence(*map(of, results))


def a_related_variable_distorts(rng, effect):
    data = table(rng, 80)
    ex = Explainer(lambda f: f.a / 9 + f.b, data.assign(a=data.a + 2 * effect * data.b))
    methods = explain.partial_dependence, explain.local_dependence
    kinds = {method.__name__: of(method(ex, "a", [-1, 0, 1])) for method in methods}
    tests = explain.associations(ex, "a"), profile_evidence(ex, "a", "curves")
    said = comparisons.overlay(kinds, *map(of, tests))
    return "chance" not in said and "agree" not in said


def a_value_is_unlike_the_data(rng, effect):
    data = table(rng, 61, "abcdefghijkl")
    ex = Explainer(lambda f: f.a, data[1:], data.a[1:], as_is=True)
    obs = dict(data.iloc[0]) | {"a": data.a[0] + 20 * effect}
    return "unlike" in diagnostics.familiarity(of(explain.neighbours(ex, obs)))


JUDGEMENTS = [
    a_variable_is_missed,
    a_variable_is_missed_by_auc,
    one_variable_is_missed_most,
    one_variable_is_missed_most_by_auc,
    one_sampled_reason_leads,
    models_disagree,
    order_matters,
    one_variable_moves_most_rows,
    one_variable_moves_most_rows_in_a_report,
    one_pair_works_together_most,
    one_rule_is_strongest,
    groups_differ,
    predictions_go_with_a_variable,
    a_related_variable_distorts,
    a_value_is_unlike_the_data,
]


@pytest.mark.parametrize("judgement", JUDGEMENTS)
def test_it_is_rare_on_noise_and_usual_where_it_is_true(judgement, monkeypatch):
    monkeypatch.setattr("whyboard.explain.methods.interactions.MAX_HYBRID_ROWS", 1)
    rng = np.random.default_rng(0)
    assert sum(judgement(rng, 0) for _ in range(RUNS)) <= ALLOWED
    assert sum(judgement(rng, 1) for _ in range(5)) >= 4


def test_a_pair_of_values_is_unlike_the_data_only_if_few_rows_are_as_odd():
    rng = np.random.default_rng(0)
    data = table(rng, 500, "abcdefgh") / 2 + rng.normal(size=(500, 1))
    ex = Explainer(lambda f: f.a, data[:400], data.a[:400], as_is=True)

    def said(obs):
        return diagnostics.familiarity(of(explain.neighbours(ex, obs)))

    assert sum("unlike" in said(data.iloc[i]) for i in range(400, 400 + RUNS)) <= ALLOWED
    assert "unlike" in said(dict.fromkeys("abcd", 1.5) | dict.fromkeys("efgh", -1.5))
