"""Several files at once, and the steps from a stored table to its models."""

import io
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
from owners import NUMBERS, loans, outputs, same, save
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler
from visiting import Visitor, server_for
from whyboard.components.compute.cards import card_for
from whyboard.components.export.snippets import snippet
from whyboard.components.state.view import read_address
from whyboard.components.workspaces import archive, changes, receiving
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.explain import InputError

X, Z = loans(300)
Y = (Z > 0).astype(int)
CSV = X.assign(repaid=Y).to_csv(index=False)
CODED = X.assign(home=X.home.map({"family": 0, "own": 1, "rent": 2}), sex=(X.sex == "male") * 1)
SCALER = StandardScaler().fit(CODED)
MODEL = LogisticRegression().fit(SCALER.transform(CODED), Y)
EXPECTED = outputs(MODEL, SCALER.transform(CODED))


@pytest.fixture
def registry(workspaces, tmp_path):
    return WorkspaceRegistry([workspaces["titanic"]], tmp_path / "home")


def upload(registry, *paths, into=""):
    for path in paths[:-1]:
        receiving.stage(registry, io.BytesIO(path.read_bytes()), path.name, None, "batch")
    return receiving.receive(
        registry, io.BytesIO(paths[-1].read_bytes()), paths[-1].name, None, into, "batch"
    )


def change(stored, name, value):
    changes.apply(stored, name, value)
    stored.wait(120)
    return stored.message


def predictions(stored, table=X):
    [entry] = stored.workspace.models.values()
    return entry.explainer().predict(table)


def test_a_zip_becomes_a_workspace_whose_accepted_guess_is_kept(registry, tmp_path, monkeypatch):
    folder = save(
        tmp_path, model=MODEL, scaler=SCALER, loans_csv=CSV, tiny_csv="a,b\n1,2\n", train_py="x = 1"
    )
    (folder / "roc.png").write_bytes(b"\x89PNG\r\n")
    shutil.make_archive(tmp_path / "all", "zip", folder)
    stored, message = upload(registry, tmp_path / "all.zip")
    assert "roc.png was not added. This is a picture" in message
    assert "train.py was not added" in message
    assert "tiny.csv was not added. The table is loans.csv" in message
    assert (stored.manifest.target, stored.loaded.models[0].need) == ("repaid", "guess")
    assert not stored.workspace.models
    change(stored, "accept", "model")
    assert predictions(stored) == same(EXPECTED)
    assert len(list((tmp_path / "home" / "workspaces").iterdir())) == 1

    monkeypatch.chdir(folder)
    (folder / "loans.csv").write_text(CSV)
    exec(snippet(card_for(read_address(f"?example={stored.key}", registry)[0], "ale")), names := {})
    assert names["explainers"][0].predict(X) == same(EXPECTED)

    again = WorkspaceRegistry([], tmp_path / "other")
    imported, _ = receiving.receive(
        again, archive.export(stored.folder, stored.manifest), "w.whyboard", None, ""
    )
    assert predictions(imported) == same(EXPECTED)


def test_of_several_tables_the_one_that_the_model_names_is_opened(registry, tmp_path):
    model = LinearRegression().fit(X[NUMBERS], Z)
    raw = pd.concat([X.set_axis(["v01", "v02", "v03", "v04", "v05"], axis=1)] * 9)
    folder = save(tmp_path, model=model, prepared=X[NUMBERS], raw_csv=raw.to_csv(index=False))
    stored, _ = upload(registry, *folder.iterdir())
    assert stored.manifest.table.name == "prepared.pkl"
    assert predictions(stored) == same(model.predict(X[NUMBERS]))


def test_a_scaler_that_comes_later_replaces_the_guess_at_one(registry, tmp_path):
    scaler = StandardScaler().fit(X[NUMBERS][:200])
    model = LogisticRegression().fit(
        rows := pd.DataFrame(scaler.transform(X[NUMBERS]), columns=NUMBERS), Y
    )
    folder = save(tmp_path, model=model, scaler=scaler, loans_csv=CSV)
    stored, _ = upload(registry, folder / "model.pkl", folder / "loans.csv")
    assert stored.loaded.models[0].need == "guess"
    upload(registry, folder / "scaler.pkl", into=stored.key)
    assert predictions(stored) == same(outputs(model, rows))
    change(stored, "remove_file", "scaler.pkl")
    assert not stored.workspace.models
    change(stored, "as_is", "model")
    assert predictions(stored) == pytest.approx(outputs(model, X[NUMBERS]))


def test_correcting_one_step_accepts_no_other_guess(registry, tmp_path):
    stored, _ = upload(
        registry, *save(tmp_path, model=MODEL, scaler=SCALER, loans_csv=CSV).iterdir()
    )
    assert "cannot be read" in change(stored, "step:0:-1", "age = (")
    assert stored.manifest.models[0].preparation is None
    change(stored, "step:0:-1", "age = min(age, 60)")
    assert stored.loaded.models[0].need == "guess"
    change(stored, "accept", "model")
    capped = SCALER.transform(CODED.assign(age=X.age.clip(upper=60)))
    assert predictions(stored) == same(outputs(MODEL, capped))
    change(stored, "start_again", "model")
    assert not stored.workspace.models


