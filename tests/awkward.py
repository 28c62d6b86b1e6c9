"""A table and models with everything that tends to break a screen."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from whyboard.explain import Explainer

MARKUP = "<b>a.b</b> {c}, $d$ <img src=x onerror=alert(1)>"
LONG = "A column with a name that goes on for much longer than any chart has room for"


def table(rows=120):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            MARKUP: rng.choice(["<i>x</i>", "=1+1", "NA", "01", None], rows),
            "value": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(5e6, 1e6, rows).round()),
            "x": rng.random(rows) < 0.4,
            "day": pd.date_range("2021-01-01", periods=rows, freq="5D"),
            "年齢": rng.integers(0, 50, rows),
            LONG: rng.normal(0, 1e-4, rows),
            "same": 1.5,
            "few": rng.integers(0, 3, rows),
            "id": [f"person number {i}" for i in range(rows)],
        }
    )


def price(frame):
    return (
        3e4 * (frame[MARKUP] == "=1+1")
        + frame["value"].fillna(0) / 100
        + 1e4 * frame["x"] * np.sqrt(frame["年齢"])
        + 900 * frame["day"].dt.month
        + 1e8 * frame[LONG]
    )


def explainers():
    data = table()
    y = (price(data) + np.random.default_rng(1).normal(0, 5e3, len(data))).rename("<u>price</u>")
    return [
        Explainer(price, data, y, "<s>one</s>, two"),
        Explainer(
            lambda frame: price(frame) * 0.9, data, y, "a model with a very long name indeed"
        ),
    ]


def classifiers():
    """Three classes; one model gives probabilities, the other scores and from other columns."""
    data = table()
    y = pd.qcut(price(data), 3, labels=["<low>", "middle of the range", "high"]).astype(str)
    return [
        Explainer(model.fit(data[columns], y), data, y, label)
        for label, model, columns in [
            ("logistic", LogisticRegression(), ["x", "年齢"]),
            ("svm", LinearSVC(), ["x", "same", LONG]),
        ]
    ]
