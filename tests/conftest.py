import os
import pickle

import joblib
import numpy as np
import pytest
from hypothesis import settings
from sklearn.linear_model import LogisticRegression
from whyboard.explain.engine.fast import compiler
from whyboard.explain.examples import EXAMPLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup():
    """Estimators without a `random_state` draw from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(scope="session", autouse=True)
def model_cache(tmp_path_factory):
    os.environ["WHYBOARD_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """With the kernels loaded, which path a model takes does not depend on the tests' order."""
    compiler.tree_loops()


@pytest.fixture(scope="session")
def titanic(model_cache):
    return EXAMPLES["titanic"]()


@pytest.fixture(scope="session")
def boston(model_cache):
    return EXAMPLES["boston"]()


@pytest.fixture(scope="session")
def kate(titanic):
    return titanic.observations["Kate"]


@pytest.fixture(scope="session")
def files(titanic, tmp_path_factory):
    """A folder with the Titanic table as a German spreadsheet saves it, and models for it."""
    folder = tmp_path_factory.mktemp("files")
    table = titanic.rows.iloc[::5].assign(person=lambda t: "Person " + t.index.astype(str))
    table.rename(columns=str.title).to_csv(folder / "people.csv", sep=";", decimal=",", index=False)
    for name in "glm", "cart":
        joblib.dump(titanic.fitted(name), folder / f"{name}.joblib")
    numbers = titanic.rows[["age", "sibsp"]].to_numpy()
    joblib.dump(LogisticRegression().fit(numbers, titanic.rows.survived), folder / "bare.joblib")
    (folder / "sneaky.pkl").write_bytes(pickle.dumps(os.getcwd))
    return folder
