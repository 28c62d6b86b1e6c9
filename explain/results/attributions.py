"""Results that share a prediction out among variables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.variables import Variable
from .base import Prediction, Result, Setting, shared_fields
from .rankings import Ranking


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Attribution(Prediction):
    #: For each row of the table, the variables that it credits, at the observation's values.
    terms: tuple[tuple[Setting, ...], ...]

    def by_term(self, column: str = "contribution") -> dict[str, float]:
        """One of the table's columns, by the names in its `variable` column."""
        return dict(zip(self.table["variable"], self.table[column].tolist(), strict=True))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BreakDown(Attribution):
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Shapley(Attribution):
    #: The number of sampled (order, row) pairs; 0 where the values are exact.
    samples: int
    #: Where asked for: the break-down under each of many orders, one column a variable.
    by_order: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Difference(Shapley):
    """Its baseline is the other observation's prediction, and its terms are changes from that."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LeaveOneOut(Attribution):
    """Its contributions need not add up."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ShapleyValues(Result):
    variables: tuple[Variable, ...]
    #: Like the table: the rows' codes, and the values' standard errors.
    codes: Floats
    std_errors: Floats
    #: The rows' positions among those asked for, and how many were asked for.
    rows: Ints
    rows_asked: int

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def rows_covered(self) -> int:
        return len(self.table)

    @property
    def typical_error(self) -> float:
        """The largest standard error of a typical row."""
        return float(np.median(self.std_errors.max(axis=1)))

    def column(self, name: str) -> tuple[Variable, Floats, Floats]:
        """A variable, with the rows' codes and contributions."""
        j = self.table.columns.get_loc(name)
        return self.variables[j], self.codes[:, j], self.table.iloc[:, j].to_numpy()

    def mean_sizes(self) -> Ranking:
        """The variables by their mean absolute contribution: variable, importance."""
        sizes = self.table.abs().mean().sort_values(ascending=False, kind="stable")
        shared = shared_fields(self, sizes.rename_axis("variable").reset_index(name="importance"))
        labels = tuple(self.column(name)[0].label for name in sizes.index)
        return Ranking(**shared, labels=labels, members=tuple((name,) for name in sizes.index))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ShapleyGroups(Result):
    """Aggregated `ShapleyValues`. Its table has: variable, values, rows, contribution."""

    variables: tuple[Variable, ...]
    #: For each row of the table, the group's mean code.
    codes: Floats
    #: These are of the rows themselves.
    ranking: Ranking
    rows_covered: int
    rows_asked: int
    typical_error: float

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    def groups(self, name: str) -> pd.DataFrame:
        return self.table[self.table["variable"] == name]

    def column(self, name: str) -> tuple[Variable, Floats, Floats]:
        """A variable, with its groups' codes and contributions."""
        groups, variable = self.groups(name), self.variables[self.names.index(name)]
        return variable, self.codes[groups.index], groups["contribution"].to_numpy(float)

    def mean_sizes(self) -> Ranking:
        return self.ranking
