"""Each library's own files, against that library's own predictions."""

import json
import pickle
import subprocess
import sys

import catboost
import category_encoders
import dill
import joblib
import lightgbm
import mlflow.pyfunc
import mlflow.sklearn
import numpy as np
import old_libraries
import pandas as pd
import polars
import pytest
import sklearn
import statsmodels.api as sm
import statsmodels.formula.api as smf
import uv
import xgboost
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as resampling
from owners import NUMBERS, loans, outputs, same, save, uploaded
from skl2onnx import to_onnx
from sklearn import cluster, ensemble, linear_model, mixture, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from whyboard import explain
from whyboard.explain import Explainer, InputError, load_model
from whyboard.explain.models import environments

X, Z = loans(300)
Y = (Z > 0).astype(int)
CAT = {"iterations": 10, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def loaded(model, folder, dump=pickle.dumps):
    (folder / "model").write_bytes(dump(model))
    return load_model(folder / "model")


@pytest.mark.parametrize("form", ["pickle", "cbm", "python"])
def test_catboost(tmp_path, form):
    if form == "pickle":
        model = catboost.CatBoostRegressor(loss_function="Poisson", **CAT)
    else:
        model = catboost.CatBoostClassifier(**CAT)
    model.fit(X, Y, cat_features=["home", "sex", "age"]).save_model(str(tmp_path / "m.cbm"))
    given = {
        "pickle": lambda: loaded(model, tmp_path),
        "cbm": lambda: load_model(tmp_path / "m.cbm"),
        "python": lambda: catboost.CatBoostClassifier().load_model(str(tmp_path / "m.cbm")),
    }[form]()
    ex = Explainer(given, table := uploaded(X.iloc[:, ::-1], tmp_path), Y)
    assert ex.predict(table) == same(outputs(model, X))
    assert len(explain.partial_dependence(ex, "age").table)


def under_pandas_output():
    with sklearn.config_context(transform_output="pandas"):
        scale = make_column_transformer(
            (StandardScaler(), NUMBERS), remainder="passthrough", verbose_feature_names_out=False
        )
        model = make_pipeline(scale, lightgbm.LGBMClassifier(n_estimators=9, verbose=-1))
        rows = X.astype({"home": "category", "sex": "category"})
        return model, outputs(model.fit(rows, Y), rows)


def plainly(model, rows=X, **options):
    return lambda: (model.fit(rows, Y, **options), outputs(model, rows))


def frozen():
    module = pytest.importorskip("sklearn.frozen", reason="FrozenEstimator is new in 1.6")
    forest = ensemble.RandomForestClassifier(5).fit(X[NUMBERS], Y)
    return plainly(CalibratedClassifierCV(module.FrozenEstimator(forest)), X[NUMBERS])()


def encoded(*selections):
    return make_pipeline(make_column_transformer(*selections), linear_model.LogisticRegression())


MODELS = {
    "samplers": plainly(
        resampling(category_encoders.TargetEncoder(), SMOTE(), BalancedRandomForestClassifier(5))
    ),
    "binary encoder": plainly(
        make_pipeline(
            category_encoders.BinaryEncoder(), StandardScaler(), linear_model.LogisticRegression()
        )
    ),
    "xgboost ranker": plainly(xgboost.XGBRanker(n_estimators=5), X[NUMBERS], group=[150, 150]),
    "lightgbm ranker": plainly(
        lightgbm.LGBMRanker(n_estimators=5, verbose=-1), X[NUMBERS], group=[150, 150]
    ),
    "callbacks": plainly(
        xgboost.XGBClassifier(n_estimators=5, callbacks=[xgboost.callback.EvaluationMonitor()]),
        X[NUMBERS],
    ),
    "unique and a mask": plainly(
        encoded(
            (OneHotEncoder(categories=[X.home.unique()]), ["home"]),
            (StandardScaler(), X.dtypes.map(pd.api.types.is_numeric_dtype)),
        )
    ),
    "frozen": frozen,
    "pandas output": under_pandas_output,
}


@pytest.mark.parametrize("name", MODELS)
def test_pickles_of_other_parts(tmp_path, name):
    model, expected = MODELS[name]()
    assert Explainer(loaded(model, tmp_path), X, Y).predict(X) == same(expected)


def test_an_encoder_of_another_library_beside_the_model(tmp_path):
    encoder = category_encoders.TargetEncoder().fit(X, Z)
    model = ensemble.RandomForestRegressor(5).fit(encoder.transform(X), Z)
    ex = Explainer(load_model(save(tmp_path, encoder=encoder, model=model)), X, Z)
    assert ex.predict(X) == same(model.predict(encoder.transform(X)))
    assert explain.shapley(ex, X.iloc[0]).path == "tree"


def test_dill_with_known_parts_only(tmp_path):
    model = encoded((OneHotEncoder(), ["home"]), (StandardScaler(), NUMBERS)).fit(X, Y)
    assert Explainer(loaded(model, tmp_path, dill.dumps), X).predict(X) == same(outputs(model, X))
    model.extra = lambda: 1
    with pytest.raises(InputError, match="code that dill saved"):
        loaded(model, tmp_path, dill.dumps)


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (ensemble.RandomForestClassifier(5), NUMBERS),
        (make_pipeline(StandardScaler(), linear_model.Ridge()), NUMBERS),
        (encoded((OneHotEncoder(), ["home"]), (StandardScaler(), NUMBERS)), [*NUMBERS, "home"]),
    ],
)
def test_onnx(tmp_path, model, columns):
    rows = X[columns].astype(dict.fromkeys(NUMBERS, "float32"))
    rows = rows.astype({"home": object}) if "home" in columns else rows.to_numpy()
    graph = to_onnx(model.fit(rows, Y), rows[:1])
    ex = Explainer(loaded(graph, tmp_path, type(graph).SerializeToString), X[columns], Y)
    assert ex.predict(X) == same(outputs(model, rows), 1e-4)


