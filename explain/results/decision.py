"""The result that says what was decided."""

from dataclasses import dataclass
from typing import Any

from .base import Prediction


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Decision(Prediction):
    #: The class, and the chance of the target class at which the decision turns, if there is one.
    decision: Any
    threshold: float | None
