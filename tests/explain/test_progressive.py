import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from whyboard import explain
from whyboard.explain import progressive
from whyboard.explain.arrays import sample_positions
from whyboard.explain.engine import batch_sizer
from whyboard.explain.methods.profile_evidence import profile_evidence
from whyboard.explain.progress import batches, watching
from whyboard.explain.progressive import PLANS, first_answers, stopwatch, successive_results
from whyboard.explain.progressive.stopwatch import Stopwatch, TooSlowError

ROWS = 3000


class Model:
    """It counts its rows, and moves a clock by a millisecond for each."""

    def __init__(self):
        self.rows = 0

    def __call__(self, frame):
        self.rows += len(frame)
        a, b, c = frame["a"], frame["b"].fillna(0), frame["c"]
        return np.exp((2 * a + a * b + np.sin(2 * c) + (frame["kind"] == "x") * c) / 4)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, ROWS))
    kind = rng.choice(["x", "y", "rare"], ROWS, p=[0.6, 0.398, 0.002])
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=ROWS), "D")
    b = np.where(rng.random(ROWS) < 0.05, np.nan, b + a / 2)
    return pd.DataFrame({"a": a, "b": b, "c": c, "kind": kind, "day": day})


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def ex(model, data):
    return explain.Explainer(model, data, model(data) + np.random.default_rng(1).normal(size=ROWS))


@pytest.fixture
def slow(model, monkeypatch):
    for timed in stopwatch, batch_sizer:
        monkeypatch.setattr(timed, "time", SimpleNamespace(perf_counter=lambda: model.rows / 1000))


OBS = {"a": 1.5, "b": -1.0, "c": 0.7, "kind": "x", "day": "2021-01-01"}
CALLS = [
    (explain.ale, {"variable": "a"}),
    (explain.ale, {"variable": "kind"}),
    (explain.ale, {"variable": "day", "span": 0.2}),
    (explain.associations, {"variable": "a"}),
    (explain.break_down, {"obs": OBS}),
    (explain.break_down, {"obs": OBS, "interactions": True}),
    (explain.counterfactuals, {"obs": OBS}),
    (explain.importance, {"repeats": 2}),
    (explain.interactions, {}),
    (explain.leave_one_out, {"obs": OBS}),
    (explain.lime, {"obs": OBS, "variable": "a"}),
    (explain.local_dependence, {"variable": "b"}),
    (explain.local_dependence, {"variable": "kind"}),
    (explain.neighbours, {"obs": OBS, "variable": "a", "k": 100}),
    (explain.oscillations, {"obs": OBS}),
    (explain.partial_dependence, {"variable": "b", "curves": 30}),
    (explain.partial_dependence, {"variable": "kind"}),
    (explain.partial_dependence, {"variable": "a", "groups": "kind"}),
    (explain.partial_dependence, {"variable": "a", "clusters": 3, "centred": True}),
    (explain.partial_dependence_2d, {"variable": "day", "other": "kind"}),
    (explain.shapley, {"obs": OBS}),
    (explain.shapley_values, {"most": 9, "exact_rows": 0}),
    (profile_evidence, {"variable": "a", "of": "curves"}),
    (explain.challenge, {"other": lambda frame: frame["a"]}),
    (explain.fairness, {"protected": "kind"}),
    (explain.weak_segments, {}),
]


@pytest.fixture(autouse=True)
def small_review(monkeypatch):
    monkeypatch.setattr(progressive.budget_plans, "REVIEWED_ROWS", 500)


def test_every_plan_is_tried():
    assert {method for method, _ in CALLS} | {explain.drift} == set(PLANS)


@pytest.mark.parametrize(("method", "options"), CALLS)
def test_a_first_answer_is_marked_and_takes_few_rows(ex, model, method, options):
    before = model.rows
    first = next(first_answers(method, ex, seconds=60, **options))
    assert first.first_answer and np.isfinite(first.first_answer.margin or 0)
    assert model.rows - before < 5 * ROWS


