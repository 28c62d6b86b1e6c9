"""The result of a test."""

from dataclasses import dataclass

from .base import Result


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Evidence(Result):
    #: The chance of a pattern so strong if there were nothing but noise.
    p_value: float
