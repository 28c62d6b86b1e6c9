"""The trees of any library as one set of plain arrays.

A row goes left if its feature is at most `threshold`; at a node with a `category` other than −1, if
that row of `categories` is true at the feature's value; and if it is missing, by `missing_left`.
Children count from the start of their own tree, and a leaf's are −1. A prediction is `bias` plus
the `values` of the leaves reached.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .base import Arrays


def assemble(
    sizes: Sequence[int],
    values: np.ndarray,
    bias: Any,
    sets: dict[int, Any] | None = None,
    **nodes: Any,
) -> Arrays:
    """`sets` holds, by node, the categories that go left."""
    sets = sets or {}
    category = np.full(len(values), -1)
    category[list(sets)] = np.arange(len(sets))
    categories = np.zeros(
        (len(sets), max((max(members, default=0) for members in sets.values()), default=0) + 1),
        bool,
    )
    for row, members in zip(categories, sets.values()):
        row[list(members)] = True
    bias = np.broadcast_to(np.asarray(bias, dtype=float).ravel(), values.shape[1])
    fixed = {
        "sizes": sizes,
        "values": values,
        "bias": bias,
        "category": category,
        "categories": categories,
    }
    arrays = {name: np.asarray(array) for name, array in {**nodes, **fixed}.items()}
    return arrays if sets or set(sizes) != {3} else _merged_stumps(arrays, list(nodes))


def _merged_stumps(arrays: Arrays, splits: list[str]) -> Arrays:
    """Boosted stumps make the same few splits over and over, and those can be added up."""
    roots = np.column_stack([arrays[name][::3] for name in splits])
    _, firsts, places = np.unique(roots, return_index=True, return_inverse=True, axis=0)
    kept = (3 * firsts[:, None] + np.arange(3)).ravel()
    values = np.zeros((len(firsts), 3, arrays["values"].shape[1]))
    np.add.at(values, places.ravel(), arrays["values"].reshape(len(roots), 3, -1))
    merged = {name: arrays[name][kept] for name in (*splits, "category")}
    sizes = np.full(len(firsts), 3)
    return {**arrays, **merged, "sizes": sizes, "values": values.reshape(len(kept), -1)}


def by_output(
    values: np.ndarray, sizes: Sequence[int], outputs: int, groups: Any = None
) -> np.ndarray:
    """One value a node, spread over the outputs that the trees take in turn."""
    groups = np.arange(len(sizes)) % outputs if groups is None else groups
    return values[:, None] * (np.repeat(groups, sizes)[:, None] == np.arange(outputs))
