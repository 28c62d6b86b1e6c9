"""No file takes the server down. It runs here under a cap on its own and its helpers' memory."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import oversized
import psutil
import pytest
from driving import WHYBOARD, process
from visiting import Client

CAP = 2 * 10**9


def memory(server):
    total = 0
    with suppress(psutil.Error):
        for member in (parent := psutil.Process(server.pid), *parent.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


@contextmanager
def capped(folder):
    with process(WHYBOARD, folder) as (server, base):
        done = threading.Event()

        def watch():
            while not done.wait(0.05):
                if memory(server) > CAP:
                    server.kill()

        threading.Thread(target=watch).start()
        try:
            yield base
        finally:
            done.set()


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with capped(tmp_path_factory.mktemp("home")) as base:
        yield base


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (oversized.many_rows, "more than 10,000,000 rows"),
        (oversized.far_cell, "reaches to cell BG1048576"),
        (oversized.long_shared_text, "of memory"),
        (oversized.long_pickled_text, "1 GB once unpacked"),
        (oversized.long_categories, "1 GB once unpacked"),
        (oversized.one_line, "a line of 4,000,000 characters"),
    ],
)
def test_a_table_past_the_limits_is_refused_and_the_next_is_read(
    base, files, tmp_path, make, message
):
    assert message in Client(base).upload(make(tmp_path))["error"]
    assert "439 rows" in Client(base).upload(files / "people.csv")["message"]


def test_three_models_that_hold_millions_of_dicts_are_refused(base, tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n2\n")
    model = oversized.many_dicts(tmp_path)
    with ThreadPoolExecutor(3) as pool:
        verdicts = pool.map(lambda _: Client(base).upload(tmp_path / "t.csv", model), range(3))
    assert all("more than 1,000,000 lists, dicts" in verdict["error"] for verdict in verdicts)


def test_a_linear_model_is_fitted_on_15_000_levels(tmp_path):
    with capped(tmp_path) as base:
        client = Client(base)
        client.upload(oversized.many_levels(tmp_path))
        page = client.page(("workspace:target", "y"), ("workspace:fit", ["glm"]))
    assert float(re.search(r"AUC ([\d.]+)", page)[1]) > 0.95
