"""XGBoost's and LightGBM's own boosters, with a little of scikit-learn's interface."""

import json
from typing import Any

import numpy as np


class XGBoostModel:
    title = "XGBoost"

    def __init__(self, booster: Any) -> None:
        self._booster = booster
        learner = json.loads(booster.save_config())["learner"]
        self.objective = learner["objective"]["name"]
        self.n_features_in_ = booster.num_features()
        if booster.feature_names:
            self.feature_names_in_ = booster.feature_names
        # The estimator that saved it stops at the best round, and a plain booster does not.
        best = booster.attr("best_iteration") if booster.attr("scikit_learn") else None
        self.rounds = 0 if best is None else int(best) + 1
        if self.objective.startswith(("binary:", "multi:")):
            self.classes_ = np.arange(max(int(learner["learner_model_param"]["num_class"]), 2))
            scores = self.objective in ("binary:logitraw", "binary:hinge")
            setattr(self, "decision_function" if scores else "predict_proba", self.predict)

    def get_booster(self) -> Any:
        return self._booster

    def predict(self, rows: Any) -> Any:
        import xgboost

        margin = self.objective in ("multi:softmax", "binary:hinge")
        matrix = xgboost.DMatrix(rows, enable_categorical=True)
        answer = self._booster.predict(
            matrix, output_margin=margin, iteration_range=(0, self.rounds)
        )
        if self.objective != "multi:softmax":
            return answer
        odds = np.exp(answer - answer.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class LightGBMModel:
    title = "LightGBM"

    def __init__(self, booster: Any) -> None:
        self.booster_ = booster
        self.feature_names_in_ = booster.feature_name()
        header = booster.dump_model(num_iteration=1)
        if header.get("objective", "").startswith(("binary", "multiclass")):
            self.classes_ = np.arange(max(header["num_class"], 2))
            self.predict_proba = self.predict

    def predict(self, rows: Any) -> Any:
        return self.booster_.predict(rows)


def as_estimator(model: Any) -> Any:
    kind = f"{type(model).__module__}.{type(model).__name__}"
    wrappers = {"xgboost.core.Booster": XGBoostModel, "lightgbm.basic.Booster": LightGBMModel}
    return wrappers[kind](model) if kind in wrappers else model
