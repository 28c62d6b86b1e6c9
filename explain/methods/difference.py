"""The gap between two predictions, split by baseline Shapley (Sundararajan and Najmi 2020)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arguments import Observation
from ..arrays import Bools, Floats
from ..data.groups import Player
from ..data.reference import Reference
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Change, Difference, GroupSetting, Setting
from .helpers.attribution import as_reported, game_fields, setting_of
from .helpers.ranking import descending
from .shapley import shapley_steps

#: Up to this many differing variables, every mixture of the two is predicted.
MAX_MIXED = 16
#: Up to this many, that is quicker than setting up a fast path for the pair.
_FEW = 10


@with_progress_bar
def difference(ex: Explainer, obs: Observation, other: Observation, *, seed: int = 0) -> Difference:
    """Turn `other` into `obs` one variable at a time, and average each step over all orders.

    The table holds the variables in which the two differ, the largest contribution first. They add
    up to prediction − baseline, where the baseline is the prediction for `other`.
    """
    *_, last = difference_steps(ex, obs, other, seed=seed, preview=False)
    return last


def difference_steps(
    ex: Explainer, obs: Observation, other: Observation, *, seed: int = 0, preview: bool = True
) -> Iterator[Difference]:
    """Ever better answers, the last being that of `difference`."""
    x, start = ex.encode(obs), ex.encode(other)
    differs = (x != start) & ~(np.isnan(x) & np.isnan(start))
    differing = np.flatnonzero(ex.game.by_player(differs[None])[0])
    changed = [player for player in ex.players if differs[list(player.columns)].any()]
    prediction, baseline = ex.predict_row(x), ex.predict_row(start)
    # With both as reference rows, a fast path is verified on their mixtures. The observation
    # contributes nothing against itself, so the values come out halved.
    pair = ex.with_reference(Reference.of(np.vstack([x, start])), fast=len(differing) > _FEW)
    for step in shapley_steps(pair, obs, exact_rows=2**MAX_MIXED, seed=seed, preview=preview):
        halves = step.additive().table[["contribution", "std_error"]].to_numpy()
        values, errors = 2 * halves[differing].T
        order = descending(np.abs(values))
        players = [changed[j] for j in order]
        table = {
            "variable": [player.name for player in players],
            "value": pd.Series([setting_of(ex, p, x).value for p in players], dtype=object),
            "other": pd.Series([setting_of(ex, p, start).value for p in players], dtype=object),
            "contribution": as_reported(ex, values[order]),
            "std_error": errors[order],
        }
        shared = game_fields(pair, x, exact=step.exact, rows_used=2)
        shared.update(baseline=baseline, rows_given=2, rows_left_out=0)
        yield Difference(
            **shared,
            table=pd.DataFrame(table),
            terms=tuple((_change(ex, player, x, start, differs),) for player in players),
            prediction=prediction,
            samples=step.samples,
        )


def _change(ex: Explainer, player: Player, x: Floats, start: Floats, differs: Bools) -> Setting:
    """A variable's change, or a group with the members that change."""
    changes = [Change(ex.variables[j], x[j], start[j]) for j in player.columns if differs[j]]
    return GroupSetting.of(player.name, changes) if player.is_group else changes[0]
