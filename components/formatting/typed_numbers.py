"""The number that someone means by what they type or paste."""

import math
import re
import unicodedata

from ...explain.tables.numbers import readings

_EITHER = re.compile(r"(-?\d+) or (-?\d+\.\d+)")


def number_or_text(text: str, decimal: str = ".", percent: bool = False) -> float | str:
    """The number, or else text that no field takes for one.

    The board writes 12,749 and 12.749 as in English. Where the reader's own `decimal` mark is a
    comma, either could mean the other, and the text names both. `percent` allows a percent sign.
    """
    bare = text.strip().removesuffix("%").strip() if percent else text.strip()
    # Read as plain digits, 10² would be 102.
    if "%" in bare or any(unicodedata.category(letter) == "No" for letter in bare):
        return text
    found = readings(bare)
    if not found or not math.isfinite(found[0]):
        return text
    smaller, larger = min(found, key=abs), max(found, key=abs)
    if smaller == larger or re.search(r"\d[\s'’]\d", bare):
        # Where spaces or apostrophes group the digits, the other mark is the decimal one.
        return smaller
    return found[0] if decimal == "." else f"{larger:.0f} or {smaller:.3f}"


def ambiguity(text: object, subject: str = "That") -> str | None:
    """The message for a text in which `number_or_text` names two numbers."""
    if both := _EITHER.fullmatch(str(text)):
        return f"{subject} may mean {both[0]}. Type {both[1]}, or {both[2]}0."
    return None
