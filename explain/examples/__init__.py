"""The examples that ship with Whyboard."""

from collections.abc import Callable

from . import boston, loans, titanic, wine
from .example import Example

EXAMPLES: dict[str, Callable[[], Example]] = {
    "titanic": titanic.load,
    "boston": boston.load,
    "loans": loans.load,
    "wine": wine.load,
}

__all__ = ["EXAMPLES", "Example"]
