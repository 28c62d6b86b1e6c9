"""The result that sets predictions against the truth."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ..arrays import Floats, Ints
from ..data.variables import Variable
from ..data.weights import Weights
from .base import Result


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
