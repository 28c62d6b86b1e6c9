"""The compiled loops that walk trees without tables. They follow the rules of `tree_loops.py`."""

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ...arrays import Floats, Ints
from .loop_parts import FLOATS, FOREST, INT, MATRIX, below_cut, bit_count, goes_left, loop
from .nodes import Forest

#: Rows that go through one tree before the next, while it stays in the processor's cache.
_BLOCK_ROWS = 256


@loop(FOREST, MATRIX, FLOATS, FLOATS, MATRIX, INT, fastmath={"reassoc"})
def shapley(
    start: int,
    stop: int,
    forest: Forest,
    columns: Floats,
    weights: Floats,
    x: Floats,
    orders: Floats,
    variables: int,
) -> Floats:
    """Variables × outputs for one observation, times the weight of all reference rows.

    A row counts at a leaf only if it keeps to the way wherever the observation leaves it. So each
    node has a list of rows with their masks, and the child that the observation does not take gets
    only the rows that turn there. `columns` is features × rows.
    """
    nodes, values, categories, one = forest.nodes, forest.values, forest.categories, np.uint64(1)
    size, out = len(weights), np.zeros((variables, values.shape[1]))
    room = (forest.depth + 2) * size + 1
    rows, masks = np.empty(room, np.uint32), np.empty(room, np.uint64)
    gains, turns, path = np.empty(size), np.empty(size, np.bool_), np.empty(64, np.int64)
    # For each node that waits: itself, the range of its list, and the observation's mask.
    waiting = np.empty((forest.depth + 2, 4), np.uint64)
    for tree in range(start, stop):
        for row in range(size):
            rows[row], masks[row] = row, 0
        index, low, high = np.uint64(forest.starts[tree]), np.uint64(0), np.uint64(size)
        own, top = np.uint64(0), 0
        while True:
            node = nodes[index]
            if node.right >= 0 and low < high:
                path[node.slot], bit = node.variable, one << np.uint64(node.slot)
                feature, cut, missing_left = (
                    np.uint64(node.feature),
                    node.threshold,
                    node.missing_left,
                )
                left = goes_left(node, categories, x[feature])
                if node.category >= 0:
                    for place in range(low, high):
                        value = columns[feature, rows[place]]
                        turns[place - low] = goes_left(node, categories, value) != left
                elif missing_left:
                    for place in range(low, high):
                        turns[place - low] = (columns[feature, rows[place]] > cut) == left
                else:
                    for place in range(low, high):
                        turns[place - low] = (columns[feature, rows[place]] <= cut) != left
                end, kept = high, high
                if own & bit:
                    # The rows are on their own way here, so those that turn are gone for good.
                    kept = low
                    for place in range(low, high):
                        row, mask, turn = rows[place], masks[place], turns[place - low]
                        rows[end], masks[end], rows[kept], masks[kept] = row, mask, row, mask
                        end += np.uint64(turn)
                        kept += np.uint64(not turn)
                else:
                    for place in range(low, high):
                        mask, turn = masks[place], turns[place - low]
                        rows[end], masks[end] = rows[place], mask
                        end += np.uint64(turn & (mask & bit == 0))
                        masks[place] = mask | (bit * np.uint64(turn))
                near, far = index + one, np.uint64(node.right)
                near, far = (near, far) if left else (far, near)
                waiting[top, 0], waiting[top, 1], waiting[top, 2] = near, low, kept
                waiting[top, 3] = own
                index, low, high, own, top = far, high, end, own | bit, top + 1
                continue
            if low < high:
                away, loss, present = bit_count(own), 0.0, np.uint64(0)
                for place in range(low, high):
                    needed, weight = np.uint64(bit_count(masks[place])), weights[rows[place]]
                    gains[place - low] = weight * orders[away + 1, needed]
                    loss += weight * orders[away, needed + one]
                    present |= masks[place]
                present |= own
                while present:
                    slot, share = np.uint64(trailing_zeros(present)), -loss
                    present &= present - one
                    if not own >> slot & one:
                        share = 0.0
                        for place in range(low, high):
                            share += gains[place - low] if masks[place] >> slot & one else 0.0
                    for output in range(values.shape[1]):
                        out[path[slot], output] += share * values[index, output]
            if not top:
                break
            top -= 1
            index, low, high, own = (
                waiting[top, 0],
                waiting[top, 1],
                waiting[top, 2],
                waiting[top, 3],
            )
    return out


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
                        else goes_left(node, categories, value)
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
                                else goes_left(node, categories, value)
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
                                left = goes_left(node, categories, given[place, column, repeat])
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
