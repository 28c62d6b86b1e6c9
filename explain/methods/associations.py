"""The variables that could make PDP, local dependence and ALE of one variable disagree."""

import numpy as np
from scipy.stats import chi2

from ..arrays import Ints
from ..explainer import Explainer
from ..results import Associations, common_fields
from .helpers.grids import binned
from .helpers.ranking import descending, ranking

BINS = 8
MAX_VARIABLES = 10


def associations(ex: Explainer, variable: str, *, seed: int = 0) -> Associations:
    """The variables that go with this one in the data and that the model uses.

    `association` is Cramér's V between the two, in quantile bins, where it is significant at 0.1%.
    `sensitivity` is the mean change in prediction when the other variable is shuffled. Rows are
    ranked by `score`, their product.
    """
    column, rows = ex.position(variable), ex.engine.reference
    # Few rows get few bins, so that a cell can expect five of them.
    bins = int(np.clip(np.sqrt(len(rows) / 5), 2, BINS))
    groups = [binned(known, rows[:, j], bins) for j, known in enumerate(ex.variables)]
    ties = np.array(
        [0 if j == column else _cramer(groups[column], g) for j, g in enumerate(groups)]
    )
    related = [j for j in descending(ties)[:MAX_VARIABLES].tolist() if ties[j]]
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    changes = [
        ex.engine.differences(rows, j, rows[:, j], rows[shuffled, j], ex.output) for j in related
    ]
    sensitivity = np.array([np.abs(change).mean() for change in changes])
    used = sensitivity > 1e-9 * np.abs(ex.engine.predictions[:, ex.output]).max()
    kept = np.array(related, dtype=int)[used]
    columns = {
        "score": ties[kept] * sensitivity[used],
        "association": ties[kept],
        "sensitivity": sensitivity[used],
    }
    return Associations(
        **common_fields(ex, exact=False), **ranking(ex, [(j,) for j in kept], columns)
    )


def _cramer(first: Ints, second: Ints) -> float:
    counts = np.zeros((BINS + 2, BINS + 2))
    np.add.at(counts, (first, second), 1)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(first)
    statistic = ((counts - expected) ** 2 / expected).sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if not freedom or chi2.sf(statistic, freedom) > 0.001:
        return 0
    return float(np.sqrt((statistic - freedom) / len(first) / (min(counts.shape) - 1)))
