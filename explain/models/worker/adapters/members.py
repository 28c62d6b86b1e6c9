"""Putting members together. A list of them stands for their mean, after its outer links."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .base import Link, Member


def then(members: list[Member], links: Sequence[Link]) -> list[Member]:
    """The same output, passed through more links. Linear ones stay with each member."""
    for link in links:
        if len(members) == 1 or (link[0] in ("affine", "matrix") and not members[0].outer_links):
            members = [replace(m, links=[*m.links, link]) for m in members]
        else:
            members = [replace(m, outer_links=[*m.outer_links, link]) for m in members]
    return members


def weighted_sum(parts: Sequence[list[Member]], weights: Sequence[float]) -> list[Member]:
    count, members = sum(map(len, parts)), []
    for part, weight in zip(parts, weights):
        if len(parts) > 1 and part[0].outer_links:
            raise NotImplementedError
        factor = weight * count / len(part)
        members += part if abs(factor - 1) < 1e-15 else then(part, [("affine", [factor, 0])])
    return members


def average(parts: Sequence[list[Member]], weights: Sequence[float] | None = None) -> list[Member]:
    shares = np.ones(len(parts)) if weights is None else np.asarray(weights, dtype=float)
    return weighted_sum(parts, (shares / shares.sum()).tolist())


def linear_map(parts: Sequence[list[Member]], matrices: Sequence[np.ndarray]) -> list[Member]:
    """The sum of each part's outputs times its matrix."""
    mapped = [then(part, [("matrix", matrix.ravel())]) for part, matrix in zip(parts, matrices)]
    return weighted_sum(mapped, [1] * len(parts))
