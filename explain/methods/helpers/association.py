"""How closely two variables go together, from 0 to 1, whatever their kinds.

Two numbers get |Spearman's ρ|. Two variables with levels get Cramér's V, corrected for bias. A
number and levels get the root of the Kruskal–Wallis η², which for two levels is close to |ρ|.
A missing level is a level. A row with a missing number is left out of that number's pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...arrays import Floats, Ints
from ...data.reference import Reference
from ...data.variables import Variable
from ...data.weights import Weights
from ...progress import batches

#: Two variables that are known together in fewer rows than this count as unrelated.
MIN_SHARED = 8


@dataclass(frozen=True)
class _Column:
    has_levels: bool
    #: Each row's place among the distinct values in order; -1 for a missing number.
    places: Ints


def association_matrix(variables: Sequence[Variable], rows: Reference) -> Floats:
    columns = [_column(v, codes) for v, codes in zip(variables, rows.codes.T, strict=True)]
    matrix = np.zeros((len(columns), len(columns)))
    # Complete numbers keep their ranks in every pair, so one product gives them all.
    complete = [j for j, c in enumerate(columns) if not c.has_levels and c.places.min() >= 0]
    if complete and len(rows) >= MIN_SHARED:
        shares = rows.weights.shares
        scores = np.array([_rank_scores(columns[j].places, shares) for j in complete])
        matrix[np.ix_(complete, complete)] = np.triu(np.abs((scores * shares) @ scores.T), 1)
    done = set(complete)
    pairs = [pair for pair in combinations(range(len(columns)), 2) if not done.issuperset(pair)]
    for block in batches(len(pairs), 50):
        for i, j in pairs[block]:
            matrix[i, j] = _association(columns[i], columns[j], rows.weights)
    return np.minimum(matrix + matrix.T + np.eye(len(columns)), 1)


def _column(variable: Variable, codes: Floats) -> _Column:
    places = np.unique(codes, return_inverse=True)[1]
    missing = np.isnan(codes) & (not variable.has_levels)
    return _Column(variable.has_levels, np.where(missing, -1, places))


def _association(one: _Column, other: _Column, weights: Weights) -> float:
    one, other = sorted([one, other], key=lambda column: column.has_levels)
    first, second, known = one.places, other.places, (one.places >= 0) & (other.places >= 0)
    if not known.all():
        first, second, weights = first[known], second[known], weights[known]
    if len(weights) < MIN_SHARED:
        return 0
    shares = weights.shares
    if not other.has_levels:
        return abs(float(shares @ (_rank_scores(first, shares) * _rank_scores(second, shares))))
    # Uneven weights leave more to chance than their number of rows suggests.
    size = weights.size if weights.are_whole else 1 / float(shares @ shares)
    measure = _cramer_squared if one.has_levels else _eta_squared
    return float(np.sqrt(max(measure(first, second, shares, size), 0)))


def _rank_scores(places: Ints, shares: Floats) -> Floats:
    """Mid-ranks with a mean of 0 and a variance of 1; all 0 for a constant."""
    totals = np.bincount(places, shares)
    if np.count_nonzero(totals) < 2:
        return np.zeros(len(places))
    ranks = np.cumsum(totals) - totals / 2 - 0.5
    return (ranks / np.sqrt(totals @ ranks**2))[places]


def _is_informative(levels: int, size: float) -> bool:
    """A constant tells nothing, and levels that nearly name the rows would seem to tell all."""
    return 1 < levels <= size / 2


def _eta_squared(numbers: Ints, levels: Ints, shares: Floats, size: float) -> float:
    """(H − k + 1) / (n − k), for k levels."""
    totals = np.bincount(levels, shares)
    if not _is_informative(count := int(np.count_nonzero(totals)), size):
        return 0
    sums = np.bincount(levels, shares * _rank_scores(numbers, shares))[totals > 0]
    statistic = (size - 1) * np.sum(sums**2 / totals[totals > 0])
    return float((statistic - count + 1) / (size - count))


def _cramer_squared(first: Ints, second: Ints, shares: Floats, size: float) -> float:
    """V², with χ²/n less what chance alone gives, and the table's sides shrunk to match."""
    down, across = np.bincount(first, shares), np.bincount(second, shares)
    if not (_is_informative(len(down), size) and _is_informative(len(across), size)):
        return 0
    cells = first * len(across) + second
    if len(down) * len(across) > len(cells):
        cells = np.unique(cells, return_inverse=True)[1]
    observed = np.bincount(cells, shares)[cells]
    phi_squared = shares @ (observed / (down[first] * across[second])) - 1
    freedoms = np.array([len(down), len(across)]) - 1
    chance = freedoms.prod() / (size - 1)
    return float((phi_squared - chance) / (freedoms - freedoms**2 / (size - 1)).min())
