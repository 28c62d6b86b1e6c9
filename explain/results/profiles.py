"""Results that follow a prediction along variables."""

from dataclasses import dataclass, replace

from ..arrays import Bools, Floats, Ints
from ..data.variables import Variable
from ..data.weights import Weights
from .base import Result, Setting


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Profile(Result):
    """A prediction along one variable."""

    variable: Variable
    #: The table's x, as codes.
    grid: Floats
    #: The variable's codes in the reference rows, and those rows' weights.
    data: Floats
    weights: Weights
    #: The profile where a numeric or date variable is missing, if the data has such rows.
    when_missing: float | None = None
    #: How many of the variable's levels the grid leaves out, being rarer than those it holds.
    levels_left_out: int = 0
    #: Where asked for: other rows' ICE curves on the grid, and their positions in the data.
    curves: Floats | None = None
    curve_rows: tuple[int, ...] = ()
    #: If aggregated, in place of the positions: how many rows each curve is the mean of.
    curve_sizes: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CeterisParibus(Profile):
    observed: Setting
    prediction: float
    #: For each grid point, whether the data has rows like the observation with that value.
    supported: Bools


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PartialDependence(Profile):
    #: Whether every curve was shifted to start at 0.
    centred: bool = False
    #: Where the table has groups: what they are groups of, and each one's name and size in order.
    grouped_by: str = ""
    groups: tuple[tuple[str, int], ...] = ()

    @property
    def parts(self) -> list["PartialDependence"]:
        """Each group's profile on its own."""
        tables = (
            self.table.iloc[i:][: len(self.grid)] for i in range(0, len(self.table), len(self.grid))
        )
        return [replace(self, table=table, groups=()) for table in tables]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LocalDependence(Profile):
    #: The kernel's standard deviation or the window's half-width, in the variable's codes.
    bandwidth: float


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class AccumulatedEffects(Profile):
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Surface(Result):
    """Partial dependence on two variables. Each field holds the first's, then the second's."""

    variables: tuple[Variable, Variable]
    grids: tuple[Floats, Floats]
    #: The reference rows' codes, and those rows' positions in the data.
    data: tuple[Floats, Floats]
    rows: Ints
    #: If aggregated, in place of the positions: how many rows each point is the mean of.
    sizes: Ints | None = None

    @property
    def heights(self) -> Floats:
        return self.table["y"].to_numpy().reshape(len(self.grids[0]), -1)
