"""Whether an observation is further from the data than the data's rows are from each other.

With many variables or few rows, most new rows hold some value that no other row comes near. So an
observation's oddity is ranked among those that the rows have when they are left out.
"""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...data.variables import Variable
from ...explainer import Explainer
from ...results import Setting
from .support import GAP, Support

#: So many rows are left out, a fifth of the data at most at a time, to count their odd pairs.
HELD_OUT = 120


def novelty_p_value(ex: Explainer, x: Floats, oddities: Sequence[tuple[Setting, ...]]) -> float:
    """The share of rows with as odd a value, or as many odd pairs, doubled for the two tests."""
    shares = [1.0]
    if any(len(term) == 1 for term in oddities):
        scores = np.zeros(len(ex.reference) + 1)
        for variable, codes in zip(ex.variables, np.vstack([ex.reference.codes, x]).T, strict=True):
            scores = np.maximum(scores, _isolation(variable, codes))
        shares.append(float(np.mean(scores >= scores[-1])))
    if pairs := sum(len(term) == 2 for term in oddities):
        counts = ex.engine.cached(("odd pairs",), lambda: _odd_pairs(ex))
        shares.append(float(np.mean(np.append(counts, pairs) >= pairs)))
    return min(2 * min(shares), 1.0)


def _isolation(variable: Variable, codes: Floats) -> Floats:
    """How far each value is from the others, as a share of their range; 0 for an ordinary one.

    A level that no other row has, or a lone gap, counts as a whole range.
    """
    values, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    scores, known = np.ones(len(values)), np.flatnonzero(np.isfinite(values))
    if not variable.has_levels and len(known) > 2:
        steps = np.diff(values[known])
        inner = np.minimum(steps[:-1], steps[1:]) / steps.sum()
        low, high = steps[0] / steps[1:].sum(), steps[-1] / steps[:-1].sum()
        scores[known] = [low, *inner * (inner > GAP), high]
    return (scores * (counts == 1))[places]


def _odd_pairs(ex: Explainer) -> Floats:
    rows, counts = ex.reference, []
    chosen = np.random.default_rng(0).permutation(len(rows))[:HELD_OUT]
    for fold in np.array_split(chosen, -(-5 * len(chosen) // len(rows))):
        rest = rows[np.delete(np.arange(len(rows)), fold)]
        support = Support(ex.with_reference(rest, fast=False))
        counts += [sum(len(term) == 2 for term in support.oddities(x)) for x in rows.codes[fold]]
    return np.array(counts, dtype=float)
