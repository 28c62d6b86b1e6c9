"""An example: a table, its words and recipes for models that are fitted on first use."""

import math
import pickle
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from sklearn.linear_model import LogisticRegression

from ..cache import cache_folder
from ..data.dataset import Dataset
from ..explainer import Explainer
from ..versions import installed_version

DATA = Path(__file__).parents[2] / "data"
_LIBRARIES = ("scikit-learn", "xgboost", "numpy", "scipy", "pandas")


def logistic_regression(penalty: float, **options: Any) -> LogisticRegression:
    """One with an L2 penalty, which scikit-learn takes as `alpha` from 1.10 and as 1/`C` before."""
    if "alpha" in LogisticRegression().get_params():
        return LogisticRegression(alpha=penalty, **options)
    return LogisticRegression(C=1 / penalty if penalty else math.inf, **options)


@dataclass(frozen=True)
class Recipe:
    description: str
    make: Callable[[], Any]


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    source: str
    target: str
    #: The rows that the models are fitted on, and those they are explained on.
    training: pd.DataFrame
    rows: pd.DataFrame
    recipes: Mapping[str, Recipe]
    labels: Mapping[str, str]
    #: What the board opens on.
    opening_observation: str
    opening_models: tuple[str, ...]
    opening_variable: str
    units: Mapping[str, str] = field(default_factory=dict)
    class_labels: Mapping[Any, str] = field(default_factory=dict)
    observations: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The variables that no suggestion should change.
    fixed: tuple[str, ...] = ()
    #: The class that people hope for or, for a number, "higher" or "lower", where there is one.
    wanted: Any = None
    #: The variables of which a report says whether they counted.
    sensitive: tuple[str, ...] = ()
    #: The conditions of the cohorts that the board offers, by name.
    cohorts: Mapping[str, str] = field(default_factory=dict)
    #: Something that anyone who looks at this data should be told.
    note: str = ""

    @cached_property
    def dataset(self) -> Dataset:
        """The rows to explain, with every level that the models are fitted on."""
        texts = self.training.select_dtypes(exclude="number")
        levels = {name: sorted(column.unique()) for name, column in texts.items()}
        return Dataset.of(self.rows, self.labels, self.units).with_levels(levels)

    def fitted(self, model: str) -> Any:
        """One of the models, from the user's cache folder if it was fitted before."""
        estimator = self.recipes[model].make()
        x, y = self.training.drop(columns=self.target), self.training[self.target]
        # A model saved under other library versions can load and predict wrongly.
        versions = [installed_version(name) for name in _LIBRARIES]
        try:
            saved = joblib.Memory(cache_folder(), verbose=0).cache(_fit)(estimator, x, y, versions)
        except (OSError, UnicodeError):
            shutil.rmtree(cache_folder() / "joblib", ignore_errors=True)
            saved = _fit(estimator, x, y, versions)
        return pickle.loads(saved)

    def explainer(self, model: str) -> Explainer:
        return Explainer(
            self.fitted(model),
            self.dataset,
            self.target,
            label=model,
            is_training=self.rows is self.training,
            class_labels=self.class_labels,
            as_is=True,
        )


def _fit(estimator: Any, x: pd.DataFrame, y: pd.Series, versions: list[str | None]) -> bytes:
    """Pickled, since joblib takes several times as long as pickle to read a forest."""
    return pickle.dumps(estimator.fit(x, y))
