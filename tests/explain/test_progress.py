import io
import re

import numpy as np
import pandas as pd
import pytest
from whyboard import explain
from whyboard.explain import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def ex():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3))).add_prefix("v")
    return explain.Explainer(lambda rows: rows.v0 * rows.v1, data)


def printed(monkeypatch, stream, work, seconds):
    monkeypatch.setattr(progress, "BAR_SECONDS", seconds)
    monkeypatch.setattr("sys.stderr", stream)
    work()
    return stream.getvalue()


def test_only_long_work_in_a_terminal_gets_a_bar(ex, monkeypatch):
    def work():
        explain.partial_dependence(ex, "v0")

    assert re.search(r"partial_dependence: +\d+%", printed(monkeypatch, Terminal(), work, 0))
    assert printed(monkeypatch, Terminal(), work, 3600).strip() == ""
    assert printed(monkeypatch, io.StringIO(), work, 0) == ""


def test_work_that_the_board_watches_gets_none(ex, monkeypatch):
    fractions = []
    with progress.watching(fractions.append):
        assert printed(monkeypatch, Terminal(), lambda: explain.ale(ex, "v0"), 0) == ""
    assert fractions
