"""The programs that the tests drive. Run as a script, fetch those that are missing."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import chromium

FOLDER = Path(__file__).parents[1] / "build" / "tools"
AXE = FOLDER / "node_modules" / "axe-core" / "axe.min.js"


def nginx():
    places = os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(FOLDER / "usr" / "sbin")])
    return shutil.which("nginx", path=places)


def fetch_nginx():
    """Unpacked and not installed, since installing it would start a web server."""
    if not shutil.which("apt-get"):
        raise SystemExit("The tests need nginx. Install it with your system's package manager.")
    if os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", "-qq", "nginx"], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", *Path(folder).glob("*.deb"), FOLDER], check=True)


def fetch_axe():
    if not (npm := shutil.which("npm")):
        raise SystemExit("The tests fetch axe-core with npm. Install Node.js.")
    options = ["--prefix", FOLDER, "--no-save", "--no-audit", "--no-fund", "--ignore-scripts"]
    subprocess.run([npm, "install", *options, "axe-core@~4.14"], check=True)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    chromium.provide()
    if not nginx():
        fetch_nginx()
    if not AXE.exists():
        fetch_axe()
