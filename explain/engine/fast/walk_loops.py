"""The compiled loop that shuffles variables in trees. It follows the rules of `tree_loops.py`."""

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ...arrays import Floats, Ints
from .loop_parts import FOREST, INT, MATRIX, below_cut, in_category, loop
from .nodes import Forest

#: Rows that go through one tree before the next, while it stays in the processor's cache.
_BLOCK_ROWS = 256


@loop(FOREST, MATRIX, INT[:, ::1], INT, INT, types.float64[:, :, :, ::1])
def shuffled(
    start: int,
    stop: int,
    forest: Forest,
    rows: Floats,
    donors: Ints,
    first: int,
    variables: int,
    out: Floats,
) -> None:
    """Fill rows × variables × repeats × outputs with the change that each shuffle makes.

    `donors` is rows × repeats, of which there are at most 63, and the variables are those from
    `first` on. A row goes down each tree once. Where a shuffled value first turns the other way,
    only those repeats go down the other side, together as the bits of one word.
    """
    nodes, values, categories, one = forest.nodes, forest.values, forest.categories, np.uint64(1)
    count, repeats, outputs = out.shape[1], np.uint64(out.shape[2]), out.shape[3]
    given = np.empty((_BLOCK_ROWS, rows.shape[1], out.shape[2]))
    # For each variable, the repeats that have left the row's way already.
    way, gone = np.empty(forest.depth + 1, np.uint64), np.zeros(variables, np.uint64)
    waiting, sets = np.empty(forest.depth + 2, np.uint64), np.empty(forest.depth + 2, np.uint64)
    for block in range(start, stop, _BLOCK_ROWS):
        end = min(block + _BLOCK_ROWS, stop)
        for row in range(block, end):
            for repeat in range(repeats):
                for feature in range(rows.shape[1]):
                    given[row - block, feature, repeat] = rows[donors[row, repeat], feature]
        for root in forest.starts[:-1]:
            for row in range(np.uint64(block), np.uint64(end)):
                place, leaf, depth = row - np.uint64(block), np.uint64(root), 0
                while nodes[leaf].right >= 0:
                    node, way[depth], depth = nodes[leaf], leaf, depth + 1
                    value = rows[row, np.uint64(node.feature)]
                    left = (
                        below_cut(node, value)
                        if node.category < 0
                        else in_category(node, categories, value)
                    )
                    leaf = leaf + one if left else np.uint64(node.right)
                way[depth] = leaf
                for step in range(depth):
                    index = way[step]
                    variable = nodes[index].variable
                    slot = np.uint64(variable - first)
                    if slot >= count:
                        continue
                    here, top, at_fork = ((one << repeats) - one) & ~gone[variable], 0, True
                    while here:
                        node = nodes[index]
                        if node.right < 0:
                            while here:
                                arrived, here = trailing_zeros(here), here & (here - one)
                                for output in range(outputs):
                                    change = values[index, output] - values[leaf, output]
                                    out[row, slot, arrived, output] += change
                            if top:
                                top -= 1
                                index, here = waiting[top], sets[top]
                            continue
                        column = np.uint64(node.feature)
                        if node.variable != variable:
                            value = rows[row, column]
                            left = (
                                below_cut(node, value)
                                if node.category < 0
                                else in_category(node, categories, value)
                            )
                            index = index + one if left else np.uint64(node.right)
                            continue
                        lefts = np.uint64(0)
                        if node.category < 0:
                            for repeat in range(repeats):
                                left = below_cut(node, given[place, column, repeat])
                                lefts |= np.uint64(left) << np.uint64(repeat)
                        else:
                            for repeat in range(repeats):
                                left = in_category(node, categories, given[place, column, repeat])
                                lefts |= np.uint64(left) << np.uint64(repeat)
                        lefts &= here
                        if at_fork:
                            at_fork, own_left = False, way[step + 1] == index + one
                            here = here ^ lefts if own_left else lefts
                            index = np.uint64(node.right) if own_left else index + one
                            gone[variable] |= here
                        elif lefts:
                            waiting[top], sets[top] = node.right, here ^ lefts
                            top += int(lefts != here)
                            index, here = index + one, lefts
                        else:
                            index = np.uint64(node.right)
                for passed in range(depth):
                    gone[nodes[way[passed]].variable] = 0
