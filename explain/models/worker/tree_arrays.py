"""The trees of scikit-learn, XGBoost and LightGBM as one set of plain arrays.

A row goes left if its feature is at most `threshold`; at a node with a `category` other than −1, if
that row of `categories` is true at the feature's value; and if it is missing, by `missing_left`.
Children count from the start of their own tree, and a leaf's are −1. A prediction is `bias` plus
the `values` of the leaves reached.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


def _assemble(
    sizes: Sequence[int],
    values: np.ndarray,
    bias: Any,
    sets: dict[int, Any] | None = None,
    **nodes: Any,
) -> Arrays:
    """`sets` holds, by node, the categories that go left."""
    sets = sets or {}
    category = np.full(len(values), -1)
    category[list(sets)] = np.arange(len(sets))
    categories = np.zeros(
        (len(sets), max((max(own, default=0) for own in sets.values()), default=0) + 1), bool
    )
    for row, own in zip(categories, sets.values(), strict=True):
        row[list(own)] = True
    bias = np.broadcast_to(np.asarray(bias, dtype=float).ravel(), values.shape[1])
    fixed = {
        "sizes": sizes,
        "values": values,
        "bias": bias,
        "category": category,
        "categories": categories,
    }
    arrays = {name: np.asarray(array) for name, array in (nodes | fixed).items()}
    return arrays if sets or set(sizes) != {3} else _merged_stumps(arrays, list(nodes))


def _merged_stumps(arrays: Arrays, splits: list[str]) -> Arrays:
    """Boosted stumps make the same few splits over and over, and those can be added up."""
    roots = np.column_stack([arrays[name][::3] for name in splits])
    _, firsts, places = np.unique(roots, return_index=True, return_inverse=True, axis=0)
    kept = (3 * firsts[:, None] + np.arange(3)).ravel()
    values = np.zeros((len(firsts), 3, arrays["values"].shape[1]))
    np.add.at(values, places.ravel(), arrays["values"].reshape(len(roots), 3, -1))
    merged = {name: arrays[name][kept] for name in (*splits, "category")}
    return (
        arrays
        | merged
        | {"sizes": np.full(len(firsts), 3), "values": values.reshape(len(kept), -1)}
    )


def _joined(tables: Sequence[np.ndarray]) -> np.ndarray:
    # Much quicker than concatenate, which compares the record types one by one.
    return np.frombuffer(b"".join(table.tobytes() for table in tables), tables[0].dtype)


def _by_output(
    values: np.ndarray, sizes: Sequence[int], outputs: int, groups: Any = None
) -> np.ndarray:
    """One value a node, spread over the outputs that the trees take in turn."""
    groups = np.arange(len(sizes)) % outputs if groups is None else groups
    return values[:, None] * (np.repeat(groups, sizes)[:, None] == np.arange(outputs))


def _plain(trees: Sequence[Any], weigh: Any, bias: Any) -> Arrays:
    states = [tree.tree_.__getstate__() for tree in trees]
    nodes, sizes = _joined([state["nodes"] for state in states]), [len(s["nodes"]) for s in states]
    known = "missing_go_to_left" in (nodes.dtype.names or ())
    return _assemble(
        sizes,
        weigh(np.concatenate([state["values"][:, 0] for state in states]), sizes),
        bias,
        left=nodes["left_child"],
        right=nodes["right_child"],
        feature=nodes["feature"],
        threshold=nodes["threshold"],
        missing_left=nodes["missing_go_to_left"] if known else np.zeros(len(nodes), bool),
    )


def forest(model: Any) -> Arrays:
    """One tree, or the mean of many. Of two classes, only the second is kept."""
    trees = getattr(model, "estimators_", [model])

    def weigh(values: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
        if hasattr(model, "classes_"):
            values = values / values.sum(axis=1, keepdims=True)
        return values[:, int(values.shape[1] == 2) :] / len(trees)

    return _plain(trees, weigh, 0)


def gradient_boosting(model: Any) -> Arrays:
    if model.init not in (None, "zero"):
        raise NotImplementedError
    outputs = model.estimators_.shape[1]
    return _plain(
        model.estimators_.ravel(),
        lambda values, sizes: _by_output(model.learning_rate * values[:, 0], sizes, outputs),
        model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32)),
    )


def histogram_boosting(model: Any) -> Arrays:
    trees = [tree for turn in model._predictors for tree in turn]
    nodes, sizes = _joined([tree.nodes for tree in trees]), [len(tree.nodes) for tree in trees]
    leaf, owners = nodes["is_leaf"].astype(bool), np.repeat(np.arange(len(trees)), sizes)
    sets = {}
    for node in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf):
        words = trees[owners[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        sets[int(node)] = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
    return _assemble(
        sizes,
        _by_output(nodes["value"], sizes, len(model._predictors[0])),
        model._baseline_prediction,
        sets,
        left=np.where(leaf, -1, nodes["left"].astype(int)),
        right=np.where(leaf, -1, nodes["right"].astype(int)),
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
    )


def xgboost(model: Any) -> tuple[Arrays, str]:
    """The arrays, and the objective."""
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    forest, settings = learner["gradient_booster"]["model"], learner["learner_model_param"]
    rounds = model.rounds if hasattr(model, "rounds") else getattr(model, "best_iteration", -1) + 1
    trees = forest["trees"][: forest["iteration_indptr"][rounds or -1]]
    sizes = [len(tree["left_children"]) for tree in trees]
    left, right, feature, cut, missing_left = (
        np.concatenate([tree[name] for tree in trees])
        for name in (
            "left_children",
            "right_children",
            "split_indices",
            "split_conditions",
            "default_left",
        )
    )
    sets: dict[int, Any] = {}
    cut = cut.astype(np.float32).astype(float)
    for start, tree in zip(np.cumsum(sizes) - sizes, trees, strict=True):
        spans = zip(
            tree["categories_nodes"],
            tree["categories_segments"],
            tree["categories_sizes"],
            strict=True,
        )
        sets |= {
            start + node: tree["categories"][first : first + size] for node, first, size in spans
        }
    # XGBoost lists the categories that go right.
    turned = list(sets)
    left[turned], right[turned], missing_left[turned] = (
        right[turned],
        left[turned],
        1 - missing_left[turned],
    )
    objective = learner["objective"]["name"]
    bias = np.array(settings["base_score"].strip("[]").split(","), dtype=float)
    if objective.endswith(":logistic"):
        bias = np.log(bias / (1 - bias))
    elif objective in ("count:poisson", "reg:gamma", "reg:tweedie"):
        bias = np.log(bias)
    arrays = _assemble(
        sizes,
        _by_output(
            cut, sizes, max(int(settings["num_class"]), 1), forest["tree_info"][: len(trees)]
        ),
        bias,
        sets,
        left=left,
        right=right,
        feature=feature,
        threshold=np.nextafter(cut, -np.inf),
        missing_left=missing_left,
    )
    return arrays, objective


def lightgbm(model: Any) -> tuple[Arrays, str]:
    """The arrays, and the objective."""
    dump = model.booster_.dump_model()
    sizes: list[int] = []
    rows: list[tuple[Any, ...]] = []
    sets = {}
    for tree in dump["tree_info"]:
        nodes = [tree["tree_structure"]]
        for node in nodes:
            if "split_feature" not in node:
                rows.append((-1, -1, 0, 0, False, node["leaf_value"]))
                continue
            cut, missing_left = node["threshold"], node["default_left"]
            if node["decision_type"] == "==":
                sets[len(rows)], cut, missing_left = list(map(int, str(cut).split("||"))), 0, False
            elif node["missing_type"] == "Zero":
                raise NotImplementedError
            elif node["missing_type"] == "None":
                missing_left = cut >= 0
            rows.append((len(nodes), len(nodes) + 1, node["split_feature"], cut, missing_left, 0))
            nodes += [node["left_child"], node["right_child"]]
        sizes.append(len(nodes))
    left, right, feature, threshold, missing_left, values = map(np.array, zip(*rows, strict=True))
    outputs = dump["num_tree_per_iteration"]
    share = outputs / len(sizes) if dump["average_output"] else 1
    arrays = _assemble(
        sizes,
        _by_output(values * share, sizes, outputs),
        0,
        sets,
        left=left,
        right=right,
        feature=feature,
        threshold=threshold,
        missing_left=missing_left,
    )
    return arrays, dump.get("objective", "").split(" ")[0]
