"""Numbers as people write them."""

import math

#: A difference this small beside the numbers compared is floating-point noise.
NOISE = 1e-9


def number(value: float, digits: int = 4) -> str:
    """`value` to `digits` significant digits, without rounding its whole part."""
    if value == 0:
        return "0"
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}".replace("-", "−")
    text = fixed(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))))
    return text.rstrip("0").rstrip(".") if "." in text else text


def fixed(value: float, decimals: int) -> str:
    """`value` with that many decimals. Four-digit numbers are not grouped: they may be years."""
    grouping = "," if abs(value) >= 10_000 else ""
    return f"{value:z{grouping}.{decimals}f}".replace("-", "−")
