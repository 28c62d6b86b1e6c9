"""Fitting the six kinds of model to any table.

The pipelines hold scikit-learn's own parts only, so they load anywhere and pass the upload filter.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    SplineTransformer,
    StandardScaler,
)

from ..arrays import Ints
from ..data.originals import originals_of, written
from ..data.variables import describe
from ..data.weighting import Weighting
from ..errors import InputError, first_line, listed

HELD_OUT = 0.25
MIN_ROWS = 12
MAX_CLASSES = 50
#: A whole-number target with at most this many values is taken for classes.
FEW_VALUES = 10
#: Rarer levels than these share one column.
MAX_LEVELS = 30
#: With more cells than this once they are one-hot encoded, levels are kept in a compact form.
MAX_DENSE_CELLS = 10_000_000
#: A column with more spellings than this must be tidied by whoever uses the pipeline.
MAX_SPELLINGS = 200


@dataclass(frozen=True)
class Kind:
    description: str
    classifier: Callable[[], Any]
    regressor: Callable[[], Any]
    #: It is fitted on a sample of at most this many rows.
    max_rows: int = 200_000


def _logistic() -> Any:
    return linear_model.LogisticRegression(max_iter=500)


def _calibrated_svm() -> Any:
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return CalibratedClassifierCV(svm.SVC(), cv=folds, ensemble=False)


KINDS = {
    "glm": Kind("Linear or logistic regression", _logistic, linear_model.Ridge),
    "gam": Kind("The same, with a spline for each number", _logistic, linear_model.Ridge, 50_000),
    "cart": Kind(
        "One decision tree",
        lambda: tree.DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=5, random_state=0),
        lambda: tree.DecisionTreeRegressor(max_leaf_nodes=16, min_samples_leaf=5, random_state=0),
    ),
    "rf": Kind(
        "Random forest",
        lambda: ensemble.RandomForestClassifier(max_depth=10, min_samples_leaf=3, random_state=0),
        lambda: ensemble.RandomForestRegressor(
            max_depth=10, min_samples_leaf=3, max_features=0.5, random_state=0
        ),
        30_000,
    ),
    "gbm": Kind(
        "Gradient boosting",
        lambda: ensemble.HistGradientBoostingClassifier(
            max_depth=3, min_samples_leaf=10, random_state=0
        ),
        lambda: ensemble.HistGradientBoostingRegressor(
            max_depth=3, min_samples_leaf=10, random_state=0
        ),
    ),
    "svm": Kind(
        "Support vector machine",
        _calibrated_svm,
        lambda: TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
        5_000,
    ),
}


def has_classes(y: pd.Series) -> bool:
    variable = describe(y)
    if variable.kind == "date":
        raise InputError(f"The target “{y.name}” holds dates. Choose a number or a category.")
    return variable.has_levels or (variable.whole and y.nunique() <= FEW_VALUES)


def split(y: pd.Series, classes: bool) -> tuple[Ints, Ints]:
    """The rows to fit on and the quarter held out, of each class if there are classes.

    Rows without a target are in neither.
    """
    known = np.flatnonzero(y.notna())
    if len(known) < MIN_ROWS:
        raise InputError(
            f"Fitting takes {MIN_ROWS} rows with a target, and there are {len(known)}."
        )
    if y.nunique() < 2 or (classes and y.nunique() > MAX_CLASSES):
        raise InputError(
            f"The target “{y.name}” has {y.nunique():,} different values, such as "
            f"{listed(y.dropna().unique(), 3)}. Choose a number, or one of 2 to {MAX_CLASSES} "
            "classes."
        )
    order = np.random.default_rng(0).permutation(known)
    groups = pd.Series(pd.factorize(y)[0][order] if classes else 0, order)
    held = groups.groupby(groups).cumcount() < groups.map(groups.value_counts()) * HELD_OUT // 1
    if not held.any():
        raise InputError(f"No class of “{y.name}” has four rows, so none can be held out.")
    return np.sort(order[~held]), np.sort(order[held])


def unusable(data: pd.DataFrame) -> list[str]:
    """The columns that a model is not given: dates, identifiers, and those that never vary."""

    def useless(column: pd.Series) -> bool:
        variable, distinct = describe(column), column.nunique()
        counter = (
            variable.low in (0, 1) and distinct == len(column) == variable.high - variable.low + 1
        )
        odd = not all(isinstance(level, str | int | float) for level in variable.levels)
        names = distinct > max(MAX_LEVELS, column.count() / 2)
        varies = distinct + variable.has_missing > 1
        return (
            variable.kind == "date"
            or odd
            or not varies
            or (names if variable.has_levels else counter)
        )

    return [name for name in data if useless(data[name])]


def fit(
    kind: str,
    data: pd.DataFrame,
    y: pd.Series,
    rows: Ints,
    classes: bool,
    spellings: Mapping[str, Any] | None = None,
    weighting: Weighting | None = None,
) -> Pipeline:
    """A pipeline with imputation and encoding, fitted on `rows` or a sample of them.

    With `spellings` from `file_spellings`, it also takes the file as pandas reads it. With an
    exposure in `weighting`, `y` holds totals and the pipeline predicts their rate.
    """
    chosen, weighting = KINDS[kind], weighting or Weighting()
    if not len(rows := weighting.counted(rows)):
        raise InputError("Each of the rows to fit on weighs 0. Choose other weights.")
    if data.columns.empty:
        raise InputError("No column is left to predict from: all are dates, names or constant.")
    rows = np.random.default_rng(0).permutation(rows)
    # Every class comes first, so that a sample cannot lose a rare one.
    rank = (
        pd.Series(rows).groupby(y.to_numpy()[rows] if classes else np.zeros(len(rows))).cumcount()
    )
    rows = np.sort(rows[np.argsort(rank.to_numpy() >= 3, kind="stable")][: chosen.max_rows])
    levels = [name for name in data if describe(data[name]).has_levels]
    # By way of categories, equal texts become one object.
    x = data.iloc[rows].astype(dict.fromkeys(levels, "category"))
    width = sum(min(len(x[name].cat.categories), MAX_LEVELS) for name in levels)
    x = x.astype(dict.fromkeys(levels, object))
    x[levels] = x[levels].where(x[levels].notna(), np.nan)
    # Levels that are numbers stay numbers, which is how anyone reads them from a file.
    numbered = [name for name in levels if describe(x[name]).kind == "numeric"]
    x = x.astype(dict.fromkeys(numbered, float))
    numbers = [name for name in data if name not in levels]
    if endless := [name for name in numbers if np.isinf(x[name].astype(float)).any()]:
        raise InputError(f"Column {listed(endless)} holds an infinite value. Mend or empty it.")
    counts = y.iloc[rows].value_counts()
    if classes and kind == "svm" and (rare := list(counts.index[(counts > 0) & (counts < 3)])):
        raise InputError(
            f"svm needs three training rows of each class, and {listed(rare)} has fewer."
        )
    curved = [name for name in numbers if kind == "gam" and x[name].nunique() > FEW_VALUES]
    scaled = [] if kind in ("cart", "rf", "gbm") else [StandardScaler()]
    estimator = chosen.classifier() if classes else chosen.regressor()
    if weighting.exposure:
        y = weighting.rates(y.astype(float))
        if y.iloc[rows].min() >= 0 < y.iloc[rows].max():
            estimator = _for_rates(estimator, len(rows))
    compact = len(x) * width > MAX_DENSE_CELLS
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_LEVELS, sparse_output=compact
    )
    if compact and kind == "gbm":
        # It takes no sparse matrix, but splits on numbered levels by itself.
        encoder = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=MAX_LEVELS
        )
        estimator.set_params(categorical_features=list(range(len(levels))))
    columns = [
        ("levels", encoder, levels),
        ("numbers", make_pipeline(_imputer(), *scaled), [n for n in numbers if n not in curved]),
        (
            "curves",
            make_pipeline(_imputer(), SplineTransformer(n_knots=4, include_bias=False)),
            curved,
        ),
    ]
    prepare = ColumnTransformer(columns, sparse_threshold=float(compact))
    pipeline = Pipeline([("columns", prepare), ("model", estimator)])
    if spellings:
        replace = FunctionTransformer(pd.DataFrame.replace, kw_args={"to_replace": spellings})
        pipeline.steps.insert(0, ("spellings", replace))
    labels = np.array(y.iloc[rows].tolist())
    if classes and labels.dtype.kind == "f" and (labels % 1).any():
        labels = labels.astype(str)
    options = {}
    if weighting.values is not None:
        # With a mean of 1, the weights' unit has no bearing on a penalty.
        options["model__sample_weight"] = weighting.values[rows] / weighting.values[rows].mean()
    try:
        with warnings.catch_warnings(action="ignore"):
            return pipeline.fit(x, labels, **options)
    except ValueError as error:
        raise InputError(f"{kind} could not be fitted ({first_line(str(error))}).") from error


def _for_rates(estimator: Any, rows: int) -> Any:
    """With a log link and Poisson deviance where its kind has them, so that rates are positive."""
    if isinstance(estimator, linear_model.Ridge):
        return linear_model.PoissonRegressor(alpha=1 / rows, max_iter=500)
    if isinstance(estimator, ensemble.HistGradientBoostingRegressor):
        return estimator.set_params(loss="poisson")
    return estimator


def file_spellings(table: pd.DataFrame) -> dict[str, dict[Any, Any]]:
    """By column, the values that pandas would read otherwise, each with ours."""
    found = {}
    for name in (name for name in originals_of(table) if name in table):
        if (cells := written(table, name)) is not None:
            firsts = cells.drop_duplicates().index
            theirs = pd.to_numeric(cells[firsts], errors="coerce")
            theirs = theirs if theirs.count() == cells[firsts].count() else cells[firsts]
            ours = table.loc[firsts, name].astype(object).where(table[name].notna(), np.nan)
            pairs = zip(theirs.tolist(), ours.tolist(), strict=True)
            differing = {a: b for a, b in pairs if not (a == b or (pd.isna(a) and pd.isna(b)))}
            if table[name].hasnans:
                differing = {a: b for a, b in differing.items() if pd.notna(a)}
            if 0 < len(differing) <= MAX_SPELLINGS:
                found[name] = differing
    return found


def _imputer() -> SimpleImputer:
    return SimpleImputer(strategy="median", keep_empty_features=True)
