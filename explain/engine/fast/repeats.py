"""Shortcuts for raw predictors whose every row is dear: equal rows are worked out once."""

from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import Bools, Floats, Ints, Keys
from ...data.row_keys import cell_hashes, distinct, row_keys
from ...progress import batches
from .raw_predictor import BLOCK_CELLS, RawPredictor, Shuffler

#: From a variable, some rows' positions and those of the rows that give it, to rows × outputs.
Swapper = Callable[[int, Ints, Ints], Floats]


def variable_keys(predictor: RawPredictor, rows: Floats) -> Keys:
    """Variables × rows: the parts of the rows' keys."""
    keys = np.zeros((predictor.variables, len(rows)), np.uint64)
    hashes = cell_hashes(np.ascontiguousarray(rows))
    for feature, owner in enumerate(predictor.owners):
        keys[owner] += hashes[:, feature]
    return keys


def predict_swapped(
    predictor: RawPredictor, rows: Floats, variable: int, takers: Ints, givers: Ints
) -> Floats:
    """What a `Swapper` gives, without a shortcut."""
    own, result = predictor.owners == variable, np.empty((len(takers), predictor.outputs))
    for block in batches(len(takers), BLOCK_CELLS // (8 * len(own))):
        mixed = rows[takers[block]]
        mixed[:, own] = rows[np.ix_(givers[block], own)]
        result[block] = predictor.predict(mixed)
    return result


def distinct_shuffler(predictor: RawPredictor, rows: Floats, swapped: Swapper) -> Shuffler:
    """This also gives equal rows equal results, which a matrix product does not promise."""
    parts = variable_keys(predictor, rows)
    keys = parts.sum(axis=0)
    holders, _ = distinct(keys)
    known_keys, known = keys[holders], predictor.predict(rows[holders])

    def shuffled(orders: Ints, variables: range) -> Floats:
        result = np.empty((len(variables), orders.size, predictor.outputs))
        for j, out in zip(variables, result, strict=True):
            mixed = (keys - parts[j] + parts[j][orders]).ravel()
            # Keys are numbered as they first appear, so the known ones keep their places.
            holders, places = distinct(np.concatenate([known_keys, mixed]))
            new = holders[len(known) :] - len(known)
            made = swapped(j, new % len(rows), orders.ravel()[new])
            out[:] = np.concatenate([known, made])[places[len(known) :]]
        return result.reshape(len(variables), *orders.shape, -1)

    return shuffled


def distinct_hybrids(predictor: RawPredictor, x: Floats, rows: Floats, coalitions: Bools) -> Floats:
    """`predictor.hybrids`, by predicting the distinct ones."""
    count, ours = coalitions.shape[1], variable_keys(predictor, x[None]).T
    coalitions = np.broadcast_to(coalitions, (len(rows), *coalitions.shape[1:]))
    result = np.empty((len(rows), count, predictor.outputs))
    for block in batches(len(rows), BLOCK_CELLS // (count * len(x))):
        chosen, theirs = coalitions[block], variable_keys(predictor, rows[block]).T
        keys = np.einsum("rcv,rv->rc", chosen, ours - theirs) + theirs.sum(axis=1)[:, None]
        holders, places = distinct(keys.ravel())
        row, coalition = np.divmod(holders, count)
        mixed = rows[block][row]
        np.copyto(mixed, x, where=chosen[row, coalition].take(predictor.owners, axis=1))
        result[block] = predictor.predict(mixed)[places].reshape(*keys.shape, -1)
    return result


def distinct_others(rows: Floats, shares: Floats, columns: Sequence[int]) -> tuple[Ints, Floats]:
    """The positions of the rows that differ outside `columns`, and the share of each."""
    others = rows.copy()
    others[:, columns] = 0
    holders, places = distinct(row_keys(others))
    return holders, np.bincount(places, shares).astype(float)
