"""The ways of starting Whyboard, each in a process of its own."""

import os
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]


@contextmanager
def running(command, folder, **environment):
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_the_script_prints_its_address_and_opens_it(screens, tmp_path):
    opened = tmp_path / "opened"
    browser = f"{sys.executable} -c \"import sys; open('{opened}', 'w').write(sys.argv[1])\" %s"
    with running(
        [sys.executable, ROOT / "app.py", "--port", "0"], tmp_path, BROWSER=browser
    ) as base:
        assert set(screens(base).open().states().values()) == {"ready"}
        assert opened.read_text() == f"{base}/"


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
        f"whyboard/{p.relative_to(ROOT).as_posix()}" for p in parts if p.suffix != ".pyc"
    }
    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    command = [site / "bin" / "whyboard", "--port", "0", "--no-browser"]
    with running(command, tmp_path, PYTHONPATH=str(site)) as base:
        screen = screens(base).open("?example=boston&models=xgboost&methods=ale")
        assert screen.states() == {"ale": "ready"}


def test_serve_opens_on_the_callers_models(screens, tmp_path):
    script = """
import pandas as pd
from whyboard import explain
from whyboard.app import serve
ex = explain.Explainer(lambda f: 2 * f.a, pd.DataFrame({"a": [1, 2, 3]}), label="double")
serve([ex], observations={"Ann": {"a": 21}}, port=0, open_browser=False)
"""
    with running([sys.executable, "-c", script], tmp_path) as base:
        page = screens(base).open().page
        expect(page.locator(".prediction")).to_contain_text("Ann’s predictiondouble 42")


def test_a_port_in_use_gets_a_clear_message():
    from whyboard.app import main

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with pytest.raises(SystemExit, match=f"Cannot listen on port {port}.*Choose another"):
            main(["--port", port, "--no-browser"])
