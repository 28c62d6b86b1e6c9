"""The compiled loops over trees. Nothing here checks a bound: `trees.py` has done that.

Each loop works on the items from `start` to `stop` and releases the GIL. Importing this module
compiles them all, or loads them from Numba's cache.

Nodes are in preorder, so a node's left child is the next node. On the way to a node, each variable
that is split on has a *slot*, and a row's *mask* has that bit set if the row leaves the way there.
"""

from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ...arrays import Floats, Ints
from .loop_parts import (
    CUBE,
    FLOATS,
    FOREST,
    INT,
    INTS,
    MATRIX,
    NODES,
    WORD,
    below_cut,
    goes_left,
    helper,
    in_category,
    loop,
)
from .nodes import Forest

_BATCH_ROWS, _SPLIT_ROWS = 16, 4096


#: A model's own arrays, which may be columns of a table.
_INTS, _FLOATS, _BYTES = (
    types.Array(kind, 1, "A", readonly=True) for kind in (INT, types.float64, types.uint8)
)


@loop(INTS, _INTS, _INTS, _INTS, _INTS, INT, INT, INTS)
def count_nodes(
    start: int,
    stop: int,
    roots: Ints,
    lefts: Ints,
    rights: Ints,
    feature: Ints,
    category: Ints,
    features: int,
    level_sets: int,
    out: Ints,
) -> None:
    """The nodes that each tree's root leads to, or 0 if one of them is malformed.

    Children come later in their own tree and have one parent each, so there is no cycle.
    """
    for tree in range(start, stop):
        root, size = roots[tree], roots[tree + 1] - roots[tree]
        reached, count = np.zeros(size, np.bool_), 1
        reached[0] = True
        for place in range(size):
            index = np.uint64(root + place)
            left, right = lefts[index], rights[index]
            if left < 0 or not reached[place]:
                continue
            if not (
                place < min(left, right) < max(left, right) < size
                and not (reached[left] or reached[right])
                and 0 <= feature[index] < features
                and -1 <= category[index] < level_sets
            ):
                count = 0
                break
            reached[left], reached[right], count = True, True, count + 2
        out[tree] = count


@loop(INTS, _INTS, _INTS, _INTS, _INTS, _FLOATS, _BYTES, INTS, INTS, NODES, INTS)
def arrange(
    start: int,
    stop: int,
    roots: Ints,
    lefts: Ints,
    rights: Ints,
    feature: Ints,
    category: Ints,
    threshold: Floats,
    missing_left: np.ndarray,
    owners: Ints,
    starts: Ints,
    nodes: np.ndarray,
    origins: Ints,
) -> None:
    """Fill in `nodes` in preorder, and where each came from."""
    largest = np.diff(starts).max()
    stack, path = np.empty((largest + 1, 2), np.int64), np.empty(largest, np.int64)
    # For each variable, the slot that it had last. That holds if `path` still says so.
    slots = np.zeros(owners.max() + 1, np.int64)
    for tree in range(start, stop):
        root, top = roots[tree], 1
        stack[0, 0], stack[0, 1] = root, -1
        for index in range(starts[tree], starts[tree + 1]):
            top -= 1
            origin, parent, node = np.uint64(stack[top, 0]), stack[top, 1], nodes[index]
            origins[index], node.parent, node.right, node.category = origin, parent, -1, -1
            if parent >= 0:
                above = nodes[parent]
                node.depth, node.slots = above.depth + 1, max(above.slots, above.slot + 1)
                above.right = index
            if lefts[origin] >= 0:
                node.feature, node.category = feature[origin], category[origin]
                node.threshold = threshold[origin]
                node.missing_left = missing_left[origin] != 0
                node.variable = variable = owners[node.feature]
                known = (slots[variable] < node.slots) & (path[slots[variable]] == variable)
                node.slot = slots[variable] = slots[variable] if known else node.slots
                path[node.slot] = variable
                stack[top, 0], stack[top + 1, 0] = root + rights[origin], root + lefts[origin]
                stack[top, 1] = stack[top + 1, 1] = index
                top += 2
        for index in range(starts[tree + 1] - 1, starts[tree] - 1, -1):
            node = nodes[index]
            node.end = index + 1 if node.right < 0 else nodes[node.right].end


