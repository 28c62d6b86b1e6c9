import json
import pickle
import subprocess
import sys

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
import zoo
from features import is_before, needs_guess
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from whyboard import explain
from whyboard.explain import Explainer, InputError, load_model
from whyboard.explain.models import environments

DATA = zoo.table()
SAVERS = {
    "joblib": joblib.dump,
    "zlib": lambda model, path: joblib.dump(model, path, compress=3),
    "xz": lambda model, path: joblib.dump(model, path, compress=("xz", 1)),
    "pickle": lambda model, path: path.write_bytes(pickle.dumps(model)),
    "old pickle": lambda model, path: path.write_bytes(pickle.dumps(model, protocol=2)),
    "skops": skops.io.dump,
}


def rounding(name):
    """The regressors' Gaussian process itself varies by 2e-11 with a row's place in the batch."""
    return 1e-9 if name == "regressors" else 1e-12


@pytest.fixture(scope="module")
def fitted():
    return zoo.models()


@pytest.mark.parametrize(
    ("saver", "name"),
    [
        ("joblib", "classifiers"),
        ("zlib", "regressors"),
        ("xz", "10-LinearSVC"),
        ("pickle", "regressors"),
        ("old pickle", "classifiers"),
        ("skops", "3-RandomForestClassifier"),
        ("skops", "14-GridSearchCV"),
        ("skops", "5-HistGradientBoostingClassifier"),
    ],
)
def test_many_kinds_of_model_predict_as_they_did(fitted, tmp_path, saver, name):
    model = (fitted | zoo.committee(fitted))[name]
    SAVERS[saver](model, tmp_path / "model")
    ex = Explainer(load_model(tmp_path / "model"), DATA)
    assert ex.predict(DATA) == approx(zoo.predictions(model), abs=rounding(name))


@pytest.mark.parametrize("minor", [3, 7] if is_before("scikit-learn", 1, 6) else [3, 5, 7])
def test_a_model_from_another_scikit_learn_runs_under_that_one(tmp_path, monkeypatch, minor):
    # An environment to save the models in, and then a cache that does not have it yet.
    cache = tmp_path / "cache"
    monkeypatch.setenv("WHYBOARD_CACHE", str(cache))
    python = environments.python_for(environments.Environment((1, minor)), True, print)
    subprocess.run([python, "-I", zoo.__file__, tmp_path], check=True)
    monkeypatch.setenv("WHYBOARD_CACHE", str(tmp_path / "fresh"))
    with pytest.raises(InputError, match=f"saved with scikit-learn 1.{minor}.*fetch_libraries"):
        load_model(tmp_path / "regressors.joblib")
    reports = []
    for name, expected in json.loads((tmp_path / "expected.json").read_text()).items():
        model = load_model(tmp_path / f"{name}.joblib", fetch_libraries=True, report=reports.append)
        assert model.confined or sys.platform != "linux"
        assert Explainer(model, DATA).predict(DATA) == approx(expected, abs=rounding(name))
    assert any(report.startswith("Installed") for report in reports)


def test_a_later_part_from_another_version_is_refused_too(tmp_path):
    version = sys.modules["sklearn"].__version__.encode()
    content = pickle.dumps(make_pipeline(OneHotEncoder(), LinearRegression()), protocol=2)
    older = pickle.dumps(LinearRegression(), protocol=2).replace(version, b"1.2" + version[3:])
    # Both in one stream: the first is loaded and dropped, and the second returned.
    (tmp_path / "model").write_bytes(content[:-1] + b"0" + older[2:])
    with pytest.raises(InputError, match=r"saved with scikit-learn 1\.2"):
        load_model(tmp_path / "model")


