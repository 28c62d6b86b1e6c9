"""LightGBM's estimators and boosters, and its text files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import IO, Any, ClassVar

import numpy as np

from .base import Adapter, Arrays, Structure, objective_link, register
from .seen import MAX_TREES, Seen, split_points
from .tree_arrays import assemble, by_output


@register
class LightGBMAdapter(Adapter):
    library = package = "lightgbm"
    known_parts: ClassVar = {
        "lightgbm.basic": "Booster",
        "lightgbm.sklearn": "LGBMClassifier LGBMRanker LGBMRegressor",
    }
    unused_parts = ("lightgbm.callback.",)
    file_signature = rb"(\xef\xbb\xbf)?tree\r?\nversion="
    takes_categories = True
    #: Spaces become underscores.
    keeps_names = False

    def __init__(self, model: Any) -> None:
        super().__init__(_BoosterEstimator(model) if hasattr(model, "dump_model") else model)

    @classmethod
    def read(cls, file: IO[bytes]) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=file.read().decode("utf-8-sig").replace("\r\n", "\n"))

    @property
    def name(self) -> str:
        return "LightGBM" if isinstance(self.model, _BoosterEstimator) else super().name

    @classmethod
    def restore(cls, model: Any) -> None:
        """Version 3 left None where version 4 expects numbers."""
        state = vars(model)
        if state.get("_Booster") is not None:
            state["_n_classes"] = state.get("_n_classes") or -1
            state.setdefault("_fitted_with_feature_names", False)

    @property
    def is_fitted(self) -> bool:
        return getattr(self.model, "_Booster", True) is not None

    def input_names(self) -> list[str] | None:
        """Before 4.7, only the booster has them."""
        names = self.model.booster_.feature_name()
        return None if names == [f"Column_{j}" for j in range(len(names))] else names

    @cached_property
    def _text(self) -> str:
        return str(self.model.booster_.model_to_string(MAX_TREES))

    @property
    def _ranges(self) -> list[str]:
        """For each input "[low:high]", or its categories' codes as "a:b:c", or "none"."""
        return self._text.split("feature_infos=")[1].split("\n")[0].split()

    @property
    def _listed(self) -> set[int]:
        listed = re.search(r"\[categorical_feature: ([\d,]+)\]", self._text)
        unbounded = {j for j, span in enumerate(self._ranges) if span[0] not in "[n"}
        return unbounded | ({int(j) for j in listed[1].split(",")} if listed else set())

    @property
    def _stored(self) -> list[list[Any]]:
        return getattr(self.model.booster_, "pandas_categorical", None) or []

    def levels(self, columns: Sequence[int], names: list[str]) -> Iterator[tuple[int, list[Any]]]:
        """Those of whole-number columns that it was told to take as categories."""
        for j in self._listed - self.categories(names).keys() if not self._stored else ():
            if j < len(columns) and self._ranges[j] != "none":
                yield columns[j], sorted(c for c in map(int, self._ranges[j].split(":")) if c >= 0)

    def _placements(self) -> list[tuple[int, ...]]:
        """The ways in which the stored lists of levels, which are in order, fit the inputs.

        Ordered categories are not listed. They show as whole numbers up to their last code.
        """
        listed, ranges = self._listed, self._ranges
        ways: list[tuple[int, ...]] = [()]
        if len(listed) == len(self._stored):
            return [tuple(sorted(listed))]
        tops = [re.fullmatch(r"\[\d+:(\d+)\]", span) for span in ranges]
        for levels in self._stored:
            fitting = [
                j
                for j, top in enumerate(tops)
                if j in listed or (top and int(top[1]) < len(levels))
            ]
            ways = [(*way, j) for way in ways for j in fitting if not way or j > way[-1]][:10_000]
        return [way for way in ways if listed <= set(way)] or ways

    def categories(self, names: list[str]) -> dict[int, Any]:
        ways = self._placements() if self._stored else []
        return dict(zip(ways[0], self._stored)) if len(ways) == 1 else {}

    def possible_categories(self) -> list[tuple[int, list[Any]]]:
        ways = self._placements() if self._stored else []
        pairs = {(j, place) for way in ways for place, j in enumerate(way)} if ways[1:] else ()
        return [(j, self._stored[place]) for j, place in sorted(pairs)]

    def seen(self) -> Seen:
        feature, threshold, kind, count = (
            np.array(
                " ".join(re.findall(rf"^{name}=(.*)$", self._text, re.MULTILINE)).split(), float
            )
            for name in ("split_feature", "threshold", "decision_type", "internal_count")
        )
        numeric = kind % 2 == 0
        seen = split_points(
            feature[numeric].astype(int), threshold[numeric], count[numeric], kind[numeric] >= 4
        )
        for j, span in enumerate(self._ranges):
            if span[0] == "[" and np.isfinite(ends := np.array(span[1:-1].split(":"), float)).all():
                seen[j] = {**seen.get(j, {}), "low": ends[0], "high": ends[1]}
        coded = [*self.categories([]), *(j for j, _ in self.possible_categories())]
        return {j: found for j, found in seen.items() if j not in coded}

    def structure(self) -> Structure:
        dump = self.model.booster_.dump_model()
        links = self.usual_links(objective_link(dump.get("objective", "").split(" ")[0]))
        return Structure("trees", _trees(dump), links)


class _BoosterEstimator:
    """A bare booster with scikit-learn's interface."""

    def __init__(self, booster: Any) -> None:
        self.booster_ = booster
        self.feature_names_in_ = booster.feature_name()
        self.n_features_in_ = booster.num_feature()
        header = booster.dump_model(num_iteration=1)
        if header.get("objective", "").startswith(("binary", "multiclass")):
            self.classes_ = np.arange(max(header["num_class"], 2))
            self.predict_proba = booster.predict

    def predict(self, rows: Any) -> Any:
        outputs = self.booster_.predict(rows)
        if not hasattr(self, "classes_"):
            return outputs
        return outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs > 0.5).astype(int)


def _trees(dump: Any) -> Arrays:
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
    left, right, feature, threshold, missing_left, values = map(np.array, zip(*rows))
    outputs = dump["num_tree_per_iteration"]
    share = outputs / len(sizes) if dump["average_output"] else 1
    return assemble(
        sizes,
        by_output(values * share, sizes, outputs),
        0,
        sets,
        left=left,
        right=right,
        feature=feature,
        threshold=threshold,
        missing_left=missing_left,
    )
