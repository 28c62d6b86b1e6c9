"""A library's model with a user's own rule on top."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from pytest import approx
from sklearn.base import BaseEstimator
from sklearn.ensemble import BaggingRegressor, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeRegressor
from whyboard import explain

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
Y = DATA.a + DATA.b + np.random.default_rng(1).normal(size=300)
#: No row and no hybrid of rows meets the rule.
RARE = {"a": 7.0, "b": 0.0}
CAT = {"iterations": 8, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
LGBM = {"n_estimators": 8, "verbose": -1, "n_jobs": 1}


def with_rule(base):
    class Ruled(base):
        def predict(self, rows):
            return np.where(np.asarray(rows)[:, 0] == RARE["a"], 50, super().predict(rows))

    return Ruled


def with_threshold(base):
    class Wary(base):
        def predict(self, rows):
            return (self.predict_proba(rows)[:, 1] >= 0.6).astype(int)

    return Wary


class Wrapper(BaseEstimator):
    def fit(self, rows, y):
        self.regressor_ = Ridge().fit(rows, y)
        return self

    def predict(self, rows):
        return self.regressor_.predict(rows)


REGRESSORS = {
    "xgboost": lambda: with_rule(xgboost.XGBRegressor)(n_estimators=8, n_jobs=1),
    "lightgbm": lambda: with_rule(lightgbm.LGBMRegressor)(**LGBM),
    "catboost": lambda: with_rule(catboost.CatBoostRegressor)(**CAT),
    "pipeline": lambda: with_rule(Pipeline)([("model", Ridge())]),
    "in a pipeline": lambda: make_pipeline(with_rule(lightgbm.LGBMRegressor)(**LGBM)),
    "vote": lambda: with_rule(VotingRegressor)([("a", Ridge()), ("b", Ridge(9))]),
    "bag": lambda: BaggingRegressor(with_rule(DecisionTreeRegressor)(), 3, random_state=0),
    "wrapper": with_rule(Wrapper),
}
CLASSIFIERS = {
    "xgboost": lambda: with_threshold(xgboost.XGBClassifier)(n_estimators=8, n_jobs=1),
    "lightgbm": lambda: with_threshold(lightgbm.LGBMClassifier)(**LGBM),
    "catboost": lambda: with_threshold(catboost.CatBoostClassifier)(**CAT),
    "pipeline": lambda: with_threshold(Pipeline)([("model", lightgbm.LGBMClassifier(**LGBM))]),
    "in a pipeline": lambda: make_pipeline(with_threshold(lightgbm.LGBMClassifier)(**LGBM)),
    "linear pipeline": lambda: with_threshold(Pipeline)([("model", LogisticRegression())]),
}


@pytest.mark.parametrize("kind", REGRESSORS)
def test_a_rule_for_a_rare_value_is_part_of_the_explanation(kind):
    model = REGRESSORS[kind]().fit(DATA, Y)
    found = explain.shapley(explain.Explainer(model, DATA, as_is=True), RARE)
    mean, with_b = model.predict(DATA).mean(), model.predict(DATA.assign(b=RARE["b"])).mean()
    shares = found.table.set_index("variable").contribution
    assert shares["b"] == approx((with_b - mean) / 2, abs=1e-6)
    assert shares.sum() == approx(50 - mean)


def test_a_method_set_on_the_model_itself_counts_too():
    model = Ridge().fit(DATA, Y)
    model.predict = lambda rows: np.where(rows.a == RARE["a"], 50, Ridge.predict(model, rows))
    assert explain.shapley(explain.Explainer(model, DATA), RARE).prediction == 50


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_threshold_of_its_own_decides_and_the_fast_path_stays(kind):
    model = CLASSIFIERS[kind]().fit(DATA, (Y > 0).astype(int))
    ex, decided = explain.Explainer(model, DATA, as_is=True), model.predict(DATA)
    assert (decided != model.predict_proba(DATA).argmax(axis=1)).any()
    assert list(ex.decisions()) == list(decided)
    assert ex.engine.path_name() != "general"
