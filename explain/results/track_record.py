"""The result on how a model did on the rows most like an observation."""

from dataclasses import dataclass

from .base import Result, Setting


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TrackRecord(Result):
    """Its table has one row of means, or none if too few rows have a known target.

    The columns are: rows, predicted, actual, error (the mean size of the residuals) and, for a
    classifier, right (the share of right decisions).
    """

    #: The observation's values, and pairs of values, that no reference row comes near.
    oddities: tuple[tuple[Setting, ...], ...]
