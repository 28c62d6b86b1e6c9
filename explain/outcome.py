"""What a model predicts, and the observed target that it is judged against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Floats
from .errors import InputError, listed
from .models import Model, Scale
from .variables import level_text


@dataclass(frozen=True)
class Outcome:
    """The quantity being explained."""

    scale: Scale
    #: A noun phrase: "chance of surviving", "predicted price".
    name: str
    unit: str = ""
    target_class: Any = None


@dataclass(frozen=True)
class Target:
    """The words for a target column."""

    label: str
    unit: str
    class_labels: Mapping[Any, str]

    def outcome(self, model: Model, output: int) -> Outcome:
        if not model.classes:
            name = f"predicted {self.label}" if self.label else "prediction"
            return Outcome("value", name, self.unit)
        target_class = model.classes[output]
        plain = level_text(target_class)
        event = self.class_labels.get(
            target_class, f"{self.label} = {plain}" if self.label else f"“{plain}”"
        )
        lead = "chance of" if model.scale == "probability" else "decision score for"
        return Outcome(model.scale, f"{lead} {event}", target_class=target_class)


def class_position(classes: Sequence[Any], wanted: Any) -> int:
    """Where a label stands among the classes, also if it is spelled as text: "1" is 1."""
    for position, label in enumerate(classes):
        if label == wanted or level_text(label) == level_text(wanted):
            return position
    if not classes:
        raise InputError(f"A regression has no class “{wanted}”. Leave target_class out.")
    raise InputError(f"“{wanted}” is not one of the model's classes. Use {listed(classes)}.")


def encode_target(y: pd.Series, classes: Sequence[Any]) -> Floats:
    """The target as numbers: values for a regression, else positions among the classes."""
    if classes:
        positions, labels = pd.factorize(y)
        return np.array([*(class_position(classes, label) for label in labels), np.nan])[positions]
    try:
        return y.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The model predicts a number, but the target holds {listed(y.dropna().unique())}. "
            "Pass a numeric target, or a classifier."
        ) from error
