"""The result of a search for changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..data.variables import Variable
from .base import Change, Prediction


@dataclass(frozen=True)
class Suggestion:
    changes: tuple[Change, ...]
    prediction: float
    #: The sum of the changes, each as a share of its variable's range; 1 for a change of level.
    distance: float
    #: The class that is then decided. None for a regression.
    decision: Any = None

    @property
    def variables(self) -> frozenset[Variable]:
        return frozenset(change.variable for change in self.changes)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Counterfactuals(Prediction):
    """It is `exact` if every allowed row was tried."""

    #: The prediction to reach. None where the likeliest of several classes is decided.
    target: float | None
    #: One for each row of the table.
    suggestions: tuple[Suggestion, ...]
    #: The class that is hoped for or, for a number, "higher" or "lower". None if it is unknown.
    wanted: Any
    #: Whether the observation has what is wanted, so that `suggestions` are ways to lose it.
    is_risk: bool
    #: Whether the aim is another decision, and not a prediction that was asked for.
    changes_decision: bool
    #: The class that is decided now, and the words for each class. None and empty for a regression.
    decision: Any
    class_words: Mapping[Any, str]
    #: Where there is no suggestion: the single changes that go furthest, though not far enough.
    partial: tuple[Suggestion, ...]
    #: How many rows were tried, and the first suggestion's prediction or else the closest miss.
    tried: int
    closest: float
    #: Whether a way was passed over because the data has too few rows like it.
    left_data: bool
    fixed: tuple[Variable, ...]
    limited: tuple[Variable, ...]
    #: Those whose present value is outside their range, and those of them with nowhere to go.
    outside: tuple[Variable, ...]
    stranded: tuple[Variable, ...]
