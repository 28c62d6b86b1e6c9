"""Readable conditions that hold for an observation, after the localModel package for R."""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ...data.variables import DAY, Variable
from ...data.weights import Weights

#: A split must explain this share of a curve's variance.
MIN_GAIN = 0.01
#: A leaf holds this share of the grid, unless the curve has a step that explains this much of it.
MIN_LEAF = 0.145
CLEAR_STEP = 0.8


@dataclass(frozen=True)
class Condition:
    """A variable lies among `levels` (-1 is missing) or, without levels, in (low, high]."""

    variable: Variable
    levels: tuple[float, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    #: The only levels that its text may name, if not all. The others are counted.
    named: frozenset[float] | None = None

    def holds(self, codes: Floats) -> Bools:
        if not self.levels:
            return (codes > self.low) & (codes <= self.high)
        if not self.variable.has_levels:
            return np.isnan(codes)
        return np.isin(np.nan_to_num(codes, nan=-1), self.levels)

    @property
    def text(self) -> str:
        label, show = self.variable.label, self.variable.text
        others = [code for code in range(len(self.variable.levels)) if code not in self.levels]
        others += [-1] if self.variable.has_missing and -1 not in self.levels else []
        named = {*self.levels, *others} if self.named is None else self.named
        if len(self.levels) > len(others) == 1 and self.variable.has_levels and others[0] in named:
            return f"{label} ≠ {show(others[0] if others[0] >= 0 else math.nan)}"
        if self.levels:
            names = [show(code if code >= 0 else math.nan) for code in self.levels if code in named]
            if len(names) > 4 or len(names) < len(self.levels):
                names = [*names[:3], f"{len(self.levels) - len(names[:3])} more"]
            return f"{label} = {', '.join(names[:-1])}{' or ' if names[1:] else ''}{names[-1]}"
        if math.isinf(self.low) and math.isinf(self.high):
            return f"{label} is known"
        if math.isinf(self.low) and self.high == self.variable.low:
            return f"{label} = {show(self.high)}"
        if math.isinf(self.high):
            return f"{label} > {show(self.low)}"
        return (
            f"{'' if math.isinf(self.low) else f'{show(self.low)} < '}{label} ≤ {show(self.high)}"
        )


def on_curve(variable: Variable, observed: float, grid: Floats, curve: Floats) -> Condition:
    """The observation's leaf in a tree of depth two fitted to its ICE curve on a sorted grid."""
    if math.isnan(observed):
        return Condition(variable, levels=(-1,))
    known = ~np.isnan(grid)
    grid, curve = grid[known], curve[known]
    low, high, min_gain = -math.inf, math.inf, MIN_GAIN * len(curve) * curve.var()
    for _ in range(2):
        inside = (grid > low) & (grid <= high)
        size, gain = _best_split(curve[inside], np.ones(inside.sum()))
        if gain < CLEAR_STEP * inside.sum() * curve[inside].var():
            size, gain = _best_split(
                curve[inside], np.ones(inside.sum()), int(MIN_LEAF * len(grid))
            )
        if gain <= min_gain or np.ptp(curve) <= 1e-9 * np.abs(curve).max():
            break
        cut = _round_between(variable, *grid[inside][size - 1 : size + 1])
        low, high = (low, cut) if observed <= cut else (cut, high)
    return Condition(variable, low=low, high=high)


def among_levels(
    variable: Variable, observed: float, data: Floats, predictions: Floats, weights: Weights
) -> Condition:
    """The observation's side of the best split of the rows' predictions by level."""
    levels, places = np.unique(np.nan_to_num(data, nan=-1), return_inverse=True)
    means, totals = weights.group_means(places, predictions), weights.group_totals(places)
    order = np.argsort(means, kind="stable")
    size, gain = _best_split(means[order], totals[order])
    mine = -1 if math.isnan(observed) else observed
    sides = np.split(levels[order], [size]) if gain > 0 else []
    side = next((side for side in sides if mine in side), np.array([mine]))
    return Condition(variable, levels=tuple(np.sort(side).tolist()))


def _best_split(values: Floats, weights: Floats, min_rows: int = 1) -> tuple[int, float]:
    """How many values go left in the split that explains the most squares, and how much."""
    min_rows = max(min_rows, 1)
    if len(values) < 2 * min_rows:
        return 0, 0
    centred = values - np.average(values, weights=weights)
    sums, left = np.cumsum(weights * centred)[:-1], np.cumsum(weights)[:-1]
    gains = (sums**2 / left + sums**2 / (weights.sum() - left))[
        min_rows - 1 : len(values) - min_rows
    ]
    return int(gains.argmax()) + min_rows, float(gains.max())


def _round_between(variable: Variable, left: float, right: float) -> float:
    """A number with few digits, from `left` up to but not including `right`."""
    if variable.kind == "date":
        cuts = [math.ceil(left / unit) * unit for unit in (DAY, 60e6)]
    else:
        coarsest = 1 - math.floor(math.log10(max(variable.high - variable.low, right - left)))
        coarsest = min(coarsest, 0) if variable.whole else coarsest
        powers = [10.0**digits for digits in range(coarsest, coarsest + 12)]
        cuts = [math.ceil(left * power - 1e-9) / power for power in powers]
    return next((cut for cut in cuts if left <= cut < right), left)
