"""The axes of attributions. Factors are drawn as their logs, and their ticks say the factors."""

import math
from dataclasses import dataclass

from ...explain.formatting import number
from ...explain.outcome import Outcome
from ..formatting import units
from .axes import Scale, difference_scale, outcome_scale
from .builder import Span

#: Ticks within each power of ten, from the finest.
_LADDERS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
#: Up to this ratio between its ends, an axis has evenly stepped numbers.
_NARROW = 3


@dataclass(frozen=True)
class LogScale(Scale):
    """Its span, limits and ticks' positions are natural logs."""

    prefix: str = ""

    def ticks(self, count: float) -> dict[float, str]:
        low, high = max(self.span[0], self.limits[0]), min(self.span[1], self.limits[1])
        if high - low <= math.log(_NARROW):
            even = Scale((math.exp(low), math.exp(high)), factor=self.factor).ticks(count)
        else:
            even = {v: number(v * self.factor, 3) for v in _round_numbers(low, high, count + 1)}
        return {math.log(v): self.prefix + text + self.suffix for v, text in even.items() if v > 0}


def _round_numbers(low: float, high: float, most: float) -> list[float]:
    powers = range(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
    for ladder in _LADDERS:
        steps = [(power, step * 10.0**power) for power in powers for step in ladder]
        inside = [(power, value) for power, value in steps if low <= math.log(value) <= high]
        if len(inside) <= most:
            return [value for _, value in inside]
    stride = math.ceil(len(inside) / most)
    return [value for power, value in inside if power % stride == 0]


def prediction_scale(outcome: Outcome, span: Span) -> Scale:
    title = units.axis_title(outcome)
    if outcome.contributions == "differences":
        return outcome_scale(outcome, span, title)
    if outcome.scale == "probability":
        return LogScale(span, f"{title}, log scale", 100, "%", (-math.inf, 0))
    return LogScale(span, f"{title}, log scale")


def contribution_scale(outcome: Outcome, span: Span, what: str = "Contribution") -> Scale:
    title = units.difference_title(outcome, what)
    if outcome.contributions == "differences":
        return difference_scale(outcome, span, title)
    return LogScale(span, title, zero_line=True, prefix="× ")
