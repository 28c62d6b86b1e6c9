"""Rows put into groups whose means can stand for them (microaggregation).

A group's size is what protects its rows, so rows count alike here whatever they weigh.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...data.weights import Weights
from ...errors import InputError

#: The fewest rows behind any number or name of an aggregated result.
MIN_ROWS = 5
#: About how many groups stand for the rows, where there are rows enough.
MAX_GROUPS = 100


def require_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise InputError(f"This needs at least {MIN_ROWS} rows, so that no single row is shown.")


def require_many_rows(weights: Weights) -> None:
    """Refuse rows whose mean would be little else than one of them."""
    require_rows(len(weights))
    if weights.shares.max() > 0.5:
        raise InputError("One row weighs more than all the others, so their means would show it.")


def group_size(rows: int) -> int:
    """How many of these rows go into a group."""
    require_rows(rows)
    return max(MIN_ROWS, rows // MAX_GROUPS)


def runs(values: Floats) -> list[Ints]:
    """Groups of neighbouring values, from the lowest up. Equal values stay together."""
    size, order = group_size(len(values)), np.argsort(values, kind="stable")
    steps = np.flatnonzero(values[order][1:] != values[order][:-1]) + 1
    return np.split(order, steps[spaced(steps, len(values), size)])


def spaced(cuts: Ints, rows: int, size: int = MIN_ROWS) -> list[int]:
    """Which of some ordered cuts through the rows to keep, so that each part has `size` of them."""
    kept, last = [], 0
    for place, cut in enumerate(cuts.tolist()):
        if cut - last >= size and rows - cut >= size:
            kept.append(place)
            last = cut
    return kept


def slices(rows: Ints, values: Floats, size: int) -> list[Ints]:
    """These rows in the order of their values, in equal groups of at least `size`, or in one."""
    order = rows[np.argsort(values[rows], kind="stable")]
    return np.array_split(order, max(len(rows) // size, 1))


def tiles(parts: Iterable[Ints], x: Floats, y: Floats) -> list[Ints]:
    """Each part's rows in groups that are close in both x and y. Parts too small are left out."""
    size, groups = group_size(len(x)), []
    for rows in parts:
        if len(rows) >= MIN_ROWS:
            # As many groups down as across, unless x is the same throughout.
            varies = (x[rows] != x[rows[0]]).any() and not np.isnan(x[rows[0]])
            across = size * math.ceil(math.sqrt(len(rows) // size or 1)) if varies else len(rows)
            groups += [tile for strip in slices(rows, x, across) for tile in slices(strip, y, size)]
    return groups


def sizes(groups: Sequence[Ints]) -> Ints:
    return np.array([len(rows) for rows in groups], dtype=int)


def means(groups: Sequence[Ints], values: Floats, weights: Weights | None = None) -> Floats:
    """Each group's mean. A value that all its rows share is kept to the last digit."""
    weights = Weights.equal(len(values)) if weights is None else weights
    return np.array(
        [
            values[rows[0]]
            if (values[rows] == values[rows[0]]).all()
            else weights[rows].mean(values[rows])
            for rows in groups
        ],
        dtype=float,
    )


def totals(groups: Sequence[Ints], weights: Weights) -> Weights:
    """The groups' weights, which add up to the rows'."""
    return Weights(np.array([weights.counts[rows].sum() for rows in groups]))


def distribution(values: Floats, weights: Weights) -> tuple[Floats, Weights]:
    """Weighted means that are spread as the values are."""
    groups = runs(values)
    return means(groups, values, weights), totals(groups, weights)
