"""Many kinds of fitted model. Run as a script, it saves them and their predictions to a folder.

It runs under old versions of scikit-learn too.
"""

import json
import sys
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn import ensemble, linear_model, neighbors, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline


def table():
    rng = np.random.RandomState(0)
    data = pd.DataFrame({"a": rng.normal(size=90), "b": rng.uniform(1, 9, 90).round(1)})
    data["kind"] = rng.choice(["u", "v", "w"], 90)
    data["amount"] = 2 * data.a + data.b + (data.kind == "v")
    data["label"] = np.where(data.amount > 5, "good", "bad")
    return data


def models():
    data, forest = table(), {"n_estimators": 5, "random_state": np.random.RandomState(0)}
    classifiers = [
        linear_model.LogisticRegressionCV(),
        linear_model.SGDClassifier(loss="log_loss"),
        tree.DecisionTreeClassifier(),
        ensemble.RandomForestClassifier(n_jobs=-1, **forest),
        ensemble.GradientBoostingClassifier(**forest),
        ensemble.HistGradientBoostingClassifier(max_iter=5),
        ensemble.AdaBoostClassifier(**forest),
        ensemble.StackingClassifier([("nb", GaussianNB()), ("lda", LinearDiscriminantAnalysis())]),
        neighbors.KNeighborsClassifier(),
        MLPClassifier([3], max_iter=20),
        svm.LinearSVC(),
        CalibratedClassifierCV(svm.SVC(), method="isotonic"),
        CalibratedClassifierCV(tree.DecisionTreeClassifier(max_depth=2)),
        make_pipeline(SelectKBest(k=2), PCA(), preprocessing.PolynomialFeatures(), GaussianNB()),
        GridSearchCV(
            tree.DecisionTreeClassifier(), {"max_depth": [1, 2]}, scoring="roc_auc", cv=KFold(3)
        ),
    ]
    regressors = [
        RandomizedSearchCV(linear_model.Ridge(), {"alpha": stats.loguniform(0.1, 1)}, n_iter=2),
        TransformedTargetRegressor(svm.SVR(), func=np.arcsinh, inverse_func=np.sinh),
        make_pipeline(KNNImputer(), preprocessing.SplineTransformer(), linear_model.Lasso()),
        make_pipeline(
            preprocessing.QuantileTransformer(n_quantiles=9), GaussianProcessRegressor(alpha=0.1)
        ),
        ensemble.BaggingRegressor(**forest),
        linear_model.TweedieRegressor(),
    ]
    fitted = {}
    for target, estimators in ("label", classifiers), ("amount", regressors):
        for estimator in estimators:
            columns = make_column_transformer(
                (preprocessing.OneHotEncoder(), ["kind"]),
                (
                    make_pipeline(SimpleImputer(), preprocessing.StandardScaler()),
                    make_column_selector("^a$"),
                ),
                remainder="passthrough",
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                model = make_pipeline(columns, estimator).fit(
                    data[["a", "b", "kind"]], data[target]
                )
            fitted[f"{len(fitted)}-{type(estimator).__name__}"] = model
    return fitted


def predictions(model):
    rows = table()[["a", "b", "kind"]]
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)[:, 1]
    return (model.decision_function if hasattr(model, "classes_") else model.predict)(rows)


def committee(fitted):
    """All the regressors or classifiers in one model, so that one worker loads them all."""
    voters = [m for m in fitted.values() if hasattr(m, "predict_proba")]
    together = ensemble.VotingClassifier([], voting="soft")
    together.estimators_, together.classes_ = voters, voters[0].classes_
    together.feature_names_in_ = voters[0].feature_names_in_
    others = ensemble.VotingRegressor([])
    others.estimators_ = [m for m in fitted.values() if not hasattr(m, "classes_")]
    others.feature_names_in_ = together.feature_names_in_
    return {"classifiers": together, "regressors": others}


if __name__ == "__main__":
    np.random.seed(0)  # noqa: NPY002 (for the estimators without a random_state)
    folder, expected = Path(sys.argv[1]), {}
    for name, model in committee(models()).items():
        joblib.dump(model, folder / f"{name}.joblib")
        expected[name] = predictions(model).tolist()
    (folder / "expected.json").write_text(json.dumps(expected))