@loop(FOREST, MATRIX, MATRIX)
def predict(start: int, stop: int, forest: Forest, rows: Floats, out: Floats) -> None:
    """A few rows go down a tree side by side, and one that has reached a leaf waits there.

    No branch then depends on a row's values, so the processor works on all of them at once.
    """
    nodes, values, categories = forest.nodes, forest.values, forest.categories
    reached = np.empty(_BATCH_ROWS, np.uint64)
    for block in range(start, stop, 512):
        end = min(block + 512, stop)
        for root in forest.starts[:-1]:
            for first in range(block, end, _BATCH_ROWS):
                count, moving = np.uint64(min(_BATCH_ROWS, end - first)), True
                for place in range(count):
                    reached[place] = root
                while moving:
                    moving = False
                    for place in range(count):
                        index = reached[place]
                        node = nodes[index]
                        value = rows[np.uint64(first) + place, np.uint64(node.feature)]
                        left = (
                            below_cut(node, value)
                            if node.category < 0
                            else in_category(node, categories, value)
                        )
                        step = (
                            (1 - node.right + np.int64(index)) * left + node.right - np.int64(index)
                        )
                        reached[place] = index + np.uint64(step * (node.right >= 0))
                        moving |= node.right >= 0
                for output in range(values.shape[1]):
                    for place in range(count):
                        out[np.uint64(first) + place, output] += values[reached[place], output]


@loop(FOREST, MATRIX, WORD[::1])
def observation_turns(
    start: int, stop: int, forest: Forest, observed: Floats, out: np.ndarray
) -> None:
    """For each node, a bit for each of up to 64 rows that goes left. One row stands for all."""
    for index in range(start, stop):
        node, bits = forest.nodes[index], np.uint64(0)
        for row in range(len(observed) if node.right >= 0 else 0):
            if goes_left(node, forest.categories, observed[row, node.feature]):
                bits |= np.uint64(1) << np.uint64(row) if len(observed) > 1 else ~np.uint64(0)
        out[index] = bits


@loop(FOREST, MATRIX, WORD[::1], WORD[:, ::1], CUBE)
def hybrids(
    start: int,
    stop: int,
    forest: Forest,
    rows: Floats,
    turns: np.ndarray,
    taken: np.ndarray,
    out: Floats,
) -> None:
    """Send up to 63 hybrids of each row down the trees together, as the bits of one word.

    `taken[row, variable]` has the hybrids that follow `turns` there rather than the row. A leaf is
    added where a run of bits begins and taken off where it ends, and the sums are accumulated.
    """
    nodes, values, categories, single = forest.nodes, forest.values, forest.categories, np.uint64(1)
    count, outputs = out.shape[1], out.shape[2]
    waiting, sets = np.empty(forest.depth + 2, np.int64), np.empty(forest.depth + 2, np.uint64)
    changes = np.empty((count + 1, outputs))
    for row in range(start, stop):
        changes[:] = 0
        slot = row if len(taken) > 1 else 0
        for root in forest.starts[:-1]:
            index, here, top = root, (single << np.uint64(count)) - single, 0
            while True:
                node = nodes[index]
                if node.right >= 0:
                    follow = taken[slot, node.variable]
                    value = rows[row, np.uint64(node.feature)]
                    turn = (
                        below_cut(node, value)
                        if node.category < 0
                        else in_category(node, categories, value)
                    )
                    theirs = np.uint64(0) - np.uint64(turn)
                    left = here & ((follow & turns[index]) | (~follow & theirs))
                    waiting[top], sets[top] = node.right, here ^ left
                    top += (left != 0) & (left != here)
                    index, here = (index + 1, left) if left else (np.int64(node.right), here)
                    continue
                edges, sign = here ^ (here << single), 1.0
                while edges:
                    for output in range(outputs):
                        changes[trailing_zeros(edges), output] += sign * values[index, output]
                    edges, sign = edges & (edges - single), -sign
                if not top:
                    break
                top -= 1
                index, here = waiting[top], sets[top]
        for output in range(outputs):
            total = 0.0
            for hybrid in range(count):
                total += changes[hybrid, output]
                out[row, hybrid, output] = total


