"""The result of a search for changes."""

from dataclasses import dataclass

from ..data.variables import Variable
from .base import Change, Prediction, Setting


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
