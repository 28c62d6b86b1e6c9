"""What scikit-learn's plain estimators and transformers show of their training inputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from .seen import MAX_TREES, Seen, by_input, split_points, training_values


def seen_by(model: Any) -> Seen:
    state = vars(model)
    if "n_samples_seen_" in state and "var_" in state and "components_" not in state:
        return by_input(mean=model.mean_, std=None if model.var_ is None else model.var_**0.5)
    if "data_min_" in state:
        return by_input(low=model.data_min_, high=model.data_max_)
    if "quantiles_" in state:
        return by_input(low=model.quantiles_[0], high=model.quantiles_[-1])
    if state.get("center_") is not None:
        return by_input(median=model.center_, iqr=model.scale_)
    if "theta_" in state and "class_prior_" in state:
        mean, within = model.class_prior_ @ model.theta_, state.get("var_", state.get("sigma_"))
        variance = model.class_prior_ @ (within + (model.theta_ - mean) ** 2)
        return by_input(mean=mean, std=variance**0.5)
    for name in ("support_vectors_", "_fit_X", "X_train_"):
        if name in state and "precomputed" not in (state.get("kernel"), state.get("metric")):
            filled = {"imputed": True} if type(model).__name__.endswith("Imputer") else {}
            return {j: {**found, **filled} for j, found in training_values(state[name]).items()}
    if "_predictors" in state and state.get("_preprocessor") is None:
        nodes = np.concatenate([t.nodes for turn in model._predictors[:MAX_TREES] for t in turn])
        nodes = nodes[(nodes["is_leaf"] == 0) & (nodes["is_categorical"] == 0)]
        return split_points(nodes["feature_idx"], nodes["num_threshold"], nodes["count"])
    if splits := _splits(model):
        return split_points(*map(np.concatenate, zip(*splits)))
    if "coefs_" in state:
        return by_input(weight=np.linalg.norm(model.coefs_[0], axis=1))
    if isinstance(state.get("coef_"), np.ndarray):
        return by_input(weight=np.linalg.norm(np.atleast_2d(model.coef_), axis=0))
    return {}


def _splits(model: Any) -> list[tuple[Any, ...]]:
    """The inner nodes of each of the first trees, as `split_points` takes them."""
    members = getattr(model, "estimators_", [model])
    members = members.ravel() if isinstance(members, np.ndarray) else members
    subsets = getattr(model, "estimators_features_", None)
    splits = []
    for place, member in enumerate(members[:MAX_TREES]):
        if (tree := getattr(member, "tree_", None)) is not None:
            inner = np.flatnonzero(tree.feature >= 0)
            inner = inner[np.argsort(-tree.n_node_samples[inner])[:1000]]
            feature = tree.feature[inner]
            if subsets is not None and tree.n_features == len(subsets[place]):
                shuffled = len(subsets[place]) < model.n_features_in_ or "Bagging" in repr(
                    type(model)
                )
                feature = subsets[place][feature] if shuffled else feature
            rows = tree.n_node_samples
            # By default, missing values go with the larger number of rows.
            larger_left = rows[tree.children_left[inner]] > rows[tree.children_right[inner]]
            learnt = getattr(tree, "missing_go_to_left", np.zeros(len(rows)))[inner] != larger_left
            splits.append((feature, tree.threshold[inner], rows[inner], learnt))
    return splits
