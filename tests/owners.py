"""A table of loans, and models as their owners prepare and save them."""

import joblib
import numpy as np
import pandas as pd
from pytest import approx, raises
from whyboard import explain
from whyboard.explain import Explainer, InputError

NUMBERS = ["age", "income", "debt"]


def loans(rows=500, seed=0):
    """Columns in everyday units, and the number behind the outcome."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(20, 70, rows),
            "income": rng.lognormal(10.5, 0.4, rows).round(),
            "debt": rng.uniform(1_000, 9_000, rows).round(),
            "home": rng.choice(["rent", "own", "family"], rows, p=[0.5, 0.3, 0.2]),
            "sex": rng.choice(["male", "female"], rows, p=[0.7, 0.3]),
        }
    )
    effect = table.home.map({"rent": 0, "family": 1.5, "own": 3}) + (table.sex == "female")
    z = 4 * np.log(table.income / 36_000) - (table.debt - 5_000) / 1_500 + (table.age - 45) / 15
    return table, z + effect - 1.5 + rng.normal(0, 0.5, rows)


def save(folder, **things):
    """Each as a file of that name in a new folder: text as it is, and anything else by joblib."""
    (folder := folder / "files").mkdir()
    for name, thing in things.items():
        if isinstance(thing, str):
            (folder / name.replace("_", ".")).write_text(thing)
        else:
            joblib.dump(thing, folder / f"{name}.pkl")
    return folder


def uploaded(table, folder):
    table.to_csv(folder / "table.csv", index=False)
    return explain.read_table(folder / "table.csv")


def outputs(model, rows):
    return (
        model.predict_proba(rows)[:, -1] if hasattr(model, "predict_proba") else model.predict(rows)
    )


def same(expected, share=1e-6):
    return approx(np.asarray(expected, dtype=float), abs=share * float(np.ptp(expected)))


def guessed(model, table, y, match="Pass guess=True"):
    with raises(InputError, match=match):
        Explainer(model, table, y)
    ex = Explainer(model, table, y, guess=True)
    again = Explainer(model, table, y, preparation=str(ex.preparation))
    usable = table.iloc[ex.usable]
    assert list(again.predict(usable)) == list(ex.predict(usable))
    return ex
