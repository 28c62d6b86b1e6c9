"""The structure of scikit-learn's final estimators: trees, linear functions, kernels, networks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .base import LOG_LINKED, Adapter, Arrays, Link, Structure
from .tree_arrays import assemble, by_output


def structure_of(adapter: Adapter) -> Structure:
    model, kind = adapter.model, adapter.name
    if not type(model).__module__.startswith("sklearn."):
        raise NotImplementedError
    if kind.startswith(("DecisionTree", "ExtraTree", "RandomForest")) or is_bag_of_trees(model):
        return Structure("trees", _forest(model), [], rounds_features=True)
    if kind.startswith("GradientBoosting"):
        arrays = _gradient_boosting(model)
        return Structure("trees", arrays, adapter.usual_links(), rounds_features=True)
    if kind.startswith("HistGradientBoosting"):
        links = adapter.usual_links("exp" if model.loss in LOG_LINKED else "")
        return Structure("trees", _histogram_boosting(model), links)
    if kind.startswith("MLP"):
        return _network(model, adapter.usual_links("exp" if model.out_activation_ == "exp" else ""))
    return _smooth(model, adapter.usual_links())


def is_bag_of_trees(model: Any) -> bool:
    return type(model).__name__.startswith("Bagging") and all(
        type(part).__module__.startswith("sklearn.tree.") for part in model.estimators_
    )


def _network(model: Any, links: list[Link]) -> Structure:
    arrays = {}
    for layer, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_)):
        arrays.update({f"weights{layer}": weights, f"bias{layer}": bias})
    float32 = model.coefs_[0].dtype == np.float32
    return Structure("network", arrays, links, float32=float32, activation=model.activation)


def _smooth(model: Any, links: list[Link]) -> Structure:
    if hasattr(model, "support_vectors_") and links:
        platt = len(getattr(model, "_probA", ())) == 1
        links = [("platt", [model._probA[0], model._probB[0]])] if platt else [("unknown", [])]
    elif "Log" in type(getattr(getattr(model, "_base_loss", None), "link", None)).__name__:
        links = [("exp", [])]
    if getattr(model, "kernel", None) == "rbf" and model.dual_coef_.shape[0] == 1:
        vectors, weights = (_dense(part) for part in (model.support_vectors_, model.dual_coef_))
        arrays = {"vectors": vectors, "weights": weights[0], "gamma": np.ravel(model._gamma)}
        return Structure("kernel", {**arrays, "bias": np.ravel(model.intercept_)}, links)
    weights = np.atleast_2d(_dense(model.coef_)).T
    bias = np.ravel(model.intercept_) + np.zeros(weights.shape[1])
    return Structure("additive", {"weights": weights, "bias": bias}, links)


def _dense(array: Any) -> np.ndarray:
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array, dtype=float)


def _joined(tables: Sequence[np.ndarray]) -> np.ndarray:
    # As bytes, since concatenate would compare the record types one by one.
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)


def _decision_trees(trees: Sequence[Any], weigh: Any, bias: Any, columns: Any = None) -> Arrays:
    """`columns` holds the inputs that each tree is given, unless all are given all."""
    states = [tree.tree_.__getstate__() for tree in trees]
    nodes, sizes = _joined([state["nodes"] for state in states]), [len(s["nodes"]) for s in states]
    known = "missing_go_to_left" in (nodes.dtype.names or ())
    feature = nodes["feature"]
    if columns is not None:
        feature = np.array(columns)[np.repeat(np.arange(len(trees)), sizes), feature.clip(0)]
    return assemble(
        sizes,
        weigh(np.concatenate([state["values"][:, 0] for state in states]), sizes),
        bias,
        left=nodes["left_child"],
        right=nodes["right_child"],
        feature=feature,
        threshold=nodes["threshold"],
        missing_left=nodes["missing_go_to_left"] if known else np.zeros(len(nodes), bool),
    )


def _forest(model: Any) -> Arrays:
    """One tree, or the mean of many. Of two classes, only the second is kept."""
    trees = getattr(model, "estimators_", [model])

    def weigh(values: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
        if hasattr(model, "classes_"):
            values = values / values.sum(axis=1, keepdims=True)
        return values[:, int(values.shape[1] == 2) :] / len(trees)

    return _decision_trees(trees, weigh, 0, getattr(model, "estimators_features_", None))


def _gradient_boosting(model: Any) -> Arrays:
    if model.init not in (None, "zero"):
        raise NotImplementedError
    outputs = model.estimators_.shape[1]
    return _decision_trees(
        model.estimators_.ravel(),
        lambda values, sizes: by_output(model.learning_rate * values[:, 0], sizes, outputs),
        model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32)),
    )


def _histogram_boosting(model: Any) -> Arrays:
    trees = [tree for turn in model._predictors for tree in turn]
    nodes, sizes = _joined([tree.nodes for tree in trees]), [len(tree.nodes) for tree in trees]
    leaf, owners = nodes["is_leaf"].astype(bool), np.repeat(np.arange(len(trees)), sizes)
    sets = {}
    for node in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf):
        words = trees[owners[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        sets[int(node)] = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
    return assemble(
        sizes,
        by_output(nodes["value"], sizes, len(model._predictors[0])),
        model._baseline_prediction,
        sets,
        left=np.where(leaf, -1, nodes["left"].astype(int)),
        right=np.where(leaf, -1, nodes["right"].astype(int)),
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
    )
