"""Cohorts, weights and other tables for a model that comes as files, with a preparation."""

import numpy as np
import pandas as pd
import pytest
from comparisons import by_variable
from owners import NUMBERS, loans, save, uploaded
from pytest import approx
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import LabelEncoder, StandardScaler
from whyboard import explain
from whyboard.explain import Explainer, batch
from whyboard.explain.models.preparation import inference

X, Z = loans(120)
TABLE = X.assign(z=Z, weight=np.arange(120) % 4 / 3)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder, and for each row and variable its term of the prediction."""
    encoder = LabelEncoder().fit(X.home)
    coded = X[NUMBERS].assign(home=encoder.transform(X.home))
    scaled = (scaler := StandardScaler().set_output(transform="pandas")).fit_transform(coded)
    model = LinearRegression().fit(scaled, Z)
    folder = save(tmp_path_factory.mktemp("saved"), model=model, scaler=scaler, home=encoder)
    return folder, scaled * model.coef_


def shapley_values(terms, rows):
    return terms - np.average(terms[rows], axis=0, weights=TABLE.weight[rows])


def test_a_cohort_and_another_table_keep_the_preparation(saved, tmp_path, monkeypatch):
    folder, terms = saved
    ex = Explainer(
        explain.load_model(folder), uploaded(TABLE[:80], tmp_path), "z", weights="weight"
    )
    monkeypatch.setattr(inference, "Trial", lambda *_: pytest.fail("Set up again."))
    later = TABLE[80:].assign(home=["boat", "boat", *TABLE.home[82:]])
    other = ex.on(uploaded(later, tmp_path))
    assert (other.new_levels, other.rows_left_out) == ({"home": ("boat",)}, 2)
    first, women = TABLE.index < 80, TABLE.sex == "female"
    for chosen, rows in [
        (ex.where("female"), first & women),
        (other, TABLE.index >= 82),
        (other.where("sex=female"), (TABLE.index >= 82) & women),
    ]:
        result = explain.shapley(chosen, X.iloc[0])
        expected = shapley_values(terms, rows).iloc[0].sort_index()
        assert (result.path, list(by_variable(result))) == ("additive", approx(list(expected)))


def test_the_values_of_all_rows_follow_weights_a_cohort_and_groups(saved):
    folder, terms = saved
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    options = {"weights": "weight", "groups": {"Money": ["income", "debt"]}}
    job = batch.Job(files, TABLE.drop(columns="z"), options=options, cohort="age>40")
    table, old = batch.all_values(job, None, int), X.age > 40
    expected = shapley_values(terms, old).eval("Money = income + debt")[["age", "Money", "home"]]
    pd.testing.assert_frame_equal(table, expected[old].reindex(X.index))
    assert table.attrs["weighted_by"] == "weight"
    assert table.attrs["cohort"] == f"the {old.sum()} rows with age>40"
