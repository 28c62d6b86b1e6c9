"""What the files settle is applied without a question. Expected values are the owner's own."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from owners import NUMBERS, loans, outputs, same, save, uploaded
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import recall_score
from sklearn.svm import SVC
from whyboard import explain
from whyboard.explain import Explainer, InputError, load_model

X, Z = loans()
Y = (Z > 0).astype(int).rename("y")
KINDS = {
    "forest": lambda: RandomForestClassifier(20, random_state=0),
    "logistic": lambda: LogisticRegression(max_iter=2000),
}


def fitted(part, rows):
    """On four fifths of the rows, as after a split."""
    return part.fit(rows[:400])


def two_scalers():
    first = fitted(pre.MinMaxScaler(), X[NUMBERS])
    second = fitted(pre.StandardScaler(), first.transform(X[NUMBERS]))
    return [second, first], second.transform(first.transform(X[NUMBERS]))


def dummies_and_then_a_scaler():
    coded = pd.get_dummies(X, drop_first=True)
    scaler = fitted(pre.RobustScaler(), coded)
    return [scaler], scaler.transform(coded)


def dummies_and_a_scaler_of_the_numbers():
    scaler, coded = fitted(pre.StandardScaler(), X[NUMBERS]), pd.get_dummies(X).astype(float)
    coded[NUMBERS] = scaler.transform(X[NUMBERS])
    return [scaler], coded


def encoders_and_a_list():
    encoders = {name: pre.LabelEncoder().fit(X[name]) for name in ("home", "sex")}
    coded = X.assign(**{name: encoder.transform(X[name]) for name, encoder in encoders.items()})
    return [encoders, list(X)[::-1]], coded.iloc[:, ::-1].to_numpy()


def maps_typed_by_hand():
    maps = {"home": {"rent": 1, "family": 2, "own": 3}, "sex": {"male": 0, "female": 1}}
    return [maps], X.assign(**{name: X[name].map(codes) for name, codes in maps.items()})


def a_column_transformer():
    parts = ((pre.OneHotEncoder(), ["home", "sex"]), (pre.StandardScaler(), NUMBERS))
    columns = fitted(make_column_transformer(*parts), X)
    return [columns], columns.transform(X)


def a_named_one_hot_encoder():
    encoder = pre.OneHotEncoder(sparse_output=False, drop="first").set_output(transform="pandas")
    return [encoder], X[NUMBERS].join(encoder.fit_transform(X[["home", "sex"]]))


def a_scaler_and_components():
    scaler = fitted(pre.StandardScaler(), X[NUMBERS])
    components = fitted(PCA(2), scaler.transform(X[NUMBERS]))
    return [components, scaler], components.transform(scaler.transform(X[NUMBERS]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("y", [Y, None], ids=["with a target", "without"])
@pytest.mark.parametrize(
    "prepare",
    [
        two_scalers,
        dummies_and_then_a_scaler,
        dummies_and_a_scaler_of_the_numbers,
        encoders_and_a_list,
        maps_typed_by_hand,
        a_column_transformer,
        a_named_one_hot_encoder,
        a_scaler_and_components,
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_model_and_its_companions_give_the_owners_predictions(prepare, kind, y):
    parts, rows = prepare()
    model = KINDS[kind]().fit(rows[:400], Y[:400])
    ex = Explainer([*parts, model], X, y)
    assert ex.predict(X) == same(outputs(model, rows))
    assert set(ex.columns) <= set(X)
    result = explain.shapley(ex, X.iloc[[3]])
    assert result.baseline + result.table.contribution.sum() == pytest.approx(
        outputs(model, rows)[3]
    )
    assert (result.path == "general") == (prepare is a_scaler_and_components)


@pytest.mark.parametrize("form", ["folder", "zip", "list"])
def test_files_are_told_apart_by_what_they_hold(tmp_path, form):
    coded = pd.get_dummies(X, drop_first=True).astype(float)
    scaler = pre.StandardScaler().fit(coded.to_numpy())
    model = SVC().fit(scaler.transform(coded.to_numpy()), Y)
    stale = pre.LabelEncoder().fit(["red", "green"])
    folder = save(
        tmp_path,
        model=scaler,
        scaler=model,
        a_json=json.dumps(list(coded)),
        colours=stale,
        app_py="import os\n",
    )
    given = {"folder": folder, "list": sorted(folder.iterdir())}.get(form)
    ex = Explainer(
        load_model(given or shutil.make_archive(tmp_path / "all", "zip", folder)),
        uploaded(X.assign(y=Y), tmp_path),
        "y",
    )
    assert ex.predict(X) == same(model.decision_function(scaler.transform(coded.to_numpy())))
    assert [note.split()[0] for note in ex.preparation.left_out] == ["colours.pkl", "app.py"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("y", [Y, None], ids=["with a target", "without"])
def test_a_scaler_that_the_model_was_not_fitted_with_is_left_out(kind, y):
    model = KINDS[kind]().fit(X[NUMBERS], Y)
    ex = Explainer({"model": model, "scaler": pre.StandardScaler().fit(X[NUMBERS])}, X, y)
    assert ex.predict(X) == same(outputs(model, X[NUMBERS]))
    assert "scaler was left out" in ex.preparation.left_out[0]


def test_a_companion_is_a_strangers_file_too(tmp_path):
    class Hostile:
        def __reduce__(self):
            return open, (str(tmp_path / "proof"), "w")

    model = load_model(
        save(tmp_path, model=LinearRegression().fit(X[NUMBERS], Z), scaler=Hostile())
    )
    assert "not a known part" in Explainer(model, X).preparation.left_out[0]
    assert not (tmp_path / "proof").exists()


def test_of_several_models_one_is_chosen_by_name(tmp_path):
    both = {name: LinearRegression().fit(X[[name]], Z) for name in ("age", "debt")}
    folder = save(tmp_path, both=both)
    with pytest.raises(InputError, match=r"both\.pkl/age.*both\.pkl/debt"):
        load_model(folder)
    assert Explainer(load_model(folder, choose="both.pkl/debt"), X).columns == ["debt"]


def test_saved_fills_class_names_and_a_threshold_are_used():
    table, labels = X.assign(age=X.age.mask(X.index % 7 == 0)), Y.map({0: "paid", 1: "failed"})
    imputer, encoder = SimpleImputer().fit(table[NUMBERS]), pre.LabelEncoder().fit(labels)
    rows = imputer.transform(table[NUMBERS])
    model = RandomForestClassifier(20, max_depth=3).fit(rows, encoder.transform(labels))
    ex = Explainer({"m": model, "i": imputer, "target": encoder, "threshold": 0.3}, table, labels)
    assert ex.classes == ("failed", "paid")
    chances = outputs(model, rows)
    assert ex.predict(table) == same(chances)
    expected = recall_score(labels == "paid", chances >= 0.3)
    assert explain.performance(ex).metrics["recall"] == pytest.approx(expected)


def test_a_saved_scaler_of_the_target_is_undone_on_the_fast_path():
    price = 200_000 + 20_000 * Z
    scaler = pre.StandardScaler().fit(price.to_frame())
    model = RandomForestRegressor(10).fit(X[NUMBERS], scaler.transform(price.to_frame()).ravel())
    ex = Explainer([model, scaler], X, price)
    assert ex.predict(X) == same(
        scaler.inverse_transform(model.predict(X[NUMBERS])[:, None]).ravel()
    )
    assert explain.shapley(ex, X.iloc[0]).path == "tree"


def test_rows_with_a_level_that_the_encoder_never_saw_are_left_out():
    (encoders, order), rows = encoders_and_a_list()
    model = KINDS["forest"]().fit(rows, Y)
    table = X.assign(home=X.home.mask(X.index < 5, "boat"))
    ex = Explainer([model, encoders, order], table)
    assert ex.rows_left_out == 5
    assert "boat" not in list(explain.partial_dependence(ex, "home").table.x)
    assert len(explain.counterfactuals(ex, table.iloc[9]).table)
    with pytest.raises(InputError, match="never saw home “boat”"):
        explain.shapley(ex, table.iloc[0])


@pytest.mark.parametrize("drop_first", [False, True])
def test_dummies_in_the_table_are_one_variable_that_no_suggestion_breaks(drop_first):
    coded = pd.get_dummies(X.drop(columns="sex"), drop_first=drop_first, dtype=int)
    model = KINDS["forest"]().fit(coded, Y)
    ex = Explainer(model, coded, Y)
    assert ex.columns == [*NUMBERS, "home"]
    assert ex.predict(coded) == same(outputs(model, coded))
    assert explain.shapley(ex, dict(coded.iloc[7])).prediction == pytest.approx(
        outputs(model, coded)[7]
    )
    assert len(explain.partial_dependence(ex, "home").table) == 3
    assert Explainer(model, coded, as_is=True).columns == list(coded)


def test_flags_that_merely_share_a_start_are_no_set():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame({f"has_{name}": rng.random(200) < 0.3 for name in ("pool", "lift")})
    assert Explainer(LinearRegression().fit(flags, Z[:200]), flags).columns == list(flags)
