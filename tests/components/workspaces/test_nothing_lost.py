"""Work survives other servers, other tabs, deletion and damage."""

import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import WHYBOARD, running, serving
from visiting import Client, Visitor, server_for
from whyboard.components.workspaces import archive, changes, manifest, receiving
from whyboard.components.workspaces.local_files import LocalFiles, open_files
from whyboard.components.workspaces.registry import WorkspaceRegistry


@pytest.fixture
def fresh(workspaces, tmp_path):
    return lambda folder="home": WorkspaceRegistry([workspaces["titanic"]], tmp_path / folder)


@pytest.fixture
def given(files):
    return LocalFiles(files / "people.csv", [files / "glm.joblib", files / "cart.joblib"])


def upload(registry, content, name, into=""):
    return receiving.receive(registry, io.BytesIO(content), name, None, into)


def change(stored, name, value):
    changes.apply(stored, name, value)
    stored.wait(120)
    return stored.message


def test_two_servers_on_one_home_keep_each_others_changes(files, tmp_path):
    with running(WHYBOARD, tmp_path) as first, running(WHYBOARD, tmp_path) as second:
        ann = Client(first)
        ann.upload(files / "people.csv")
        bob = Client(second, address=ann.address)
        with ThreadPoolExecutor(2) as pool:
            models = [files / "glm.joblib", files / "cart.joblib"]
            verdicts = list(pool.map(Client.upload, [ann, bob], models))
        assert [verdict.get("error") for verdict in verdicts] == [None, None]
        for client, name in (ann, "Rose"), (bob, "Jack"):
            client.address += "&models=glm,cart&methods="
            client.settle()
            client.settle(("save", name))
            assert "models=glm,cart" in client.address
        assert "Jack" in ann.page()
        bob.settle(("workspace:delete", None))
        assert "has been deleted" in str(ann.ask(("workspace:title", "Back")))
    [path] = tmp_path.rglob("deleted.json")
    assert list(json.loads(path.read_text())["observations"]) == ["Rose", "Jack"]


def test_many_changes_from_registries_that_know_nothing_of_each_other_all_land(fresh, files):
    key = open_files(fresh(), LocalFiles(files / "people.csv")).key

    def work(place):
        stored = fresh().stored(key)
        stored.load()
        for turn in range(5):
            stored.save_observations(lambda saved, name=f"{place} {turn}": saved | {name: {}})
        return change(stored, f"label:{place}", f"Label {place}")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [""] * 4
    final = fresh().stored(key).manifest
    assert (len(final.observations), len(final.labels)) == (20, 4)


@pytest.mark.parametrize("stored", [False, True])
def test_two_tabs_that_save_different_fields_keep_both(fresh, given, stored):
    registry = fresh()
    if stored:
        open_files(registry, given)
    first = Visitor(server := server_for(registry), "?methods=")
    first.settle(("field:1", 20), ("field:3", 0), ("save", "Rose"))
    second = Visitor(server, first.address)
    first.settle(("field:1", 84), ("save", ""))
    second.settle(("field:3", 2))
    controls = second.settle(("save", "Rose"))["controls"]
    assert [controls[f"field:{place}"]["value"] for place in (1, 3)] == ["84", "2"]
    # A value that is typed is saved, even where it equals what the stale tab showed.
    first.settle(("field:3", 0), ("save", "Rose"))
    assert (
        Visitor(server, "?observations=Rose&methods=").ask()["controls"]["field:3"]["value"] == "0"
    )


def test_a_deleted_workspace_and_a_removed_model_come_back_whole(fresh, given):
    stored = open_files(registry := fresh(), given)
    stored.save_observations(lambda saved: {"Rose": {"Age": 84}})
    before = stored.manifest
    visitor = Visitor(server_for(registry), "?page=data")
    assert "Bring back cart" in visitor.page(("workspace:remove", "cart"))
    exported = archive.export(stored.folder, stored.manifest).read()
    assert [model.file.id.encode() in exported for model in before.models] == [True, False]
    visitor.settle(("workspace:delete", None))
    visitor = Visitor(server_for(registry := fresh()), "?page=data")
    assert "Bring back the workspace people" in visitor.page()
    visitor.settle(("bin:restore", stored.key))
    visitor.settle(("workspace:restore", before.models[1].file.id))
    assert registry.stored(stored.key).manifest == before
    assert list(registry[stored.key].models) == ["glm", "cart"]


