"""XGBoost's estimators and boosters, and its JSON and UBJSON files."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any, ClassVar

import numpy as np
import pandas as pd

from .base import SEVERAL_TARGETS, Adapter, Arrays, Structure, objective_link, register
from .seen import MAX_TREES, Seen, split_points
from .tree_arrays import assemble, by_output


@register
class XGBoostAdapter(Adapter):
    library = "xgboost"
    package = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
    known_parts: ClassVar = {
        "xgboost.core": "Booster",
        "xgboost.sklearn": "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor XGBRanker",
        "xgboost.compat": "XGBoostLabelEncoder",
    }
    unused_parts = ("xgboost.callback.", "xgboost.collective.")
    file_signature = rb'\s*\{(\s*"|L\0{7}.|[iU].)(learner|Config)'
    takes_categories = refuses_unseen = True

    def __init__(self, model: Any) -> None:
        super().__init__(model if hasattr(model, "get_booster") else _BoosterEstimator(model))
        self.lacks_settings = isinstance(self.model, _BoosterEstimator)
        objective = getattr(self.model, "objective", None)
        self.scale_is_score = objective == "binary:logitraw" and not self.lacks_settings

    @classmethod
    def restore(cls, model: Any) -> None:
        """Later versions have more settings, and read them all when they predict."""
        if hasattr(model, "get_booster"):
            for name, value in vars(type(model)()).items():
                vars(model).setdefault(name, value)
            vars(model).update(callbacks=None, kwargs={}, n_jobs=1)
        elif hasattr(model, "set_param"):
            # Old versions crash if they are allowed fewer threads than they were saved with.
            model.set_param("nthread", 1)

    @property
    def is_fitted(self) -> bool:
        return self.lacks_settings or hasattr(self.model, "_Booster")

    @classmethod
    def read(cls, file: IO[bytes]) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(file.read()))

    @property
    def name(self) -> str:
        return "XGBoost" if isinstance(self.model, _BoosterEstimator) else super().name

    @property
    def classes(self) -> list[Any]:
        booster = self.model.get_booster()
        config = json.loads(booster.save_config()) if hasattr(booster, "save_config") else {}
        settings = config.get("learner", {})
        if int(settings.get("learner_model_param", {}).get("num_target", 1)) > 1:
            raise ValueError(SEVERAL_TARGETS)
        # Before 1.6 an estimator could have labels of its own.
        return np.asarray(vars(self.model).get("classes_", super().classes)).tolist()

    @property
    def scale(self) -> str:
        return "score" if self.scale_is_score else super().scale

    def input_names(self) -> list[str] | None:
        names = super().input_names() or list(self.model.get_booster().feature_names or ())
        # Before 1.4 these were made up for a bare array.
        return None if names == [f"f{position}" for position in range(len(names))] else names

    def input_count(self) -> int | None:
        return super().input_count() or len(self.model.get_booster().feature_names or ())

    def predict(self, rows: Any, scale: str) -> Any:
        if self.scale_is_score:
            return self.model.predict(rows, output_margin=True)
        return super().predict(rows, scale)

    def predict_from(self, rows: Any, scale: str, margin: Any) -> Any:
        predict = self.model.predict_proba if scale == "probability" else self.model.predict
        return predict(rows, base_margin=margin)

    def seen(self) -> Seen:
        booster = self.model.get_booster()
        if "raw_format" not in inspect.signature(booster.save_raw).parameters:
            return _seen_in_dump(booster)
        booster = booster[: min(booster.num_boosted_rounds(), MAX_TREES)]
        forest = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        trees = forest.get("gbtree", forest)["model"]["trees"]
        names = (
            "left_children",
            "split_type",
            "split_indices",
            "split_conditions",
            "sum_hessian",
            "default_left",
        )
        left, kind, feature, cut, weight, default = (
            np.concatenate([t[n] for t in trees]) for n in names
        )
        inner = (left >= 0) & (kind == 0)
        # Without missing values to learn from, they go the same way at every split.
        learnt = default[inner] != default[inner].mean().round()
        return split_points(feature[inner], cut[inner].astype(np.float32), weight[inner], learnt)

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
        links = (
            []
            if self.scale_is_score
            else self.usual_links(objective_link(learner["objective"]["name"]))
        )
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

    def predict(self, rows: Any, base_margin: Any = None) -> Any:
        outputs = self._outputs(rows, base_margin)
        if not hasattr(self, "classes_"):
            return outputs
        even = 0.5 if hasattr(self, "predict_proba") else 0
        return outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs > even).astype(int)

    def _outputs(self, rows: Any, base_margin: Any = None) -> Any:
        import xgboost

        outputs = self._booster.predict(
            xgboost.DMatrix(rows, base_margin=base_margin, enable_categorical=True),
            output_margin=self.objective in ("multi:softmax", "binary:hinge"),
            iteration_range=(0, self.best_iteration + 1),
        )
        if self.objective != "multi:softmax":
            return outputs
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def _seen_in_dump(booster: Any) -> Seen:
    """Before 1.6 a model could not be had as JSON, but its trees could."""
    places = {name: j for j, name in enumerate(booster.feature_names or ())}
    nodes = list(map(json.loads, booster.get_dump(with_stats=True, dump_format="json")[:MAX_TREES]))
    splits = []
    for node in nodes:
        nodes += node.get("children", ())
        if "split_condition" in node:
            j = places.get(node["split"]) if places else int(str(node["split"]).lstrip("f"))
            splits.append((j, np.float32(node["split_condition"]), node["cover"]))
    return split_points(*map(np.array, zip(*splits)))


def _levels(stored: Mapping[str, Any]) -> Any:
    import xgboost

    if not stored.get("offsets"):
        return stored.get("values") or None
    text = bytes(byte % 256 for byte in stored.get("utf8_bytes", stored.get("values")))
    # Before 3.4 it counts letters for bytes, which garbles all but ASCII, also in a file of then.
    if text.isascii() or tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4):
        with suppress(UnicodeDecodeError):
            ends = stored["offsets"]
            return [text[start:end].decode() for start, end in zip(ends, ends[1:])]
    return partial(_require_levels, stored)


def _require_levels(stored: Mapping[str, Any], column: pd.Series) -> None:
    """XGBoost reads a column rightly only if its levels garble to just what it stored."""
    levels = [str(level) for level in column.cat.categories]
    offsets = np.cumsum([0, *map(len, levels)]).tolist()
    start = "".join(levels).encode()[: offsets[-1]]
    if (offsets, list(start)) != (stored["offsets"], [byte % 256 for byte in stored["values"]]):
        raise ValueError(
            f"XGBoost before 3.4 stores levels beyond ASCII, as in “{column.name}”, so that they "
            "cannot be read back. Use a Parquet table whose column has the training categories"
        )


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
    for start, tree in zip(np.cumsum(sizes) - sizes, trees):
        spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"])
        sets.update(
            {start + node: tree["categories"][first : first + size] for node, first, size in spans}
        )
    # XGBoost lists the categories that go right.
    turned = list(sets)
    # Such a split has no threshold, for which older versions write NaN.
    cut[turned] = 0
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
