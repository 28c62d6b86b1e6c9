"""Thresholds, classes, deviances and bins, against scikit-learn, SciPy and brute force."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from whyboard import explain
from whyboard.explain import Explainer, InputError

ROWS = 300
rng = np.random.default_rng(0)
DATA = pd.DataFrame(rng.random((ROWS, 2)), columns=["a", "b"])
DATA["kind"] = rng.choice(["x", "y", "z"], ROWS)
YEARS, REPEATS = rng.uniform(0.1, 1, ROWS), rng.integers(1, 5, ROWS)
FLAG = (rng.random(ROWS) < DATA.a**4) * 1
CLAIMS = rng.poisson((0.2 + 2 * DATA.a) * YEARS)
AMOUNT = (0.2 + 2 * DATA.a) * rng.lognormal(0, 1, ROWS)
THREE = (3 * DATA.a + rng.normal(0, 0.7, ROWS)).clip(0, 2).astype(int)
OF_THREE = LogisticRegression().fit(DATA[["a", "b"]], THREE)


def chance(rows):
    return rows.a**4


def rate(rows):
    return 0.2 + 2 * rows.a


@pytest.mark.parametrize("target", [0, 1])
def test_each_threshold_has_the_measures_and_cost_of_its_decisions(target):
    ex = Explainer(chance, DATA, FLAG, target_class=target, weights=YEARS, threshold=0.123)
    result = explain.performance(ex, false_alarm_cost=2, miss_cost=7)
    table, y, counts = result.curves["threshold"], target == FLAG, YEARS / YEARS.mean()
    for line in table.itertuples():
        called = ex.predict(DATA) >= line.threshold
        hits = counts[called & y].sum()
        assert line.cost == approx(2 * counts[called & ~y].sum() + 7 * counts[y & ~called].sum())
        assert line.recall == approx(hits / counts[y].sum())
        assert line.flagged == approx(counts[called].sum() / ROWS)
        if called.any():
            assert line.precision == approx(hits / counts[called].sum())
    assert (result.present.threshold, result.cheapest.cost) == (0.123, table.cost.min())
    assert result.present.precision == approx(result.metrics["precision"])
    chosen = explain.performance(ex, threshold=result.cheapest.threshold, miss_cost=3.5)
    assert (chosen.cheapest.present, chosen.saving_p_value) == (True, 1)


def test_each_class_has_its_own_measures():
    result = explain.performance(Explainer(OF_THREE, DATA, THREE))
    chances = OF_THREE.predict_proba(DATA[["a", "b"]])
    for label in range(3):
        y, called = label == THREE, chances.argmax(axis=1) == label
        assert list(result.by_class.loc[str(label), ["auc", "average_precision", "f1"]]) == approx(
            [
                metrics.roc_auc_score(y, chances[:, label]),
                metrics.average_precision_score(y, chances[:, label]),
                metrics.f1_score(y, called),
            ]
        )
    assert np.isnan(result.present.threshold)
    assert result.present.recall == approx(result.by_class.recall["2"])


def test_the_roc_curve_is_computed_once(monkeypatch):
    calls, real = [], metrics.roc_curve
    monkeypatch.setattr(metrics, "roc_curve", lambda *a, **k: calls.append(1) or real(*a, **k))
    explain.performance(Explainer(chance, DATA, FLAG))
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("loss", "power"), [("poisson", 1), ("gamma", 2), ("tweedie", 1.5), ("tweedie:2.5", 2.5)]
)
def test_deviances_are_scikit_learns(loss, power):
    ex = Explainer(rate, DATA, AMOUNT, exposure=YEARS)
    wanted = metrics.mean_tweedie_deviance(
        AMOUNT / YEARS, rate(DATA), sample_weight=YEARS, power=power
    )
    found = explain.performance(ex, power=power).metrics
    assert found[f"{loss.split(':')[0]}_deviance"] == approx(wanted)
    assert explain.importance(ex, loss, 1).full_loss == approx(wanted)


def test_with_exposure_poisson_deviance_ranks_and_totals_are_of_the_target():
    ex = Explainer(rate, DATA, CLAIMS, exposure=YEARS)
    result = explain.performance(ex)
    assert result.fold_losses.mean() == approx(result.metrics["poisson_deviance"])
    assert explain.importance(ex, repeats=1).full_loss == approx(result.fold_losses.mean())
    assert result.metrics["total_actual"] == approx(CLAIMS.sum())
    assert result.metrics["total_predicted"] == approx(rate(DATA) @ YEARS)
    assert "gamma_deviance" not in result.metrics


@pytest.mark.parametrize(
    ("y", "useful"),
    [
        (DATA.a + 1, ()),
        (AMOUNT - 1, ()),
        (CLAIMS, ("poisson_deviance",)),
        (AMOUNT, ("gamma_deviance",)),
        ((CLAIMS * (AMOUNT + 1) * 100).round(), ("tweedie_deviance",)),
    ],
)
def test_a_deviance_is_of_use_where_the_target_looks_like_its_distribution(y, useful):
    assert explain.performance(Explainer(rate, DATA, y)).deviances == useful


@pytest.mark.parametrize(
    ("method", "model", "options", "message"),
    [
        (explain.performance, rate, {"power": 0.5}, "from 1 to 3"),
        (explain.performance, rate, {"miss_cost": -1}, "miss_cost must be"),
        (explain.performance, rate, {"false_alarm_cost": "a"}, "false_alarm_cost must be"),
        (explain.performance, rate, {"miss_cost": 0, "false_alarm_cost": 0}, "Both mistakes"),
        (explain.importance, rate, {"loss": "gamma"}, "a target above 0"),
        (explain.importance, lambda f: f.a - 0.5, {"loss": "tweedie"}, "predictions above 0"),
    ],
)
def test_what_is_not_defined_is_refused(method, model, options, message):
    with pytest.raises(InputError, match=message):
        method(Explainer(model, DATA, CLAIMS), **options)


def test_shares_have_clopper_and_pearsons_intervals_and_ranks_the_rank_sum_test():
    result = explain.performance(Explainer(lambda f: f.b.round(1), DATA, FLAG), variable="kind")
    for line in result.curves["expected"].itertuples():
        flags = FLAG[DATA.kind == line.values]
        assert (line.low, line.high) == approx(
            tuple(stats.binomtest(flags.sum(), len(flags)).proportion_ci())
        )
    scores = DATA.b.round(1)
    ranks = stats.mannwhitneyu(scores[FLAG == 1], scores[FLAG == 0], False, "greater")
    assert result.skill_p_value == approx(ranks.pvalue, rel=0.02)


def test_the_bias_of_numbers_has_students_test():
    y = DATA.a + DATA.b - 0.47
    found = explain.performance(Explainer(lambda f: f.a, DATA, y)).bias_p_value
    assert found == approx(stats.ttest_1samp(y - DATA.a, 0).pvalue)


def test_bins_hold_equal_exposure_and_the_totals_of_their_rows():
    result = explain.performance(Explainer(rate, DATA, CLAIMS, exposure=YEARS), variable="kind")
    assert list(result.curves["lift"].exposure) == approx([YEARS.sum() / 10] * 10, abs=1)
    sums = pd.DataFrame({"y": CLAIMS, "fit": rate(DATA) * YEARS}).groupby(DATA.kind).sum()
    table = result.curves["expected"].set_index("values")
    assert dict(table.actual * table.exposure) == approx(dict(sums.y))
    assert dict(table.predicted * table.exposure) == approx(dict(sums.fit))


@pytest.mark.parametrize(
    ("model", "y", "exposure"),
    [
        (chance, FLAG, None),
        (OF_THREE, THREE, None),
        (rate, AMOUNT, None),
        (rate, AMOUNT - 1, None),
        (rate, CLAIMS, "years"),
    ],
)
def test_whole_weights_give_the_numbers_of_repeated_rows(model, y, exposure):
    table = DATA.assign(y=y, years=YEARS)
    weighted, repeated = (
        explain.performance(Explainer(model, rows, "y", exposure=exposure, **more), variable="b")
        for rows, more in [
            (table, {"weights": REPEATS}),
            (table.loc[table.index.repeat(REPEATS)], {}),
        ]
    )
    assert weighted.metrics == approx(repeated.metrics)
    for name, curve in repeated.curves.items():
        pd.testing.assert_frame_equal(weighted.curves[name], curve, check_dtype=False)
    for name in "bias_p_value", "saving_p_value", "guess_error", "repeated_rows":
        assert getattr(weighted, name) == approx(getattr(repeated, name))
    if repeated.confusion is not None:
        assert weighted.confusion.equals(repeated.confusion)
        assert weighted.skill_p_value == approx(repeated.skill_p_value)


def test_noise_depends_neither_on_the_unit_of_exposure_nor_on_the_size_of_survey_weights():
    def p_values(model, y, **weighting):
        result = explain.performance(Explainer(model, DATA, y, **weighting), variable="b")
        bins = [*result.curves["lift"].p_value, *result.curves["expected"].p_value]
        return [*bins, result.bias_p_value, result.skill_p_value, result.saving_p_value]

    days = (365 * YEARS).round()
    assert p_values(lambda f: rate(f) / 365, CLAIMS, exposure=days) == approx(
        p_values(rate, CLAIMS, exposure=days / 365)
    )
    assert p_values(chance, FLAG, weights=5000 * YEARS) == approx(
        p_values(chance, FLAG, weights=YEARS)
    )


@pytest.mark.parametrize("rows", [12, 40, ROWS])
def test_aggregated_thresholds_and_bins_are_five_rows_apart(rows):
    ex = Explainer(chance, DATA[:rows], FLAG[:rows], threshold=0.123)
    result = explain.aggregated(explain.performance, ex, variable="b", miss_cost=4)
    steps = np.diff(np.unique((result.curves["threshold"].flagged * rows).round()))
    sizes = [*result.curves["lift"].rows, *result.curves["expected"].rows]
    assert min(*steps, *sizes) >= 5
    whole = explain.performance(ex, miss_cost=4)
    assert result.present.cost == whole.present.cost
    assert whole.cheapest.cost <= result.cheapest.cost <= whole.cheapest.cost + 4 * 4
