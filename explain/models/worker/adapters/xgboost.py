"""XGBoost's estimators and boosters, and its JSON and UBJSON files."""

import json
import sys
from collections.abc import Mapping
from itertools import pairwise
from typing import IO, Any, ClassVar

import numpy as np
import pandas as pd

from .base import Adapter, Arrays, Structure, objective_link, register
from .tree_arrays import assemble, by_output


@register
class XGBoostAdapter(Adapter):
    library = "xgboost"
    package = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
    known_parts: ClassVar = {
        "xgboost.core": "Booster",
        "xgboost.sklearn": "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor",
    }
    unused_parts = ("xgboost.callback.",)
    file_signature = rb'\s*\{(\s*"|L\0{7}.|[iU].)(learner|Config)'
    takes_categories = True

    def __init__(self, model: Any) -> None:
        super().__init__(model if hasattr(model, "get_booster") else _BoosterEstimator(model))

    @classmethod
    def read(cls, file: IO[bytes]) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(file.read()))

    @property
    def name(self) -> str:
        return "XGBoost" if isinstance(self.model, _BoosterEstimator) else super().name

    def _learner(self) -> Any:
        return json.loads(self.model.get_booster().save_raw("json"))["learner"]

    def categories(self, names: list[str]) -> dict[int, Any]:
        types = self.model.get_booster().feature_types or ()
        if not (wanted := [j for j, kind in enumerate(types) if kind == "c"]):
            return {}
        trees = self._learner()["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", [])
        return {j: _levels(stored[j]) if j < len(stored) else None for j in wanted}

    def structure(self) -> Structure:
        learner = self._learner()
        arrays = _trees(learner, rounds=getattr(self.model, "best_iteration", -1) + 1)
        links = self.usual_links(objective_link(learner["objective"]["name"]))
        return Structure("trees", arrays, links, rounds_features=True, float32=True)

    @property
    def alters_features(self) -> bool:
        """Whether it was told to take some number for missing."""
        return not pd.isna(getattr(self.model, "missing", None))

    def features(self, rows: Any) -> np.ndarray:
        values = super().features(rows)
        if hasattr(rows, "toarray"):
            # What a sparse matrix does not store is missing rather than 0.
            stored = type(rows)((np.ones(len(rows.data)), rows.indices, rows.indptr), rows.shape)
            values = np.where(stored.toarray(), values, np.nan)
        if self.alters_features:
            values = np.where(values == self.model.missing, np.nan, values)
        return values


class _BoosterEstimator:
    """A bare booster with scikit-learn's interface."""

    def __init__(self, booster: Any) -> None:
        self._booster = booster
        learner = json.loads(booster.save_config())["learner"]
        self.objective = learner["objective"]["name"]
        self.n_features_in_ = booster.num_features()
        self.feature_names_in_ = booster.feature_names or ()
        # The estimator that saved it stops at the best round, and a plain booster does not.
        best = booster.attr("best_iteration") if booster.attr("scikit_learn") else None
        self.best_iteration = -1 if best is None else int(best)
        if self.objective.startswith(("binary:", "multi:")):
            self.classes_ = np.arange(max(int(learner["learner_model_param"]["num_class"]), 2))
            scores = self.objective in ("binary:logitraw", "binary:hinge")
            setattr(self, "decision_function" if scores else "predict_proba", self._outputs)

    def get_booster(self) -> Any:
        return self._booster

    def predict(self, rows: Any) -> Any:
        outputs = self._outputs(rows)
        if not hasattr(self, "classes_"):
            return outputs
        even = 0.5 if hasattr(self, "predict_proba") else 0
        return outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs > even).astype(int)

    def _outputs(self, rows: Any) -> Any:
        import xgboost

        outputs = self._booster.predict(
            xgboost.DMatrix(rows, enable_categorical=True),
            output_margin=self.objective in ("multi:softmax", "binary:hinge"),
            iteration_range=(0, self.best_iteration + 1),
        )
        if self.objective != "multi:softmax":
            return outputs
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def _levels(stored: Mapping[str, Any]) -> Any:
    if not stored.get("offsets"):
        return stored.get("values") or None
    if "utf8_bytes" in stored:
        text = bytes(stored["utf8_bytes"])
    elif all(0 <= byte < 128 for byte in stored["values"]):
        text = bytes(stored["values"])
    else:
        # Versions that call them values count letters for bytes, which garbles all but ASCII.
        return True
    return [text[start:end].decode() for start, end in pairwise(stored["offsets"])]


def _trees(learner: Any, rounds: int) -> Arrays:
    """The trees of the first `rounds` rounds, or of all if that is 0."""
    forest, settings = learner["gradient_booster"]["model"], learner["learner_model_param"]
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
    return assemble(
        sizes,
        by_output(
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
