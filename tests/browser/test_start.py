"""The ways of starting Whyboard, each in a process of its own."""

import re
import shutil
import socket
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from driving import running
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect
from visiting import Client

ROOT = Path(__file__).parents[2]


def test_the_script_prints_its_address_and_opens_it(screens, tmp_path):
    opened = tmp_path / "opened"
    browser = f"{sys.executable} -c \"import sys; open('{opened}', 'w').write(sys.argv[1])\" %s"
    command = [sys.executable, ROOT / "app.py", "--port", "0"]
    with running(command, tmp_path, BROWSER=browser) as base, screens(base, guest=True) as screen:
        assert set(screen.open().states().values()) == {"ready"}
        assert screen.page.get_by_role("button", name="Upload").count() == 0
        # Other users can read a browser's command line, so that link works only once.
        link = opened.read_text().removeprefix(f"{base}/")
        expect(screen.open(link).page.get_by_role("button", name="Upload")).to_be_visible()
        assert screen.page.url == f"{base}/"
        assert "Upload" not in str(Client(base, link.removeprefix("?token=")).ask())


def test_a_wheel_holds_the_whole_product_and_runs_from_any_folder(screens, tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    parts = [ROOT / "app.py"]
    parts += [
        p for f in ("explain", "components", "assets", "data") for p in (ROOT / f).rglob("*.*")
    ]
    assert packed == {
        f"whyboard/{p.relative_to(ROOT).as_posix()}" for p in parts if "__pycache__" not in p.parts
    }
    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    command = [site / "bin" / "whyboard", "--port", "0", "--no-browser"]
    with running(command, tmp_path, PYTHONPATH=str(site)) as base, screens(base) as screen:
        screen.open("?example=boston&models=xgboost&methods=ale")
        assert screen.states() == {"ale": "ready"}


def test_serve_opens_on_the_callers_models(screens, tmp_path):
    script = """
import pandas as pd
from whyboard import explain
from whyboard.app import serve
ex = explain.Explainer(lambda f: 2 * f.a, pd.DataFrame({"a": [1, 2, 3]}), label="double")
serve([ex], observations={"Ann": {"a": 21}}, port=0, open_browser=False)
"""
    with running([sys.executable, "-c", script], tmp_path) as base, screens(base) as screen:
        page = screen.open().page
        expect(page.locator(".prediction")).to_contain_text("Ann’s predictiondouble 42")


def test_a_port_in_use_gets_a_clear_message(tmp_path):
    from whyboard.app import main

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with pytest.raises(SystemExit, match=f"Cannot listen on port {port}.*Choose another"):
            main(["--port", port, "--no-browser", "--home", str(tmp_path)])


def test_in_a_notebook_the_board_is_inline_and_the_cell_returns(screens, tmp_path):
    manager, client = start_new_kernel()
    outputs = []
    try:
        cell = f"from whyboard.app import serve; board = serve(port=0, home={str(tmp_path)!r})"
        client.execute_interactive(cell, timeout=120, output_hook=outputs.append)
        [shown] = [
            m["content"]["data"]["text/html"] for m in outputs if m["msg_type"] == "display_data"
        ]
        assert (tmp_path / "secret").read_text() not in shown
        base = re.search('<iframe src="(.*?)/[?]', shown)[1]
        # A notebook is on another site, where the frame gets no ordinary cookies.
        (tmp_path / "index.html").write_text(shown)
        handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, screens(base) as screen:
            threading.Thread(target=site.serve_forever, daemon=True).start()
            screen.page.goto(f"http://localhost:{site.server_port}/")
            board = screen.page.frame_locator("iframe")
            expect(board.get_by_role("button", name="Upload")).to_be_visible()
            expect(board.locator("[data-method][data-state=ready]")).to_have_count(6)
            screen.faults[:] = [fault for fault in screen.faults if base in fault]
            site.shutdown()
        assert client.execute_interactive("board.stop()", timeout=60)["content"]["status"] == "ok"
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", int(base.split(":")[-1])))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_the_page_is_served_before_anything_that_computes_is_imported():
    code = (
        "import sys, whyboard.components.server.http_server; print({'sklearn', 'scipy', 'numba'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
