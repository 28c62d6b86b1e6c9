"""Performance's judgements are passed on noise one time in twenty at most, and on real effects."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from whyboard import explain
from whyboard.components.formatting.labelled_result import LabelledResult
from whyboard.components.sentences import quality
from whyboard.explain import Explainer

RUNS, ROWS = 30, 600
#: With a true rate of 5%, more than this many of the runs would come up once in a hundred seeds.
ALLOWED = stats.binom.ppf(0.99, RUNS, 0.05)
#: For each judgement: its sentence, and whether that passes it.
JUDGEMENTS = {
    "ranked": (quality.table, lambda text: "best" in text),
    "total": (quality.table, lambda text: "beyond noise" in text),
    "roc": (quality.roc, lambda text: "not clearly" not in text),
    "precision": (quality.precision_recall, lambda text: "not clearly" not in text),
    "fit": (quality.predicted_against_actual, lambda text: "account" in text),
    "lift": (quality.lift, lambda text: "rises" in text),
    "calibration": (quality.calibration, lambda text: "within noise" not in text),
    "errors": (quality.residuals_against, lambda text: "Where" in text),
    "expected": (quality.expected, lambda text: "Where" in text),
    "saving": (quality.threshold, lambda text: "real saving" in text),
}
#: The mean outcome, and how outcomes are drawn from their means and exposures.
KINDS = {
    "balanced": (0.5, lambda rng, mean, _: (rng.random(len(mean)) < mean) * 1),
    "rare": (0.05, lambda rng, mean, _: (rng.random(len(mean)) < mean) * 1),
    "skewed": (0.5, lambda rng, mean, _: mean + 0.5 * rng.exponential(size=len(mean)) - 0.5),
    "amounts": (20, lambda rng, mean, _: mean * rng.exponential(size=len(mean))),
    "claims": (0.2, lambda rng, mean, years: rng.poisson(mean * years)),
    "losses": (2e2, lambda rng, mean, years: rng.gamma(rng.poisson(mean * years / 1e3), 1e3)),
}
WITH_EXPOSURE = ("claims", "losses")
CASES = [(kind, False) for kind in KINDS] + [(kind, True) for kind in ("rare", "amounts")]


class Simulation:
    def __init__(self, kind, weighted, seed, rows=ROWS):
        self.kind, self.rng, (self.mean, self.draw) = kind, np.random.default_rng(seed), KINDS[kind]
        self.data = pd.DataFrame(self.rng.random((rows, 3)), columns=list("abc"))
        self.years = self.rng.uniform(0.05, 1, rows)
        self.weights = 500 * self.rng.lognormal(0, 1, rows) if weighted else None
        self.classes = kind in ("balanced", "rare")

    def model(self, column, slope=1.8, factor=1):
        return lambda rows: factor * self.mean * (1 + slope * (rows[column] - 0.5))

    def passed(self, names, truth, models, **options):
        """Which of these judgements are passed on models of outcomes that follow `truth`."""
        y, series = self.draw(self.rng, truth(self.data).to_numpy(), self.years), []
        for slot, model in enumerate(models):
            years = self.years if self.kind in WITH_EXPOSURE else None
            ex = Explainer(model, self.data, y, f"m{slot}", weights=self.weights, exposure=years)
            series.append(LabelledResult(explain.performance(ex, variable="b", **options), slot))
        return {name: JUDGEMENTS[name][1](JUDGEMENTS[name][0](series)) for name in names}

    @property
    def of_skill(self):
        return ["lift", *(["roc", "precision"] if self.classes else ["fit"])]

    @property
    def of_bias(self):
        more = ["calibration"] if self.classes else ["errors"]
        return ["expected", *more, *["total"] * (self.kind in WITH_EXPOSURE)]

    @property
    def break_even(self):
        """Costs at which a row of the mean chance may as well be flagged as not."""
        costs = {"false_alarm_cost": self.mean, "miss_cost": 1 - self.mean}
        return costs | {"threshold": self.mean} if self.classes else {}


@pytest.mark.parametrize(("kind", "weighted"), CASES)
def test_no_judgement_is_passed_on_noise_more_than_one_time_in_twenty(kind, weighted):
    runs = []
    for seed in range(RUNS):
        sim = Simulation(kind, weighted, seed)
        right, flat = sim.model("a"), sim.model("a", 0)
        # Barely sloped, so that it is no worse than the mean and noise can favour it.
        useless = sim.model("a", 0.01)
        runs.append(
            sim.passed(sim.of_bias, right, [right])
            | sim.passed(sim.of_skill, flat, [useless])
            | sim.passed(["ranked"], flat, [sim.model("b", 0.5), sim.model("c", 0.5)])
            | (sim.passed(["saving"], flat, [right], **sim.break_even) if sim.classes else {})
        )
    fired = pd.DataFrame(runs).sum()
    assert fired[fired > ALLOWED].to_dict() == {}


@pytest.mark.parametrize(("kind", "weighted"), CASES)
def test_every_judgement_is_passed_on_a_real_effect(kind, weighted):
    sim = Simulation(kind, weighted, 0, rows=8000)
    right, costs = sim.model("b"), sim.break_even | {"threshold": 0.001}
    passed = (
        sim.passed(sim.of_bias, right, [sim.model("a", factor=0.7)])
        | sim.passed(sim.of_skill, right, [right])
        | sim.passed(["ranked"], right, [right, sim.model("c")])
        | (sim.passed(["saving"], right, [right], **costs) if sim.classes else {})
    )
    assert [name for name, fired in passed.items() if not fired] == []


@pytest.mark.parametrize("weighted", [False, True])
def test_a_model_that_loses_only_on_rare_rows_is_not_ranked_above_its_equal(weighted):
    def loss(chance):
        return -0.05 * np.log(chance) - 0.95 * np.log1p(-chance)

    chances, ranked = (0.02, optimize.brentq(lambda c: loss(c) - loss(0.02), 0.05, 0.9)), 0
    for seed in range(RUNS):
        sim = Simulation("rare", weighted, seed)
        models = [sim.model("a", 0, chance / 0.05) for chance in chances]
        ranked += sim.passed(["ranked"], sim.model("a", 0), models)["ranked"]
    assert ranked <= ALLOWED
