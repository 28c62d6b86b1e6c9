"""What each threshold would flag and cost, and whether the cheapest beats the present one."""

import math
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...explainer import Explainer
from .scored_rows import ScoredRows

# In hundredths of a percent: whole percents, and finer steps towards both ends.
_LOWER = np.concatenate(
    [range(1, 20), range(20, 200, 10), range(200, 1000, 50), range(1000, 5001, 100)]
)
#: Round, so that the threshold that is printed is the one that was tried.
CANDIDATES = np.union1d(_LOWER, 10_000 - _LOWER) / 10_000
_STAKES = 4 / 2.0 ** np.arange(10)


def require_costs(false_alarm_cost: float, miss_cost: float) -> None:
    for name, cost in ("false_alarm_cost", false_alarm_cost), ("miss_cost", miss_cost):
        if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            raise InputError(f"{name} must be a number of at least 0, not {cost!r}.")
    if not false_alarm_cost + miss_cost:
        raise InputError("Both mistakes cost 0, so any threshold will do. Give one of them a cost.")


def along_thresholds(
    ex: Explainer, rows: ScoredRows, costs: tuple[float, float], min_rows: int = 1
) -> tuple[pd.DataFrame, float]:
    """A line for each threshold, and the p-value of the cheapest one's saving.

    The line marked `present` holds the explainer's own decisions, and has no threshold if they
    follow none. Any two lines differ by no row or by at least `min_rows`.
    """
    chances = rows.predicted if rows.scale == "probability" else expit(rows.predicted)
    flagged, present = ex.decisions()[ex.labelled] == ex.output, ex.threshold
    # The last line is the present one, until they are sorted.
    thresholds = CANDIDATES[~np.isclose(CANDIDATES, present or 0, rtol=1e-9, atol=0)]
    passed = np.searchsorted(thresholds, chances, "right")

    def flagged_total(amounts: Floats) -> Floats:
        totals = np.cumsum(np.bincount(passed, amounts, len(thresholds) + 1)[::-1])[::-1]
        return np.append(totals[1:], amounts[flagged].sum())

    positives, negatives = rows.amounts * rows.actual, rows.amounts * (1 - rows.actual)
    hits, alarms = flagged_total(positives), flagged_total(negatives)
    misses = (positives.sum() - hits).clip(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        table = pd.DataFrame(
            {
                "threshold": np.append(thresholds, np.nan if present is None else present),
                "flagged": (hits + alarms) / rows.amounts.sum(),
                "precision": hits / (hits + alarms),
                "recall": hits / positives.sum(),
                "false_positive_rate": alarms / negatives.sum(),
                "false_alarms": alarms,
                "misses": misses,
                "cost": costs[0] * alarms + costs[1] * misses,
                "present": np.arange(len(hits)) == len(thresholds),
            }
        )
    if min_rows > 1:
        counts = flagged_total(np.ones(len(chances))).astype(int)
        table = table[_spaced(counts, table["cost"].to_numpy(), len(chances), min_rows)]
    lowest = table.index[np.isclose(table["cost"], table["cost"].min(), rtol=1e-9, atol=0)]
    cheapest = lowest[-1] if lowest[-1] == len(thresholds) else lowest[len(lowest) // 2]
    table = table.assign(cheapest=table.index == cheapest)
    p_value = 1.0
    if cheapest < len(thresholds):
        change = (chances >= thresholds[cheapest]).astype(float) - flagged
        p_value = _saving_p_value(rows, change, costs[0] / sum(costs))
    return table.sort_values("threshold", ignore_index=True), p_value


def _spaced(counts: Ints, costs: Floats, total: int, gap: int) -> Bools:
    """Which lines to keep, given how many rows each flags. The cheaper have the first claim."""
    kept = {0, total, int(counts[-1])}
    for count in counts[np.argsort(costs, kind="stable")].tolist():
        if all(abs(count - other) >= gap for other in kept):
            kept.add(count)
    return np.isin(counts, list(kept))


def _saving_p_value(rows: ScoredRows, change: Floats, break_even: float) -> float:
    """Against rows whose chance is `break_even`, for which either decision costs the same.

    `change` is 1 for a row that would now be flagged and −1 for one that no longer would. The
    likelihood ratio, averaged over some alternatives, is a martingale as the threshold moves up
    or down. By Ville's inequality it allows for having picked the best of all thresholds.
    """
    moved = change != 0
    if not moved.any():
        return 1.0
    sizes = rows.draw_sizes / rows.draw_sizes.mean()
    tilts = np.outer(_STAKES, (change * sizes)[moved])
    with np.errstate(divide="ignore"):
        expected = np.logaddexp(np.log1p(-break_even), np.log(break_even) + tilts)
    evidence = (tilts * rows.actual[moved] - expected) @ rows.draws[moved]
    return math.exp(min(math.log(2 * len(_STAKES)) - logsumexp(evidence), 0))
