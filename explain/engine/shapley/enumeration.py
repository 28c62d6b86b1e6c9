"""Exact Shapley values from v(S) for every coalition S.

A tree or additive path predicts hybrid rows without building them. That is some twenty times
cheaper than telling them apart, so it beats the lattice unless nearly all of them are repeats.
"""

import math

import numpy as np

from ...arrays import Floats
from ...data.row_keys import cell_hashes
from ...progress import batches
from .coalitions import shapley_from
from .game import Game

_MAX_PLAYERS = 16
#: Coalitions × classes, which are held a few times over.
_MAX_WORTHS = 3_000_000
_MAX_REPEATS = 20
#: Beside the largest v(S), a value this small is the rounding of a sum.
_NOISE = 1e-14


def is_efficient(game: Game, x: Floats) -> bool:
    """Whether the coalitions fit in memory, and their hybrid rows are not nearly all repeats."""
    if game.players > _MAX_PLAYERS or 2**game.players * game.engine.outputs > _MAX_WORTHS:
        return False
    # Two upper bounds on the distinct hybrid rows.
    by_row = np.exp2(game.differs(x).sum(axis=1)).sum()
    values = game.by_player(cell_hashes(np.ascontiguousarray(np.vstack([game.reference.codes, x]))))
    by_value = math.prod(len(np.unique(column)) for column in values.T)
    return bool(game.hybrid_rows <= _MAX_REPEATS * min(by_row, by_value))


def shapley(game: Game, rows: Floats) -> Floats:
    """Rows × players. The game must have a fast path for these rows."""
    return np.array([_one_row(game, rows[step.start]) for step in batches(len(rows), 1)])


def _one_row(game: Game, x: Floats) -> Floats:
    def compute(outputs: slice) -> Floats:
        worths = game.all_values(x)
        values = shapley_from(worths)
        return np.where(np.abs(values) < _NOISE * np.abs(worths).max(), 0, values)[:, outputs]

    return game.cached(("enumerated", x.tobytes()), game.players, compute)