@pytest.mark.parametrize(("method", "options"), [CALLS[n] for n in (4, 7, 15, 17, 20, 21)])
def test_slow_work_ends_with_the_methods_own_result(ex, data, slow, method, options):
    first, *_, last = successive_results(method, ex, **options)
    expected = method(explain.Explainer(Model(), data, ex.y), **options)
    assert first.first_answer and last.first_answer is None
    pd.testing.assert_frame_equal(last.table, expected.table, check_exact=True)
    assert (last.exact, last.rows_used) == (expected.exact, expected.rows_used)


def test_the_steps_of_a_drift_are_marked_but_for_the_last(ex, data):
    later = data.assign(a=data["a"] + 1)
    *rough, last = successive_results(explain.drift, ex, later)
    assert rough[0].first_answer.margin > rough[-1].first_answer.margin > 0
    assert last.first_answer is None
    pd.testing.assert_frame_equal(last.table, explain.drift(ex, later).table)


@pytest.mark.parametrize("as_explainer", [False, True])
def test_a_first_drift_is_from_some_rows_of_each_table(ex, model, data, as_explainer):
    later = data.assign(a=data["a"] + 1)
    other, before = ex.on(later) if as_explainer else later, model.rows
    first = next(first_answers(explain.drift, ex, other, seconds=60))
    assert model.rows - before < ROWS
    assert (first.rows_used, first.other_rows, first.rows_given) == (500, 500, ROWS)
    tables = (result.table.set_index("variable") for result in (first, explain.drift(ex, other)))
    rough, final = (table["contribution"] for table in tables)
    assert (rough - final).abs().max() < first.first_answer.margin


def test_a_first_drifts_margin_is_that_of_two_sample_means(data):
    ex, later = explain.Explainer(lambda rows: 3 * rows["a"], data), data.assign(a=data["a"] + 1)
    first = next(first_answers(explain.drift, ex, later, seconds=60))
    assert first.first_answer.margin == pytest.approx(2 * 3 * (2 / 500) ** 0.5, rel=0.15)


def test_all_rounds_ask_the_model_about_few_more_rows_than_the_last(slow, ex, model):
    before = model.rows
    *rough, last = successive_results(explain.partial_dependence, ex, "a")
    assert len(rough) > 1 and model.rows - before < 1.12 * ROWS * len(last.grid)
    assert rough[-1].first_answer.margin < rough[0].first_answer.margin


def test_quick_work_is_done_once_and_plans_nothing(ex, model, monkeypatch):
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(perf_counter=lambda: model.rows / 1e7))
    monkeypatch.setattr(progressive, "PLANS", {explain.partial_dependence: None})
    before = model.rows
    [only] = successive_results(explain.partial_dependence, ex, "a")
    assert only.exact and model.rows - before <= ROWS * len(only.grid)


def test_a_table_too_small_to_sample_is_not_interrupted(ex, model, slow):
    small, before = ex.on_rows(range(60)), model.rows
    [only] = successive_results(explain.partial_dependence_2d, small, "a", "c")
    assert model.rows - before == 60 * len(only.table)


def test_a_first_answer_that_fails_does_not_cost_the_last(ex, slow, monkeypatch, caplog):
    monkeypatch.setattr(progressive, "rounds", lambda *_: 1 / 0)
    [only] = successive_results(explain.partial_dependence, ex, "a")
    assert only.exact and "ZeroDivisionError" in caplog.text


def test_bad_input_gets_the_methods_own_error(ex, slow):
    with pytest.raises(explain.InputError, match="clusters"):
        list(successive_results(explain.partial_dependence, ex, "a", clusters=99))


@pytest.mark.parametrize("ratios", [False, True])
def test_first_contributions_lead_from_the_true_average_to_the_prediction(ex, data, ratios):
    predictions, weights = Model()(data), np.random.default_rng(2).lognormal(size=ROWS)
    ex, scale = ex.with_weights(weights), np.log if ratios else np.asarray
    answers = first_answers(explain.break_down, ex.in_ratios() if ratios else ex, OBS, seconds=60)
    first, average = next(answers).additive(), np.average(scale(predictions), weights=weights)
    assert first.baseline == pytest.approx(average)
    assert average + first.table["contribution"].sum() == pytest.approx(scale(ex.predict(OBS))[0])


