import errno
import io
import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from visiting import owners_client
from whyboard.components.workspaces import archive, changes, receiving
from whyboard.components.workspaces.local_files import LocalFiles, open_files
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.explain import InputError


@pytest.fixture
def fresh(workspaces, tmp_path):
    """Starts Whyboard again on the same folder."""
    return lambda folder="home": WorkspaceRegistry([workspaces["titanic"]], tmp_path / folder)


def upload(registry, path, into=""):
    with path.open("rb") as file:
        return receiving.receive(registry, file, path.name, path.stat().st_size, into)


def change(stored, name, value):
    changes.apply(stored, name, value)
    stored.wait(120)
    assert not stored.busy
    return stored.message


def on_disk(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def stored(fresh, files):
    registry = fresh()
    stored, _ = upload(registry, files / "people.csv")
    upload(registry, files / "glm.joblib", stored.key)
    stored.registry = registry
    return stored


def test_a_model_is_matched_tried_and_scored_and_the_target_found(stored, files, kate):
    _, message = upload(stored.registry, files / "glm.joblib", stored.key)
    assert message.startswith("glm: classification (no, yes), AUC 0.")
    assert (stored.manifest.target, list(stored.workspace.models)) == ("Survived", ["glm"])
    assert stored.workspace.models["glm"].explainer().predict(kate) == pytest.approx([0.9343485])


def test_everything_survives_a_restart_and_an_export(stored, fresh, tmp_path):
    for name, value in {
        "title": "Mine",
        "name_column": "Person",
        "label:1": "Years",
        "type:3": "category",
    }.items():
        assert change(stored, name, value) == ""
    stored.save_observations(lambda saved: {"Rose": {"Age": 84, "Gone": None}})
    (tmp_path / "mine.whyboard").write_bytes(archive.export(stored.folder, stored.manifest).read())
    for other in (
        fresh().stored(stored.key),
        upload(fresh("elsewhere"), tmp_path / "mine.whyboard")[0],
    ):
        other.load()
        assert other.manifest == stored.manifest
        pd.testing.assert_frame_equal(other.workspace.dataset.table, stored.workspace.dataset.table)
        variables = other.workspace.variables
        assert (variables["Age"].label, variables["Sibsp"].kind) == ("Years", "categorical")
        assert other.workspace.name_of(1) == "Person 5"


def test_a_failed_upload_or_change_leaves_everything_as_it_was(stored, files, tmp_path):
    (tmp_path / "ragged.csv").write_text("a,b,c\n1,2,3\n4\n5,6,7\n")
    joblib.dump(
        LinearRegression().fit(pd.DataFrame({"fare": [1, 2]}), [1, 2]), tmp_path / "other.pkl"
    )
    before = on_disk(tmp_path / "home"), list(stored.registry), stored.workspace
    failures = {
        files / "sneaky.pkl": "getcwd",
        tmp_path / "ragged.csv": "Row 3",
        tmp_path / "other.pkl": "lacks “fare”",
    }
    for path, message in failures.items():
        with pytest.raises(InputError, match=message):
            upload(stored.registry, path, stored.key)
    with pytest.raises(InputError, match="cut short"):
        receiving.receive(stored.registry, io.BytesIO(b"a,b\n1,2"), "half.csv", 99, "")
    assert "holds no numbers" in change(stored, "type:0", "number")
    assert "1 to 80 characters" in change(stored, "title", " ")
    assert (on_disk(tmp_path / "home"), list(stored.registry), stored.workspace) == before


def test_a_full_disk_is_a_message_and_loses_nothing(stored, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = on_disk(tmp_path / "home")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in change(stored, "title", "Other")
    assert (on_disk(tmp_path / "home"), stored.title) == (before, "people")


@pytest.mark.parametrize(
    ("content", "message"), [('{"version": 4}', "newer Whyboard"), ('{"vers', "damaged")]
)
def test_a_manifest_that_cannot_be_read_is_named_and_left_alone(stored, fresh, content, message):
    path = stored.folder.directory / "workspace.json"
    path.write_text(content)
    again = fresh().stored(stored.key)
    assert message in again.message
    change(again, "title", "Over it")
    assert path.read_text() == content


def repacked(stored, path, edit, more=()):
    manifest = json.loads(stored.manifest.model_dump_json())
    with zipfile.ZipFile(path, "w") as packed:
        edit(manifest)
        packed.writestr("workspace.json", json.dumps(manifest))
        for file in (*stored.manifest.files.values(), *more):
            packed.write(stored.folder.path(file), f"files/{file.id}")
    return path


def test_an_import_goes_through_the_checks_of_an_upload(stored, files, fresh, tmp_path):
    sneaky = stored.folder.add(io.BytesIO((files / "sneaky.pkl").read_bytes()), "sneaky.pkl")
    path = tmp_path / "w.whyboard"
    repacked(stored, path, lambda m: m["models"][0].update(file=dict(sneaky)), [sneaky])
    imported, message = upload(fresh("elsewhere"), path)
    assert "getcwd, which is not a known part" in message
    assert not imported.workspace.models
    for edit in (
        lambda m: m["table"].update(id="../../x"),
        lambda m: m["models"][0].update(trusted=True),
    ):
        with pytest.raises(InputError, match="damaged"):
            upload(fresh("elsewhere"), repacked(stored, path, edit))


def test_a_model_without_names_waits_for_its_order(stored, files):
    assert "nothing shows which" in upload(stored.registry, files / "bare.joblib", stored.key)[1]
    change(stored, "step:1:0", "inputs(Age)")
    assert "takes 2 inputs, and inputs() names 1" in stored.loaded.models[1].problem
    assert list(stored.workspace.models) == ["glm"]
    change(stored, "step:1:0", "inputs(Age, Sibsp)")
    expected = joblib.load(files / "bare.joblib").predict_proba([[30, 2]])[:, 1]
    assert stored.workspace.models["bare"].explainer().predict({"Age": 30, "Sibsp": 2}) == expected


def test_fitted_models_put_the_board_on_the_held_out_rows_of_their_target(stored, fresh):
    assert change(stored, "fit", ["cart"]) == ""
    held = stored.workspace.rows
    assert len(held) == pytest.approx(439 / 4, abs=2)
    tree = joblib.load(stored.folder.path(stored.manifest.models[1].file))
    assert tree[-1].tree_.n_node_samples[0] == 439 - len(held)
    assert "Person" not in tree.feature_names_in_
    assert list(fresh().stored(stored.key).load().held_out) == list(held)
    change(stored, "target", "Gender")
    assert "another target" in stored.loaded.models[1].problem
    change(stored, "target", "Survived")
    assert list(stored.workspace.models) == ["glm", "cart"]
    change(stored, "remove", "cart")
    assert stored.workspace.rows is None
    stored.registry.empty_bin()
    assert len(list((stored.folder.directory / "files").iterdir())) == 2


def test_the_same_table_uploaded_twice_at_once_makes_two_workspaces(fresh, files):
    registry = fresh()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: upload(registry, files / "people.csv")[0], range(2))
    upload(registry, files / "cart.joblib", first.key)
    registry.delete(second)
    assert list(fresh()) == ["titanic", first.key]
    assert not second.workspace.models
    assert list(fresh().deleted()) == [second.key]


def test_trust_lasts_for_one_run_only(fresh, files, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("class Mine:\n    def predict(self, f): return f.a + 1\n")
    (tmp_path / "mine.pkl").write_bytes(b"\x80\x02cmine\nMine\n)\x81.")
    (tmp_path / "t.csv").write_text("a\n1\n2\n")
    monkeypatch.chdir(tmp_path)
    arguments = (tmp_path / "t.csv", [tmp_path / "mine.pkl"], None)
    with pytest.raises(InputError, match=r"mine\.pkl: .*mine\.Mine"):
        open_files(fresh(), LocalFiles(*arguments))
    stored = open_files(fresh(), LocalFiles(*arguments, trust=True))
    assert stored.workspace.models["mine"].explainer().predict({"a": 4}) == [5]
    assert "mine.Mine" in fresh().stored(stored.key).load().models[0].problem


def test_other_sites_cannot_upload_and_a_huge_upload_is_refused_unread(fresh):
    client = owners_client(registry := fresh())
    ours = {"X-Whyboard": "upload"}
    for headers in {}, ours | {"Origin": "https://other.example"}:
        assert client.post("/uploads?name=t.csv", data="a\n1", headers=headers).status_code == 403
    huge = client.post(
        "/uploads?name=t.csv", headers=ours, environ_overrides={"CONTENT_LENGTH": str(10**9 + 1)}
    )
    assert "larger than 1 GB" in huge.json["error"]
    assert list(registry) == ["titanic"]


def test_a_files_name_stays_text_in_a_header(fresh):
    client = owners_client(registry := fresh())
    query = {"name": '../a"\r\nX-Evil: 1é.csv'}
    key = client.post(
        "/uploads", query_string=query, data="a\n1", headers={"X-Whyboard": "upload"}
    ).json["key"]
    with client.get(f"/workspaces/{key}/files/{registry.stored(key).manifest.table.id}") as reply:
        assert (reply.data, "X-Evil" in reply.headers) == (b"a\n1", False)
        assert reply.headers["Content-Disposition"].startswith("attachment")


def test_a_type_can_be_changed_back_and_an_input_is_no_target(stored):
    change(stored, "target", "Sibsp")
    assert stored.loaded.models[0].need == "target"
    for wanted in "number", "category":
        change(stored, "type:3", wanted)
        assert stored.loaded.has_classes == (wanted == "category")


def test_an_answer_about_one_sheets_rows_is_not_taken_for_another(fresh, tmp_path):
    firms = pd.DataFrame({"firm": ["Shell", "BP", "Total"], "staff": [90, 70, 100]})
    with pd.ExcelWriter(tmp_path / "oil.xlsx") as book:
        for sheet in "first", "second":
            firms.to_excel(book, sheet_name=sheet, index=False)
    stored, _ = upload(fresh(), tmp_path / "oil.xlsx")
    change(stored, "answer", "a total, to be left out")
    assert len(stored.load().reading.frame) == 2
    change(stored, "sheet", "second")
    assert stored.load().ambiguity.option == "total"