def test_a_pipeline_from_another_scikit_learn_may_hold_an_index_of_pandas_3(tmp_path):
    code = """
import joblib, pandas as pd
from sklearn import compose, linear_model, pipeline, preprocessing
rows = pd.DataFrame({"a": [1, 2, 4, 8], "kind": list("uvuv")})
assert rows.columns.dtype == "str"
levels = (preprocessing.OneHotEncoder(), rows.select_dtypes(exclude="number").columns)
encode = compose.make_column_transformer(levels, remainder="passthrough")
model = pipeline.make_pipeline(encode, linear_model.LinearRegression())
joblib.dump(model.fit(rows, rows.a + 10 * (rows.kind == "v")), "model.joblib")
"""
    python = environments.python_for(environments.Environment((1, 8)), True, print)
    subprocess.run([python, "-I", "-c", code], check=True, cwd=tmp_path)
    rows = pd.DataFrame({"a": [1, 2, 4, 8], "kind": list("vuuv")})
    ex = Explainer(load_model(tmp_path / "model.joblib"), rows)
    assert ex.predict(rows) == approx([11, 2, 4, 18])


@pytest.fixture(scope="module")
def categorical():
    """Fitted with levels in an order that the CSV file does not keep."""
    data = DATA[["a", "b", "kind"]].rename(columns={"a": "a b"})
    data["kind"] = pd.Categorical(data.kind, categories=list("wvu"))
    data["n"] = pd.Categorical(np.arange(90) % 3 * 5, categories=[10, 0, 5])
    y = ((data.kind == "v") ^ (data.n == 5) ^ (data["a b"] > 1)).astype(int)
    return data, y


def xgb():
    return xgboost.XGBClassifier(n_estimators=9, enable_categorical=True)


def lgbm():
    return lightgbm.LGBMClassifier(
        n_estimators=9, verbose=-1, min_child_samples=2, min_data_per_group=2, cat_smooth=0
    )


@pytest.mark.parametrize(
    ("make", "save", "suffix"),
    [
        (xgb, joblib.dump, "joblib"),
        (xgb, lambda model, path: model.save_model(path), "json"),
        (xgb, lambda model, path: model.get_booster().save_model(path), "ubj"),
        (lgbm, skops.io.dump, "skops"),
        (lgbm, lambda model, path: model.booster_.save_model(path), "txt"),
        (
            lambda: HistGradientBoostingClassifier(
                max_iter=9, min_samples_leaf=2, categorical_features="from_dtype"
            ),
            joblib.dump,
            "joblib",
        ),
    ],
)
def test_native_categories_from_a_csv_file(categorical, tmp_path, make, save, suffix):
    data, y = categorical
    model = make().fit(data, y)
    if needs_guess(model):
        pytest.skip("XGBoost before 3.1 does not hold the level that this table lacks")
    save(model, tmp_path / f"model.{suffix}")
    part = data[data.kind != "w"].assign(Outcome=y.map({0: "kept", 1: "gone"}))
    part.rename(columns=str.upper).iloc[:, ::-1].to_csv(tmp_path / "data.csv")
    table = explain.read_table(tmp_path / "data.csv")
    ex = Explainer(load_model(tmp_path / f"model.{suffix}"), table, "OUTCOME")
    assert ex.classes == ("kept", "gone")
    assert ex.predict(table) == approx(model.predict_proba(part[list(data)])[:, 1], abs=1e-6)
    edited = data.iloc[:1].assign(kind=pd.Categorical(["w"], dtype=data.kind.dtype))
    result = explain.shapley(ex, edited)
    total = result.baseline + result.table.contribution.sum()
    assert total == approx(model.predict_proba(edited)[0, 1], abs=1e-6)
    assert list(explain.partial_dependence(ex, "n").table.x) == [0, 5, 10]


@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_a_multiclass_booster_gives_probabilities(objective):
    rows, y = DATA[["a", "b"]], DATA.kind.map({"u": 0, "v": 1, "w": 2})
    model = xgboost.XGBClassifier(n_estimators=3, objective=objective).fit(rows, y)
    ex = Explainer(model.get_booster(), rows, y, target_class=1)
    assert ex.predict(rows) == approx(model.predict_proba(rows)[:, 1], abs=1e-6)


def test_labels_are_not_guessed_for_a_model_that_does_not_tell_them_apart():
    model = LogisticRegression().fit(DATA[["a"]], (DATA.a > 0).astype(int))
    with pytest.raises(InputError, match="which is which"):
        Explainer(model, DATA, ["x", "y"] * 45)


