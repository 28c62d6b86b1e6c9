"""The compiled loops that fill and read leaf tables. They follow the rules of `tree_loops.py`."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ...arrays import Floats, Ints
from .loop_parts import (
    FOREST,
    INT,
    INTS,
    MATRIX,
    bit_count,
    goes_left,
    helper,
    loop,
)
from .nodes import Forest

_MASKS, _COUNTS = types.uint32[::1], types.int32[::1]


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
def for_weights(dtype: np.dtype) -> SimpleNamespace:
    """The loops over leaf tables whose weights have this type, compiled when first used."""
    weights = numba.from_dtype(dtype)[::1]
    tables = types.Tuple((INTS, _COUNTS, _MASKS, weights))
    return SimpleNamespace(
        count_masks=loop(FOREST, MATRIX, weights, tables)(_count_masks),
        shapley=loop(FOREST, tables, MATRIX, MATRIX, INT)(_shapley),
        coalition_values=loop(FOREST, tables, MATRIX, types.boolean[:, ::1])(_coalition_values),
    )


for_weights(np.dtype(np.int32))
