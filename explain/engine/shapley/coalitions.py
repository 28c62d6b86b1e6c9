"""All coalitions of a few players, and the Shapley values that follow from their worths."""

import math
from functools import cache

import numpy as np

from ...arrays import Bools, Floats, Ints


@cache
def every_coalition(width: int) -> Bools:
    """Coalitions × players. Coalition i holds player j if bit j of i is set."""
    return (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(bool)


def coalition_sizes(coalitions: Ints) -> Ints:
    """The number of set bits in each, of up to 32. NumPy counts them itself only from 2.0 on."""
    sizes = _sizes_of_16_players()
    return sizes[coalitions & 0xFFFF] + sizes[coalitions >> 16]


@cache
def _sizes_of_16_players() -> Ints:
    return np.fromiter(map(int.bit_count, range(2**16)), np.uint8)


def shapley_from(worths: Floats) -> Floats:
    """From worths whose first axis is `every_coalition`, values whose first is the players."""
    width = len(worths).bit_length() - 1
    by_size = np.array([1 / (width * math.comb(width - 1, size)) for size in range(width)])
    weights = by_size[coalition_sizes(np.arange(len(worths) // 2))]
    values = np.empty((width, worths[0].size))
    for j in range(width):
        pairs = worths.reshape(-1, 2, 2**j, worths[0].size)
        values[j] = weights @ (pairs[:, 1] - pairs[:, 0]).reshape(len(weights), -1)
    return values.reshape(width, *worths.shape[1:])
