"""The compiled loop for networks. Importing this module compiles it, or loads it."""

from ...arrays import Floats
from .jit import compiled


@compiled(
    "(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, :, ::1])",
    fastmath={"reassoc", "contract", "nnan", "nsz"},
)
def relu_curves(rest: Floats, along: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    """out[row, point] = bias + weights · max(rest[row] + along[point], 0), in one pass."""
    for row in range(len(rest)):
        for point in range(len(along)):
            for output in range(len(bias)):
                total = 0.0
                for unit in range(rest.shape[1]):
                    total += weights[output, unit] * max(rest[row, unit] + along[point, unit], 0.0)
                out[row, point, output] = total + bias[output]
