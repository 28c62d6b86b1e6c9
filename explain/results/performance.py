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
    #: Whether the reference rows are only a sample of those that could be judged.
    is_sample: bool
    #: Positions in the data of the rows judged, and for each the prediction and the truth: the
    #: value, or whether the row is of the target class.
    rows: Ints
    predicted: Floats
    actual: Floats
    weights: Weights
    #: How many independent rows they count as: more than there are, if their weights are whole.
    repeated_rows: int
    #: The residuals with their weights, for a histogram, and the sizes that 50% and 90% are within.
    spread: tuple[Floats, Weights]
    error_bounds: tuple[float, float]
    #: The mean of the truth, and how far from it the truth lies on average.
    mean_actual: float
    guess_error: float
    #: The mean prediction, and the two-sided p-value of its gap to the mean of the truth.
    mean_predicted: float
    bias_p_value: float
    #: One-sided, against guessing: by the AUC for a classifier, and else by the loss `ranked_by`.
    skill_p_value: float
    #: For a regression: the deviances that suit its target, and the power of Tweedie's.
    deviances: tuple[str, ...] = ()
    power: float | None = None
    #: If aggregated, in place of the positions: how many rows each point is the mean of.
    sizes: Ints | None = None
    #: The area under the target class's ROC curve.
    target_auc: float | None = None
    #: For a classifier: counts of actual (down) by predicted class (across), and curves by name.
    confusion: pd.DataFrame | None = None
    threshold: float | None = None
    #: With more than two classes: the measures of each against the rest.
    by_class: pd.DataFrame | None = None
    #: The costs of a false alarm and a miss, and the p-value of the cheapest threshold's saving.
    costs: tuple[float, float] = (1, 1)
    saving_p_value: float = 1
    #: A metric, and its loss in random folds of the rows, by which models are told apart.
    ranked_by: str = ""
    fold_losses: Floats | None = None
    curves: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    #: Where a variable was named: it and the rows' codes.
    variable: Variable | None = None
    codes: Floats | None = None

    @property
    def has_exposure(self) -> bool:
        """Whether the values are rates."""
        return bool(self.exposure)

    @property
    def residuals(self) -> Floats:
        return self.actual - self.predicted

    @property
    def present(self) -> pd.Series:
        """For a classifier, the line of the curve "threshold" that holds its own decisions."""
        return self._line("present")

    @property
    def cheapest(self) -> pd.Series:
        return self._line("cheapest")

    def _line(self, mark: str) -> pd.Series:
        table = self.curves["threshold"]
        return table[table[mark]].iloc[0]

    @property
    def metrics(self) -> dict[str, float]:
        return dict(zip(self.table["metric"], self.table["value"].tolist(), strict=True))
