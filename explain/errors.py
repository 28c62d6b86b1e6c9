"""The errors that Whyboard raises on purpose."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class ModelError(InputError):
    """The model failed on rows that it was given, or answered with something unusable."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    first = [f"“{item}”" for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (", …" if len(first) > most else "")


def require_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Refuse an argument that is not a whole number within bounds."""
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):  # type: ignore[operator]
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")
