"""CatBoost's estimators, and its .cbm files."""

from __future__ import annotations

from typing import IO, Any, ClassVar

import numpy as np
import pandas as pd

from .base import Adapter, Structure, register
from .catboost_trees import CatBoostTrees
from .seen import Seen, split_points

_CLASSIFIER_LOSSES = ("Logloss", "CrossEntropy", "MultiClass", "Focal")


@register
class CatBoostAdapter(Adapter):
    library = package = "catboost"
    known_parts: ClassVar = {
        "catboost.core": "CatBoost CatBoostClassifier CatBoostRanker CatBoostRegressor"
    }
    file_signature = rb"CBM1"

    @classmethod
    def read(cls, file: IO[bytes]) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=file.read())

    @property
    def is_fitted(self) -> bool:
        return bool(self.model.is_fitted())

    def input_names(self) -> list[str] | None:
        names = list(self.model.feature_names_)
        return None if names == [str(position) for position in range(len(names))] else names

    def input_count(self) -> int:
        """`n_features_in_` is 0 once the model has been saved and loaded."""
        return len(self.model.feature_names_)

    def seen(self) -> Seen:
        borders = self.model.get_borders()
        feature = [j for j, cuts in borders.items() for _ in cuts]
        threshold = [cut for cuts in borders.values() for cut in cuts]
        # With no weights to go by, a seeded choice of them stands for all.
        seen = split_points(feature, threshold, np.random.default_rng(0).random(len(feature)))
        treatments = self.model._get_nan_treatments()
        return {j: {**found, "complete": treatments.get(j) == "AsIs"} for j, found in seen.items()}

    @property
    def classes(self) -> list[Any]:
        if not str(self.model.get_all_params().get("loss_function")).startswith(_CLASSIFIER_LOSSES):
            return []
        return np.asarray(self.model.classes_).tolist() or [0, 1]

    @property
    def scale(self) -> str:
        return "probability" if self.classes else "value"

    @property
    def _has_log_link(self) -> bool:
        loss = str(self.model.get_all_params().get("loss_function"))
        return loss.startswith(("Poisson", "Tweedie"))

    def predict(self, rows: Any, scale: str) -> Any:
        from catboost import CatBoost

        if self.has_own_outputs:
            return super().predict(self._as_taken(rows), scale)
        kind = "Exponent" if self._has_log_link else "RawFormulaVal"
        kind = "Probability" if scale == "probability" else kind
        return CatBoost.predict(self.model, self._as_taken(rows), kind, thread_count=1)

    def decide(self, rows: Any) -> np.ndarray:
        if self.overridden:
            return super().decide(self._as_taken(rows))
        chances = self.predict(rows, "probability")
        if chances.shape[1] > 2:
            return np.asarray(chances.argmax(axis=1))
        return np.asarray(chances[:, 1] > self.model.get_probability_threshold(), dtype=int)

    def structure(self) -> Structure:
        links = self.usual_links("exp" if self._has_log_link else "")
        return Structure("trees", CatBoostTrees(self.model).arrays(), links, rounds_features=True)

    @property
    def alters_features(self) -> bool:
        return bool(self.model.get_cat_feature_indices())

    def features(self, rows: Any) -> np.ndarray:
        if not self.alters_features:
            return super().features(rows)
        return CatBoostTrees(self.model).features(self._as_taken(rows))

    def _as_taken(self, rows: Any) -> pd.DataFrame:
        """A category must be text or a whole number, never a float or missing."""
        rows = pd.DataFrame(rows).copy()
        for name in rows.columns[self.model.get_cat_feature_indices()]:
            if rows[name].isna().any():
                raise ValueError(f"CatBoost takes no missing value in the category {name}")
            whole = rows[name].dtype.kind == "f"
            rows[name] = rows[name].astype(int if whole else object)
        return rows
