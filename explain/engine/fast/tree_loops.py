"""The compiled loops over trees. Nothing here checks a bound: `trees.py` has done that.

Each loop works on the items from `start` to `stop` and releases the GIL. Importing this module
compiles them all, or loads them from Numba's cache.

Nodes are in preorder, so a node's left child is the next node. On the way to a node, each variable
that is split on has a *slot*, and a row's *mask* has that bit set if the row leaves the way there.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ...arrays import Floats, Ints
from .jit import compiled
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
    bit_count,
    goes_left,
    helper,
    loop,
)
from .nodes import Forest

_MASKS, _COUNTS = types.uint32[::1], types.int32[::1]
_BATCH_ROWS, _SPLIT_ROWS = 16, 4096


@compiled((INTS, INTS, INTS, INTS, NODES))
def arrange(roots: Ints, left: Ints, right: Ints, variable: Ints, nodes: np.ndarray) -> Any:
    """Fill in `nodes` in preorder. Returns where each came from, and where each tree starts."""
    origins, starts = np.empty(len(left), np.int64), np.empty(len(roots) + 1, np.int64)
    stack, path = np.empty((len(left) + 1, 2), np.int64), np.empty(len(left), np.int64)
    count = 0
    for tree, root in enumerate(roots):
        starts[tree], top = count, 1
        stack[0, 0], stack[0, 1] = root, -1
        while top:
            top -= 1
            origin, parent = stack[top, 0], stack[top, 1]
            node = nodes[count]
            origins[count], node.parent, node.right, node.depth, node.slots = (
                origin,
                parent,
                -1,
                0,
                0,
            )
            if parent >= 0:
                above = nodes[parent]
                node.depth, node.slots = above.depth + 1, max(above.slots, above.slot + 1)
                above.right = count
            if left[origin] >= 0:
                node.variable, node.slot = variable[origin], node.slots
                for slot in range(node.slots):
                    if path[slot] == node.variable:
                        node.slot = slot
                path[node.slot] = node.variable
                stack[top, 0], stack[top + 1, 0] = right[origin], left[origin]
                stack[top, 1] = stack[top + 1, 1] = count
                top += 2
            count += 1
    starts[-1] = count
    for index in range(count - 1, -1, -1):
        node = nodes[index]
        node.end = index + 1 if node.right < 0 else nodes[node.right].end
    return origins[:count], starts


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
                            else goes_left(node, categories, value)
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
                        else goes_left(node, categories, value)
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


@helper
def _descend(forest: Forest, index: int, columns: Floats, masks: np.ndarray, path: Ints) -> None:
    """Set a node's children's masks from its own. `masks` is depth × side × rows."""
    node = forest.nodes[index]
    side, bit = int(node.parent >= 0 and index != node.parent + 1), np.uint32(1 << node.slot)
    depth, feature, cut, missing_left = node.depth, node.feature, node.threshold, node.missing_left
    path[node.slot] = node.variable
    if node.category >= 0:
        for row in range(masks.shape[2]):
            left = goes_left(node, forest.categories, columns[feature, row])
            masks[depth + 1, 0, row] = masks[depth, side, row] | (np.uint32(0) if left else bit)
            masks[depth + 1, 1, row] = masks[depth, side, row] | (bit if left else np.uint32(0))
        return
    for row in range(masks.shape[2]):
        left = not columns[feature, row] > cut if missing_left else columns[feature, row] <= cut
        masks[depth + 1, 0, row] = masks[depth, side, row] | (np.uint32(0) if left else bit)
        masks[depth + 1, 1, row] = masks[depth, side, row] | (bit if left else np.uint32(0))


def _count_masks(
    start: int, stop: int, forest: Forest, columns: Floats, weights: np.ndarray, tables: Any
) -> None:
    """Fill the tables: for each leaf, its distinct masks and the weight of the rows with each.

    The offsets leave room for the most masks, and are closed up here so that reading has no jumps.
    """
    offsets, sizes, found, totals = tables
    size = len(weights)
    masks, path = np.zeros((forest.depth + 1, 2, size), np.uint32), np.empty(32, np.int64)
    dense, end = np.zeros(8 * size, weights.dtype), offsets[forest.starts[start]]
    for index in range(forest.starts[start], forest.starts[stop]):
        node = forest.nodes[index]
        if node.right >= 0:
            _descend(forest, index, columns, masks, path)
            continue
        own = masks[node.depth, int(node.parent >= 0 and index != node.parent + 1)]
        offsets[index] = end
        if 1 << node.slots <= len(dense):
            for row in range(size):
                dense[own[row]] += weights[row]
            for mask in range(1 << node.slots):
                if dense[mask]:
                    found[end], totals[end], dense[mask] = mask, dense[mask], 0
                    end += 1
        else:
            for row in np.argsort(own):
                if end == offsets[index] or found[end - 1] != own[row]:
                    found[end], totals[end] = own[row], 0
                    end += 1
                totals[end - 1] += weights[row]
        sizes[index] = end - offsets[index]


def _shapley(
    start: int,
    stop: int,
    forest: Forest,
    tables: Any,
    columns: Floats,
    orders: Floats,
    variables: int,
) -> Floats:
    """Outputs × variables × rows, times the weight of all reference rows.

    With A a reference row's mask and B the observation's, a leaf counts in v(S) where A ⊆ S and
    B ∩ S = ∅. `orders[a, b]` is the share of orders with a given variables before one and b after.
    Observations with the same B at a leaf share its work.
    """
    offsets, sizes, found, totals = tables
    size, values = columns.shape[1], forest.values
    out = np.zeros((values.shape[1], variables, size))
    masks, path = np.zeros((forest.depth + 1, 2, size), np.uint32), np.empty(32, np.int64)
    shares, places = np.empty((32, size)), np.empty(size, np.uint32)
    seen_at, seen = np.full(1 << 12, -1), np.empty(1 << 12, np.uint32)
    for index in range(forest.starts[start], forest.starts[stop]):
        node = forest.nodes[index]
        if node.right >= 0:
            _descend(forest, index, columns, masks, path)
            continue
        side, slots, distinct = int(node.parent >= 0 and index != node.parent + 1), node.slots, 0
        for row in range(size):
            own = masks[node.depth, side, row]
            if slots <= 12 and size > 1:
                if seen_at[own] == index:
                    places[row] = seen[own]
                    continue
                seen_at[own], seen[own] = index, distinct
            places[row], away, loss = distinct, bit_count(own), 0.0
            for slot in range(slots):
                shares[slot, distinct] = 0
            first = np.uint64(offsets[index])
            for entry in range(first, first + np.uint64(sizes[index])):
                mask = np.int64(found[entry])
                if not mask & own:
                    needed = bit_count(mask)
                    loss += totals[entry] * orders[needed + 1, away]
                    gain = totals[entry] * orders[needed, away + 1]
                    while mask:
                        shares[trailing_zeros(mask), distinct] += gain
                        mask &= mask - 1
            for slot in range(slots):
                shares[slot, distinct] -= loss * (own >> slot & 1)
            distinct += 1
        for output in range(values.shape[1]):
            value = values[index, output]
            for slot in range(slots if value else 0):
                variable = np.uint64(path[slot])
                for row in range(size):
                    out[output, variable, row] += value * shares[slot, places[row]]
    return out


def _coalition_values(
    start: int, stop: int, forest: Forest, tables: Any, columns: Floats, coalitions: np.ndarray
) -> Floats:
    """Coalitions × outputs for one observation, times the weight of all reference rows."""
    offsets, sizes, found, totals = tables
    out = np.zeros((len(coalitions), forest.values.shape[1]))
    masks, path = np.zeros((forest.depth + 1, 2, 1), np.uint32), np.empty(32, np.int64)
    for index in range(forest.starts[start], forest.starts[stop]):
        node = forest.nodes[index]
        if node.right >= 0:
            _descend(forest, index, columns, masks, path)
            continue
        mask = masks[node.depth, int(node.parent >= 0 and index != node.parent + 1), 0]
        first, previous, count = np.uint64(offsets[index]), -1, 0
        for coalition in range(len(coalitions)):
            fixed = 0
            for slot in range(node.slots):
                fixed |= coalitions[coalition, path[slot]] << slot
            if fixed & mask:
                continue
            if fixed != previous:
                previous, count = fixed, 0
                for entry in range(first, first + np.uint64(sizes[index])):
                    count += totals[entry] * (found[entry] & ~fixed == 0)
            for output in range(out.shape[1]):
                out[coalition, output] += count * forest.values[index, output]
    return out


@cache
def table_loops(dtype: np.dtype) -> SimpleNamespace:
    """The loops over leaf tables whose weights have this type, compiled when first used."""
    weights = numba.from_dtype(dtype)[::1]
    tables = types.Tuple((INTS, _COUNTS, _MASKS, weights))
    return SimpleNamespace(
        count_masks=loop(FOREST, MATRIX, weights, tables)(_count_masks),
        shapley=loop(FOREST, tables, MATRIX, MATRIX, INT)(_shapley),
        coalition_values=loop(FOREST, tables, MATRIX, types.boolean[:, ::1])(_coalition_values),
    )


table_loops(np.dtype(np.int32))
