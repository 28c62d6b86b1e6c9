"""The fast paths on continuous variables, where dropping repeated rows gains nothing."""

from functools import cache

import numpy as np
import pandas as pd
from harness import ask_dalex, ask_peer, duration, peer_python, report, timed, verdict
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.svm import SVR
from whyboard import explain
from whyboard.explain import Explainer
from whyboard.explain.engine.shapley import sampler
from whyboard.explain.examples.example import DATA
from whyboard.explain.methods.shapley import shapley_steps
from xgboost import XGBClassifier


def problem(rows, columns):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("v")
    y = (
        np.sin(data).to_numpy() @ rng.normal(size=columns)
        + data.v0 * data.v1
        + data.v2 * data.v3 * data.v4
    )
    return data, y


@cache
def booster():
    data, y = problem(20_000, 30)
    settings = {"max_depth": 6, "max_leaf_nodes": None, "early_stopping": False, "random_state": 0}
    return HistGradientBoostingRegressor(max_iter=200, **settings).fit(data, y), data


def against(title, peer, theirs, ours, goal, errors):
    """`errors` are the peer's and our own."""
    rows = [
        [name, duration(s), f"{e:.1g}"]
        for name, s, e in zip((peer, "Whyboard"), (theirs, ours), errors, strict=True)
    ]
    report(title, ["", "time", "error"], rows)
    return verdict("Ratio", theirs / ours, goal)


def gap_in_sum(model, data, rows, values):
    """How far Shapley values are from adding up to the model's own predictions."""
    return np.abs(np.sum(values, axis=1) - (model.predict(rows) - model.predict(data).mean())).max()


def beside_tree_explainer(title, peer, work, model, data, rows, ours, goal):
    python = peer_python(
        peer, [{"shap": "shap==0.51.*", "WOODELF": "woodelf-explainer==0.4.*"}[peer]]
    )
    request = {
        "model": model,
        "data": data.to_numpy(),
        "rows": rows.to_numpy(),
        "columns": list(data),
    }
    answer = ask_peer(python, "with_shap.py", work=work, **request)
    theirs = np.vstack(answer["results"])[-len(rows) :]
    seconds, mine = ours()
    errors = [gap_in_sum(model, data, rows, values) for values in (theirs, mine)]
    title += f" (error: gap in the sum; the answers differ by {np.abs(theirs - mine).max():.1g})"
    return against(title, peer, answer["seconds"], seconds, goal, errors)


def one_more_row(title, model, data, count, goal):
    rows = data.head(count)

    def ours():
        ex, turns, found = Explainer(model, data), iter(rows.to_dict("records")), []
        explain.shapley(ex, data.iloc[-1])
        seconds, _ = timed(
            lambda row: found.append(explain.shapley(ex, row)), count, turns.__next__
        )
        return seconds, np.array([result.table.contribution for result in found])

    return beside_tree_explainer(title, "shap", "one_more_row", model, data, rows, ours, goal)


def boosted_row():
    return one_more_row("200 boosted trees, 20,000 × 30: SHAP for one more row", *booster(), 7, 300)


def forest_row():
    data = pd.read_csv(DATA / "boston.csv").astype(float)
    y = data.pop("medv")
    model = RandomForestRegressor(100, random_state=0).fit(data, y)
    return one_more_row("Boston forest, 506 rows: SHAP for one more row", model, data, 25, 10)


def boosted_rows():
    model, data = booster()
    rows = data.head(2000)

    def ours():
        return timed(
            lambda ex: explain.shapley_values(ex, rows).table.to_numpy(),
            3,
            lambda: Explainer(model, data),
        )

    title = "200 boosted trees: SHAP for 2,000 rows, cold"
    return beside_tree_explainer(title, "WOODELF", "woodelf", model, data, rows, ours, 2)


def profile(title, model, data, goal):
    grid = np.linspace(data.v0.min(), data.v0.max(), 101)
    theirs, brute = timed(
        lambda _: partial_dependence(
            model, data, ["v0"], custom_values={"v0": grid}, method="brute"
        ),
        3,
    )
    ours, result = timed(
        lambda ex: explain.partial_dependence(ex, "v0"), 7, lambda: Explainer(model, data)
    )
    error = np.abs(brute["average"][0] - result.table.y).max()
    return against(
        f"{title}: PDP on 101 points, cold", "scikit-learn", theirs, ours, goal, [0, error]
    )


def boosted_profile():
    return profile("200 boosted trees", *booster(), 50)


def kernel_profile():
    data, y = problem(2000, 10)
    return profile("RBF SVR, 2,000 × 10", SVR().fit(data, y), data, 25)


def probabilities():
    data, y = problem(5000, 30)
    model, obs = XGBClassifier(random_state=0).fit(data, y > 0), data.iloc[0].to_dict()
    ex = Explainer(model, data)
    truth = sampler.estimate(ex.game, ex.encode(obs), seed=99, count=300_000).values
    peer = ask_dalex(
        work="shap", model=model, data=data.to_dict("list"), y=list(1 * (y > 0)), obs=obs, runs=5
    )
    rows = [
        ("dalex", peer["seconds"], [[values[name] for name in data] for values in peer["results"]])
    ]
    for name, samples in ("Whyboard, at 1,024 samples", 1024), ("Whyboard, fully refined", np.inf):
        seeds, found = iter(range(5)), []

        def refine(fresh, samples=samples, seeds=seeds, found=found):
            for result in shapley_steps(fresh, obs, seed=next(seeds)):
                if result.samples >= samples:
                    break
            found.append(result.table.contribution)

        rows.append((name, timed(refine, 5, lambda: Explainer(model, data))[0], found))
    errors = [np.median(np.abs(np.array(runs) - truth).max(axis=1)) for *_, runs in rows]
    report(
        "XGBoost classifier, 5,000 × 30: SHAP in probability, cold",
        ["", "time", "ratio", "error against 300,000 samples"],
        [
            [n, duration(s), f"{rows[0][1] / s:.0f}×", f"{e:.2g}"]
            for (n, s, _), e in zip(rows, errors, strict=True)
        ],
    )
    small = verdict("Error at 1,024 samples over dalex's", errors[1] / errors[0], 1, at_most=True)
    return verdict("Ratio at 1,024 samples", rows[0][1] / rows[1][1], 50) and small
