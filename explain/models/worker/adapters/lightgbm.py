"""LightGBM's estimators and boosters, and its text files."""

import re
from typing import IO, Any, ClassVar

import numpy as np

from .base import Adapter, Arrays, Structure, objective_link, register
from .tree_arrays import assemble, by_output


@register
class LightGBMAdapter(Adapter):
    library = package = "lightgbm"
    known_parts: ClassVar = {
        "lightgbm.basic": "Booster",
        "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    }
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

    def categories(self, names: list[str]) -> dict[int, Any]:
        stored = getattr(getattr(self.model, "booster_", None), "pandas_categorical", None)
        if not stored:
            return {}
        text = self.model.booster_.model_to_string(1)
        listed = re.search(r"\[categorical_feature: ([\d,]+)\]", text)
        coded = {int(j) for j in listed[1].split(",")} if listed else set()
        if len(coded) < len(stored):
            # Ordered categories are not listed. They show as numbers from 0 to their last code.
            ranges = text.split("feature_infos=")[1].split("\n")[0].split()
            codes = {f"[0:{len(levels) - 1}]" for levels in stored}
            coded |= {j for j, span in enumerate(ranges) if span in codes}
        return dict(zip(sorted(coded), stored, strict=True)) if len(coded) == len(stored) else {}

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
    left, right, feature, threshold, missing_left, values = map(np.array, zip(*rows, strict=True))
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
