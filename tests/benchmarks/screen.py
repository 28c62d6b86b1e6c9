"""What a visitor waits for, measured in Chromium."""

import compileall
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import chromium
import joblib
from driving import WHYBOARD, Screen, running
from harness import HERE, duration, peer_python, report, verdict
from playwright.sync_api import sync_playwright
from whyboard.explain.examples import EXAMPLES


@contextmanager
def setting():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        yield Path(folder), chromium.launch(playwright)


def editing():
    """Ages that nobody in the data has, first new and then again, with figures ready-made.

    The two kinds take turns, so that a change in the machine's speed reaches both.
    """
    ages = [f"{age}.25" for age in range(20, 65, 5)]
    with setting() as (folder, browser), running(WHYBOARD, folder) as base:
        screen = Screen(browser, base).open("?models=glm,gam,cart,rf,gbm,svm")
        # The compiled kernels load in the background.
        screen.page.wait_for_timeout(6000)

        def edit(age):
            start = time.perf_counter()
            with screen.changing() as page:
                page.get_by_label("Age (years)").fill(age)
            return time.perf_counter() - start

        edit("70.5")
        edit("71.5")
        pairs = [
            (edit(age), edit(known)) for age, known in zip(ages, ["70.5", *ages], strict=False)
        ]
        new, ready = map(statistics.median, zip(*pairs, strict=True))
    rows = [["computed", duration(new)], ["ready-made", duration(ready)]]
    report(
        "Editing Kate's age with six models on, until all cards are redrawn",
        ["figures", "time"],
        rows,
    )
    return verdict("Ratio", new / ready, 1.3, at_most=True)


def starting():
    # As pip has for the peer. Under PYTHONDONTWRITEBYTECODE, a first start would not.
    for package in "explain", "components":
        compileall.compile_dir(HERE.parents[1] / package, quiet=1)
    example = EXAMPLES["titanic"]()
    forest = example.fitted("rf")
    python = peer_python(
        "explainerdashboard",
        ["explainerdashboard==0.4.*", "dash<3", "plotly<6", "pandas<3", "waitress"],
    )
    with setting() as (folder, browser):
        request = {"forest": forest[-1], "features": forest[0].transform(example.rows)}
        joblib.dump(request | {"y": list(1 * (example.rows.survived == "yes"))}, folder / "asked")
        script = HERE / "peers" / "with_explainerdashboard.py"
        peer = [python, "-W", "ignore", script, folder / "asked", folder / "explainer.joblib"]

        def first_chart(command, address):
            page = browser.new_page()
            # The peer's page asks other hosts for styles. No request leaves this machine.
            page.route(
                lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort()
            )
            start = time.perf_counter()
            with running(command, folder) as base:
                page.goto(f"{base}/{address}", wait_until="commit")
                # At every frame. Waiting for a selector looks only twice a second.
                page.wait_for_function(
                    "document.querySelector('.js-plotly-plot .bars .point')", timeout=600_000
                )
                seconds = time.perf_counter() - start
                page.close()
            return seconds

        # They take turns, so that a change in the machine's speed reaches both.
        pairs = [(first_chart(peer, ""), first_chart(WHYBOARD, "?models=rf")) for _ in range(6)]
        theirs, ours = map(statistics.median, zip(*pairs[1:], strict=True))
    rows = [["explainerdashboard", duration(theirs)], ["Whyboard", duration(ours)]]
    report("Second start to first chart, on the Titanic forest", ["", "time"], rows)
    return verdict("Ratio", theirs / ours, 2)
