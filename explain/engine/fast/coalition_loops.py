"""The compiled loop for a tree's hybrids under all coalitions. It follows `tree_loops.py`."""

import numpy as np

from ...arrays import Floats
from .loop_parts import CUBE, FOREST, INT, MATRIX, WORD, below_cut, bit_count, in_category, loop
from .nodes import Forest


@loop(FOREST, MATRIX, WORD[::1], INT, CUBE)
def every_hybrid(
    start: int,
    stop: int,
    forest: Forest,
    rows: Floats,
    turns: np.ndarray,
    variables: int,
    out: Floats,
) -> None:
    """Add to rows × coalitions × outputs. Coalition i follows `turns` on the variables in i's bits.

    Each row goes down each tree once. A leaf is reached by the coalitions that hold all of the
    variables `taken` and none of those `kept`. It is added to each of them or, if that is less
    work, to the Harsanyi dividends of `taken` with each part of `kept`, which are summed last.
    """
    nodes, values, categories, one = forest.nodes, forest.values, forest.categories, np.uint64(1)
    count, outputs = np.uint64(out.shape[1]), np.uint64(out.shape[2])
    waiting, dividends = np.empty((variables + 1, 3), np.uint64), np.empty(count * outputs)
    for row in range(start, stop):
        dividends[:] = 0
        for root in forest.starts[:-1]:
            index, taken, kept, top = np.uint64(root), np.uint64(0), np.uint64(0), 0
            while True:
                node = nodes[index]
                if node.right >= 0:
                    value = rows[row, np.uint64(node.feature)]
                    left = (
                        below_cut(node, value)
                        if node.category < 0
                        else in_category(node, categories, value)
                    )
                    bit, right = one << np.uint64(node.variable), np.uint64(node.right)
                    own = index + one if left else right
                    observed = index + one if turns[index] else right
                    waiting[top, 0], waiting[top, 1], waiting[top, 2] = own, taken, kept | bit
                    forks = (own != observed) & (not (taken | kept) & bit)
                    top, taken = top + forks, taken | bit * np.uint64(forks)
                    index = own if kept & bit else observed
                    continue
                free = (count - one) ^ taken ^ kept
                as_dividends = bit_count(kept) <= bit_count(free)
                whole = part = kept if as_dividends else free
                while True:
                    place, sign = taken | part, 1 - 2 * (bit_count(part) & 1)
                    for output in range(outputs):
                        if as_dividends:
                            dividends[place * outputs + output] += sign * values[index, output]
                        else:
                            out[row, place, output] += values[index, output]
                    if not part:
                        break
                    part = (part - one) & whole
                if not top:
                    break
                top -= 1
                index, taken, kept = waiting[top, 0], waiting[top, 1], waiting[top, 2]
        for variable in range(variables):
            size = outputs << np.uint64(variable)
            for first in range(np.uint64(0), count * outputs, size + size):
                for cell in range(first, first + size):
                    dividends[cell + size] += dividends[cell]
        for coalition in range(count):
            for output in range(outputs):
                out[row, coalition, output] += dividends[coalition * outputs + output]
