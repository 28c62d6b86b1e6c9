"""What the files leave open is never settled in silence, and is right once it is accepted."""

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from owners import NUMBERS, guessed, loans, outputs, same, save, uploaded
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from whyboard import explain
from whyboard.explain import Explainer, InputError, load_model

X, Z = loans()
Y = (Z > 0).astype(int).rename("y")
MODELS = {
    "forest": lambda: RandomForestClassifier(30, random_state=0),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=30, n_jobs=1),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1),
    "neighbours": KNeighborsClassifier,
    "svm": lambda: SVC(kernel="poly"),
    "logistic": lambda: LogisticRegression(max_iter=5000),
    "network": lambda: MLPClassifier([8], solver="lbfgs", alpha=1, random_state=0),
}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
@pytest.mark.parametrize("kind", MODELS)
def test_a_scaler_that_was_not_saved(kind, scaler):
    rows = scaler().set_output(transform="pandas").fit(X[NUMBERS][:400]).transform(X[NUMBERS])
    model = MODELS[kind]().fit(rows[:400], Y[:400])
    expected = model.decision_function(rows) if kind == "svm" else outputs(model, rows)
    errors = np.abs(guessed(model, X, Y).predict(X) - expected) / np.ptp(expected)
    # Split points and training rows give the very scaler away. Coefficients do not.
    assert np.quantile(errors, 0.97) < (0.1 if kind in ("logistic", "network") else 1e-4)
    with pytest.raises(InputError, match=r"scal|fitted on values"):
        Explainer(model, X)
    as_is = Explainer(model, X, Y, as_is=True).predict(X)
    raw = model.decision_function(X[NUMBERS]) if kind == "svm" else outputs(model, X[NUMBERS])
    assert as_is == pytest.approx(raw)


@pytest.mark.parametrize("kind", ["forest", "xgboost", "logistic"])
@pytest.mark.parametrize("home", [("family", "own", "rent"), ("rent", "family", "own")])
@pytest.mark.parametrize("start", [0, 1])
def test_codes_that_were_not_saved(kind, home, start):
    rows = X.assign(home=X.home.map(home.index) + start, sex=(X.sex == "male") * 1)
    model = MODELS[kind]().fit(rows[:400], Y[:400])
    assert guessed(model, X, Y).predict(X) == same(outputs(model, rows))


def test_a_scaler_shows_which_way_two_levels_were_numbered():
    rows = X[NUMBERS].assign(sex=(X.sex == "female") * 1)
    scaler = StandardScaler().fit(rows[:400])
    model = LogisticRegression().fit(scaler.transform(rows), Y)
    assert guessed([model, scaler], X, None).predict(X) == same(
        outputs(model, scaler.transform(rows))
    )


@pytest.mark.parametrize("fill", ["mean", "median"])
def test_a_fill_that_a_forest_would_silently_do_without(fill):
    table = X[NUMBERS].assign(income=X.income.mask(X.index % 3 == 0))
    rows = table.fillna(table.agg(fill))
    model = RandomForestRegressor(30, random_state=0).fit(rows, Z)
    assert guessed(model, table, Z).predict(table) == same(model.predict(rows))


@pytest.mark.parametrize("kind", ["forest", "xgboost", "lightgbm"])
def test_a_few_gaps_that_a_model_in_a_file_never_saw(kind, tmp_path):
    table = X[NUMBERS].assign(income=X.income.mask(X.index < 3))
    model = MODELS[kind]().fit(rows := table.fillna(table.median()), Y)
    filled = guessed(load_model(save(tmp_path, model=model)), table, None)
    assert filled.predict(table) == same(outputs(model, rows))
    table = X[NUMBERS].assign(income=X.income.mask(X.index % 9 == 0))
    joblib.dump(model := MODELS[kind]().fit(table, Y), tmp_path / "gaps.pkl")
    assert Explainer(load_model(tmp_path / "gaps.pkl"), table, Y).predict(table) == same(
        outputs(model, table)
    )


def test_a_mark_that_stood_for_missing():
    table = X[NUMBERS].assign(age=X.age.mask(X.index % 5 == 0))
    model = MODELS["forest"]().fit(rows := table.fillna(-999), Y)
    assert guessed(model, table, None).predict(table) == same(outputs(model, rows))


