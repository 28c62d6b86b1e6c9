"""The types and the small steps that the compiled loops over trees share."""

from typing import Any

import numba
import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from .jit import compiled
from .nodes import NODE, Forest

INT, WORD = types.int64, types.uint64
INTS, FLOATS = INT[::1], types.float64[::1]
MATRIX, CUBE = types.float64[:, ::1], types.float64[:, :, ::1]
NODES = types.Array(numba.from_dtype(NODE), 1, "C")
FOREST = types.NamedTuple((NODES, INTS, MATRIX, types.boolean[:, ::1], INT), Forest)

helper = njit(inline="always", nogil=True)


def loop(*arguments: object, **options: Any) -> Any:
    """For a function of `start`, `stop` and arguments of these types."""
    return compiled((INT, INT, *arguments), **options)


@helper
def below_cut(node: Any, value: float) -> bool:
    """For a split on a number. Passing no array saves counting references, on every step."""
    return (value <= node.threshold) | (np.isnan(value) & node.missing_left)


@helper
def in_category(node: Any, categories: np.ndarray, value: float) -> bool:
    """For a split on levels, with no branch that a shuffled value would mispredict."""
    inside = (value >= 0) & (value < categories.shape[1])
    member = categories[np.uint64(node.category), np.uint64(value if inside else 0.0)]
    return (inside & member) | (np.isnan(value) & node.missing_left)


@helper
def goes_left(node: Any, categories: np.ndarray, value: float) -> bool:
    """The busiest loops make this choice themselves, so that no array is passed for a number."""
    return below_cut(node, value) if node.category < 0 else in_category(node, categories, value)


@helper
def count_below(ordered: np.ndarray, first: int, last: int, limit: float) -> int:
    """How many of `ordered[first:last]` are at most `limit`, with no branch that depends on it."""
    low, size = first, last - first
    while size > 1:
        half = size >> 1
        low, size = low + half * (ordered[np.uint64(low + half - 1)] <= limit), size - half
    return low - first + (size > 0 and ordered[np.uint64(low)] <= limit)


@intrinsic
def bit_count(typing_context: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), mask, INT)

    return INT(mask), generate