def test_a_first_profile_keeps_every_level_and_all_rows_values(ex):
    first = next(first_answers(explain.ale, ex, "kind", seconds=60))
    assert sorted(first.table["x"]) == ["rare", "x", "y"]
    assert len(first.data) == ROWS > first.rows_used


@pytest.mark.parametrize(("method", "options"), CALLS[-3:])
def test_a_first_review_is_that_of_a_sample_of_the_cohort(ex, method, options):
    ex = ex.with_weights(np.random.default_rng(4).lognormal(size=ROWS)).where("a>-0.5")
    first, final = next(first_answers(method, ex, seconds=60, **options)), method(ex, **options)
    sample = ex.on_rows(ex.rows[sample_positions(len(ex.rows), 500, 0)])
    pd.testing.assert_frame_equal(first.table, method(sample, **options).table)
    assert (first.rows_used, final.rows_used) == (500, len(ex.rows))
    assert (first.rows_given, first.cohort) == (final.rows_given, final.cohort)


def test_a_first_search_keeps_to_the_users_rules(ex):
    rules = {"fixed": ["a"], "limits": {"c": (-3, -1), "b": "down"}}
    first = next(first_answers(explain.counterfactuals, ex, OBS, seconds=60, **rules))
    found = first.table
    assert len(found) and not first.exact
    assert (found["a"] == 1.5).all() and (found["c"] <= -1).all() and (found["b"] <= -1).all()


@pytest.mark.parametrize(
    ("method", "options", "column", "setting"),
    [
        (explain.break_down, {"obs": OBS}, "contribution", "weights"),
        (explain.oscillations, {"obs": OBS}, "importance", "cohort"),
        (explain.partial_dependence, {"variable": "a"}, "y", "weights"),
        (explain.ale, {"variable": "c"}, "y", "cohort"),
        (explain.local_dependence, {"variable": "c"}, "y", "plain"),
    ],
)
def test_the_margins_hold_the_final_result_and_are_not_padded(
    ex, clock, method, options, column, setting
):
    weights = np.random.default_rng(3).lognormal(size=ROWS) if setting == "weights" else None
    ex = ex.where("a>-0.5") if setting == "cohort" else ex.with_weights(weights)
    final, scores = method(ex, **options).table, []
    for seed in range(15):
        first = next(first_answers(method, ex, seconds=600, sample_seed=seed, **options))
        both = first.table.merge(final, on=final.columns[0]).query("std_error > 1e-9")
        scores += list((both[f"{column}_x"] - both[f"{column}_y"]).abs() / both["std_error"])
    assert len(scores) > 50
    assert np.mean(np.array(scores) <= 2) > 0.88 and np.median(scores) > 0.25


def _stages(clock, lengths, size):
    for length in lengths:
        for block in batches(length, size):
            clock.now += (block.stop - block.start) / 100


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return clock


def test_a_long_stage_is_foreseen_after_its_first_batch(clock):
    watch = Stopwatch(1)
    with pytest.raises(TooSlowError):
        watch.run(lambda: _stages(clock, [1000], 20))
    assert (clock.now, watch.expected) == pytest.approx((0.2, 10))


def test_many_short_stages_are_stopped_at_the_limit(clock):
    with pytest.raises(TooSlowError):
        Stopwatch(1).run(lambda: _stages(clock, itertools.repeat(15), 20))
    assert clock.now == pytest.approx(1.05)


def test_work_is_not_stopped_for_a_long_call_that_is_over(clock):
    Stopwatch(1).run(lambda: _stages(clock, [300, 1], 300))
    assert clock.now == pytest.approx(3.01)


def test_waiting_for_a_turn_does_not_count_and_progress_is_passed_on(clock):
    seen = []

    def wait(fraction):
        seen.append(fraction)
        clock.now += 5

    with watching(wait):
        watch = Stopwatch(1)
        watch.run(lambda: _stages(clock, [80], 20), show_progress=True)
    assert watch.seconds == pytest.approx(0.8) and seen == [0, 0.25, 0.5, 0.75]