@pytest.mark.parametrize(
    "fit",
    [
        lambda: (sm.OLS(Z, rows := sm.add_constant(X[NUMBERS])).fit(), rows),
        lambda: (sm.Probit(Y, rows := sm.add_constant(X[NUMBERS].to_numpy())).fit(disp=0), rows),
        lambda: (
            smf.logit(
                "y ~ np.log(income) + C(home) * age + I(debt**2 / 1e6) + sex", X.assign(y=Y)
            ).fit(disp=0),
            X,
        ),
        lambda: (smf.glm("y ~ age + home", X.assign(y=Y), family=sm.families.Poisson()).fit(), X),
    ],
)
def test_statsmodels(tmp_path, fit):
    model, rows = fit()
    table = X[NUMBERS] if isinstance(rows, np.ndarray) else X
    for given in model, loaded(model, tmp_path):
        assert Explainer(given, table).predict(table) == same(model.predict(rows))


def test_a_statsmodels_formula_is_never_run(tmp_path):
    model = smf.ols("y ~ age", X.assign(y=Z)).fit()
    model.model.data.formula = f"y ~ open({str(tmp_path / 'proof')!r}, 'w')"
    assert Explainer(loaded(model, tmp_path), X).predict(X) == same(model.predict(X))
    assert not (tmp_path / "proof").exists()


def test_polars_frames_and_mlflow_models(tmp_path):
    model = linear_model.LogisticRegression(max_iter=999).fit(X[NUMBERS], Y)
    mlflow.sklearn.save_model(model, tmp_path / "m", pip_requirements=[])
    frame = polars.from_pandas(X)
    ex = Explainer(mlflow.pyfunc.load_model(str(tmp_path / "m")), frame, polars.Series(Y))
    assert ex.predict(frame) == same(outputs(model, X[NUMBERS]))
    assert explain.shapley(ex, frame[:1]).prediction == pytest.approx(outputs(model, X[NUMBERS])[0])