def test_each_model_of_a_bundle_gets_the_companions_that_fit_it(registry, tmp_path):
    scaler = StandardScaler().fit(X[NUMBERS])
    bundle = {
        "linear": LogisticRegression().fit(scaler.transform(X[NUMBERS]), Y),
        "forest": RandomForestClassifier(9).fit(X[NUMBERS], Y),
    }
    stored, _ = upload(
        registry, *save(tmp_path, both=bundle, scaler=scaler, loans_csv=CSV).iterdir()
    )
    found = {
        label: entry.explainer().predict(X) for label, entry in stored.workspace.models.items()
    }
    assert found["linear"] == same(outputs(bundle["linear"], scaler.transform(X[NUMBERS])))
    assert found["forest"] == same(outputs(bundle["forest"], X[NUMBERS]))


def test_a_target_in_another_form_is_done_without_until_it_is_mapped(registry, tmp_path):
    grade = Z.rank(pct=True).mul(8).round()
    model = RandomForestClassifier(20).fit(X[NUMBERS], (grade > 5) * 1)
    folder = save(tmp_path, model=model, loans_csv=X.assign(grade=grade).to_csv(index=False))
    stored, _ = upload(registry, *folder.iterdir())
    change(stored, "target", "grade")
    assert (stored.loaded.models[0].need, stored.workspace.y) == ("mapping", None)
    assert predictions(stored) == same(outputs(model, X[NUMBERS]))
    change(stored, "accept", "model")
    assert list(stored.workspace.y) == list((grade > 5) * 1)


def test_an_observation_that_was_saved_in_dummies_keeps_its_level(registry, tmp_path):
    coded = pd.get_dummies(X.drop(columns="sex"), dtype=int)
    folder = save(tmp_path, model=LinearRegression().fit(coded, Z), t_csv=coded.to_csv(index=False))
    stored, _ = upload(registry, *folder.iterdir())
    stored.save_observations(lambda _: {"Ann": dict.fromkeys(coded, 0) | {"home_own": 1}})
    view, _ = read_address(f"?example={stored.key}&observations=Ann", registry)
    assert view.shown[0].typed["home"] == "own"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("report.csv", b"%PDF-1.7\n1 0 obj\n", "a PDF document"),
        ("train", b"import pandas as pd\nx = 1\n", "a program's source"),
        (
            "model.pkl",
            b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            "git lfs pull",
        ),
        ("model.onnx", b"\x08\x08\x12\x08skl2onnx", "“Titanic” cannot be changed"),
    ],
)
def test_a_file_that_starts_no_workspace_says_why(registry, name, content, message):
    with pytest.raises(InputError, match=message):
        receiving.receive(registry, io.BytesIO(content), name, None, "titanic")
    assert list(registry) == ["titanic"]


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.zip"])
def test_a_compressed_table_is_the_table(registry, tmp_path, name):
    (table := X.assign(repaid=Y)).to_csv(tmp_path / name, index=False)
    stored, _ = upload(registry, tmp_path / name)
    pd.testing.assert_frame_equal(stored.loaded.reading.frame, table)


def test_a_target_from_1_to_5_is_fitted_as_what_it_shows(registry, tmp_path):
    X.assign(stars=pd.qcut(Z, 5, labels=False) + 1).to_csv(tmp_path / "t.csv", index=False)
    upload(registry, tmp_path / "t.csv")
    [stored] = registry.all_stored
    visitor = Visitor(server_for(registry), f"?example={stored.key}")
    for action, shown, task in [
        (("workspace:target", "stars"), "category", "classification (1, 2, 3, 4, 5)"),
        (("workspace:type:5", "number"), "number", "regression"),
    ]:
        answer = visitor.settle(action, ("workspace:fit", ["cart"]))
        assert answer["controls"]["workspace:type:5"]["value"] == shown
        assert stored.loaded.models[-1].task == task


# pandas 2.2 announces that replace() will keep a column's dtype, as it does from 3.0 on.
@pytest.mark.filterwarnings("ignore:Downcasting behavior in `replace`:FutureWarning")
def test_a_model_fitted_here_gives_the_boards_numbers_on_the_users_own_file(registry, tmp_path):
    answers = np.resize(["Yes", "no", "Y", "No "], len(X))
    table = X.assign(pool=answers, floors=X.age % 3, price=Z + 5 * np.isin(answers, ["Yes", "Y"]))
    with pd.ExcelWriter(tmp_path / "homes.xlsx") as book:
        table.to_excel(book, index=False)
        table.head(9).to_excel(book, sheet_name="More", index=False)
    stored, _ = upload(registry, tmp_path / "homes.xlsx")
    before = stored.manifest
    assert "holds no numbers" in change(stored, "type:3", "number")
    assert stored.manifest == before
    for name, value in [
        ("type:5", "boolean"),
        ("type:6", "category"),
        ("target", "price"),
        ("fit", ["glm"]),
    ]:
        assert not change(stored, name, value)
    downloaded = joblib.load(stored.folder.path(stored.manifest.models[0].file))
    on_the_board = predictions(stored, stored.workspace.dataset.table)
    assert downloaded.predict(pd.read_excel(tmp_path / "homes.xlsx")) == same(on_the_board)
    assert np.corrcoef(on_the_board, table.price)[0, 1] > 0.9


def test_a_long_tables_page_has_its_true_ends_and_number_of_levels(registry, tmp_path):
    table = pd.DataFrame({"id": [f"p{n}" for n in range(100_000)], "a": 5})
    table.loc[[7, 99_990], "a"] = [-3, 81]
    table.to_parquet(tmp_path / "t.parquet")
    stored, _ = upload(registry, tmp_path / "t.parquet")
    page = Visitor(server_for(registry), f"?example={stored.key}").page()
    assert ("and 99,992 more" in page, "−3 to 81" in page) == (True, True)
