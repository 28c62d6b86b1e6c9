"""scikit-learn's estimators, and its pipelines and wrappers around those of any library."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .base import (
    SEVERAL_TARGETS,
    Adapter,
    Member,
    ObjectLevels,
    Structure,
    adapter_for,
    register,
)
from .seen import Seen
from .sklearn_columns import column_branches, selected, transformers, unchanged
from .sklearn_members import ensemble_members
from .sklearn_seen import seen_by
from .sklearn_structure import structure_of

_METRICS_OF_CLASS_1 = tuple(
    f"sklearn.metrics._classification.{name}_score"
    for name in ("f1", "fbeta", "jaccard", "precision", "recall")
)


@register
class SklearnAdapter(Adapter):
    library = "sklearn"
    package = "scikit-learn"
    has_estimators = True
    known_parts: ClassVar = {
        "sklearn.calibration": "_CalibratedClassifier",
        "sklearn.compose._column_transformer": "_RemainderColsList make_column_selector",
        "sklearn.impute._iterative": "_ImputerTriplet",
        "sklearn.frozen._frozen": "FrozenEstimator",
        "sklearn.utils": "Bunch",
        "sklearn.utils._bunch": "Bunch",
        "sklearn.utils.validation": "check_array",
    }
    state_parts = (
        "sklearn.metrics._scorer._CurveScorer",
        "sklearn.model_selection._classification_threshold._CurveScorer",
        *_METRICS_OF_CLASS_1,
    )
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

    @classmethod
    def restore(cls, model: Any) -> None:
        """1.2.2 added this, and an environment has the last release of its minor version."""
        if type(model).__name__ == "OneHotEncoder" and "drop_idx_" in vars(model):
            vars(model).setdefault("_drop_idx_after_grouping", model.drop_idx_)
        if getattr(model, "saved_as", "").endswith("._CurveScorer"):
            # A tuned threshold asks its scorer for nothing but the class that it is for.
            metric = getattr(model._score_func, "saved_as", "")
            label = model._kwargs.get("pos_label", 1 if metric in _METRICS_OF_CLASS_1 else None)
            model._get_pos_label = lambda: label

    @property
    def is_fitted(self) -> bool:
        if type(self.model).__module__.partition(".")[0] not in ("sklearn", "imblearn"):
            return True
        if inner := self._wrapped or next(iter(self._steps[-1:]), None):
            return inner.is_fitted
        return any(name.endswith("_") and name[0] != "_" for name in vars(self.model))

    def settings(self) -> AbstractContextManager[Any]:
        """A step that knows names, after one that gives arrays, was fitted under pandas output."""
        import sklearn

        if wrapped := self._wrapped:
            return wrapped.settings()
        steps = self._steps
        for before, after in zip(steps, steps[1:]):
            gives_arrays = (
                type(before.model).__module__.startswith("sklearn.")
                and before.name not in ("FunctionTransformer", "Pipeline")
                and hasattr(before.model, "set_output")
                and not vars(before.model).get("_sklearn_output_config")
            )
            if gives_arrays and after.input_names():
                return sklearn.config_context(transform_output="pandas")
        return super().settings()

    @property
    def has_own_decisions(self) -> bool:
        if not all(hasattr(self.model, name) for name in ("classes_", "predict")):
            return False
        inner = self._wrapped or next(iter(self._steps[-1:]), None)
        is_own = "ThresholdClassifier" in self.name or bool(self.overridden)
        return is_own or inner is None or inner.has_own_decisions

    def threshold(self) -> tuple[int, float] | None:
        model = self.model
        if "ThresholdClassifier" not in self.name:
            inner = self._wrapped if not hasattr(model, "calibrated_classifiers_") else None
            inner = inner or next(iter(self._steps[-1:]), None)
            return inner.threshold() if inner else None
        tuned = hasattr(model, "best_threshold_")
        value = model.best_threshold_ if tuned else model.threshold
        in_chances = self.scale == "probability" and model.response_method != "decision_function"
        if not in_chances or isinstance(value, str) or (tuned and model._curve_scorer is None):
            return None
        label = model._curve_scorer._get_pos_label() if tuned else model.pos_label
        return 1 if label is None else self.classes.index(label), float(value)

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
        steps = (step for step in steps if step not in (None, "passthrough"))
        # Samplers act only while a pipeline is fitted.
        return [adapter_for(step) for step in steps if not hasattr(step, "fit_resample")]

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
        # Before 1.0, only a ColumnTransformer kept them.
        kept = vars(self.model).get("_feature_names_in")
        names = super().input_names() or (None if kept is None else list(map(str, kept)))
        return next(filter(None, (part.input_names() for part in parts)), names)

    def input_count(self) -> int | None:
        steps = self._steps
        inner = self._wrapped or (steps[0] if steps else None)
        if count := super().input_count() or (inner and inner.input_count()):
            return count
        # Before 0.24, each kind of estimator showed it in its own way.
        state = vars(self.model)
        encoded = len(state.get("categories_", ())) or len(state.get("statistics_", ()))
        shown = max(self.seen(), default=-1) + 1 if "transformers_" not in state else 0
        return state.get("n_features_") or state.get("_n_features") or encoded or shown or None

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
                yield from (
                    (j, type(found)(found + missing_words))
                    for j, found in step.levels(columns, names)
                )
                if _replaces_values(step.model):
                    continue
                if step.name != "SimpleImputer" or pd.isna(step.model.statistics_).any():
                    return
                if isinstance(step.model.missing_values, str):
                    missing_words.append(step.model.missing_values)
        elif hasattr(model, "transformers_"):
            names = self.input_names() or names
            inputs = pd.Series(columns, names if len(names) == len(columns) else None, dtype=int)
            for _, part, selection in transformers(model):
                picked = selected(inputs, selection)
                yield from adapter_for(part).levels(picked.tolist(), list(map(str, picked.index)))
        elif self.alters_features:
            yield from adapter_for(model._preprocessor).levels(columns, names)
        elif self.name.endswith("Encoder") and hasattr(model, "categories_"):
            # An imputer's indicators may follow the columns.
            for column, levels in zip(columns, model.categories_):
                plain = (None if v is pd.NA else v for v in levels.tolist())
                kind = ObjectLevels if levels.dtype == object else list
                yield column, kind(v.item() if isinstance(v, np.generic) else v for v in plain)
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
    def _imputes(self) -> bool:
        branches = (part for _, part, _ in column_branches(self.model))
        return any(type(part).__name__.endswith("Imputer") for part in (self.model, *branches))

    def possible_categories(self) -> list[tuple[int, list[Any]]]:
        return wrapped.possible_categories() if (wrapped := self._wrapped) else []

    def seen(self) -> Seen:
        if wrapped := self._wrapped:
            return wrapped.seen()
        seen: Seen = {}
        filled: dict[str, bool] = {}
        for step in reversed(self._steps):
            onward = {j: seen[out] for j, out in unchanged(step.model).items() if out in seen}
            # A scaler passes gaps on to a later imputer.
            own = {j: {**found, **filled} for j, found in step.seen().items()}
            filled = {"imputed": True} if getattr(step, "_imputes", False) else filled
            seen = {**{j: {**found, **filled} for j, found in onward.items()}, **own}
        for _, part, inputs in column_branches(self.model):
            seen.update({inputs[j]: found for j, found in adapter_for(part).seen().items()})
        for branch in self._branches:
            for j, found in branch.seen().items():
                seen[j] = {**found, **seen.get(j, {})}
        return seen or seen_by(self.model)

    @property
    def final(self) -> Adapter:
        inner = next(filter(None, [self._wrapped, *self._steps[-1:]]), None)
        return self if inner is None else inner.final

    @property
    def _kind(self) -> str:
        """ "clusters" or "outliers" for a model without a target, and otherwise ""."""
        model = self.final.model
        bases = {base.__name__ for base in type(model).__mro__}
        if hasattr(model, "cluster_centers_") or "BaseMixture" in bases:
            return "clusters"
        return "outliers" if "OutlierMixin" in bases else ""

    @property
    def classes(self) -> list[Any]:
        final = self.final.model
        if self._kind == "clusters":
            return list(
                range(len(getattr(final, "cluster_centers_", getattr(final, "means_", ()))))
            )
        binariser = getattr(final, "label_binarizer_", getattr(final, "_label_binarizer", None))
        outputs = 1 if binariser is not None else getattr(final, "n_outputs_", 1)
        if outputs > 1 or "multilabel" in getattr(binariser, "y_type_", ""):
            raise ValueError(SEVERAL_TARGETS)
        return super().classes

    @property
    def scale(self) -> str:
        return "score" if self.classes and self.final.scale_is_score else super().scale

    def predict(self, rows: Any, scale: str) -> Any:
        if self._kind == "outliers":
            return self.model.decision_function(rows)
        if scale == "score" and getattr(self.final.model, "decision_function_shape", "") == "ovo":
            # That would be a score for each pair of classes.
            self.model = copy.deepcopy(self.model)
            self.final.model.decision_function_shape = "ovr"
        if scale == "score" and self.final.scale_is_score:
            return self.model.predict_proba(rows)[:, -1]
        return super().predict(rows, scale)

    def _members(self, score: bool) -> list[Member]:
        model, wrapped = self.model, self._wrapped
        if steps := self._steps:
            before = [step.model for step in steps[:-1] if hasattr(step.model, "transform")]
            return [replace(m, steps=before + m.steps) for m in steps[-1].members(score)]
        if members := ensemble_members(model, score):
            return members
        return wrapped.members(score) if wrapped else super()._members(score)

    def structure(self) -> Structure:
        return structure_of(self)

    @property
    def alters_features(self) -> bool:
        """HistGradientBoosting has an encoder of its own."""
        return getattr(self.model, "_preprocessor", None) is not None

    def features(self, rows: Any) -> np.ndarray:
        encoded = self.model._preprocessor.transform(rows) if self.alters_features else rows
        return super().features(encoded)


def _replaces_values(step: Any) -> bool:
    """Whether this is the step by which a model fitted here takes a file's own spellings."""
    return getattr(getattr(step, "func", None), "__qualname__", "") == "NDFrame.replace"
