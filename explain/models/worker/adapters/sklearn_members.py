"""The members of scikit-learn's models that are made of other models."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from .base import Adapter, Link, Member, Structure, adapter_for
from .members import average, linear_map, then
from .sklearn_structure import is_bag_of_trees


def ensemble_members(model: Any, score: bool) -> list[Member] | None:
    """None if the model is not made of others, or has a structure of its own."""
    kind = type(model).__name__
    if hasattr(model, "calibrated_classifiers_"):
        return average([_calibrated(part) for part in model.calibrated_classifiers_])
    if kind == "TransformedTargetRegressor":
        return then(_members(model.regressor_), _inverse_links(model.transformer_))
    if kind.startswith("Voting") and getattr(model, "voting", "soft") == "soft":
        return average([_members(part) for part in model.estimators_], model._weights_not_none)
    if kind.startswith("Bagging") and not is_bag_of_trees(model):
        bags = zip(model.estimators_, model.estimators_features_)
        return average([_bagged(_members(part, score), columns) for part, columns in bags])
    if kind.startswith("Stacking"):
        return _stacked(model, score)
    if kind == "OneVsRestClassifier":
        parts = [_members(part, score) for part in model.estimators_]
        if len(parts) == 1:
            return parts[0]
        side_by_side = linear_map(parts, list(np.eye(len(parts))))
        return then(side_by_side, [] if score else [("normalise", [])])
    return None


def _members(model: Any, score: bool = False) -> list[Member]:
    return adapter_for(model).members(score)


class _Columns:
    """The step by which bagging gives a member some of the columns, as an array."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns

    def transform(self, rows: Any) -> Any:
        return (rows.tocsr() if hasattr(rows, "tocsr") else np.asarray(rows))[:, self.columns]


def _bagged(members: list[Member], columns: np.ndarray) -> list[Member]:
    step = _Columns(columns)
    return [replace(member, steps=[step, *member.steps]) for member in members]


class _Passthrough(Adapter):
    """The terms that a stack's final estimator has for the inputs themselves."""

    def structure(self) -> Structure:
        arrays = {"weights": self.model, "bias": np.zeros(self.model.shape[1])}
        return Structure("additive", arrays, [])


def _stacked(model: Any, score: bool) -> list[Member]:
    [final] = _members(model.final_estimator_, score)
    structure = final.final.structure()
    if final.steps or structure.kind != "additive":
        raise NotImplementedError
    methods = [method for method in model.stack_method_ if method != "drop"]
    parts = [_members(p, m == "decision_function") for p, m in zip(model.estimators_, methods)]
    # Each part gives one number, or one for each of three or more classes.
    classes, bias = len(getattr(model, "classes_", ())), structure.arrays["bias"]
    ends = (classes if classes > 2 else 1) * np.arange(1, len(parts) + 1)
    *matrices, rest = np.split(structure.arrays["weights"], ends)
    if model.passthrough:
        parts, matrices = [*parts, [Member([], _Passthrough(rest))]], [*matrices, np.eye(len(bias))]
    links: list[Link] = [("affine", [*np.ones(len(bias)), *bias])]
    return then(linear_map(parts, matrices), links + final.all_links(structure))


def _calibrated(part: Any) -> list[Member]:
    calibrators, estimator = part.calibrators, part.estimator
    # From 1.10 on, probabilities are preferred to scores, and a sigmoid is given their logit.
    takes_logits = hasattr(inspect.getmodule(type(part)), "_ensure_logits")
    score = hasattr(estimator, "decision_function") and not (
        takes_logits and hasattr(estimator, "predict_proba")
    )
    links: list[Link]
    if hasattr(calibrators[0], "a_"):
        numbers = [-c.a_ for c in calibrators] + [-c.b_ for c in calibrators]
        links = [("logit", [])] if takes_logits and not score else []
        links += [("affine", numbers), ("sigmoid", [])]
    else:
        links = [_interpolation([(c.X_thresholds_, c.y_thresholds_) for c in calibrators])]
    if len(calibrators) > 1:
        links.append(("normalise", []))
    return then(_members(estimator, score), links)


def _interpolation(knots: list[tuple[np.ndarray, np.ndarray]]) -> Link:
    """From each output's x and y. The last knots are repeated, so that all have equally many."""
    most = max(len(x) for x, _ in knots)
    padded = [np.pad(side, (0, most - len(side)), "edge") for pair in knots for side in pair]
    return "interpolate", np.concatenate(padded)


def _inverse_links(transformer: Any) -> list[Link]:
    """What undoes the transformation of a target."""
    kind = type(transformer).__name__
    if kind.endswith("Scaler"):
        [zero], [unit] = transformer.inverse_transform([[0.0], [1.0]])
        return [("affine", [unit - zero, zero])]
    if kind == "PowerTransformer":
        links = _inverse_links(transformer._scaler) if transformer.standardize else []
        return [*links, (transformer.method.replace("-", "_"), transformer.lambdas_)]
    if kind == "QuantileTransformer":
        links = [("quantile_normal", [])] if transformer.output_distribution == "normal" else []
        return [*links, _interpolation([(transformer.references_, transformer.quantiles_[:, 0])])]
    functions: dict[Any, list[Link]] = {
        None: [],
        np.exp: [("exp", [])],
        np.expm1: [("exp", []), ("affine", [1, -1])],
        np.square: [("square", [])],
        np.sqrt: [("sqrt", [])],
        np.sinh: [("sinh", [])],
    }
    return functions[transformer.inverse_func]
