"""Write the README's picture: `make screenshot`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import chromium
from driving import Screen, serving
from playwright.sync_api import sync_playwright
from whyboard.components.workspaces.sources import from_example
from whyboard.explain.examples import EXAMPLES

if __name__ == "__main__":
    examples = [from_example(key, load()) for key, load in EXAMPLES.items()]
    with (
        TemporaryDirectory() as home,
        serving(examples, Path(home)) as base,
        sync_playwright() as playwright,
    ):
        viewport = {"width": 1440, "height": 1170}
        Screen(chromium.launch(playwright), base, viewport=viewport).open().page.screenshot(
            path=sys.argv[1]
        )
