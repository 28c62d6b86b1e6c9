"""What the methods return: a tidy table, and what a chart or a sentence needs besides."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .arrays import Floats
from .explainer import Explainer
from .outcome import Outcome
from .variables import Variable


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    table: pd.DataFrame
    #: Whether the numbers are free of sampling error, given the reference rows.
    exact: bool
    rows_used: int
    #: Rows in the data, and how many of them the model cannot take.
    rows_given: int
    rows_left_out: int
    #: The explainer's label.
    model: str
    outcome: Outcome
    #: The mean prediction over the reference rows.
    baseline: float

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {self.model}: {self.outcome.name}\n{self.table}"


def about(ex: Explainer, *, exact: bool = True, rows_used: int | None = None) -> dict[str, Any]:
    """The fields that every result shares."""
    return {
        "exact": exact,
        "rows_used": len(ex.reference) if rows_used is None else rows_used,
        "rows_given": len(ex.data),
        "rows_left_out": ex.rows_left_out,
        "model": ex.label,
        "outcome": ex.outcome,
        "baseline": ex.baseline,
    }


@dataclass(frozen=True)
class Setting:
    """A variable at one value."""

    variable: Variable
    code: float

    @property
    def value(self) -> Any:
        return self.variable.value(self.code)

    @property
    def text(self) -> str:
        return self.variable.text(self.code)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Prediction(Result):
    prediction: float


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Attribution(Prediction):
    #: For each row of the table, the variables that it credits, at the observation's values.
    terms: tuple[tuple[Setting, ...], ...]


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
class Profile(Result):
    """A prediction along one variable."""

    variable: Variable
    #: The table's x, as codes.
    grid: Floats
    #: The variable's codes in the reference rows.
    data: Floats
    #: The profile where a numeric or date variable is missing, if the data has such rows.
    when_missing: float | None = None
    #: How many of the variable's levels the grid leaves out, being rarer than those it holds.
    levels_left_out: int = 0
    #: Where asked for: other rows' ICE curves on the grid, and their positions in the data.
    curves: Floats | None = None
    curve_rows: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CeterisParibus(Profile):
    observed: Setting
    prediction: float


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PartialDependence(Profile):
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class AccumulatedEffects(Profile):
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Neighbours(Prediction):
    #: The residuals of all reference rows.
    everyone: Floats
    #: The Kolmogorov–Smirnov test of the neighbours' residuals against the other rows'.
    ks_statistic: float
    ks_p_value: float
    #: The neighbours' predictions, in the table's order.
    predictions: Floats
    #: Where a variable was named: the observation's ICE with the neighbours' as its `curves`,
    #: and the neighbours' own codes for that variable.
    profile: CeterisParibus | None = None
    codes: Floats | None = None
