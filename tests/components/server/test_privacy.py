"""What stays from other users of the machine, from a class, and from other visitors."""

import html
import re
import stat
import subprocess

import pytest
from driving import WHYBOARD, process, running, serving
from visiting import SECRETS, Client
from whyboard.components.server.settings import owner_secret


@pytest.fixture
def command(files):
    return [*WHYBOARD, "--data", files / "people.csv", "--model", files / "glm.joblib"]


def test_without_the_secret_only_the_examples_are_open(command, files, tmp_path):
    with running(command, tmp_path) as base:
        owner, guest = Client(base), Client(base, "wrong")
        key = owner.settle(("methods", []))["workspace"]
        owner.settle(("example", "titanic"), ("save", "Rose"))
        for guest.address in "?methods=", f"?example={key}&methods=", "?page=data":
            guest.shown, answer = {}, guest.settle()
            assert answer["workspace"] == "titanic"
            assert not re.search("people|Rose|Person", str(answer))
        assert "the whole link" in str(answer)
        guest.address = f"?example={key}"
        guest.ask(("workspace:delete", None))
        guest.ask(("bin:empty", None))
        bearer = {"Authorization": f"Bearer {SECRETS[base]}"}
        for path in f"/workspaces/{key}/export", f"/tables/ale.csv?example={key}":
            assert (guest.get(path).ok, guest.get(path, headers=bearer).ok) == (False, True)
        assert guest.get("/tables/ale.csv?models=glm").ok
        refused = guest.post("/uploads?name=a.csv", data="a\n1", headers={"X-Whyboard": "upload"})
        assert refused.status_code == 401
    with running(WHYBOARD, tmp_path) as owner.base:
        assert SECRETS[owner.base] == SECRETS[base]
        assert owner.get(f"/workspaces/{key}/export").ok
    home = tmp_path / "whyboard"
    assert {stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (home, home / "secret")} == {0}


def test_a_secret_that_others_could_read_is_replaced(tmp_path):
    first = owner_secret(tmp_path)
    assert owner_secret(tmp_path) == first
    (tmp_path / "secret").chmod(0o644)
    assert owner_secret(tmp_path) != first
    assert stat.S_IMODE((tmp_path / "secret").stat().st_mode) == 0o600


def test_what_a_guest_saved_is_kept_once_it_opens_the_link(workspaces, tmp_path):
    with serving([workspaces["titanic"]], tmp_path) as base:
        client = Client(base, "", "?methods=")
        client.settle(("save", "Rose"))
        client.get("/", params={"token": SECRETS[base]})
        client.settle()
        assert "Rose" in str(Client(base, address="?methods=").settle())


def test_a_class_gets_only_what_the_command_names(command, files, tmp_path):
    command += ["--model", files / "bare.joblib"]
    with running(command, tmp_path) as base:
        teacher = Client(base, address="?methods=")
        key = teacher.settle(("save", "Private Rose"))["workspace"]
        teacher.settle(("workspace:step:1:0", "inputs(Age, Sibsp)"))
        teacher.settle(("workspace:title", "Private title"), ("workspace:label:1", "Private label"))
        assert "error" not in teacher.upload(files / "cart.joblib")
    [path] = tmp_path.rglob("workspace.json")
    before = path.read_bytes()
    with process([*command, "--token", "t"], tmp_path, subprocess.PIPE) as (server, base):
        student = Client(base, "t", "?models=glm,bare&methods=")
        shown = student.page()
        assert f"example={key}&" in student.address
        assert "models=glm,bare" in student.address
        assert not re.search("Private|cart", shown + student.page(("page", "data")))
        server.terminate()
        assert not re.search("people|glm|bare", server.stderr.read())
    assert {p: p.read_bytes() for p in tmp_path.rglob("workspace.json")} == {path: before}


def personal_link(client):
    return re.search(r"/\?visitor=[\w.]+", client.page(("page", "data")))[0]


def test_a_personal_link_brings_a_visitor_back(workspaces, files, tmp_path):
    with serving([workspaces["titanic"]], tmp_path, token="first") as base:
        ann, bob = Client(base, "first"), Client(base, "first")
        export = f"/workspaces/{ann.upload(files / 'people.csv')['key']}/export"
        link = personal_link(ann)
        ann.session.cookies.clear()
        assert (ann.get(link).url, ann.get(export).ok) == (f"{base}/", True)
        # A browser with uploads of its own is asked first, and is shown its own link.
        bob.upload(files / "people.csv")
        own, asked = personal_link(bob), bob.get(link).text
        assert (own in asked, bob.get(export).ok) == (True, False)
        bob.get("/" + html.unescape(re.findall(r'href="(.*?)"', asked)[1]))
        assert bob.get(export).ok
    with serving([workspaces["titanic"]], tmp_path, token="second") as base:
        ann = Client(base)
        assert ann.get(link).status_code == 401
        ann.get("/?token=second")
        assert ann.get(export).ok
