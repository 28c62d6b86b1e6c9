"""Why the order of the steps matters, and Shapley's average over orders."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ..examples import titanic
from ..explainer import Explainer
from ..methods.break_down import break_down
from ..methods.shapley import shapley
from ..results import BreakDown, Shapley

POINT = {"x1": 0.75, "x2": 0.65}
PLAYERS = "ABC"


@dataclass(frozen=True)
class Stepping:
    rows: pd.DataFrame
    #: The points whose predictions are averaged after this many steps.
    steps: int
    points: pd.DataFrame
    chosen: BreakDown
    swapped: BreakDown

    @property
    def impossible(self) -> np.ndarray:
        return (self.points["x2"] > self.points["x1"]).to_numpy()


def stepping(first: str, steps: int) -> Stepping:
    """The break-down of m = 100 x₁x₂ on rows with 0 ≤ x₂ ≤ x₁ ≤ 1, part of the way."""
    drawn = np.sort(np.random.default_rng(0).random((200, 2)))
    rows = pd.DataFrame({"x1": drawn[:, 1], "x2": drawn[:, 0]})
    labels = {"x1": "x₁", "x2": "x₂"}
    ex = Explainer(lambda r: 100 * r["x1"] * r["x2"], rows, label="100 x₁ x₂", labels=labels)
    order = sorted(POINT, key=lambda name: name != first)
    points = rows.assign(**{name: POINT[name] for name in order[:steps]})
    return Stepping(rows, steps, points, *(break_down(ex, POINT, o) for o in (order, order[::-1])))


def game(**scores: float) -> Shapley:
    """The shares of three players, given the score of each team, named as in "AC"."""

    def score(teams: pd.DataFrame) -> list[float]:
        names = ("".join(p for p in PLAYERS if team[p]) for _, team in teams.iterrows())
        return [scores[name] if name else 0 for name in names]

    nobody = pd.DataFrame([dict.fromkeys(PLAYERS, 0)])
    return shapley(Explainer(score, nobody), dict.fromkeys(PLAYERS, 1), by_order=True)


@dataclass(frozen=True)
class Sampling:
    exact: Shapley
    #: After each sampled order, the mean contributions so far.
    running: pd.DataFrame


def sampling(orders: int) -> Sampling:
    """Kate's Shapley values in the forest, estimated from orders drawn at random."""
    exact = _kate()
    assert exact.by_order is not None
    drawn = exact.by_order.sample(frac=1, random_state=3).head(orders)
    return Sampling(exact, drawn.expanding().mean().reset_index(drop=True))


@cache
def _kate() -> Shapley:
    return shapley(titanic.load().explainer("rf"), titanic.KATE, by_order=True)