def test_spellings_that_were_merged_before_a_saved_encoder():
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).set_output(
        transform="pandas"
    )
    rows = X[NUMBERS].join(encoder.fit_transform(X[["home"]]))
    model = LinearRegression().fit(rows, Z)
    table = X.assign(home=X.home.mask((X.home == "family") & (X.index < 50), "fam"))
    assert guessed([model, encoder], table, Z).predict(table) == same(model.predict(rows))


def test_bands_that_are_named_by_their_edges():
    bands = pd.cut(X.age, [0, 30, 45, 99], labels=["0-30", "30-45", "45+"]).rename("age_group")
    model = LinearRegression().fit(rows := X[["debt"]].join(pd.get_dummies(bands, "age_group")), Z)
    assert guessed(model, X, Z).predict(X) == same(model.predict(rows))


def test_derived_columns_are_found_by_their_names_and_values():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, len(X)), "D")
    table = X.assign(
        signed=days, built=rng.integers(1990, 2020, len(X)), size=X.age.astype(str) + " m²"
    )
    rows = X[["debt"]].assign(
        debt_to_income=X.debt / X.income,
        log_income=np.log1p(X.income),
        signed_month=days.month,
        house_age=2023 - table.built,
        size=X.age,
        is_rent=(X.home == "rent") * 1,
    )
    model = RandomForestRegressor(30, random_state=0).fit(rows, Z)
    assert guessed(model, table, Z).predict(table) == same(model.predict(rows))


@pytest.mark.parametrize("change", [np.log1p, lambda income: income / 1000])
def test_a_column_that_was_changed_under_its_own_name(change):
    rows = X[NUMBERS].assign(income=change(X.income))
    model = RandomForestRegressor(20, random_state=0).fit(rows, Z)
    assert guessed(model, X, None).predict(X) == same(model.predict(rows))


@pytest.mark.parametrize(("there", "back"), [(np.log, np.exp), (np.log1p, np.expm1)])
def test_a_logged_target(there, back):
    price = (30 * np.exp(Z / 5)).round(1)
    model = LinearRegression().fit(X[NUMBERS], there(price))
    ex = guessed(model, X, price)
    assert ex.predict(X) == same(back(model.predict(X[NUMBERS])))
    assert explain.shapley(ex, X.iloc[0]).path == "additive"


def test_a_rare_class_that_the_model_never_saw():
    labels = Y.map({0: "no", 1: "yes"})
    model = MODELS["forest"]().fit(X[NUMBERS], labels)
    ex = guessed(model, X, labels.mask(X.index < 4, "perhaps"))
    assert explain.performance(ex).rows_used == len(X) - 4


