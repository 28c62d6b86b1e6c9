"""The weights and the exposure that a user gives for the rows of a table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import InputError
from .weights import Weights


@dataclass(frozen=True, eq=False)
class Amounts:
    """A number of at least 0 for each row of a table."""

    values: Floats
    label: str
    #: The name of their column, unless they came as an array.
    column: str | None

    @classmethod
    def checked(cls, given: pd.Series, word: str, column: str | None, label: str) -> "Amounts":
        """`word` is "weights" or "exposure"."""
        holder = f"The {word} column “{column}”" if column else f"The {word} array"
        if given.dtype.kind in "mMc":
            raise InputError(f"{holder} holds {given.dtype} values. Give plain numbers.")
        numbers = given if given.dtype.kind in "biuf" else given.astype(object)
        values = pd.to_numeric(numbers, errors="coerce").to_numpy(float, True, np.nan)
        if len(wrong := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))):
            value = given.iloc[wrong[0]]
            what = "a missing value" if pd.isna(value) is True else f"“{value}”"
            raise InputError(
                f"{holder} has {what} in row {wrong[0] + 1:,}. "
                "Give each row a finite number of at least 0."
            )
        if not values.any():
            raise InputError(f"{holder} is 0 in every row. Give some row more than 0.")
        values.flags.writeable = False
        return cls(values, label, column)


@dataclass(frozen=True, eq=False)
class Weighting:
    """A row weighs as its weight times its exposure."""

    weights: Amounts | None = None
    exposure: Amounts | None = None

    @cached_property
    def values(self) -> Floats | None:
        """For each row of the table, or None where all count alike."""
        given = [amounts.values for amounts in (self.weights, self.exposure) if amounts]
        with np.errstate(over="ignore"):
            values = np.prod(given, axis=0) if given else None
            if values is not None and not np.isfinite(values.sum()):
                raise InputError("The weights are too large to add up. Divide them by a constant.")
        return values

    @property
    def columns(self) -> list[str]:
        return [a.column for a in (self.weights, self.exposure) if a and a.column is not None]

    def counted(self, rows: Ints) -> Ints:
        """Those of some rows that weigh more than 0."""
        return rows if self.values is None else rows[self.values[rows] > 0]

    def of(self, rows: Ints) -> Weights:
        if self.values is None:
            return Weights.equal(len(rows))
        return Weights(self.values[rows], relative=self.exposure is not None)

    def rates(self, totals: Any) -> Any:
        """Totals divided by the exposure, if there is one. Without exposure a row has no rate."""
        if self.exposure is None:
            return totals
        return totals / np.where(self.exposure.values > 0, self.exposure.values, np.nan)


@dataclass(frozen=True)
class Sampling:
    """How the reference rows are drawn."""

    count: int
    seed: int
    weighting: Weighting

    def draw(self, rows: Ints) -> tuple[Ints, Weights]:
        """The positions of some of `rows`, with weights that make them stand for all."""
        if not len(rows := self.weighting.counted(rows)):
            raise InputError(
                "Each of these rows weighs 0, so there is nothing to compare with. "
                "Choose other rows or weights."
            )
        if len(rows) <= self.count:
            return rows, self.weighting.of(rows)
        places, weights = self.weighting.of(rows).sample(self.count, self.seed)
        return rows[places], weights
