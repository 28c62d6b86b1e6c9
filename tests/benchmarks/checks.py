"""How often the check of a model against its table errs, each way, on real tables."""

import collections
import sys
import warnings

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from harness import r_datasets, report, verdict
from sklearn import ensemble, linear_model, neighbors, neural_network, svm
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from whyboard.explain import Explainer, InputError

_ANSWERS = ("predict_proba", "decision_function", "predict")
FEW = {"n_estimators": 40, "n_jobs": 1}
#: A regressor and a classifier of each kind.
MODELS = {
    "linear": (
        linear_model.LinearRegression,
        lambda: linear_model.LogisticRegression(max_iter=300),
    ),
    "network": (
        lambda: neural_network.MLPRegressor(
            hidden_layer_sizes=[16], solver="lbfgs", max_iter=80, random_state=0
        ),
        lambda: neural_network.MLPClassifier([16], solver="lbfgs", max_iter=80, random_state=0),
    ),
    "forest": (
        lambda: ensemble.RandomForestRegressor(random_state=0, **FEW),
        lambda: ensemble.RandomForestClassifier(random_state=0, **FEW),
    ),
    "xgboost": (lambda: xgboost.XGBRegressor(**FEW), lambda: xgboost.XGBClassifier(**FEW)),
    "lightgbm": (
        lambda: lightgbm.LGBMRegressor(verbose=-1, **FEW),
        lambda: lightgbm.LGBMClassifier(verbose=-1, **FEW),
    ),
    "neighbours": (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    "svm": (svm.SVR, svm.SVC),
}


def tables(count, seed):
    """A seeded choice among the R data sets of a middling size, as their numeric columns."""
    paths = sorted(r_datasets().glob("*/*.compress"))
    for place in np.random.default_rng(seed).permutation(len(paths)):
        if paths[place].stat().st_size < 200_000 and count:
            table = pd.read_pickle(paths[place], compression="xz").iloc[:, 1:]
            table = table.select_dtypes("number").dropna()
            table = table.loc[:, table.nunique() > 1].iloc[:, :13]
            varied = table.columns[table.nunique() > 20]
            if 200 <= len(table) <= 4000 and table.shape[1] > 4 and len(varied):
                count -= 1
                yield paths[place].name, table.drop(columns=varied[-1]), table[varied[-1]]


def situations(make, table, y):
    """Each one's name, whether the model should open, and its model, table and target."""
    train, test = train_test_split(table.index, test_size=0.3, random_state=5)
    model = make().fit(table.loc[train], y[train])
    yield "rows held out", True, model, table.loc[test], y[test]
    shuffled = np.random.default_rng(0).permutation(y[train])
    yield "a useless model", True, make().fit(table.loc[train], shuffled), table, y
    widest = table[table.nunique().idxmax()]
    cohort = widest >= widest.quantile(0.7)
    yield "the top 30% of a column", True, model, table[cohort], y[cohort]
    drifted = table.assign(
        **{n: 1.3 * c + c.std() / 2 for n, c in table.items() if c.nunique() > 10}
    )
    yield "drifted columns", True, model, drifted, y
    for name, scaler in (
        ("fitted on standardised", StandardScaler),
        ("fitted on 0 to 1", MinMaxScaler),
    ):
        scaled = scaler().set_output(transform="pandas").fit_transform(table.loc[train])
        model = make().fit(scaled, y[train])
        answer = next(getattr(model, n) for n in _ANSWERS if hasattr(model, n))
        right, given = answer(scaled), answer(table.loc[train])
        # Where scaling changes nothing, as with columns of 0 and 1, there is nothing to catch.
        if np.abs(right - given).max() > 0.01 * np.ptp(right):
            yield name, False, model, table, y


def checks(count=30, seed=1):
    wrong, tried = collections.Counter(), collections.Counter()
    for place, (source, table, y) in enumerate(tables(count, seed)):
        y = (y > y.median()) * 1 if place % 2 else y
        for kind, makers in MODELS.items():
            with warnings.catch_warnings(action="ignore"):
                for name, opens, model, rows, target in situations(makers[place % 2], table, y):
                    for given in target, None:
                        try:
                            error = Explainer(model, rows, given) and ""
                        except InputError as refusal:
                            error = str(refusal)
                        tried[name, given is None] += 1
                        if bool(error) == opens:
                            wrong[name, given is None] += 1
                            print(
                                source,
                                kind,
                                name,
                                given is not None,
                                error[:250].replace("\n", " "),
                                file=sys.stderr,
                            )
    names = list(dict.fromkeys(name for name, _ in tried))
    rows = [
        [n, *(f"{wrong[n, bare]} of {tried[n, bare]}" for bare in (False, True))] for n in names
    ]
    report("Mistakes of the check", ["situation", "with a target", "without"], rows)
    missed = sum(wrong[name, False] for name in names[-2:]) / sum(
        tried[name, False] for name in names[-2:]
    )
    return verdict("Scaled models let through with a target, %", 100 * missed, 1, at_most=True)
