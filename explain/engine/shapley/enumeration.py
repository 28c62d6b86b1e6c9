"""Exact Shapley values from v(S) for every coalition S.

A tree or additive path predicts hybrid rows without building them. That is some twenty times
cheaper than telling them apart, so it beats the lattice unless nearly all of them are repeats.
"""

import math

import numpy as np

from ...arrays import Floats
from ..engine import Engine
from .coalitions import every_coalition, shapley_from

_MAX_VARIABLES = 16
#: Coalitions × classes, which are held a few times over.
_MAX_WORTHS = 3_000_000
_MAX_REPEATS = 20
#: Beside the largest v(S), a value this small is the rounding of a sum.
_NOISE = 1e-14


def hybrid_count(engine: Engine) -> int:
    return 2 ** engine.distinct.shape[1] * len(engine.distinct)


def suits(engine: Engine, x: Floats, limit: int) -> bool:
    """Whether this is the quickest exact way, and takes no more than `limit` hybrid rows."""
    path, count = engine.path(x), hybrid_count(engine)
    small = len(x) <= _MAX_VARIABLES and 2 ** len(x) * engine.outputs <= _MAX_WORTHS
    if path is None or path.name == "kernel" or not small or count > limit:
        return False
    # Two upper bounds on the distinct hybrid rows.
    by_row = np.exp2((engine.distinct != x).sum(axis=1)).sum()
    by_value = math.prod(len(np.unique(codes)) for codes in np.vstack([engine.distinct, x]).T)
    return bool(count <= _MAX_REPEATS * min(by_row, by_value))


def shapley(engine: Engine, x: Floats, output: int) -> Floats:
    def compute() -> Floats:
        path = engine.path(x)
        assert path is not None
        worths = path.coalition_values(x, every_coalition(len(x)))
        values = shapley_from(worths)
        return np.where(np.abs(values) < _NOISE * np.abs(worths).max(), 0, values)

    return engine.remember(("enumerated", x.tobytes()), compute)[:, output]