def test_outputs_that_are_no_plain_chances_or_numbers():
    rows, three = X[NUMBERS], np.digitize(Z, [-1, 1])
    for model in cluster.KMeans(3), mixture.GaussianMixture(3):
        ex = Explainer(model.fit(rows), X)
        assert ex.classes == (0, 1, 2)
        assert list(ex.model.decide(rows)) == list(model.predict(rows))
    raw = xgboost.XGBClassifier(n_estimators=9, objective="binary:logitraw").fit(rows, Y)
    ex = Explainer(raw, X)
    assert (ex.scale, ex.predict(X)) == ("score", same(raw.predict(rows, output_margin=True)))
    pairs = make_pipeline(StandardScaler(), svm.SVC(decision_function_shape="ovo")).fit(rows, three)
    accuracy = explain.performance(Explainer(pairs, X, three)).metrics["accuracy"]
    assert (accuracy, pairs[-1].decision_function_shape) == (pairs.score(rows, three), "ovo")
    outliers = ensemble.IsolationForest(n_estimators=9).fit(rows)
    assert Explainer(outliers, X).predict(X) == same(outliers.decision_function(rows))


def test_lightgbms_whole_number_categories_are_levels():
    rows = X[NUMBERS].assign(area=X.age % 4)
    model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(
        rows, Z, categorical_feature=["area"]
    )
    ex = Explainer(model, rows)
    assert (ex.variables[3].kind, ex.predict(rows)) == ("categorical", same(model.predict(rows)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (linear_model.Ridge(), "not fitted"),
        (make_pipeline(StandardScaler(), xgboost.XGBClassifier()), "not fitted"),
        (ensemble.RandomForestClassifier(2).fit(X[NUMBERS], np.c_[Y, Y]), "several targets"),
        (
            MultiOutputClassifier(linear_model.RidgeClassifier()).fit(X[NUMBERS], np.c_[Y, Y]),
            "several targets",
        ),
        (xgboost.XGBClassifier(n_estimators=2).fit(X[NUMBERS], np.c_[Y, Y]), "several targets"),
        (StandardScaler().fit(X[NUMBERS]), "holds a StandardScaler.*fitted model"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, model, message):
    with pytest.raises(InputError, match=message):
        loaded(model, tmp_path)


@pytest.mark.parametrize(
    "packages",
    [
        "xgboost==1.6.2 scikit-learn==1.1.3 numpy<2 scipy<1.11 pandas<2 setuptools<81",
        "xgboost-cpu==2.1.4 scikit-learn==1.5.2 numpy<2.3 scipy<1.15 pandas<3",
        "lightgbm==3.3.5 scikit-learn==1.1.3 numpy<2 scipy<1.11 pandas<2",
    ],
    ids=lambda packages: packages.split()[0],
)
def test_files_that_other_versions_wrote(tmp_path, packages):
    python = ["--python", sys.executable if sys.version_info < (3, 12) else "3.11"]
    wanted = [word for package in packages.split() for word in ("--with", package)]
    run = [
        uv.find_uv_bin(),
        "run",
        "-q",
        "--no-project",
        "--isolated",
        "--system-certs",
        *python,
        *wanted,
    ]
    subprocess.run(
        [*run, "python", "-I", old_libraries.__file__, tmp_path], check=True, cwd=tmp_path
    )
    rows, _ = old_libraries.table()
    table = uploaded(rows.iloc[:, ::-1], tmp_path)
    for name, expected in json.loads((tmp_path / "expected").read_text()).items():
        model = load_model(tmp_path / name, fetch_libraries=True)
        stores_levels = "xgboost" not in packages or not name.startswith("categories")
        if not stores_levels:
            with pytest.raises(InputError, match="Number the levels"):
                Explainer(model, table)
        assert Explainer(model, table, guess=not stores_levels).predict(table) == same(expected), (
            name
        )
        model.close()


def test_a_file_of_a_newer_xgboost_is_not_read_by_ours(tmp_path):
    document = json.loads(
        xgboost.XGBRegressor(n_estimators=2).fit(X[NUMBERS], Z).get_booster().save_raw("json")
    )
    (tmp_path / "model.json").write_text(json.dumps(document | {"version": [9, 1, 0]}))
    with pytest.raises(InputError, match=r"saved with XGBoost 9\.1.*fetch_libraries"):
        load_model(tmp_path / "model.json")


def test_a_python_that_cannot_be_had_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"need Python 3\.9"):
        environments.python_for(environments.Environment((0, 24)), True, print)


def test_a_pickled_table_is_a_table(tmp_path):
    joblib.dump(X, tmp_path / "df.pkl")
    pd.testing.assert_frame_equal(explain.read_table(tmp_path / "df.pkl"), X)
