"""Who survived the Titanic: six classifiers, and Kate and Leonardo."""

from typing import Any

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from .example import DATA, Example, Recipe, logistic_regression

VARIABLES = ["gender", "age", "class", "sibsp", "parch", "embarked"]
KATE = dict(zip(VARIABLES, ["female", 17, "1st", 1, 2, "Southampton"], strict=True))
LEONARDO = dict(zip(VARIABLES, ["male", 20, "3rd", 0, 0, "Southampton"], strict=True))


def _encoded(estimator: Any, *numeric: tuple[Any, list[str]], drop: str = "if_binary") -> Pipeline:
    levels = (OneHotEncoder(drop=drop, sparse_output=False), ["gender", "class", "embarked"])
    columns = make_column_transformer(levels, *numeric, remainder="passthrough")
    return make_pipeline(columns, estimator)


def _logistic(*numeric: tuple[Any, list[str]]) -> Pipeline:
    # No penalty and a tight tolerance give the maximum-likelihood fit of R's glm().
    estimator = logistic_regression(0, solver="newton-cholesky", tol=1e-8)
    return _encoded(estimator, *numeric, drop="first")


def _svm() -> Pipeline:
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    estimator = CalibratedClassifierCV(SVC(C=1, gamma=0.15), cv=folds, ensemble=False)
    return _encoded(estimator, (StandardScaler(), ["age", "sibsp", "parch"]))


RECIPES = {
    "glm": Recipe("Logistic regression", _logistic),
    "gam": Recipe(
        "Logistic regression with a cubic spline on age",
        lambda: _logistic((SplineTransformer(n_knots=2, degree=3, include_bias=False), ["age"])),
    ),
    "cart": Recipe(
        "One decision tree",
        lambda: _encoded(
            DecisionTreeClassifier(max_leaf_nodes=12, min_samples_leaf=10, random_state=0)
        ),
    ),
    "rf": Recipe(
        "Random forest of 200 trees",
        lambda: _encoded(
            RandomForestClassifier(
                200, max_depth=6, min_samples_leaf=5, max_features=0.4, random_state=0
            )
        ),
    ),
    "gbm": Recipe(
        "Gradient boosting with 400 one-split trees",
        lambda: _encoded(
            GradientBoostingClassifier(
                n_estimators=400, max_depth=1, min_samples_leaf=20, random_state=0
            )
        ),
    ),
    "svm": Recipe("Support vector machine with an RBF kernel and calibrated probabilities", _svm),
}


def load() -> Example:
    table = pd.read_csv(DATA / "titanic.csv").dropna(subset=["age", "sibsp", "parch"])
    table = table[[*VARIABLES, "survived"]].astype({"sibsp": int, "parch": int})
    table = table.reset_index(drop=True)
    return Example(
        title="Titanic",
        description=(
            "The 2,195 passengers and crew whose age and family aboard are known. The models are "
            "fitted and explained on all of them. Kate and Leonardo are made up."
        ),
        source=(
            "The DALEX package for R (Biecek, Maksymiuk and Baniecki), after the stablelearner "
            "package (Philipp, Zeileis and Strobl 2016) and Encyclopedia Titanica."
        ),
        target="survived",
        training=table,
        rows=table,
        recipes=RECIPES,
        labels={
            "gender": "Gender",
            "age": "Age",
            "class": "Class",
            "sibsp": "Siblings or spouses aboard",
            "parch": "Parents or children aboard",
            "embarked": "Port of boarding",
            "survived": "Survived",
        },
        units={"age": "years"},
        class_labels={"yes": "surviving", "no": "dying"},
        observations={"Kate": KATE, "Leonardo": LEONARDO},
        fixed=("gender", "age"),
        wanted="yes",
        sensitive=("gender", "age"),
        opening_observation="Kate",
        opening_models=("glm", "rf"),
        opening_variable="age",
    )
