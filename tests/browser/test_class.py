"""A shared server as its visitors see it: the link, a reverse proxy, and a view-only demo."""

import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
import tools
from driving import serving
from manual import blocks
from playwright.sync_api import expect
from visiting import Client
from whyboard.components.server.http_server import Server
from whyboard.components.server.settings import Access
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.components.workspaces.sources import from_example

SETTINGS = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    TEMPORARY
    proxy_set_header X-Forwarded-For $remote_addr;
    server { listen 127.0.0.1:PORT; LOCATION }
}
"""


@pytest.fixture
def spaces(titanic):
    return [from_example("titanic", titanic)]


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def nginx(port, location, folder):
    assert tools.nginx(), "No nginx. Run `make test`."
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    settings = SETTINGS.replace("TEMPORARY", " ".join(f"{k}_temp_path {k};" for k in kinds))
    (folder / "nginx.conf").write_text(
        settings.replace("PORT", str(port)).replace("LOCATION", location)
    )
    command = [tools.nginx(), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as proxy:
        try:
            # The file is written once the port is open.
            while not (folder / "nginx.pid").exists():
                assert proxy.poll() is None
                time.sleep(0.02)
            yield
        finally:
            proxy.terminate()


@pytest.mark.parametrize("stripped", [False, True])
def test_the_manuals_proxy_carries_the_whole_board(
    screens, spaces, files, port, tmp_path, stripped
):
    public = f"http://127.0.0.1:{port}/whyboard"
    with serving(spaces, tmp_path / "home", public_url=public, token="t") as base:
        [location] = blocks("docs/class.md", "nginx")
        location = location.replace("http://127.0.0.1:8050", base + "/" * stripped)
        if stripped:
            location = location.replace("Host $http_host", "X-Forwarded-For $remote_addr")
        with nginx(port, location, tmp_path), screens(public) as screen, screens(public) as other:
            assert Client(public).get("/").status_code == 401
            page = screen.open("?token=t&methods=shapley").page
            assert page.url == f"{public}/?methods=shapley"
            assert screen.states() == {"shapley": "ready"}
            with page.expect_download():
                screen.menu("shapley").get_by_text("CSV").click()
            with page.expect_download():
                page.get_by_role("button", name="Report").click()
            assert "AUC" in screen.upload(files / "people.csv", files / "glm.joblib")
            assert list(screen.states().values()) == ["ready"] * 6
            with screen.changing():
                page.get_by_role("button", name="Data & models").click()
            with page.expect_download() as download:
                page.get_by_role("link", name="Export").click()
            assert download.value.path().read_bytes().startswith(b"PK")
            expect(
                screen.open("?lesson=shapley").page.locator("mjx-container").first
            ).to_be_visible()
            assert "people" not in other.open("?token=t&page=data").page.content()


def test_without_a_public_url_a_proxy_is_refused(spaces, port, tmp_path):
    with (
        serving(spaces, tmp_path / "home") as base,
        nginx(port, f"location / {{ proxy_pass {base}; }}", tmp_path),
    ):
        reply = Client(f"http://127.0.0.1:{port}").get("/")
    assert (reply.status_code, "--public-url" in reply.text) == (400, True)


def test_an_open_page_says_when_its_link_has_been_replaced(screens, spaces, tmp_path):
    with serving(spaces, tmp_path, token="first") as base:
        screen = screens(base).open("?token=first&methods=shapley")
    again = Server(urlsplit(base).port, Access(token="second")).open(
        WorkspaceRegistry(spaces, tmp_path)
    )
    try:
        screen.page.get_by_label("Age (years)", exact=True).fill("30")
        expect(screen.page.locator("#trouble")).to_contain_text("with a new link")
        assert screen.open("?token=second&methods=ale").states() == {"ale": "ready"}
        assert any("401" in fault for fault in screen.faults)
    finally:
        screen.page.close()
        screen.faults.clear()
        again.stop()


def test_a_view_only_demo_offers_no_upload_and_refuses_a_dropped_file(
    screens, spaces, files, tmp_path
):
    with serving(spaces, tmp_path, uploads=False) as base, screens(base) as screen:
        screen.open("?methods=shapley")
        expect(screen.page.get_by_role("button", name="Upload")).to_have_count(0)
        assert "takes no uploads" in screen.upload(files / "people.csv")
