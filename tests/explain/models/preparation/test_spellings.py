"""Tidying a table never changes what a model is given."""

import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xgboost
from owners import NUMBERS, loans, same, uploaded
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from whyboard import explain
from whyboard.explain import Explainer

X, Z = loans(200)


def encoding(name):
    encode = (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [name])
    return make_pipeline(
        make_column_transformer(encode, remainder="passthrough"), LinearRegression()
    )


@pytest.mark.parametrize(
    "levels",
    [
        ["rent", "rent ", "own"],
        ["2", "4", "unknown", None],
        ["31/01/2024", "15/02/2024", "01/03/2024"],
        ["?", "a", None],
        ["$5", "5", "$10"],
        [9007199254740993001, 9007199254740993002, 9007199254740993003],
    ],
)
def test_levels_that_reading_would_merge_or_convert(levels, tmp_path):
    table = X[["age"]].assign(kind=(levels * 200)[:200])
    model = encoding("kind").fit(table, Z + 9 * (table.index % len(levels)))
    read = uploaded(table, tmp_path)
    for rows in read, read[read.age > 30]:
        ex = Explainer(model, rows)
        assert ex.predict(rows) == same(model.predict(table.loc[rows.index]))
        assert explain.shapley(ex, rows.iloc[[1]]).prediction == pytest.approx(ex.predict(rows)[1])


def test_a_column_that_was_changed_after_reading_stays_as_it_was_changed(tmp_path):
    table = pd.DataFrame({"kind": ["rent", "rent ", "own"] * 10, "age": 1})
    model = encoding("kind").fit(table, table.index % 3)
    read = uploaded(table, tmp_path).assign(kind="own")
    read.to_parquet(tmp_path / "again.parquet")
    assert Explainer(model, read).predict(read) == pytest.approx(np.full(30, 2))


def test_row_numbers_long_ids_and_infinity(tmp_path):
    table = X[NUMBERS].assign(id=X.age * 10**17 + 10**18, debt=X.debt.mask(X.index < 9, np.inf))
    table.to_csv(tmp_path / "table.csv")
    rows = pd.read_csv(tmp_path / "table.csv")
    model = xgboost.XGBRegressor(n_estimators=10, missing=np.inf).fit(rows, Z + X.index / 50)
    read = explain.read_table(tmp_path / "table.csv")
    ex = Explainer(model, read)
    assert ex.predict(read) == same(model.predict(rows))
    assert explain.shapley(ex, read.iloc[[0]]).prediction == pytest.approx(model.predict(rows)[0])


def test_parquet_from_a_database(tmp_path):
    ids = pd.array([2**53 + 1, None] * 100, "Int64")
    table = X.assign(debt=[decimal.Decimal(f"{v:.2f}") for v in X.debt], tags=[["a"]] * 200, id=ids)

    pq.write_table(pa.Table.from_pandas(table).replace_schema_metadata(), tmp_path / "t.parquet")
    read = explain.read_table(tmp_path / "t.parquet")
    assert (read.id[0], list(read.debt), "tags" in read) == (2**53 + 1, list(X.debt), False)
