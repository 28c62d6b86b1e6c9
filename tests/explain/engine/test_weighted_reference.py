"""Weighted and changed reference rows on every path, and games whose players are groups."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from features import needs_guess
from oracles import Counting
from path_models import MODELS, fitted, table
from pytest import approx
from whyboard import explain
from whyboard.explain import Explainer
from whyboard.explain.engine.shapley import strategy
from whyboard.explain.engine.shapley.game import Game

#: A model for each kind of path and link.
KINDS = [MODELS[i] for i in (0, 2, 6, 11, 17, 19, 20, 22, 26, 29, 31)]
every_path = pytest.mark.parametrize(
    ("path", "classes", "model"), KINDS, ids=[f"{i}-{m[0]}" for i, m in enumerate(KINDS)]
)


def explainer(model, *arguments, **options):
    return Explainer(model, *arguments, guess=needs_guess(model), **options)


def problem(model, classes):
    data, targets = table(3)
    model = fitted(model, data, targets[classes])
    obs = dict(data.iloc[60], real=0.123)
    return (
        model,
        data.head(30),
        targets[classes].head(30),
        obs,
        1e-5 if "XGB" in repr(model) else 1e-9,
    )


def weighted(ex, weights):
    return ex.with_reference(ex.reference.weighted(weights))


def value(ex, weights, obs, names):
    fixed = ex.data.assign(**{name: obs[name] for name in names})
    return np.average(ex.predict(fixed), weights=weights)


def shapley_by_definition(ex, weights, obs, players):
    orders, totals = list(permutations(range(len(players)))), np.zeros(len(players))
    values = {}
    for order in orders:
        steps = [frozenset(n for p in order[:k] for n in players[p]) for k in range(len(order) + 1)]
        values |= {s: value(ex, weights, obs, s) for s in steps if s not in values}
        totals[list(order)] += np.diff([values[step] for step in steps])
    return totals / len(orders)


def by_variable(result, column="contribution"):
    return result.table.set_index("variable")[column].sort_index()


def exact_answers(ex, obs):
    grid = [-1, 0, 0.5, 1]
    return {
        "baseline": [ex.baseline],
        "shapley": by_variable(explain.shapley(ex, obs)),
        "break_down": by_variable(explain.break_down(ex, obs)),
        "pairs": by_variable(explain.break_down(ex, obs, interactions=True)),
        "leave_one_out": by_variable(explain.leave_one_out(ex, obs)),
        "shapley_values": explain.shapley_values(ex, pd.DataFrame([obs] * 2)).table.stack(),
        "oscillations": explain.oscillations(ex, obs).table.iloc[:, 1],
        "pdp": explain.partial_dependence(ex, "real", grid).table.y,
        "groups": explain.partial_dependence(ex, "real", grid, groups="kind").table.y,
        "map": explain.partial_dependence_2d(ex, "kind", "gappy").table.y,
        "local": explain.local_dependence(ex, "real", grid).table.y,
        "ale": explain.ale(ex, "real", bins=4).table.y,
        "ale of levels": explain.ale(ex, "kind").table.y,
        "performance": explain.performance(ex).table.iloc[:, -1],
    }


@every_path
@pytest.mark.parametrize("fast", [True, False])
def test_whole_weights_count_as_repeated_rows(path, classes, model, fast):
    model, data, y, obs, tolerance = problem(model, classes)
    counts = np.random.default_rng(0).integers(1, 5, len(data))
    ours = weighted(explainer(model, data, y, fast=fast), counts)
    rows = np.repeat(data.index, counts)
    theirs = explainer(model, data.loc[rows], y.loc[rows], fast=False)
    assert explain.shapley(ours, obs).path == (path if fast else "general")
    expected = exact_answers(theirs, obs)
    for name, found in exact_answers(ours, obs).items():
        assert list(found) == approx(list(expected[name]), abs=tolerance, nan_ok=True), name


@every_path
@pytest.mark.parametrize("fast", [True, False])
def test_fractional_weights_give_the_values_of_the_definition(path, classes, model, fast):
    model, data, y, obs, tolerance = problem(model, classes)
    weights = np.random.default_rng(1).random(len(data)) ** 4
    ex, names = weighted(explainer(model, data, y, fast=fast), weights), sorted(obs)
    expected = shapley_by_definition(ex, weights, obs, [[name] for name in names])
    assert list(by_variable(explain.shapley(ex, obs))) == approx(expected, abs=tolerance)
    many = pd.concat([pd.DataFrame([obs]), data.head(3)])
    assert list(explain.shapley_values(ex, many).table.iloc[0][names]) == approx(
        expected, abs=tolerance
    )
    steps = np.diff([value(ex, weights, obs, names[:k]) for k in range(len(names) + 1)])
    assert list(by_variable(explain.break_down(ex, obs, names))) == approx(steps, abs=tolerance)
    curve = [value(ex, weights, {"real": z}, ["real"]) for z in (-1, 1)]
    assert list(explain.partial_dependence(ex, "real", [-1, 1]).table.y) == approx(
        curve, abs=tolerance
    )
    sampled = explain.shapley(ex, obs, exact_rows=0)
    errors = by_variable(sampled, "std_error")
    assert not sampled.exact
    assert (abs(by_variable(sampled) - expected) <= 5 * errors + tolerance).all()


def test_importance_shuffles_by_weight():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.normal(size=300)})
    weights = np.where(data.a > 0, 1, 0.02)
    ex = weighted(Explainer(lambda frame: frame.a, data, data.a), weights)
    # Two independent draws differ by √2 standard deviations.
    expected = np.sqrt(2 * np.cov(data.a, aweights=weights, bias=True))
    assert explain.importance(ex, "rmse", 50).table.iloc[0, 1] == approx(expected, rel=0.03)


@every_path
@pytest.mark.parametrize("players", [[[0, 2], [1], [3]], [[3, 1], [2, 0]]])
@pytest.mark.parametrize("fast", [True, False])
def test_players_may_be_groups_of_columns(path, classes, model, players, fast):
    model, data, _, obs, tolerance = problem(model, classes)
    weights = np.random.default_rng(2).random(len(data))
    ex = weighted(explainer(model, data, fast=fast), weights)
    game, x = Game.of(ex.engine, ex.output, players), ex.encode(obs)
    groups = [[ex.columns[j] for j in columns] for columns in players]
    expected = shapley_by_definition(ex, weights, obs, groups)
    for rows in x[None], np.vstack([x, ex.reference.codes[:3]]):
        values, errors = strategy.choose_strategy(game, rows, 10**6).solve_or_sample(rows, 0, 0)
        assert values[0] == approx(expected, abs=tolerance)
        assert not errors.any()
    values, errors = strategy.choose_strategy(game, x[None], 0).solve_or_sample(x[None], 2048, 0)
    assert (abs(values[0] - expected) <= 5 * errors[0] + tolerance).all()


@every_path
def test_other_rows_give_what_a_new_explainer_on_them_gives(path, classes, model):
    model, data, y, obs, tolerance = problem(model, classes)
    whole = explainer(model, data, y)
    explain.shapley(whole, obs)
    part = whole.with_reference(whole.reference[:12])
    found = explain.shapley(part, obs)
    expected = explain.shapley(explainer(model, data, y, rows=range(12), fast=False), obs)
    assert found.path == path
    assert list(by_variable(found)) == approx(list(by_variable(expected)), abs=tolerance)


def test_a_fast_path_is_verified_again_on_rows_that_it_has_not_seen(monkeypatch):
    model, data, _, obs, _ = problem(MODELS[20][2], 1)
    honest = type(model).predict
    monkeypatch.setattr(
        type(model), "predict", lambda m, rows: honest(m, rows) + (rows["real"].to_numpy() > 50)
    )
    ex = explainer(model, data)
    assert explain.shapley(ex, obs).path == "additive"
    moved = replace(ex.reference, codes=ex.reference.codes + np.array([100, 0, 0, 0]))
    assert explain.shapley(ex.with_reference(moved), obs).path == "general"


def test_part_of_the_rows_asks_the_model_nothing_new():
    model = Counting(lambda frame: frame.a * frame.b)
    ex = Explainer(model, pd.DataFrame({"a": [1.0, 2, 3], "b": [2.0, 5, 7]}))
    model.calls.clear()
    assert ex.with_reference(ex.reference[:2]).baseline == 6
    assert not model.calls


def test_only_a_gap_of_rounding_is_shared_out():
    model, data, _, obs, _ = problem(MODELS[11][2], 1)
    ex = explainer(model, data)
    x, gap = ex.encode(obs), ex.predict(obs)[0] - ex.baseline
    rounded, wrong = (np.array([[gap * factor, 0, 0, 0]]) for factor in (1 + 1e-7, 1.002))
    assert ex.game.absorb_rounding(x[None], rounded)[0] == approx([gap, 0, 0, 0], abs=1e-12)
    assert (ex.game.absorb_rounding(x[None], wrong) == wrong).all()
