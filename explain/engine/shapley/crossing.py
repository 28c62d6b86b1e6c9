"""Exact Shapley values of many observations at once, for few players.

For each coalition, the distinct values that the observations have on it are crossed with the
distinct values that the reference rows have off it.
"""

from functools import partial

import numpy as np

from ...arrays import Floats, Ints
from ...data.row_keys import cell_hashes, distinct
from ...progress import batches
from .coalitions import every_coalition, shapley_from
from .game import Game

#: Hybrid rows whose predictions may be held at once.
_HELD_ROWS = 8_000_000
#: Crossing pays on a fast path if it leaves at most this share of the hybrid rows to predict.
_MAX_SHARE = 0.1


def saves_rows(game: Game, rows: Floats) -> bool:
    """Whether values repeat enough for it to pay, going by some of the rows and coalitions."""
    chosen = game.by_column(np.random.default_rng(0).random((16, game.players)) < 0.5)
    ours, theirs = (
        cell_hashes(np.ascontiguousarray(r)) for r in (rows[:500], game.reference.codes)
    )
    sizes = [
        len(np.unique(ours[:, held].sum(axis=1))) * len(np.unique(theirs[:, ~held].sum(axis=1)))
        for held in chosen
    ]
    return bool(np.mean(sizes) <= _MAX_SHARE * len(ours) * len(theirs))


def shapley(game: Game, rows: Floats) -> Floats:
    """Rows × players."""
    parts = []
    for block in batches(len(rows), _HELD_ROWS // game.hybrid_rows):
        size = min(len(rows[block]) * game.hybrid_rows, _HELD_ROWS) // 2
        key = ("crossed", rows[block].tobytes())
        parts.append(game.cached(key, size, partial(_crossed, game, rows[block])))
    return np.concatenate(parts)


def _crossed(game: Game, rows: Floats, outputs: slice) -> Floats:
    engine, reference = game.engine, game.reference.codes
    coalitions = game.by_column(every_coalition(game.players))
    our_hashes, their_hashes = cell_hashes(rows), cell_hashes(np.ascontiguousarray(reference))
    ours = [distinct(our_hashes[:, coalition].sum(axis=1)) for coalition in coalitions]
    theirs = [distinct(their_hashes[:, ~coalition].sum(axis=1)) for coalition in coalitions]
    shapes = np.array([(len(a[0]), len(b[0])) for a, b in zip(ours, theirs, strict=True)])
    starts = np.concatenate([[0], np.cumsum(shapes.prod(axis=1))])
    firsts = np.cumsum(shapes, axis=0) - shapes
    our_rows, their_rows = (np.concatenate([part[0] for part in side]) for side in (ours, theirs))

    def build(positions: Ints) -> Floats:
        which = np.searchsorted(starts, positions, "right") - 1
        our, their = np.divmod(positions - starts[which], shapes[which, 1])
        our, their = our_rows[firsts[which, 0] + our], their_rows[firsts[which, 1] + their]
        return np.where(coalitions[which], rows[our], reference[their])

    predictions = engine.predict_built(int(starts[-1]), build, outputs)
    values = np.empty((len(coalitions), len(rows), predictions.shape[1]))
    for which, shape in enumerate(shapes):
        crossed = predictions[starts[which] : starts[which + 1]].reshape(*shape, -1)
        shares = np.bincount(theirs[which][1], game.reference.weights.shares)
        values[which] = (shares @ crossed)[ours[which][1]]
    return shapley_from(values).swapaxes(0, 1)
