"""Write the README's picture: `make screenshot`."""

import sys

import chromium
from driving import Screen, serving
from playwright.sync_api import sync_playwright
from whyboard.components.application import create_app
from whyboard.components.workspaces import from_example
from whyboard.explain.examples import EXAMPLES

if __name__ == "__main__":
    app = create_app({key: from_example(key, load()) for key, load in EXAMPLES.items()})
    with serving(app) as base, sync_playwright() as playwright:
        viewport = {"width": 1440, "height": 1010}
        Screen(chromium.launch(playwright), base, viewport=viewport).open().page.screenshot(
            path=sys.argv[1]
        )
