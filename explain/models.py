"""The one interface through which a model is reached, and its forms for this process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd

from .arrays import Floats
from .errors import InputError, ModelError

Scale = Literal["probability", "score", "value"]


class Model(ABC):
    """What Whyboard needs to know of a model."""

    name: str
    #: The names of the input columns in order, their number where they have no names, or None.
    inputs: tuple[str, ...] | int | None
    #: The classes in the order of the outputs; empty for a regression.
    classes: tuple[Any, ...]
    scale: Scale

    @abstractmethod
    def call(self, frame: pd.DataFrame) -> Any:
        """The model's own answer."""

    def predict(self, frame: pd.DataFrame) -> Floats:
        """One row for each row of `frame` and one column for each class (one for a regression)."""
        try:
            answer = np.asarray(self.call(frame), dtype=float)
        except Exception as error:
            cause = str(error).strip().split("\n")[0][:300]
            raise ModelError(
                f"The model failed to predict ({type(error).__name__}: {cause}). "
                "Check that the columns and values are those it was fitted on."
            ) from error
        if answer.ndim == 1:
            answer = answer[:, None]
        if len(self.classes) == 2 and answer.shape[1:] == (1,):
            answer = np.hstack([1 - answer if self.scale == "probability" else -answer, answer])
        wanted = (len(frame), len(self.classes) or 1)
        if answer.shape != wanted:
            raise ModelError(
                f"The model answered {len(frame)} rows with an array of shape {answer.shape}. "
                f"It must give one number for each row{' and class' if wanted[1] > 2 else ''}."
            )
        if not np.isfinite(answer).all():
            raise ModelError(
                "The model predicted a missing or infinite value. "
                "It must give a finite number for any mix of the data's values."
            )
        return answer


class EstimatorModel(Model):
    """A fitted estimator with scikit-learn's interface."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.name = type(
            estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        ).__name__
        names = getattr(estimator, "feature_names_in_", None)
        count = getattr(estimator, "n_features_in_", None)
        self.inputs = count if names is None else tuple(map(str, names))
        self.classes = tuple(np.asarray(getattr(estimator, "classes_", ())).tolist())
        only_scores = hasattr(estimator, "decision_function") and not hasattr(
            estimator, "predict_proba"
        )
        self.scale = "value" if not self.classes else "score" if only_scores else "probability"

    def call(self, frame: pd.DataFrame) -> Any:
        rows = frame.to_numpy() if isinstance(self.inputs, int) else frame
        if self.scale == "value":
            return self.estimator.predict(rows)
        if self.scale == "score":
            return self.estimator.decision_function(rows)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(rows)
        return np.asarray(self.estimator.predict(rows))[:, None] == np.asarray(self.classes)


class FunctionModel(Model):
    """A function from a DataFrame to numbers: a regression unless the target has two values."""

    def __init__(self, function: Callable[[pd.DataFrame], Any], y: pd.Series | None) -> None:
        self.function = function
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "model"
        self.inputs = None
        values = () if y is None else tuple(pd.factorize(y, sort=True)[1].tolist())
        self.classes = values if len(values) == 2 else ()
        self.scale = "probability" if self.classes else "value"

    def call(self, frame: pd.DataFrame) -> Any:
        return self.function(frame)

    def settle_scale(self, predictions: Floats) -> bool:
        """Call the output a score if it cannot be a probability. Says whether that changed it."""
        if self.scale != "probability" or (np.abs(predictions - 0.5) <= 0.5 + 1e-6).all():
            return False
        self.scale = "score"
        return True


def as_model(model: Any, y: pd.Series | None) -> Model:
    if isinstance(model, Model):
        return model
    if hasattr(model, "predict") and not isinstance(model, type):
        return EstimatorModel(model)
    if callable(model) and not isinstance(model, type):
        return FunctionModel(model, y)
    raise InputError(
        f"The model is a {type(model).__name__}. "
        "Pass a fitted estimator, or a function from a DataFrame to numbers."
    )
