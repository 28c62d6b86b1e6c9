"""Visitors' storage: caps that hold against parallel uploads and fresh cookies, and clearing it."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from driving import serving
from visiting import Client
from whyboard.app import main
from whyboard.components.server import visitors
from whyboard.components.workspaces import quota, receiving
from whyboard.components.workspaces.registry import WorkspaceRegistry


@pytest.fixture
def start(workspaces, tmp_path, monkeypatch):
    def start(**caps):
        monkeypatch.setattr(visitors, "VISITOR_POLICY", replace(visitors.VISITOR_POLICY, **caps))
        return serving([workspaces["titanic"]], tmp_path / "home", token="t")

    return start


@pytest.mark.parametrize("cap", ["workspaces", "own_bytes"])
def test_parallel_uploads_cannot_pass_a_cap(start, files, tmp_path, cap):
    size = (files / "people.csv").stat().st_size
    with start(**{cap: 2 if cap == "workspaces" else 2.9 * size}) as base:
        ann = Client(base, "t")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(ann.upload, [files / "people.csv"] * 8))
        assert len(list(tmp_path.rglob("workspace.json"))) <= 2
        for _ in range(3):
            ann.upload(files / "people.csv")
        assert len(list(tmp_path.rglob("workspace.json"))) == 2


def test_deleting_makes_room_although_there_is_a_bin(start, files):
    with start(own_bytes=1.5 * (files / "people.csv").stat().st_size) as base:
        ann = Client(base, "t")
        ann.upload(files / "people.csv")
        assert "Delete a workspace" in ann.upload(files / "people.csv")["error"]
        ann.settle(("workspace:delete", None))
        assert "error" not in ann.upload(files / "people.csv")


def test_fresh_cookies_fill_one_share_and_leave_room_for_small_uploads(
    start, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(quota, "SMALL_BYTES", 10**5)
    (tmp_path / "large.csv").write_text("a,b\n" + f"{'x' * 998},1\n" * 1500)
    with start(address_bytes=5 * 10**6) as base:
        verdicts = [Client(base, "t").upload(tmp_path / "large.csv") for _ in range(5)]
        assert ["error" in verdict for verdict in verdicts] == [False] * 3 + [True] * 2
        assert "your network address" in verdicts[-1]["error"]
        small = [Client(base, "t").upload(files / "people.csv") for _ in range(4)]
        assert ["error" in verdict for verdict in small] == [False, False, True, True]


def test_a_start_clears_killed_uploads_and_leaves_those_under_way(files, tmp_path):
    content = (files / "people.csv").read_bytes()
    running = WorkspaceRegistry([], tmp_path)
    stored, _ = receiving.receive(running, io.BytesIO(content), "a.csv", None, "")
    receiving.stage(running, io.BytesIO(content), "b.csv", None, "batch")
    killed = [tmp_path / "workspaces" / name / "files" for name in ("own-0", "scratch-0")]
    for folder in *killed, stored.folder.directory / "files":
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tmp1").write_bytes(b"half")
    WorkspaceRegistry([], tmp_path)
    assert [path.read_bytes() for path in tmp_path.rglob("files/*")] == [content] * 2


def test_the_teacher_lists_and_clears_storage_while_the_server_runs(
    start, files, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    command = ["visitors", "--home", str(tmp_path / "home")]
    with start(workspaces=2) as base:
        ann, bob = Client(base, "t"), Client(base, "t")
        keys = [client.upload(files / "people.csv")["key"] for client in (ann, ann, bob)]
        main(command)
        _, largest, other, _ = map(str.split, capsys.readouterr().out.splitlines())
        assert (largest[2], other[2]) == ("2", "1")
        with pytest.raises(SystemExit, match="No visitor"):
            main([*command, "--clear", "nobody"])
        main([*command, "--clear", largest[0]])
        assert not ann.get(f"/workspaces/{keys[0]}/export").ok
        assert bob.get(f"/workspaces/{keys[2]}/export").ok
        assert "error" not in ann.upload(files / "people.csv")
        main([*command, "--clear", "all"])
        assert not list(tmp_path.rglob("files/*"))


@pytest.mark.parametrize("cap", ["own_bytes", "all_bytes", "address_bytes"])
def test_the_bin_is_emptied_only_if_that_makes_enough_room(tmp_path, monkeypatch, cap):
    monkeypatch.setattr(quota, "_MIN_BYTES", 0)
    monkeypatch.setattr(quota, "SMALL_BYTES", 0)
    monkeypatch.setattr("whyboard.components.workspaces.folder._BLOCK", 1000)
    policy = replace(visitors.VISITOR_POLICY, **{cap: 20_000})
    registry = WorkspaceRegistry([], tmp_path / "ann", policy, "address")

    def upload(size):
        table = io.BytesIO(b"a,b\n" + b"1,2\n" * (size // 4 - 1))
        return receiving.receive(registry, table, "t.csv", size, "")[0]

    registry.delete(upload(10_000))
    with pytest.raises(ValueError, match=r"can keep|used up|network address"):
        upload(24_000)
    assert len(registry.deleted()) == 1
    upload(16_000)
    assert not registry.deleted()
