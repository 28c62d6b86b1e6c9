"""A small table of mixed kinds, and models for it that take each of the engine's paths."""

import copy
import warnings

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline


def table(seed, rows=90):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "real": rng.normal(size=rows),
            "rounded": rng.normal(size=rows).round(1),
            "gappy": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(0, 6, rows)),
            "kind": pd.Categorical(rng.choice(list("dbca"), rows), categories=list("dbca")),
        }
    )
    signal = data.real * data.rounded + data.gappy.fillna(7) / 3 + 2 * data.kind.isin(["d", "c"])
    signal = signal + rng.normal(0, 0.3, rows)
    return data, {
        1: signal - signal.min() + 1,
        2: (signal > signal.median()) * 1,
        3: pd.qcut(signal, 3, labels=False),
    }


def encoded(estimator, *steps, sparse=0):
    numbers = make_pipeline(
        SimpleImputer(add_indicator=True), preprocessing.StandardScaler(), *steps
    )
    columns = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["kind"]), remainder=numbers, sparse_threshold=sparse
    )
    return make_pipeline(columns, estimator)


FEW = {"n_estimators": 6, "random_state": 0}
XGB = FEW | {"enable_categorical": True, "max_cat_to_onehot": 1, "n_jobs": 1}
LGBM = FEW | {
    "verbose": -1,
    "min_child_samples": 3,
    "min_data_per_group": 2,
    "cat_smooth": 0,
    "n_jobs": 1,
}
HIST = {"max_iter": 6, "min_samples_leaf": 3, "categorical_features": "from_dtype"}
NET = {"solver": "lbfgs", "max_iter": 15, "random_state": 0}
CAT = {"iterations": 6, "depth": 4, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
ONE_HOT = CAT | {"cat_features": ["kind"], "one_hot_max_size": 4}
RIDGE, LOGISTIC = linear_model.Ridge(), linear_model.LogisticRegression()
BOOSTER = ensemble.GradientBoostingRegressor(**FEW)
FOREST = ensemble.RandomForestClassifier(min_samples_leaf=15, **FEW)
REGRESSORS = [("ridge", RIDGE), ("none", "drop"), ("booster", BOOSTER)]
CLASSIFIERS = [("logistic", LOGISTIC), ("none", "drop"), ("forest", FOREST)]


def transformed(estimator, transformer=None, **functions):
    return encoded(TransformedTargetRegressor(estimator, transformer=transformer, **functions))


#: The path, the number of classes (1 for a regression), and the model.
MODELS = [
    ("tree", 1, encoded(tree.DecisionTreeRegressor())),
    ("tree", 1, encoded(tree.DecisionTreeRegressor(min_samples_leaf=90))),
    ("tree", 2, encoded(ensemble.RandomForestClassifier(**FEW))),
    ("tree", 3, encoded(ensemble.ExtraTreesClassifier(**FEW))),
    (
        "tree",
        1,
        make_pipeline(
            make_column_transformer(("drop", ["kind"]), remainder="passthrough"),
            ensemble.RandomForestRegressor(**FEW),
        ),
    ),
    ("tree", 1, encoded(ensemble.GradientBoostingRegressor(**FEW))),
    ("tree", 2, encoded(ensemble.GradientBoostingClassifier(**FEW))),
    ("tree", 3, encoded(ensemble.GradientBoostingClassifier(**FEW))),
    ("tree", 1, ensemble.HistGradientBoostingRegressor(**HIST)),
    ("tree", 1, ensemble.HistGradientBoostingRegressor(loss="poisson", **HIST)),
    ("tree", 3, ensemble.HistGradientBoostingClassifier(**HIST)),
    ("tree", 1, xgboost.XGBRegressor(**XGB)),
    ("tree", 2, xgboost.XGBClassifier(**XGB)),
    ("tree", 3, xgboost.XGBClassifier(**XGB)),
    ("tree", 1, encoded(xgboost.XGBRegressor(**FEW), sparse=1)),
    ("tree", 1, lightgbm.LGBMRegressor(**LGBM)),
    ("tree", 2, lightgbm.LGBMClassifier(**LGBM)),
    ("tree", 3, lightgbm.LGBMClassifier(**LGBM)),
    (
        "tree",
        2,
        GridSearchCV(
            encoded(tree.DecisionTreeClassifier()), {"decisiontreeclassifier__max_depth": [2, 3]}
        ),
    ),
    ("tree", 2, CalibratedClassifierCV(encoded(ensemble.RandomForestClassifier(**FEW)), cv=2)),
    ("additive", 1, encoded(linear_model.Ridge(), preprocessing.SplineTransformer())),
    ("additive", 1, encoded(linear_model.PoissonRegressor())),
    ("additive", 2, encoded(linear_model.LogisticRegression(), sparse=1)),
    ("additive", 3, encoded(linear_model.LogisticRegression())),
    ("additive", 2, encoded(svm.LinearSVC())),
    ("additive", 2, encoded(CalibratedClassifierCV(svm.LinearSVC(), method="isotonic", cv=2))),
    ("kernel", 1, encoded(svm.SVR())),
    (
        "kernel",
        1,
        encoded(TransformedTargetRegressor(svm.SVR(), transformer=preprocessing.StandardScaler())),
    ),
    ("kernel", 2, encoded(svm.SVC())),
    ("kernel", 2, encoded(svm.SVC(probability=True))),
    ("kernel", 2, CalibratedClassifierCV(encoded(svm.SVC()), cv=2)),
    ("general", 1, encoded(tree.DecisionTreeRegressor(), PCA())),
    ("general", 1, encoded(linear_model.Ridge(), preprocessing.PolynomialFeatures())),
    ("general", 2, encoded(linear_model.SGDClassifier(loss="modified_huber", alpha=1))),
    ("general", 1, lightgbm.LGBMRegressor(linear_tree=True, **LGBM)),
    ("general", 3, encoded(svm.SVC())),
    ("tree", 3, encoded(ensemble.GradientBoostingClassifier(n_estimators=40, max_depth=1))),
    ("tree", 1, xgboost.XGBRegressor(missing=2, **XGB)),
    (
        "tree",
        2,
        lightgbm.LGBMClassifier(boosting_type="rf", subsample=0.7, subsample_freq=1, **LGBM),
    ),
    ("tree", 1, lightgbm.LGBMRegressor(min_split_gain=1e9, **LGBM)),
    ("general", 1, lightgbm.LGBMRegressor(zero_as_missing=True, **LGBM)),
    (
        "additive",
        1,
        TransformedTargetRegressor(encoded(linear_model.Ridge()), func=np.log, inverse_func=np.exp),
    ),
    ("network", 2, encoded(MLPClassifier(**NET))),
    ("network", 3, encoded(MLPClassifier((40, 30), "tanh", **NET), sparse=1)),
    ("network", 1, encoded(MLPRegressor(hidden_layer_sizes=(5, 4), activation="logistic", **NET))),
    ("network", 1, encoded(MLPRegressor(hidden_layer_sizes=3, activation="identity", **NET))),
    ("network", 2, encoded(MLPClassifier((), **NET))),
    ("tree", 1, catboost.CatBoostRegressor(**ONE_HOT | {"depth": 7, "nan_mode": "Max"})),
    ("tree", 3, catboost.CatBoostClassifier(**ONE_HOT)),
    ("tree", 2, encoded(catboost.CatBoostClassifier(**CAT | {"depth": 1}))),
    ("tree", 3, catboost.CatBoostClassifier(grow_policy="Depthwise", **ONE_HOT)),
    (
        "tree",
        1,
        catboost.CatBoostRegressor(grow_policy="Lossguide", objective="Poisson", **ONE_HOT),
    ),
    (
        "general",
        1,
        catboost.CatBoostRegressor(**ONE_HOT | {"one_hot_max_size": 2, "iterations": 30}),
    ),
    ("mixed", 1, encoded(ensemble.VotingRegressor(REGRESSORS, weights=[1, 5, 3]))),
    ("mixed", 3, encoded(ensemble.VotingClassifier(CLASSIFIERS, voting="soft", weights=[2, 1, 1]))),
    (
        "mixed",
        2,
        ensemble.VotingClassifier(
            [
                ("network", encoded(MLPClassifier(3, **NET))),
                ("booster", ensemble.HistGradientBoostingClassifier(**HIST)),
                ("svm", encoded(CalibratedClassifierCV(svm.SVC(), cv=2))),
            ],
            voting="soft",
        ),
    ),
    ("general", 2, encoded(ensemble.VotingClassifier(CLASSIFIERS))),
    ("tree", 3, encoded(ensemble.BaggingClassifier(max_features=0.7, **FEW))),
    ("tree", 1, encoded(ensemble.BaggingRegressor(bootstrap_features=True, **FEW), sparse=1)),
    ("additive", 2, encoded(ensemble.BaggingClassifier(LOGISTIC, 3, max_features=5))),
    ("mixed", 1, encoded(ensemble.StackingRegressor(REGRESSORS, cv=2, passthrough=True))),
    ("mixed", 3, encoded(ensemble.StackingClassifier(CLASSIFIERS, cv=2, passthrough=True))),
    ("mixed", 2, encoded(ensemble.StackingClassifier([("svm", svm.SVC()), *CLASSIFIERS], cv=2))),
    ("general", 1, encoded(ensemble.StackingRegressor(REGRESSORS, BOOSTER, cv=2))),
    (
        "mixed",
        1,
        transformed(ensemble.VotingRegressor(REGRESSORS), func=np.log, inverse_func=np.exp),
    ),
    ("additive", 1, transformed(RIDGE, func=np.sqrt, inverse_func=np.square)),
    ("tree", 1, transformed(BOOSTER, func=np.square, inverse_func=np.sqrt)),
    ("tree", 1, transformed(BOOSTER, func=np.arcsinh, inverse_func=np.sinh)),
    ("tree", 1, transformed(BOOSTER, preprocessing.PowerTransformer())),
    ("tree", 1, transformed(BOOSTER, preprocessing.PowerTransformer("box-cox", standardize=False))),
    ("additive", 1, transformed(RIDGE, preprocessing.QuantileTransformer(n_quantiles=20))),
    (
        "additive",
        1,
        transformed(RIDGE, preprocessing.QuantileTransformer(output_distribution="normal")),
    ),
    ("additive", 2, FixedThresholdClassifier(encoded(LOGISTIC), threshold=0.3)),
    ("tree", 2, encoded(TunedThresholdClassifierCV(FOREST, cv=2))),
    ("additive", 3, encoded(CalibratedClassifierCV(svm.LinearSVC(), cv=2))),
    ("tree", 3, encoded(CalibratedClassifierCV(FOREST, method="isotonic", cv=2))),
    ("additive", 3, encoded(OneVsRestClassifier(LOGISTIC))),
    ("kernel", 3, encoded(OneVsRestClassifier(svm.SVC()))),
]


def fitted(model, data, y):
    with warnings.catch_warnings(action="ignore"):
        return copy.deepcopy(model).fit(data, y)
