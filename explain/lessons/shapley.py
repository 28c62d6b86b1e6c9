"""Shapley values as an average over orders: in a game, and for Kate."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from ..examples import titanic
from ..explainer import Explainer
from ..methods.shapley import shapley
from ..results import Shapley

PLAYERS = "ABC"


def three_player_game(**scores: float) -> Shapley:
    """The shares of three players, given the score of each team, named as in "AC"."""

    def score(teams: pd.DataFrame) -> list[float]:
        names = ("".join(p for p in PLAYERS if team[p]) for _, team in teams.iterrows())
        return [scores[name] if name else 0 for name in names]

    nobody = pd.DataFrame([dict.fromkeys(PLAYERS, 0)])
    return shapley(Explainer(score, nobody), dict.fromkeys(PLAYERS, 1), by_order=True)


@dataclass(frozen=True)
class SampledOrders:
    exact: Shapley
    #: After each sampled order, the mean contributions so far.
    running: pd.DataFrame


def sampled_orders(orders: int) -> SampledOrders:
    """Kate's Shapley values in the forest, estimated from orders drawn at random."""
    exact = _kate()
    assert exact.by_order is not None
    drawn = exact.by_order.sample(frac=1, random_state=3).head(orders)
    return SampledOrders(exact, drawn.expanding().mean().reset_index(drop=True))


@cache
def _kate() -> Shapley:
    return shapley(titanic.load().explainer("rf"), titanic.KATE, by_order=True)
