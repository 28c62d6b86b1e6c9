"""What weights, groups and a change of cohort add to a question, on the prices of diamonds."""

import time
from functools import partial

import numpy as np
import pandas as pd
from harness import duration, r_datasets, report, verdict
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from whyboard import explain

ROWS, RUNS = 10_000, 3
#: So many later questions are asked, or as many as start within so many seconds of the first's end.
LATER, LATER_SECONDS = 10, 0.2
LEVELS = ["cut", "color", "clarity"]
GROUPS = {"Size": ["carat", "x", "y", "z"], "Shape": ["depth", "table"]}
WEIGHTS = np.random.default_rng(0).lognormal(size=ROWS)
#: The cohort holds nine rows in ten, so that it gains little by being smaller.
SETTINGS = {
    "plain": lambda ex: ex,
    "weights": lambda ex: ex.with_weights(WEIGHTS),
    "groups": lambda ex: ex.with_groups(GROUPS),
    "cohort": lambda ex: ex.where("price<10000"),
}
#: Each is asked about another row, grid or shuffle each time, so that no answer is remembered.
QUESTIONS = {
    "break-down": lambda ex, turn: explain.break_down(ex, ex.data.iloc[turn]),
    "SHAP": lambda ex, turn: explain.shapley(ex, ex.data.iloc[turn]),
    "PDP": lambda ex, turn: explain.partial_dependence(ex, "carat", np.linspace(turn / 50, 3, 101)),
    "importance": lambda ex, turn: explain.importance(ex, repeats=1, seed=turn),
}


def makers():
    """For each model, a function that makes a new explainer."""
    path = r_datasets() / "ggplot2" / "diamonds.pkl.compress"
    data = pd.read_pickle(path, compression="xz").iloc[:, 1:].sample(ROWS, random_state=0)
    models = {
        "forest": RandomForestRegressor(50, min_samples_leaf=5, random_state=0),
        "booster": LGBMRegressor(n_estimators=200, verbose=-1),
        "linear": Ridge(),
    }
    for name, estimator in models.items():
        encoder = (OneHotEncoder(sparse_output=False), LEVELS)
        model = make_pipeline(make_column_transformer(encoder, remainder="passthrough"), estimator)
        model.fit(data.drop(columns="price"), data.price)
        yield name, partial(explain.Explainer, model, data, "price")


def seconds(question, ex):
    """Under each setting, the processor time to choose it and ask, and that of later questions.

    The plain questions come first, so the model is in use when a setting changes.
    """
    found = []
    for place, choose in enumerate(SETTINGS.values()):
        marks = [time.process_time()]
        chosen = choose(ex)
        for turn in range(1 + LATER):
            question(chosen, place * (1 + LATER) + turn)
            marks.append(time.process_time())
            if marks[-1] - marks[1] > LATER_SECONDS:
                break
        first, *later = np.diff(marks)
        found.append([first, min(later)])
    return np.transpose(found)


def comparing():
    names, times = [], []
    for model, make in makers():
        # Compiled code is loaded for whole weights and for others.
        seconds(QUESTIONS["SHAP"], make(rows=range(100)))
        for name, question in QUESTIONS.items():
            names.append([model, name])
            times.append(np.median([seconds(question, make()) for _ in range(RUNS)], axis=0))
    holds = []
    for place, title in enumerate(["The first question", "A later question"]):
        plain, *others = np.array(times)[:, place].T
        ratios = np.transpose(others / plain)
        rows = [
            [*name, duration(own), *(f"{ratio:.2f}×" for ratio in row)]
            for name, own, row in zip(names, plain, ratios, strict=True)
        ]
        report(f"{title}, on {ROWS:,} diamonds", ["model", "question", *SETTINGS], rows)
        for setting, worst in zip(list(SETTINGS)[1:], ratios.max(axis=0), strict=True):
            holds.append(verdict(f"The most for {setting}", worst, 1.5, at_most=True))
    return all(holds)
