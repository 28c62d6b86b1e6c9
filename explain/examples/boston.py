"""Home values in Boston in 1970: three regressions, explained on held-out rows."""

from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from ..errors import InputError
from ..models.worker.boosters import BoosterError, require_booster
from .example import DATA, Example, Recipe

_WORDS = {
    "crim": ("Crime rate", "per person"),
    "zn": ("Land in large lots", "%"),
    "indus": ("Industrial land", "%"),
    "chas": ("By the Charles River", ""),
    "nox": ("Nitric oxides", "parts per 10 million"),
    "rm": ("Rooms per home", ""),
    "age": ("Homes built before 1940", "%"),
    "dis": ("Distance to jobs", "index"),
    "rad": ("Highway access", "index"),
    "tax": ("Property tax", "$ per $10,000"),
    "ptratio": ("Pupils per teacher", ""),
    "b": ("Race-based index b", ""),
    "lstat": ("Lower-status residents", "%"),
    "medv": ("home value", "thousand dollars"),
}


def _encoded(estimator: Any) -> Pipeline:
    columns = make_column_transformer((OrdinalEncoder(), ["chas"]), remainder="passthrough")
    return make_pipeline(columns, estimator)


def _xgboost() -> Pipeline:
    try:
        require_booster("xgboost")
    except BoosterError as error:
        raise InputError(str(error)) from error
    from xgboost import XGBRegressor

    return _encoded(
        XGBRegressor(n_estimators=200, max_depth=4, learning_rate=0.05, n_jobs=1, random_state=0)
    )


RECIPES = {
    "rf": Recipe(
        "Random forest of 100 trees", lambda: _encoded(RandomForestRegressor(100, random_state=0))
    ),
    "xgboost": Recipe("XGBoost with 200 trees of depth 4", _xgboost),
    "linear": Recipe("Linear regression", lambda: _encoded(LinearRegression())),
}


def load() -> Example:
    table = pd.read_csv(DATA / "boston.csv")
    table["chas"] = table["chas"].map({0: "no", 1: "yes"})
    training, test = train_test_split(table, test_size=0.2, random_state=42)
    return Example(
        title="Boston housing",
        description=(
            "The median value of homes in 506 census tracts of 1970. The models are fitted on a "
            "random 404 tracts and explained on the other 102."
        ),
        source=(
            "Harrison and Rubinfeld (1978), “Hedonic Housing Prices and the Demand for Clean "
            "Air”, through the UCI repository and the mlbench package for R."
        ),
        note=(
            "Column b is computed from the proportion of Black residents of each town. These data "
            "are here to reproduce a published example, not for valuing homes."
        ),
        target="medv",
        training=training.reset_index(drop=True),
        rows=test.reset_index(drop=True),
        recipes=RECIPES,
        labels={name: label for name, (label, _) in _WORDS.items()},
        units={name: unit for name, (_, unit) in _WORDS.items()},
        fixed=("b",),
        sensitive=("b",),
        opening_observation="Row 11",
        opening_models=("rf", "xgboost"),
        opening_variable="rm",
    )
