"""The compiled loop for networks. Importing this module compiles it, or loads it."""

import numpy as np

from ...arrays import Floats
from .jit import compiled


@compiled(
    "(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, :, ::1])",
    fastmath={"reassoc", "contract", "nnan", "nsz"},
)
def relu_curves(rest: Floats, along: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    """out[row, point] = bias + weights · max(rest[row] + along[:, point], 0), in one pass.

    For any one row, many units are off at every point, and those are passed over.
    """
    highest = np.array([terms.max() for terms in along])
    on, totals = np.empty(len(along), np.uint64), np.empty(along.shape[1])
    for row in range(len(rest)):
        count = 0
        for unit in range(len(along)):
            on[count] = unit
            count += rest[row, unit] + highest[unit] > 0
        for output in range(len(bias)):
            totals[:] = bias[output]
            for unit in on[:count]:
                weight, own = weights[output, unit], rest[row, unit]
                for point in range(len(totals)):
                    totals[point] += weight * max(own + along[unit, point], 0.0)
            for point in range(len(totals)):
                out[row, point, output] = totals[point]
