"""A model's structure as plain arrays, for the engine's fast paths.

A model is the mean of *members*. Each prepares features from the inputs, gives them to a *machine*
(trees, a linear function or an RBF kernel machine) and passes the result through *links*. Of two
classes only the second is described. What cannot be described so raises; nothing here is trusted
until it has predicted like the model itself.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from . import tree_arrays
from .estimators import Facts, as_given
from .tree_arrays import Arrays

_FORESTS = ("DecisionTree", "ExtraTree", "RandomForest")
_COUNTS = ("poisson", "gamma", "tweedie")


@dataclass
class Member:
    steps: list[Any]
    last: Any
    #: Whether it is the decision score that is wanted, and what is done to the answer afterwards.
    score: bool = False
    after: list[tuple[str, Any]] = field(default_factory=list)


def members(model: Any, score: bool) -> list[Member]:
    kind = type(model).__name__
    if hasattr(model, "steps"):
        steps = [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
        inner = members(model.steps[-1][1], score)
        return [Member(steps + one.steps, one.last, one.score, one.after) for one in inner]
    if hasattr(model, "calibrated_classifiers_"):
        return [_calibrated(part) for part in model.calibrated_classifiers_]
    if kind == "TransformedTargetRegressor" and type(model.transformer_).__name__.endswith(
        "Scaler"
    ):
        [one], (zero, unit) = (
            members(model.regressor_, False),
            model.transformer_.inverse_transform([[0.0], [1.0]]),
        )
        return [
            Member(
                one.steps, one.last, False, [*one.after, ("affine", [unit[0] - zero[0], zero[0]])]
            )
        ]
    if hasattr(model, "best_estimator_") or kind == "FrozenEstimator":
        return members(getattr(model, "best_estimator_", model.estimator), score)
    return [Member([], model, score)]


def _calibrated(part: Any) -> Member:
    [calibrator] = part.calibrators
    [one] = members(part.estimator, hasattr(part.estimator, "decision_function"))
    after: list[tuple[str, Any]]
    if hasattr(calibrator, "a_"):
        after = [("affine", [-calibrator.a_, -calibrator.b_]), ("sigmoid", [])]
    else:
        after = [("isotonic", np.concatenate([calibrator.X_thresholds_, calibrator.y_thresholds_]))]
    return Member(one.steps, one.last, one.score, one.after + after)


def features(model: Any, facts: Facts, member: int, frame: pd.DataFrame) -> np.ndarray:
    """What one member's machine is given for these rows, with categories as their codes."""
    one, rows = members(model, facts["scale"] == "score")[member], as_given(facts, frame)
    for step in one.steps:
        rows = step.transform(rows)
    if getattr(one.last, "_preprocessor", None) is not None:
        rows = one.last._preprocessor.transform(rows)
    if hasattr(rows, "toarray"):
        stored = type(rows)(
            (np.ones(len(rows.data)), rows.indices, rows.indptr), rows.shape
        ).toarray()
        # To XGBoost, what a sparse matrix does not store is missing rather than 0.
        return np.where(stored, rows.toarray(), np.nan if hasattr(one.last, "get_booster") else 0)
    if isinstance(rows, pd.DataFrame):
        coded = rows.select_dtypes("category")
        rows = rows.assign(**{name: c.cat.codes.where(c.notna()) for name, c in coded.items()})
    rows = np.asarray(rows, dtype=float)
    return (
        np.where(rows == one.last.missing, np.nan, rows) if _has_missing_marker(one.last) else rows
    )


def _has_missing_marker(model: Any) -> bool:
    """Whether XGBoost was told to take some number for missing."""
    return hasattr(model, "get_booster") and not pd.isna(getattr(model, "missing", None))


def export(model: Any, facts: Facts) -> tuple[list[dict[str, Any]], list[np.ndarray]]:
    """A description of each member, which refers to the arrays by position."""
    described: list[dict[str, Any]] = []
    every: list[np.ndarray] = []
    for one in members(model, facts["scale"] == "score"):
        kind, arrays, links = _machine(one.last)
        links = ([] if one.score else links) + one.after
        described.append(
            {
                "kind": kind,
                "arrays": {name: len(every) + place for place, name in enumerate(arrays)},
                "links": [
                    [name, np.asarray(numbers, dtype=float).tolist()] for name, numbers in links
                ],
                "direct": not (
                    one.steps
                    or _has_missing_marker(one.last)
                    or getattr(one.last, "_preprocessor", None)
                ),
                "rounds_features": not _family(one.last).startswith(("LightGBM", "Hist")),
                "single_precision": hasattr(one.last, "get_booster"),
            }
        )
        every += arrays.values()
    return described, every


def _family(model: Any) -> str:
    return "LightGBM" if hasattr(model, "booster_") else type(model).__name__


def _machine(model: Any) -> tuple[str, Arrays, list[tuple[str, Any]]]:
    """The kind, the arrays and the links that lead to the model's usual output."""
    kind, classes = _family(model), len(getattr(model, "classes_", ()))
    link = "sigmoid" if classes == 2 else "softmax" if classes else ""
    if hasattr(model, "get_booster") or kind == "LightGBM":
        arrays, objective = (tree_arrays.lightgbm if kind == "LightGBM" else tree_arrays.xgboost)(
            model
        )
        link = link or (
            "exp" if objective.endswith(_COUNTS) else "sigmoid" if "logistic" in objective else ""
        )
    elif not type(model).__module__.startswith("sklearn."):
        raise NotImplementedError
    elif kind.startswith(_FORESTS):
        arrays, link = tree_arrays.forest(model), ""
    elif kind.startswith("GradientBoosting"):
        arrays = tree_arrays.gradient_boosting(model)
    elif kind.startswith("HistGradientBoosting"):
        arrays, link = (
            tree_arrays.histogram_boosting(model),
            link or "exp" * (model.loss in _COUNTS),
        )
    else:
        return _smooth(model, link)
    return "trees", arrays, [(link, [])] * bool(link)


def _smooth(model: Any, link: str) -> tuple[str, Arrays, list[tuple[str, Any]]]:
    links: list[tuple[str, Any]] = [(link, [])] * bool(link)
    if hasattr(model, "support_vectors_") and link:
        platt = len(getattr(model, "_probA", ())) == 1
        links = [("platt", [model._probA[0], model._probB[0]])] if platt else [("unknown", [])]
    elif "Log" in type(getattr(getattr(model, "_base_loss", None), "link", None)).__name__:
        links = [("exp", [])]
    if getattr(model, "kernel", None) == "rbf" and len(model.dual_coef_) == 1:
        vectors, weights = (_dense(part) for part in (model.support_vectors_, model.dual_coef_))
        arrays = {"vectors": vectors, "weights": weights[0], "gamma": np.ravel(model._gamma)}
        return "kernel", arrays | {"bias": np.ravel(model.intercept_)}, links
    weights = np.atleast_2d(_dense(model.coef_)).T
    return (
        "additive",
        {"weights": weights, "bias": np.ravel(model.intercept_) + np.zeros(weights.shape[1])},
        links,
    )


def _dense(array: Any) -> np.ndarray:
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array, dtype=float)
