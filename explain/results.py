"""What the methods return: a tidy table, and what a chart or a sentence needs besides."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints
from .data.variables import Variable
from .data.weights import Weights
from .explainer import Explainer
from .outcome import Outcome


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    table: pd.DataFrame
    #: Whether the numbers are free of sampling error, given the reference rows.
    exact: bool
    rows_used: int
    #: Rows in the data, and how many of them the model cannot take.
    rows_given: int
    rows_left_out: int
    #: The engine's path for this result: "general", "tree", "additive" or "kernel".
    path: str
    #: The explainer's label.
    model: str
    outcome: Outcome
    #: The mean prediction over the reference rows.
    baseline: float
    #: More than 1 where `aggregated` has put groups of at least so many rows in place of rows.
    min_rows: int = 1

    @property
    def aggregated(self) -> bool:
        return self.min_rows > 1

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {self.model}: {self.outcome.name}\n{self.table}"


def common_fields(
    ex: Explainer,
    *rows: Floats,
    exact: bool = True,
    rows_used: int | None = None,
    model_only: bool = False,
) -> dict[str, Any]:
    """The fields that every result shares.

    `rows` are those asked about besides the data. `model_only` says that no fast path was used.
    """
    return {
        "exact": exact,
        "rows_used": len(ex.reference) if rows_used is None else rows_used,
        "rows_given": len(ex.rows),
        "rows_left_out": ex.rows_left_out,
        "path": "general" if model_only else ex.engine.path_name(*rows),
        "model": ex.label,
        "outcome": ex.outcome,
        "baseline": ex.baseline,
    }


def shared_fields(result: Result, table: pd.DataFrame) -> dict[str, Any]:
    """Those of a result, for another with this table."""
    return {part.name: getattr(result, part.name) for part in fields(Result)} | {"table": table}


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


@dataclass(frozen=True)
class Change(Setting):
    """A variable at one value, having had another."""

    before: float

    @property
    def texts(self) -> tuple[str, str]:
        """Before and after, with all their digits if they would otherwise read the same."""
        before, after = self.variable.text(self.before), self.variable.text(self.code)
        if before == after:
            return str(self.variable.value(self.before)), str(self.value)
        return before, after

    @property
    def text(self) -> str:
        return " → ".join(self.texts)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Prediction(Result):
    prediction: float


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


@dataclass(frozen=True)
class Suggestion:
    changes: tuple[Change, ...]
    prediction: float
    #: The sum of the changes, each as a share of its variable's range; 1 for a change of level.
    distance: float
    #: Values that it puts together and that no row of the data has together, if there are any.
    oddity: tuple[Setting, ...]

    @property
    def variables(self) -> frozenset[Variable]:
        return frozenset(change.variable for change in self.changes)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Counterfactuals(Prediction):
    """It is `exact` if every allowed row was tried."""

    target: float
    #: One for each row of the table.
    suggestions: tuple[Suggestion, ...]
    #: How many rows were tried, and the prediction that went furthest towards the target.
    tried: int
    closest: float
    fixed: tuple[Variable, ...]
    limited: tuple[Variable, ...]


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
class Neighbours(Prediction):
    #: How many neighbours there are; their mean residual, and the chance of one so large
    #: if the model did not lean to either side.
    count: int
    bias: float
    bias_p_value: float
    #: The mean size of their residuals, and of all reference rows'.
    mean_error: float
    overall_error: float
    #: The residuals of all reference rows, and their weights.
    everyone: Floats
    weights: Weights
    #: The Kolmogorov–Smirnov test of the neighbours' residuals against the other rows'.
    ks_statistic: float
    ks_p_value: float
    #: The neighbours' predictions, in the table's order.
    predictions: Floats
    #: The observation's values, and pairs of values, that no reference row comes near.
    oddities: tuple[tuple[Setting, ...], ...]
    #: Where a variable was named: the observation's ICE with the neighbours' as its `curves`,
    #: and the neighbours' own codes for that variable.
    profile: CeterisParibus | None = None
    codes: Floats | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LeaveOneOut(Attribution):
    """Its contributions need not add up."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Ranking(Result):
    #: For each row of the table, its name for a reader and the variables that it stands for.
    labels: tuple[str, ...]
    members: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Oscillations(Ranking):
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Importance(Ranking):
    #: The loss's name for a reader, and its value with nothing shuffled.
    loss: str
    full_loss: float
    ratio: bool
    #: Every repeat's importance: repeats × the table's rows.
    repeats: Floats
    is_training: bool


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Interactions(Ranking):
    #: How many variables were too weak on their own to be paired.
    variables_left_out: int


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Associations(Ranking):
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


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Lime(Prediction):
    #: The weighted R² of the local fit.
    fidelity: float
    #: The local fit's value where no condition holds.
    intercept: float
    samples: int
    #: Where a variable was named: its ICE curve, the step's height on the same grid, and the
    #: condition that the step stands for (empty if the curve is flat).
    profile: CeterisParibus | None = None
    step: Floats | None = None
    step_condition: str = ""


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


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Performance(Result):
    is_training: bool
    #: Positions in the data of the rows judged, and for each the prediction and the truth: the
    #: value, or whether the row is of the target class.
    rows: Ints
    predicted: Floats
    actual: Floats
    weights: Weights
    #: The residuals with their weights, for a histogram, and the sizes that 50% and 90% are within.
    spread: tuple[Floats, Weights]
    error_bounds: tuple[float, float]
    #: The mean of the truth, and how far from it the truth lies on average.
    mean_actual: float
    guess_error: float
    #: If aggregated, in place of the positions: how many rows each point is the mean of and, where
    #: a variable was named, which of its values they have.
    sizes: Ints | None = None
    bins: tuple[str, ...] = ()
    #: The area under the target class's ROC curve.
    target_auc: float | None = None
    #: For a classifier: counts of actual (down) by predicted class (across), and curves by name.
    confusion: pd.DataFrame | None = None
    threshold: float | None = None
    #: The mean loss in random folds of the rows, by which two models are told apart from noise.
    fold_losses: Floats | None = None
    curves: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    #: Where a variable was named: it and the rows' codes.
    variable: Variable | None = None
    codes: Floats | None = None

    @property
    def residuals(self) -> Floats:
        return self.actual - self.predicted

    @property
    def metrics(self) -> dict[str, float]:
        return dict(zip(self.table["metric"], self.table["value"].tolist(), strict=True))
