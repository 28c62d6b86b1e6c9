"""Exact Shapley values of many observations at once, for few variables.

For each coalition, the distinct values that the observations have on it are crossed with the
distinct values that the reference rows have off it.
"""

import numpy as np

from ...arrays import Floats, Ints
from ...data.row_keys import cell_hashes, distinct
from ..engine import Engine
from .coalitions import every_coalition, shapley_from


def shapley_values(engine: Engine, rows: Floats, outputs: slice) -> Floats:
    """Rows × variables × outputs."""
    width, reference = rows.shape[1], engine.distinct
    coalitions = every_coalition(width)
    own_hashes, their_hashes = cell_hashes(rows), cell_hashes(np.ascontiguousarray(reference))
    ours = [distinct(own_hashes[:, coalition].sum(axis=1)) for coalition in coalitions]
    theirs = [distinct(their_hashes[:, ~coalition].sum(axis=1)) for coalition in coalitions]
    shapes = np.array([(len(a[0]), len(b[0])) for a, b in zip(ours, theirs, strict=True)])
    starts = np.concatenate([[0], np.cumsum(shapes.prod(axis=1))])
    firsts = np.cumsum(shapes, axis=0) - shapes
    own_rows, their_rows = (np.concatenate([part[0] for part in side]) for side in (ours, theirs))

    def build(positions: Ints) -> Floats:
        which = np.searchsorted(starts, positions, "right") - 1
        own, their = np.divmod(positions - starts[which], shapes[which, 1])
        own, their = own_rows[firsts[which, 0] + own], their_rows[firsts[which, 1] + their]
        return np.where(coalitions[which], rows[own], reference[their])

    predictions = engine.predict_built(int(starts[-1]), build, outputs)
    values = np.empty((2**width, len(rows), predictions.shape[1]))
    for which, shape in enumerate(shapes):
        crossed = predictions[starts[which] : starts[which + 1]].reshape(*shape, -1)
        values[which] = (np.bincount(theirs[which][1], engine.weights) @ crossed)[ours[which][1]]
    return shapley_from(values).swapaxes(0, 1)