def test_the_same_command_after_a_deletion_starts_anew_and_leaves_the_bin(fresh, given):
    stored = open_files(registry := fresh(), given)
    change(stored, "title", "Old")
    registry.delete(stored)
    assert open_files(fresh(), given).title == "people"
    assert list(fresh().deleted().values()) == ["Old"]


def test_the_bin_is_emptied_when_its_time_is_over(fresh, given, files, tmp_path, monkeypatch):
    kept = open_files(registry := fresh(), given)
    change(kept, "remove", "cart")
    registry.delete(open_files(registry, LocalFiles(files / "people.csv")))
    now, counts = time.time(), []
    for days in manifest.BIN_DAYS - 0.1, manifest.BIN_DAYS + 0.1:
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        counts.append((len(fresh().deleted()), len(list(tmp_path.rglob("files/*")))))
    assert counts == [(1, 4), (0, 2)]


@pytest.mark.parametrize("name", ["people.csv", "glm.joblib"])
def test_an_export_saves_what_is_sound_and_an_upload_repairs_in_place(fresh, given, files, name):
    stored = open_files(fresh(), given)
    stored.save_observations(lambda saved: {"Rose": {"Age": 84}})
    [file] = [file for file in stored.manifest.files.values() if file.name == name]
    stored.folder.path(file).write_bytes(b"rot")
    exported = archive.export(stored.folder, stored.manifest).read()
    imported, message = upload(elsewhere := fresh("elsewhere"), exported, "w.whyboard")
    assert f"copy of {name} is damaged" in message
    assert list(imported.workspace.models) == (["cart"] if name == "glm.joblib" else [])
    for registry, key in (fresh(), stored.key), (elsewhere, imported.key):
        repaired, _ = upload(registry, (files / name).read_bytes(), name, key)
        assert list(registry) == ["titanic", key]
        assert list(repaired.workspace.models) == ["glm", "cart"]
        assert repaired.manifest == stored.manifest


def test_a_table_that_was_saved_again_repairs_the_workspace_that_asked_for_it(fresh, given, files):
    stored = open_files(fresh(), given)
    stored.folder.path(stored.manifest.table).unlink()
    visitor = Visitor(server_for(registry := fresh()), f"?example={stored.key}")
    visitor.settle()
    assert "Upload it again" in visitor.problems[0]
    content = (files / "people.csv").read_bytes().replace(b"\n", b"\r\n")
    repaired, _ = upload(registry, content, "people.csv")
    assert (repaired.key, list(repaired.workspace.models)) == (stored.key, ["glm", "cart"])


@pytest.mark.parametrize("who", ["owner", "guest", "visitor"])
def test_observations_on_an_example_outlast_the_port(workspaces, tmp_path, who):
    access = {"token": "t"} if who == "visitor" else {}
    token = {"owner": None, "guest": "", "visitor": "t"}[who]
    with serving([workspaces["titanic"]], tmp_path, **access) as first:
        client = Client(first, token, "?methods=")
        client.settle(("save", "Rose"))
        with serving([workspaces["titanic"]], tmp_path, **access) as client.base:
            client.address, client.shown = "?methods=", {}
            client.get("/", params=access)
            assert "Rose" in str(client.ask())
            assert "Rose" not in str(Client(client.base, access.get("token", "")).ask())


def test_observations_that_a_browser_kept_move_to_the_server(fresh):
    def kept(age):
        return {"version": 1, "workspaces": {"titanic": {"Rose": {"age": age}}}}

    server = server_for(registry := fresh())
    later = {"version": 3, "things": [1]}
    for store in kept(84), kept(84), kept(17), later:
        visitor = Visitor(server, "?methods=", store)
        visitor.ask()
        assert visitor.store == (later if store is later else None)
    assert registry.observations.read() == {"titanic": {"Rose": {"age": 84}, "Rose 2": {"age": 17}}}


def test_observations_from_a_later_version_are_never_overwritten(fresh):
    visitor = Visitor(server_for(registry := fresh()), "?methods=")
    registry.folder.mkdir()
    registry.observations.path.write_text(later := '{"version": 3, "things": [1]}')
    assert "nothing was saved" in str(visitor.ask(("save", "Rose"))["children"]["notices"])
    assert registry.observations.path.read_text() == later


def test_fitting_more_models_than_there_is_room_for_is_refused_first(fresh, given, monkeypatch):
    stored = open_files(fresh(), given)
    monkeypatch.setattr(changes.model_changes, "MAX_MODELS", 3)
    monkeypatch.setattr(changes, "fit_in_subprocess", pytest.fail)
    assert "room for 1 of these 6" in change(stored, "fit", list(changes.training.KINDS))
