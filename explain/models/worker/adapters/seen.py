"""What a fitted model shows of the values that it was fitted on.

For each input that is a dict with any of these: `splits` or `values` (some of its split points or
training values) with their `span`; `mean` and `std`; `median` and `iqr`; `low` and `high`;
`weight`, the size of its coefficients; and `complete`, if no value was missing.
"""

from __future__ import annotations

from typing import Any, Dict

import numpy as np

Seen = Dict[int, Dict[str, Any]]
MAX_POINTS = 64
#: The first trees or rounds of an ensemble show enough.
MAX_TREES = 50
_ENOUGH_NODES = 30


def by_input(**arrays: Any) -> Seen:
    """From arrays with a number for each input."""
    columns = {name: np.ravel(a).astype(float) for name, a in arrays.items() if a is not None}
    count = min(map(len, columns.values()), default=0)
    return {
        j: {name: float(column[j]) for name, column in columns.items()}
        for j in range(count)
        if all(np.isfinite(column[j]) for column in columns.values())
    }


def split_points(feature: Any, threshold: Any, weight: Any, saw_missing: Any = None) -> Seen:
    """From the inner nodes of trees. The splits of most `weight` are kept.

    `saw_missing` marks the nodes that send missing values another way than they would by default.
    """
    complete = set()
    if saw_missing is not None:
        counts, learnt = (np.bincount(feature, w) for w in (None, np.asarray(saw_missing, float)))
        complete = set(np.flatnonzero((counts >= _ENOUGH_NODES) & (learnt == 0)).tolist())
    order = np.lexsort((-np.asarray(weight, dtype=float), feature))
    feature, threshold = np.asarray(feature)[order], np.asarray(threshold, dtype=float)[order]
    usable = (feature >= 0) & (np.abs(threshold) < 1e30)
    feature, threshold = feature[usable], threshold[usable]
    inputs, starts = np.unique(feature, return_index=True)
    return {
        j: {**_points("splits", cuts), "complete": j in complete}
        for j, cuts in zip(inputs.tolist(), np.split(threshold, starts[1:]))
    }


def training_values(rows: Any) -> Seen:
    """From rows of the training table, such as support vectors."""
    rows = rows[:2000]
    rows = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, dtype=float)
    columns = (column[np.isfinite(column)] for column in rows.T)
    return {j: _points("values", column) for j, column in enumerate(columns) if len(column)}


def _points(name: str, values: np.ndarray) -> dict[str, Any]:
    first = list(dict.fromkeys(values[: 16 * MAX_POINTS].tolist()))[:MAX_POINTS]
    return {name: sorted(first), "span": [float(values.min()), float(values.max())]}