@pytest.mark.parametrize(
    ("fitted_on", "text"),
    [
        (["None", "NA", "01"], "None,NA,01"),
        (["1", "2", "3"], "1,2,3"),
        (["low", "?", "high"], "low,?,high"),
        ([" low", " mid", " top"], " low, mid, top"),
        (["5%", "10%", "7.3%"], "5%,10%,7.3%"),
        ([1, 2, np.nan], "1,2.0,"),
        (["red", "NA", "blue"], "RED,NA,Blue"),
        (["EU", np.nan, "US"], "EU,NA,US"),
        (["True", "False", "False"], "TRUE,FALSE,FALSE"),
        (["2020-01-01", "2020-01-02", "2020-01-03"], "2020-01-01,2020-01-02,2020-01-03"),
    ],
)
def test_the_model_gets_the_levels_that_it_was_fitted_on(tmp_path, fitted_on, text):
    rows = pd.DataFrame({"level": fitted_on})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    model.fit(rows, [1, 5, 12])
    (tmp_path / "t.csv").write_text("level,n\n" + "".join(f"{v},1\n" for v in text.split(",")))
    table = explain.read_table(tmp_path / "t.csv")
    assert Explainer(model, table).predict(table) == approx(model.predict(rows))


def test_what_is_wrong_with_a_table_is_named(fitted):
    model = fitted["2-DecisionTreeClassifier"]
    cases = {
        "(?s)Pass guess=True.*kind = kinds": DATA.rename(columns={"kind": "kinds"}),
        "“kind” holds “z”, which the model never saw. It knows “u”": DATA.replace("w", "z"),
        "“b” holds “many”": DATA.assign(b="many"),
        "“a” holds an infinite": DATA.assign(a=np.inf),
    }
    for message, table in cases.items():
        with pytest.raises(InputError, match=message):
            Explainer(model, table)


def test_an_unseen_level_is_explained_if_the_model_can_score_it():
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    table = DATA.replace("w", "z")
    ex = Explainer(model.fit(DATA[["kind"]], DATA.a), table)
    assert explain.break_down(ex, {"kind": "z"}).prediction == approx(model[-1].intercept_)
    strict = make_pipeline(OneHotEncoder(), LinearRegression()).fit(DATA[["kind"]], DATA.a)
    ex = Explainer(strict, table, label="m", rows=np.flatnonzero(table.kind != "z"))
    with pytest.raises(InputError, match="m never saw kind “z”"):
        explain.break_down(ex, {"kind": "z"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n", "not a model"),
        (pickle.dumps({"model": 1}), "holds a dict"),
        (pickle.dumps(LinearRegression())[:-30], "could not be loaded"),
        (b'{"learner": 1}', "could not be loaded"),
        (b"\x1f\x8bnot gzip", "damaged"),
    ],
)
def test_a_file_that_is_no_model_says_so(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model")


def passing(booster):
    columns = make_column_transformer((StandardScaler(), ["a b"]), remainder="passthrough")
    return make_pipeline(columns.set_output(transform="pandas"), booster)


def by_index(data):
    numbers, levels = (data.select_dtypes(kind).columns for kind in ("number", "category"))
    filled = make_pipeline(
        SimpleImputer(strategy="most_frequent", add_indicator=True), OneHotEncoder()
    )
    return make_pipeline(
        make_column_transformer((StandardScaler(), numbers), (filled, levels)), xgb()
    )


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(
            lambda _: passing(xgb()),
            marks=pytest.mark.skipif(needs_guess(xgb()), reason="XGBoost holds levels from 3.1 on"),
        ),
        lambda _: passing(lgbm()),
        lambda _: VotingClassifier([("x", xgb()), ("l", lgbm())], voting="soft"),
        lambda _: lgbm(),
        by_index,
    ],
)
def test_pipelines_as_people_write_them_from_a_csv_file(categorical, tmp_path, make):
    data, y = categorical
    data = data.assign(n=data.n.cat.as_ordered())
    joblib.dump(model := make(data).fit(data, y), tmp_path / "model")
    data.to_csv(tmp_path / "data.csv", index=False)
    table = explain.read_table(tmp_path / "data.csv")
    ex = Explainer(load_model(tmp_path / "model"), table)
    assert ex.predict(table) == approx(model.predict_proba(data)[:, 1], abs=1e-6)
