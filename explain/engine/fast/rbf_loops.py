"""The compiled loop for kernel machines. Importing this module compiles it, or loads it."""

import numpy as np

from ...arrays import Floats, Ints
from .jit import compiled

_SIGNATURE = (
    "(i8, i8, f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[::1], i8[::1], i8, f8[::1], f8[::1])"
)


@compiled(_SIGNATURE)
def product_shapley(
    start: int,
    stop: int,
    observed: Floats,
    rows: Floats,
    weights: Floats,
    vectors: Floats,
    alphas: Floats,
    owners: Ints,
    variables: int,
    points: Floats,
    point_weights: Floats,
) -> Floats:
    """φ_j = Σ α ∫ (a_j − b_j) Π (t a_k + (1 − t) b_k) dt over k ≠ j, averaged over the rows.

    a and b are the kernel's factors for the observation and for a reference row.
    """
    out, size = np.zeros(variables), len(rows)
    ours, theirs = np.empty(variables), np.empty((variables, size))
    before, after = np.empty((variables + 1, size)), np.empty(size)
    for vector in range(start, stop):
        ours[:], theirs[:] = 0, 0
        for feature, owner in enumerate(owners):
            ours[owner] -= (observed[feature] - vectors[vector, feature]) ** 2
            for row in range(size):
                theirs[owner, row] -= (rows[row, feature] - vectors[vector, feature]) ** 2
        np.exp(ours, ours)
        np.exp(theirs, theirs)
        for point, t in enumerate(points):
            before[0], after[:] = weights, 1
            for j in range(variables):
                for row in range(size):
                    before[j + 1, row] = before[j, row] * (t * ours[j] + (1 - t) * theirs[j, row])
            for j in range(variables - 1, -1, -1):
                total = 0.0
                for row in range(size):
                    total += (ours[j] - theirs[j, row]) * before[j, row] * after[row]
                    after[row] *= t * ours[j] + (1 - t) * theirs[j, row]
                out[j] += alphas[vector] * point_weights[point] * total
    return out
