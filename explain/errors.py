"""The errors that Whyboard raises on purpose."""

import math
from collections.abc import Iterable
from itertools import islice
from numbers import Real


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class ModelError(InputError):
    """The model failed on rows that it was given, or answered with something unusable."""

    @classmethod
    def of(cls, kind: str, message: str) -> "ModelError":
        return cls(
            f"The model failed to predict ({kind}: {first_line(message)}). "
            "Check that the columns and values are those it was fitted on."
        )


def first_line(message: str) -> str:
    return message.strip().split("\n")[0][:400]


def listed(items: Iterable[object], limit: int = 8) -> str:
    """The first few items, quoted, for a message."""
    first = [f"“{item}”" for item in islice(items, limit + 1)]
    return ", ".join(first[:limit]) + (", …" if len(first) > limit else "")


def require_count(name: str, value: object, minimum: int = 1, maximum: int | None = None) -> None:
    """Refuse an argument that is not a whole number within bounds."""
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not whole or value < minimum or (maximum is not None and value > maximum):  # type: ignore[operator]
        bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")


def require_choice(name: str, value: object, allowed: Iterable[object]) -> None:
    if value not in (choices := list(allowed)):
        raise InputError(f"{name} must be one of {listed(choices)}, not {value!r}.")


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
