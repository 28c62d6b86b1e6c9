"""Default models on real tables, beside the fastest peer for each job.

Times run from the fitted model to the answer, and include making the explainer.
`TABLES="lending churn"` in the environment chooses the tables.
"""

import os
from importlib.metadata import version

import numpy as np
import pandas as pd
import real_tables
from harness import ask_peer, duration, peer_python, report, timed, verdict
from real_tables import booster, forest, is_classification, table
from sklearn import inspection
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from whyboard import explain
from whyboard.explain import Explainer

TABLES = os.environ.get("TABLES", "").split() or list(real_tables.TABLES)
_PEERS = ["shapiq==1.8.*", "shap==0.54.*", "woodelf-explainer==0.4.*"]


def ask(work, model, data, rows, runs=3):
    python = peer_python("fastest", [*_PEERS, f"lightgbm=={version('lightgbm')}"], latest=True)
    request = {"data": data.to_numpy(), "rows": rows.to_numpy(), "columns": list(data)}
    answer = ask_peer(python, "with_fastest.py", work=work, model=model, runs=runs, **request)
    return answer["seconds"], np.array(answer["values"])


def beside(title, peer, goal, job, check="difference", tables=TABLES):
    """`job(table)` gives the peer's seconds, ours, and what `check` names."""
    found = {name: job(name) for name in tables}
    rows = [
        [name, duration(theirs), duration(ours), f"{theirs / ours:.1f}×", checked]
        for name, (theirs, ours, checked) in found.items()
    ]
    report(title, ["table", peer, "Whyboard", "ratio", check], rows)
    return verdict("Lowest ratio", min(theirs / ours for theirs, ours, _ in found.values()), goal)


def summing(model, data):
    """The explainer on the scale on which the peers add up a model's trees."""
    ex = Explainer(model, data)
    return ex.in_log_odds() if ex.classes and hasattr(model, "booster_") else ex


def exact_shap(title, peer, goal, make, count):
    def job(name):
        model, data = make(name), table(name)[0]
        rows = data.sample(count, random_state=0)

        def answer(_):
            ex = summing(model, data)
            if count > 1:
                result = explain.shapley_values(ex, rows)
                return result.exact, result.table.to_numpy()
            result = explain.shapley(ex, rows)
            return result.exact, result.table.contribution.to_numpy()

        theirs, values = ask(peer.lower(), model, data, rows, 3 if count == 1 else 1)
        answer(None)
        ours, (exact, found) = timed(answer, 3)
        return theirs, ours, f"{np.abs(values - found).max():.0e}" + ", sampled" * (not exact)

    return beside(title, peer, goal, job)


def forest_row():
    return exact_shap("Exact SHAP, one row, forest", "shapiq", 2, forest, 1)


def booster_row():
    return exact_shap("Exact SHAP, one row, booster", "shapiq", 2, booster, 1)


def booster_rows():
    return exact_shap("Exact SHAP, 1,000 rows, booster", "WOODELF", 10, booster, 1000)


def chances():
    """Errors are root mean squares on the first 20 rows, against 20,000 samples of each."""

    def job(name):
        model, data = booster(name, 200, 31), table(name)[0]
        rows = data.sample(300, random_state=0)
        truth = explain.shapley_values(Explainer(model, data), rows[:20], samples=20_000, seed=9)
        theirs, values = ask("shap", model, data, rows)
        ours, found = timed(lambda _: explain.shapley_values(Explainer(model, data), rows), 3)
        errors = (v[:20] - truth.table.to_numpy() for v in (values, found.table.to_numpy()))
        return theirs, ours, " and ".join(f"{np.sqrt(np.mean(e**2)):.1e}" for e in errors)

    title, tables = "SHAP in chances, 300 rows", list(filter(is_classification, TABLES))
    return beside(title, "shap", 2, job, "their error and ours", tables)


def importance_of(model, data, y):
    scoring = "roc_auc" if hasattr(model, "classes_") else "neg_root_mean_squared_error"
    theirs, expected = timed(
        lambda _: inspection.permutation_importance(
            model, data, y, scoring=scoring, n_repeats=10, random_state=0
        ),
        1,
    )
    explain.importance(Explainer(model, data, y, reference_rows=200), "rmse")
    ours, found = timed(lambda _: explain.importance(Explainer(model, data, y)), 3)
    values = found.table.set_index("variable").importance[list(data)]
    return theirs, ours, f"{np.corrcoef(values, expected.importances_mean)[0, 1]:.4f}"


def forest_importance():
    def job(name):
        return importance_of(forest(name), *table(name))

    return beside("Importance, 10 repeats, forest", "scikit-learn", 4, job, "correlation")


def booster_importance():
    def job(name):
        return importance_of(booster(name), *table(name))

    return beside("Importance, 10 repeats, booster", "scikit-learn", 15, job, "correlation")


def wide_importance():
    def job(_):
        rng = np.random.default_rng(0)
        data = pd.DataFrame(rng.normal(size=(5000, 400))).add_prefix("v")
        y = (data @ rng.normal(size=400) + 10 * rng.logistic(size=5000) > 0).astype(int)
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(data, y)
        return importance_of(model, data, y)

    title = "Importance, scaled logistic model"
    return beside(title, "scikit-learn", 20, job, "correlation", ["5,000 × 400, made up"])


def network_profile():
    def job(name):
        data, y = table(name)
        model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0)).fit(data, y)
        variable = data.nunique().idxmax()
        result = explain.partial_dependence(Explainer(model, data), variable)
        options = {"custom_values": {variable: result.grid}, "method": "brute"}
        theirs, brute = timed(
            lambda _: inspection.partial_dependence(model, data, [variable], **options), 3
        )
        ours, _ = timed(lambda _: explain.partial_dependence(Explainer(model, data), variable), 3)
        return theirs, ours, f"{np.abs(brute['average'][0] - result.table.y).max():.0e}"

    tables = list(filter(is_classification, TABLES))
    return beside("PDP, default MLPClassifier", "scikit-learn", 5, job, tables=tables)