def test_products_that_only_their_names_speak_for():
    table = X[NUMBERS].assign(loggia=X.age % 2, floor_2=X.age % 3 // 2)
    rows = table.join(table[["loggia", "floor_2", "age"]].mul(X.debt, axis=0).add_suffix("_x_debt"))
    model = LinearRegression().fit(rows, Z)
    assert guessed(model, table, Z).predict(table) == same(model.predict(rows))


def test_a_cut_target():
    grade = Z.rank(pct=True).mul(8).round()
    model = MODELS["forest"]().fit(X[NUMBERS], grade > 5)
    assert list(guessed(model, X, grade).y) == list(grade > 5)


@pytest.mark.parametrize("kind", ["forest", "logistic"])
@pytest.mark.parametrize(
    "layout",
    [
        lambda: X[NUMBERS],
        lambda: pd.get_dummies(X, drop_first=True),
        lambda: X.assign(home=pd.factorize(X.home, sort=True)[0], sex=X.sex == "male"),
    ],
    ids=["numbers", "dummies", "codes"],
)
def test_the_columns_of_a_model_without_names(kind, layout):
    rows = layout().to_numpy(float)
    model = MODELS[kind]().fit(rows, Y)
    assert guessed(model, X.reset_index(names="Id"), Y).predict(X) == same(outputs(model, rows))


@pytest.mark.parametrize("kind", ["forest", "logistic"])
def test_the_tables_order_stands_only_where_the_evidence_agrees(kind):
    model = MODELS[kind]().fit(X[NUMBERS].to_numpy(), Y)
    expected = same(outputs(model, X[NUMBERS].to_numpy()))
    assert Explainer(model, X[NUMBERS], Y).predict(X) == expected
    assert guessed(model, X[NUMBERS[::-1]], Y).predict(X) == expected
    assert Explainer(model, X, columns=NUMBERS).predict(X) == expected


@pytest.mark.parametrize("kind", ["forest", "lightgbm", "neighbours", "logistic"])
@pytest.mark.parametrize("y", [Y, None], ids=["with a target", "without"])
def test_a_weak_model_a_cohort_and_a_drifted_table_still_open(kind, y):
    weak = MODELS[kind]().fit(X[NUMBERS], np.random.default_rng(0).permutation(Y))
    good = MODELS[kind]().fit(X[NUMBERS], Y)
    drifted = X.assign(income=X.income * 1.8 + 0.37, age=X.age + 15)
    for model, table in (weak, X), (good, drifted), (good, X[X.age > 62]):
        ex = Explainer(model, table, None if y is None else y[table.index])
        assert ex.predict(table) == same(outputs(model, table[NUMBERS]))


def test_an_input_that_cannot_be_worked_out_is_asked_for():
    model = LinearRegression().fit(rows := X[NUMBERS].assign(risk=np.sin(X.debt) * X.age), Z)
    with pytest.raises(InputError, match=r"(?s)lacks “risk”.*preparation=.*# risk ="):
        Explainer(model, X, Z, guess=True)
    steps = "risk = sin(debt) * age\ninputs(age, income, debt, risk)"
    assert Explainer(model, X, Z, preparation=steps).predict(X) == same(model.predict(rows))


def test_given_steps_are_checked_too():
    model = MODELS["forest"]().fit(X[NUMBERS], Y)
    steps = "income = income / 1000\ninputs(age, income, debt)"
    with pytest.raises(InputError, match="In “income”, the model was fitted on"):
        Explainer(model, X, preparation=steps)
    ex = Explainer(model, X, preparation=steps, as_is=True)
    assert ex.predict(X) == same(outputs(model, X[NUMBERS].assign(income=X.income / 1000)))


def own_file(booster, folder):
    booster.save_model(folder / "model.json")
    return load_model(folder / "model.json")


def test_xgboosts_own_file_and_a_mark_for_missing(tmp_path):
    table = X[NUMBERS].assign(debt=X.debt.mask(X.debt > 7000, -999))
    model = xgboost.XGBRegressor(n_estimators=20, missing=-999).fit(table, Z)
    assert guessed(own_file(model, tmp_path), table, None).predict(table) == same(
        model.predict(table)
    )


def test_xgboosts_own_file_and_a_sparse_matrix(tmp_path):
    table = X[NUMBERS].assign(owns=(X.home == "own") * 1)
    model = xgboost.XGBRegressor(n_estimators=20).fit(rows := sparse.csr_matrix(table), Z)
    assert guessed(own_file(model, tmp_path), table, Z).predict(table) == same(model.predict(rows))


def test_xgboosts_own_file_and_a_margin(tmp_path):
    table = X[NUMBERS].assign(years=np.random.default_rng(0).uniform(0.1, 3, len(X)))
    claims, margin = (
        np.random.default_rng(1).poisson(table.years * 9 * np.exp(Z / 6)),
        np.log(table.years),
    )
    model = xgboost.XGBRegressor(n_estimators=40, objective="count:poisson")
    model.fit(X[NUMBERS], claims, base_margin=margin)
    expected = model.predict(X[NUMBERS], base_margin=margin)
    assert guessed(own_file(model, tmp_path), table, claims).predict(table) == same(expected)


def test_lightgbms_ordered_category_beside_a_count(tmp_path):
    table = X[["debt"]].assign(rating=1 + X.age % 5, children=X.index % 6)
    rows = table.assign(rating=pd.Categorical(table.rating, range(1, 7), ordered=True))
    model = lightgbm.LGBMRegressor(n_estimators=30, verbose=-1).fit(
        rows, y := Z + table.rating + table.children
    )
    assert guessed(model, uploaded(table, tmp_path), y).predict(table) == same(model.predict(rows))
