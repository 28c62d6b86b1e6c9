"""The flags for a threshold, weights, cohorts, groups, ratios and further tables."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from whyboard.app import main
from whyboard.components.cli import arguments, model_options
from whyboard.components.state.view import read_address
from whyboard.components.workspaces.local_files import open_files, open_for_others
from whyboard.components.workspaces.registry import WorkspaceRegistry

RNG = np.random.default_rng(0)
X, NEW = (pd.DataFrame(RNG.normal(size=(n, 3)).round(2), columns=[*"abc"]) for n in (90, 12))
DATA = X.assign(w=RNG.uniform(0.5, 2, 90).round(2), y=RNG.poisson(np.exp(X.a)))
DATA["sick"] = np.where(DATA.y > 1, "yes", "no")
RATE, CHANCE = PoissonRegressor(alpha=0.1).fit(X, DATA.y), LogisticRegression().fit(X, DATA.sick)
FOR_RATE = "--data data.csv --model rate.joblib --target y"
FOR_CHANCE = "--data data.csv --model chance.joblib --target sick"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for name, table in {"data": DATA, "new": NEW, "narrow": NEW[["a", "b"]]}.items():
        table.to_csv(f"{name}.csv", index=False)
    joblib.dump(RATE, "rate.joblib")
    joblib.dump(CHANCE, "chance.joblib")


def shap(words):
    main(f"shap --out out.parquet {words}".split())
    return pd.read_parquet("out.parquet")


def test_shap_gives_a_groups_factors_for_new_rows_against_a_cohort_with_exposure():
    table = shap(f"{FOR_RATE} --table new.csv --exposure w --cohort y>0 --group G=a,c --ratios")
    cohort = DATA[DATA.y > 0]
    terms = (NEW - np.average(cohort[[*"abc"]], 0, cohort.w)) * RATE.coef_
    assert list(table) == ["G", "b"]
    assert table.to_numpy() == approx(np.exp(np.c_[terms.a + terms.c, terms.b]))
    assert table.prod(axis=1).to_numpy() * table.attrs["baseline"] == approx(RATE.predict(NEW))


def test_shap_writes_the_decision_at_a_threshold():
    table, chances = shap(f"{FOR_CHANCE} --threshold 10 --weights w"), CHANCE.predict_proba(X)[:, 1]
    assert list(table.decision) == list(np.where(chances >= 0.1, "yes", "no"))
    assert table.attrs["baseline"] == approx(np.average(chances, weights=DATA.w))


def test_a_report_explains_a_row_of_another_table_against_the_cohort(tmp_path):
    flags = "--table new.csv --row 3 --weights w --cohort b>0 --group G=a,c --threshold 10"
    main(f"report {FOR_CHANCE} {flags} --methods shapley --out out.json".split())
    numbers = []
    json.loads((tmp_path / "out.json").read_text(), parse_float=lambda t: numbers.append(float(t)))
    cohort = DATA[DATA.b > 0]
    baseline = np.average(CHANCE.predict_proba(cohort[[*"abc"]])[:, 1], weights=cohort.w)
    assert approx(baseline) in numbers
    assert approx(CHANCE.predict_proba(NEW)[2, 1]) in numbers


def test_the_board_stores_the_flags_and_shows_them_to_visitors_too(tmp_path):
    def given(words):
        return model_options.board_files(arguments.parse(f"{FOR_CHANCE} {words}".split())[1])

    flags = "--table new.csv --weights w --training --cohort b>0 --group G=a,c --threshold 10"
    own, shared = (WorkspaceRegistry([], tmp_path / name) for name in ("own", "shared"))
    stored = open_files(own, given(flags))
    assert open_files(own, given("--table new.csv")) is stored
    open_for_others(shared, given(flags))
    for registry in own, shared:
        view, problems = read_address("", registry, registry.observations)
        assert (problems, view.threshold, view.cohort) == ([], 0.1, "b>0")
        assert (dict(view.groups), view.workspace.weights) == ({"G": ("a", "c")}, "w")
        assert view.workspace.tables == ("data", "new")
        assert view.workspace.models["chance"].explainer().is_training
    stored.loader.release()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--threshold 0", "--threshold needs --data"),
        (f"{FOR_CHANCE} --threshold 120", "from 0 to 100"),
        (f"{FOR_CHANCE} --group a,b", "--group takes a name"),
        ("--data data.csv --group G=a,z", "--group: The group “G” holds “z”"),
        (f"{FOR_CHANCE} --weights a", "at least 0"),
        (f"{FOR_CHANCE} --cohort a>99", "--cohort: The cohort is empty"),
        (f"{FOR_CHANCE} --table narrow.csv", "narrow.csv: It lacks “c”"),
        (f"{FOR_RATE} --threshold 10", "--threshold is for a classifier"),
        (f"shap {FOR_RATE} --ratios --log-odds --out o.parquet", "goes with neither"),
        (f"report {FOR_RATE} --table new.csv --row 13 --out o.json", "from 1 to 12"),
    ],
)
def test_a_bad_value_is_a_message_and_leaves_no_workspace(words, message, tmp_path, capsys):
    board = ["--home", "home", "--port", "0", "--no-browser"] * words.startswith("--")
    with pytest.raises(SystemExit) as stopped:
        main([*words.split(), *board])
    assert stopped.value.code and message in f"{stopped.value.code} {capsys.readouterr().err}"
    assert not list(tmp_path.rglob("workspace.json"))
