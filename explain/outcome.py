"""What a model predicts, and the observed target that it is judged against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from .arrays import Floats
from .data.variables import level_text
from .errors import InputError, listed
from .models.facts import Scale
from .models.preparation.steps import TargetError

OutcomeScale = Scale | Literal["raw_score"]
_LEADS = {
    "probability": "chance of",
    "log_odds": "log-odds of",
    "raw_score": "raw score for",
    "score": "decision score for",
}


@dataclass(frozen=True)
class Outcome:
    """The quantity being explained."""

    scale: OutcomeScale
    #: A noun phrase: "chance of surviving", "predicted price".
    name: str
    unit: str = ""
    target_class: Any = None
    #: For a chance: that from which the target class is decided, where a reader should see it.
    threshold: float | None = None
    #: What a result's contributions are. With "logs", its predictions are logs as well.
    contributions: Literal["differences", "factors", "logs"] = "differences"


@dataclass(frozen=True)
class Target:
    """The words for a target column."""

    label: str
    unit: str
    class_labels: Mapping[Any, str]

    def outcome(self, scale: OutcomeScale, classes: Sequence[Any], output: int) -> Outcome:
        if not classes:
            name = f"predicted {self.label}" if self.label else "prediction"
            return Outcome("value", name, self.unit)
        target_class = classes[output]
        name = f"{_LEADS[scale]} {self.words_for(target_class)}"
        return Outcome(scale, name, target_class=target_class)

    def words_for(self, label: Any) -> str:
        """What completes "chance of …" for a class."""
        plain = level_text(label)
        return self.class_labels.get(label) or (
            f"{self.label} = {plain}" if self.label else f"“{plain}”"
        )


def class_position(classes: Sequence[Any], wanted: Any) -> int:
    """Where a label stands among the classes, also if it is spelled another way: "1" is 1."""
    spellings = [level_text(label).strip().casefold() for label in classes]
    if wanted in classes:
        return list(classes).index(wanted)
    if (spelling := level_text(wanted).strip().casefold()) in spellings:
        return spellings.index(spelling)
    if not classes:
        raise InputError(f"A regression has no class “{wanted}”. Leave target_class out.")
    raise InputError(f"“{wanted}” is not one of the model's classes. Use {listed(classes)}.")


def name_classes(classes: tuple[Any, ...], y: pd.Series, outputs: Floats) -> tuple[Any, ...]:
    """The target's own labels for a model that only numbers its classes, as boosters do.

    Which number is which label is read off the predictions, and only where that is clear.
    """
    positions, labels = pd.factorize(y)
    numbered = not any(isinstance(label, str | bool) for label in classes)
    texts = {level_text(label) for label in labels}
    if (
        not numbered
        or len(labels) != len(classes)
        or set(labels) == set(classes)
        or texts == set(map(str, classes))
    ):
        return classes
    means = np.array(
        [outputs[positions == position].mean(axis=0) for position in range(len(labels))]
    )
    favourites = means.argmax(axis=0)
    rows = np.flatnonzero(positions >= 0)
    lead = (outputs - outputs.mean(axis=0))[rows, np.argsort(favourites)[positions[rows]]]
    if len(set(favourites)) < len(classes) or lead.mean() <= 3 * lead.std() / len(lead) ** 0.5:
        raise TargetError(
            f"The model's classes are {listed(classes)} and the target's are {listed(labels)}, and "
            "its predictions do not show which is which. Write the target with the model's classes."
        )
    return tuple(labels[favourites].tolist())


def encode_target(y: pd.Series, classes: Sequence[Any]) -> Floats:
    """The target as numbers: values for a regression, else positions among the classes."""
    if classes:
        positions, labels = pd.factorize(y)
        return np.array([*(class_position(classes, label) for label in labels), np.nan])[positions]
    try:
        return y.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise TargetError(
            f"The model predicts a number, but the target holds {listed(y.dropna().unique())}. "
            "Pass a numeric target, or a classifier."
        ) from error
