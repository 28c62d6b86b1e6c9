"""Find Chromium for the browser tests. Run as a script, install it where it is missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find(playwright):
    names = ["chromium", "chromium-browser", "google-chrome"]
    places = [
        os.environ.get("CHROMIUM"),
        playwright.chromium.executable_path,
        *map(shutil.which, names),
    ]
    return next((place for place in places if place and Path(place).exists()), None)


def launch(playwright):
    path = find(playwright)
    if path is None:
        raise RuntimeError("No Chromium. Run `make test`, or set CHROMIUM to its path.")
    return playwright.chromium.launch(executable_path=path, args=QUIET)


def install():
    # Debian's package brings the system libraries with it; Playwright's download needs no root.
    if (
        shutil.which("apt-get")
        and os.geteuid() == 0
        and "ID=debian" in Path("/etc/os-release").read_text()
    ):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        packages = ["chromium", "fonts-liberation"]
        subprocess.run(["apt-get", "install", "-y", "-qq", *packages], check=True)
    else:
        root = hasattr(os, "geteuid") and os.geteuid() == 0
        options = ["--no-shell", *(["--with-deps"] if root else [])]
        subprocess.run(
            [sys.executable, "-m", "playwright", "install", *options, "chromium"], check=True
        )


def provide():
    with sync_playwright() as playwright:
        missing = find(playwright) is None
    if missing:
        install()


if __name__ == "__main__":
    provide()
