"""From choosing a table and a model in the browser to the first chart. Memory is read on Linux."""

import re
import tempfile
import time
from pathlib import Path

import chromium
import joblib
import numpy as np
import pyarrow as pa
import pyarrow.csv
from driving import WHYBOARD, Screen, process
from harness import duration, report, verdict
from playwright.sync_api import sync_playwright
from sklearn.ensemble import HistGradientBoostingRegressor


def peak_bytes(pid):
    """The highest resident memory of a process, plus that of its workers."""
    own = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return own + sum(map(peak_bytes, children.split()))


def measure(rows, folder, browser):
    rng = np.random.default_rng(0)
    columns = {f"v{j}": rng.normal(size=rows).round(6) for j in range(49)}
    table = pa.table(columns | {"y": (columns["v0"] * columns["v1"] + columns["v2"]).round(6)})
    pa.csv.write_csv(table, folder / "table.csv")
    sample = table.slice(0, 20_000).to_pandas()
    model = HistGradientBoostingRegressor(random_state=0).fit(sample.drop(columns="y"), sample.y)
    joblib.dump(model, folder / "model.joblib")
    with process([*WHYBOARD, "--home", folder / str(rows)], folder) as (server, base):
        page = Screen(browser, base).open("?page=data").page
        start = time.perf_counter()
        page.set_input_files("#file", [folder / "table.csv", folder / "model.joblib"])
        page.wait_for_selector("[data-state=ready]", timeout=900_000)
        seconds = time.perf_counter() - start
        page.wait_for_selector(
            "[data-state=pending]", state="detached", timeout=900_000, strict=False
        )
        memory = peak_bytes(server.pid)
        page.close()
    return seconds, memory, table.nbytes


def upload():
    sizes = (100_000, 1_000_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        small, large = (measure(rows, Path(folder), browser) for rows in sizes)
    rows = [
        [f"{count:,} × 50", duration(seconds), f"{memory / 1e6:,.0f} MB", f"{size / 1e6:,.0f} MB"]
        for count, (seconds, memory, size) in zip(sizes, (small, large), strict=True)
    ]
    report("Upload to first chart", ["table", "time", "peak memory", "table in memory"], rows)
    return all(
        [
            verdict("Growth of time for 10× the rows", large[0] / small[0], 10, at_most=True),
            verdict("Growth of memory for 10× the rows", large[1] / small[1], 10, at_most=True),
            verdict(
                "Peak memory over the larger table's size", large[1] / large[2], 4, at_most=True
            ),
        ]
    )
