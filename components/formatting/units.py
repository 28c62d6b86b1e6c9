"""Predictions and their differences in the reader's units: percent and points for probabilities.

Where an outcome's contributions are factors or their logs, a difference is written as a factor.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

from ...explain.formatting import NOISE, fixed, number
from ...explain.outcome import Outcome


def factor(outcome: Outcome) -> int:
    return 100 if outcome.scale == "probability" else 1


def level(outcome: Outcome, value: float, digits: int = 3) -> str:
    """A prediction, without a unit other than %. Only certainty reads 0% or 100%."""
    value = math.exp(value) if outcome.contributions == "logs" else value
    if outcome.scale != "probability":
        return number(value, digits)
    percent = 100 * value
    margin = min(percent, 100 - percent)
    if 1e-9 < margin < 0.01:
        return "<0.01%" if percent < 50 else ">99.99%"
    decimals = 0 if margin >= 2 or margin <= 1e-9 else 1 if margin >= 0.2 else 2
    if outcome.threshold is None:
        return f"{fixed(percent, decimals)}%"
    return _beside_threshold(value, outcome.threshold, decimals)


def threshold(chance: float) -> str:
    """A threshold, with all the digits that a person would have typed: "12.5%"."""
    return f"{number(100 * chance, 4)}%"


def thresholds(by_model: Mapping[str, float]) -> str:
    """Several models' own: "tuned 95.63%, plain 50%"."""
    return ", ".join(f"{model} {threshold(chance)}" for model, chance in by_model.items())


def _beside_threshold(value: float, chance: float, least_decimals: int) -> str:
    """With as many decimals as show on which side of the threshold it is."""
    if value == chance:
        return threshold(chance)
    printed, above = float(f"{100 * chance:.4g}"), value > chance
    for decimals in range(least_decimals, 4):
        shown = round(100 * value, decimals)
        # Beside 95.63%, a value of 95.6% could be all but equal to it, or ten times as far.
        is_coarse = round(printed, decimals) != printed and abs(shown - printed) < 10**-decimals
        if not is_coarse and (shown > printed if above else shown < printed):
            return f"{fixed(shown, decimals)}%"
    return (">" if above else "<") + threshold(chance)


def levels(outcome: Outcome, values: Iterable[float], unit: bool = True) -> str:
    """The span of several predictions: "83–93%"."""
    ordered = sorted(values)
    span = level(outcome, ordered[0])
    if len(ordered) > 1:
        span = _span(span, level(outcome, ordered[-1]))
    return f"{span} {outcome.unit if unit else ''}".strip()


def sizes(outcome: Outcome, values: Iterable[float], unit: bool = True) -> str:
    """The span of the sizes of several differences: "39–41 points"."""
    if outcome.contributions != "differences":
        return "a factor of " * unit + _factors([abs(_log(outcome, value)) for value in values])
    ordered = sorted(abs(value) * factor(outcome) for value in values)
    span = _span(number(ordered[0], 2), number(ordered[-1], 2))
    word = difference_unit(outcome) if unit else ""
    return f"{span} {'point' if (span, word) == ('1', 'points') else word}".strip()


def change(outcome: Outcome, values: Sequence[float]) -> str:
    """Several differences as a predicate: "adds 39–41 points"."""
    if outcome.contributions != "differences":
        return f"multiplies the prediction by {_factors([_log(outcome, v) for v in values])}"
    verb = (
        "adds" if min(values) >= 0 else "takes away" if max(values) <= 0 else "adds or takes away"
    )
    return f"{verb} {sizes(outcome, values)}"


def signed(outcome: Outcome, value: float, largest: float | None = None) -> str:
    """A difference with its sign, to the decimals that give `largest` three digits."""
    if outcome.contributions != "differences":
        return f"× {_factor(_log(outcome, value), _log(outcome, largest or value))}"
    scaled, reference = (factor(outcome) * v for v in (value, abs(largest or value)))
    if not 1e-4 <= reference < 1e9:
        text = number(scaled, 2) if abs(scaled) > NOISE * reference else "0"
    else:
        text = fixed(scaled, max(0, 2 - math.floor(math.log10(reference))))
    if not text.strip("0."):
        return "0"
    return text if text.startswith("−") else f"+{text}"


def size(outcome: Outcome, value: float, largest: float) -> str:
    """An amount that cannot be negative, written like a difference without its sign."""
    return signed(outcome, value, largest).removeprefix("+")


def percent(value: float) -> str:
    return level(Outcome("probability", ""), value)


def percents(values: Iterable[float]) -> str:
    return levels(Outcome("probability", ""), values)


def numbers(values: Iterable[float], digits: int = 3) -> str:
    """The span of several plain numbers."""
    ordered = sorted(values)
    return _span(number(ordered[0], digits), number(ordered[-1], digits))


def difference_unit(outcome: Outcome) -> str:
    if outcome.contributions != "differences":
        return ""
    return "points" if outcome.scale == "probability" else outcome.unit


def axis_title(outcome: Outcome) -> str:
    return capital(outcome.name) + (f" ({outcome.unit})" if outcome.unit else "")


def difference_title(outcome: Outcome, what: str) -> str:
    if outcome.contributions != "differences":
        return f"{what} (as a factor)"
    unit = "percentage points" if outcome.scale == "probability" else outcome.unit
    return f"{what} ({unit})" if unit else what


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _log(outcome: Outcome, contribution: float) -> float:
    return math.log(contribution) if outcome.contributions == "factors" else contribution


def _factor(log: float, largest: float) -> str:
    """A factor, with the decimals that tell the largest from 1 by two digits."""
    value = math.exp(log)
    if not 0.1 <= value < 10:
        return number(value, 2 + (value > 1))
    decimals = 1 - math.floor(math.log10(max(abs(largest), 1e-5)))
    text = fixed(value, max(decimals, 2))
    return "1" if float(text) == 1 else text


def _factors(logs: Sequence[float]) -> str:
    largest = max(map(abs, logs))
    return _span(_factor(min(logs), largest), _factor(max(logs), largest))


def _span(low: str, high: str) -> str:
    if low == high:
        return low
    plain = low[0].isdigit() and high[0].isdigit()
    return f"{low.removesuffix('%')}–{high}" if plain else f"{low} to {high}"