@helper
def _partition(
    node: Any, categories: np.ndarray, column: Floats, order: np.ndarray, low: int, high: int
) -> Any:
    """Move the rows that go left to the front, without a branch that depends on them."""
    middle, cut, missing_left = np.uint32(low), node.threshold, node.missing_left
    for place in range(np.uint32(low), np.uint32(high)):
        row = order[place]
        order[place], order[middle] = order[middle], row
        if node.category >= 0:
            middle += np.uint32(goes_left(node, categories, column[row]))
        else:
            middle += np.uint32(not column[row] > cut if missing_left else column[row] <= cut)
    return np.int64(middle)


@loop(FOREST, MATRIX, MATRIX)
def predict_many(start: int, stop: int, forest: Forest, rows: Floats, out: Floats) -> None:
    """The same sums as `predict`. Each node splits its rows, which pays where leaves hold many."""
    nodes, values = forest.nodes, forest.values
    columns, order = np.empty((rows.shape[1], _SPLIT_ROWS)), np.empty(_SPLIT_ROWS, np.uint32)
    sums, waiting = np.empty((values.shape[1], _SPLIT_ROWS)), np.empty(forest.depth + 2, np.int64)
    for block in range(start, stop, _SPLIT_ROWS):
        size = min(_SPLIT_ROWS, stop - block)
        for row in range(size):
            order[row] = row
            for feature in range(len(columns)):
                columns[feature, row] = rows[block + row, feature]
            for output in range(len(sums)):
                sums[output, row] = out[block + row, output]
        for tree in range(len(forest.starts) - 1):
            index, low, high, top = forest.starts[tree], 0, size, 0
            while low < size:
                node = nodes[index]
                if node.right >= 0 and low < high:
                    waiting[top], top, index = high, top + 1, index + 1
                    high = _partition(
                        node, forest.categories, columns[node.feature], order, low, high
                    )
                    continue
                for output in range(len(sums)):
                    value = values[index, output]
                    if value != 0:
                        for place in range(np.uint32(low), np.uint32(high)):
                            sums[output, order[place]] += value
                index, low, high, top = node.end, high, waiting[max(top - 1, 0)], top - 1
        for row in range(size):
            for output in range(len(sums)):
                out[block + row, output] = sums[output, row]


@loop(FOREST, MATRIX, FLOATS, MATRIX, types.boolean[::1])
def mean_curve(
    start: int,
    stop: int,
    forest: Forest,
    columns: Floats,
    weights: Floats,
    grid: Floats,
    moved: np.ndarray,
) -> Floats:
    """Split the grid at nodes on the moved variables and the rows elsewhere, in one pass.

    `columns` and `grid` are features × rows.
    """
    nodes, out = forest.nodes, np.zeros((grid.shape[1], forest.values.shape[1]))
    rows, points = np.empty(len(weights), np.uint32), np.arange(grid.shape[1]).astype(np.uint32)
    even = (weights == weights[0]).all()
    # For each depth: the rows' and the points' ranges, for a left child and for a right one.
    ranges = np.empty((forest.depth + 2, 2, 4), np.int64)
    for tree in range(start, stop):
        index = forest.starts[tree]
        for row in range(len(rows)):
            rows[row] = row
        ranges[0, 0, 0], ranges[0, 0, 1], ranges[0, 0, 2], ranges[0, 0, 3] = (
            0,
            len(rows),
            0,
            len(points),
        )
        while index < forest.starts[tree + 1]:
            node = nodes[index]
            span = ranges[node.depth, int(node.parent >= 0 and index != node.parent + 1)]
            low, high, first, last = span[0], span[1], span[2], span[3]
            if low == high or first == last:
                index = node.end
                continue
            if node.right < 0:
                share = weights[0] * (high - low) if even else weights[rows[low:high]].sum()
                for place in range(first, last):
                    for output in range(out.shape[1]):
                        out[points[place], output] += share * forest.values[index, output]
            else:
                below = ranges[node.depth + 1]
                for side in range(4):
                    below[0, side] = below[1, side] = span[side]
                if moved[node.variable]:
                    below[0, 3] = below[1, 2] = _partition(
                        node, forest.categories, grid[node.feature], points, first, last
                    )
                else:
                    below[0, 1] = below[1, 0] = _partition(
                        node, forest.categories, columns[node.feature], rows, low, high
                    )
            index += 1
    return out
