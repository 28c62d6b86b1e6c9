"""scikit-learn's estimators, and its pipelines and wrappers around those of any library."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .base import Adapter, Link, Member, Structure, adapter_for, register
from .sklearn_structure import structure_of


@register
class SklearnAdapter(Adapter):
    library = "sklearn"
    package = "scikit-learn"
    #: Every estimator is known too, by a rule of the allowlist.
    known_parts: ClassVar = {
        "sklearn.calibration": "_CalibratedClassifier",
        "sklearn.compose._column_transformer": "_RemainderColsList make_column_selector",
        "sklearn.impute._iterative": "_ImputerTriplet",
        "sklearn.utils._bunch": "Bunch",
        "sklearn.utils.validation": "check_array",
    }
    unused_parts = (
        "sklearn.metrics._scorer.",
        "sklearn.metrics._classification.",
        "sklearn.metrics._ranking.",
        "sklearn.metrics._regression.",
        "sklearn.model_selection._split.",
        "sklearn.feature_selection._univariate_selection.f_",
        "sklearn.feature_selection._univariate_selection.r_",
        "sklearn.feature_selection._univariate_selection.chi2",
        "sklearn.feature_selection._mutual_info.",
        "sklearn.utils._metadata_requests.",
    )

    @property
    def _wrapped(self) -> Adapter | None:
        """The estimator inside a search, a calibrator or the like, which gets the same inputs."""
        model = self.model
        if getattr(model, "calibrated_classifiers_", None):
            return adapter_for(model.calibrated_classifiers_[0].estimator)
        names = ["best_estimator_", "regressor_"]
        if self.name == "FrozenEstimator":
            names = ["estimator"]
        elif "ThresholdClassifier" in self.name:
            names = ["estimator_", "estimator"]
        return next((adapter_for(getattr(model, n)) for n in names if hasattr(model, n)), None)

    @property
    def _steps(self) -> list[Adapter]:
        steps = (step for _, step in getattr(self.model, "steps", ()))
        return [adapter_for(step) for step in steps if step not in (None, "passthrough")]

    @property
    def _branches(self) -> list[Adapter]:
        """The parts of a committee or a union, each of which gets all of its inputs."""
        if self.name.startswith(("Voting", "Stacking")):
            return [adapter_for(part) for part in self.model.estimators_]
        return [adapter_for(part) for _, part in getattr(self.model, "transformer_list", ())]

    def input_names(self) -> list[str] | None:
        # A committee takes its names from its last member, which may have respelled them.
        voters = [b for b in self._branches if hasattr(b.model, "predict") and b.keeps_names]
        parts = filter(None, [*voters[:1], self._wrapped, *self._steps[:1]])
        return next(filter(None, (part.input_names() for part in parts)), super().input_names())

    def input_count(self) -> int | None:
        steps = self._steps
        return super().input_count() or (steps[0].input_count() if steps else None)

    def levels(self, columns: Sequence[int], names: list[str]) -> Iterator[tuple[int, list[Any]]]:
        """Only for the inputs that reach an encoder unchanged."""
        model = self.model
        if not columns:
            return
        if wrapped := self._wrapped:
            yield from wrapped.levels(columns, names)
        elif steps := self._steps:
            missing_words: list[str] = []
            for step in steps:
                yield from ((j, found + missing_words) for j, found in step.levels(columns, names))
                if step.name != "SimpleImputer" or pd.isna(step.model.statistics_).any():
                    return
                if isinstance(step.model.missing_values, str):
                    missing_words.append(step.model.missing_values)
        elif hasattr(model, "transformers_"):
            names = super().input_names() or names
            inputs = pd.Series(columns, names if len(names) == len(columns) else None, dtype=int)
            for _, part, selection in model.transformers_:
                picked = _selected(inputs, selection)
                yield from adapter_for(part).levels(picked.tolist(), list(map(str, picked.index)))
        elif self.alters_features:
            yield from adapter_for(model._preprocessor).levels(columns, names)
        elif self.name.endswith("Encoder") and hasattr(model, "categories_"):
            # An imputer's indicators may follow the columns.
            for column, levels in zip(columns, model.categories_, strict=False):
                plain = (None if v is pd.NA else v for v in levels.tolist())
                yield column, [v.item() if isinstance(v, np.generic) else v for v in plain]
        else:
            for branch in self._branches:
                yield from branch.levels(columns, names)

    def categories(self, names: list[str]) -> dict[int, Any]:
        if wrapped := self._wrapped:
            return wrapped.categories(names)
        if not (steps := self._steps):
            return {j: found for b in self._branches for j, found in b.categories(names).items()}
        categories = steps[-1].categories(names)
        if len(steps) == 1 or not categories:
            return categories
        # A category that reaches the last step has kept its name, perhaps behind a step's prefix.
        places = {name.replace(" ", "_"): j for j, name in enumerate(names)}
        given = [name.replace(" ", "_") for name in steps[-1].input_names() or ()]
        inputs = {j: places.get(n, places.get(n.split("__", 1)[-1])) for j, n in enumerate(given)}
        return {
            place: levels
            for j, levels in categories.items()
            if (place := inputs.get(j)) is not None
        }

    @property
    def final(self) -> Adapter:
        inner = next(filter(None, [self._wrapped, *self._steps[-1:]]), None)
        return self if inner is None else inner.final

    def members(self, score: bool) -> list[Member]:
        model, wrapped = self.model, self._wrapped
        if steps := self._steps:
            before = [step.model for step in steps[:-1] if hasattr(step.model, "transform")]
            return [replace(m, steps=before + m.steps) for m in steps[-1].members(score)]
        if wrapped is None:
            return super().members(score)
        if self.name == "FrozenEstimator" or hasattr(model, "best_estimator_"):
            return wrapped.members(score)
        if hasattr(model, "calibrated_classifiers_"):
            return [_calibrated(part) for part in model.calibrated_classifiers_]
        if type(getattr(model, "transformer_", None)).__name__.endswith("Scaler"):
            [member] = wrapped.members(False)
            [zero], [unit] = model.transformer_.inverse_transform([[0.0], [1.0]])
            return [replace(member, links=[*member.links, ("affine", [unit - zero, zero])])]
        return super().members(score)

    def structure(self) -> Structure:
        return structure_of(self)

    @property
    def alters_features(self) -> bool:
        """HistGradientBoosting has an encoder of its own."""
        return getattr(self.model, "_preprocessor", None) is not None

    def features(self, rows: Any) -> np.ndarray:
        encoded = self.model._preprocessor.transform(rows) if self.alters_features else rows
        return super().features(encoded)


def _selected(inputs: pd.Series, selection: Any) -> pd.Series:
    """What one of a ColumnTransformer's selections picks, by name or by position."""
    if isinstance(selection, slice):
        by_name = isinstance(selection.start or selection.stop, str)
    else:
        selection = np.atleast_1d(selection).tolist()
        by_name = any(isinstance(column, str) for column in selection)
    return inputs.loc[selection] if by_name else inputs.iloc[selection]


def _calibrated(part: Any) -> Member:
    [calibrator], estimator = part.calibrators, part.estimator
    # From 1.10 on, probabilities are preferred to scores, and a sigmoid is given their logit.
    takes_logits = hasattr(inspect.getmodule(type(part)), "_ensure_logits")
    score = hasattr(estimator, "decision_function") and not (
        takes_logits and hasattr(estimator, "predict_proba")
    )
    [member] = adapter_for(estimator).members(score)
    links: list[Link]
    if hasattr(calibrator, "a_"):
        links = [("logit", [])] if takes_logits and not score else []
        links += [("affine", [-calibrator.a_, -calibrator.b_]), ("sigmoid", [])]
    else:
        links = [("isotonic", np.concatenate([calibrator.X_thresholds_, calibrator.y_thresholds_]))]
    return replace(member, links=member.links + links)
