import threading

import awkward
import chromium
import pandas as pd
import pytest
from driving import Screen, serving
from playwright.sync_api import expect, sync_playwright
from whyboard.components.workspaces.sources import from_example, from_explainers
from whyboard.explain import Explainer
from whyboard.explain.examples import EXAMPLES

expect.set_options(timeout=30_000)


class Gate:
    """A model that holds any question about a = 50 until it is let go."""

    def __init__(self):
        self.reached, self.open = threading.Event(), threading.Event()

    def __call__(self, frame):
        if (frame.a == 50).any():
            self.reached.set()
            self.open.wait(60)
        return frame.a + frame.b


@pytest.fixture(scope="session")
def gate():
    return Gate()


def fragile(frame):
    if (frame.b > 100).any():
        raise ValueError("b is off the scale")
    return frame.a * frame.b


@pytest.fixture(scope="session")
def address(titanic, boston, gate, tmp_path_factory):
    data = pd.DataFrame({"a": range(10), "b": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]})
    models = {"gated": gate, "fragile": fragile}
    odd = [Explainer(model, data, label=label) for label, model in models.items()]
    spaces = [
        from_example("titanic", titanic),
        from_example("boston", boston),
        from_example("loans", EXAMPLES["loans"]()),
        from_example("wine", EXAMPLES["wine"]()),
        from_explainers(awkward.explainers(), key="awkward"),
        from_explainers(odd, key="odd"),
    ]
    with serving(spaces, tmp_path_factory.mktemp("home")) as base:
        yield base


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield chromium.launch(playwright)


@pytest.fixture
def screens(browser, address):
    """Makes screens, each a browser of its own, and fails the test if any recorded a fault."""
    made = []

    def make(base=address, **context):
        made.append(Screen(browser, base, **context))
        return made[-1]

    yield make
    for screen in made:
        screen.page.context.close()
    assert [fault for screen in made for fault in screen.faults] == []


@pytest.fixture
def screen(screens):
    return screens()
