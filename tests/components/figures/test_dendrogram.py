import re

import numpy as np
import pandas as pd
import pytest
from whyboard import explain
from whyboard.components import figure


def wide(sources, noise):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(200, sources))[:, np.arange(100) % sources]
    data = pd.DataFrame(shared + rng.normal(0, noise, (200, 100))).add_prefix("v")
    return explain.aspects(explain.Explainer(lambda rows: rows.v0, data))


@pytest.mark.parametrize(("sources", "bands", "covered"), [(7, 7, 100), (50, 24, 48), (100, 0, 24)])
def test_a_hundred_variables_fit_in_24_rows(sources, bands, covered):
    drawn = figure(wide(sources, 0.3))
    labels = drawn.layout.yaxis.ticktext
    folded = [int(count) for label in labels for count in re.findall(r"\+ (\d+) more", label)]
    assert (len(labels), len(labels) + sum(folded)) == (24, covered)
    assert sum(trace.type == "bar" for trace in drawn.data) == bands
    assert any("of 100 variables" in n.text for n in drawn.layout.annotations) == (covered < 100)


def test_two_variables_join_at_their_association():
    data = pd.DataFrame({"a": range(10), "b": [1, 0, *range(2, 10)]})
    drawn = figure(explain.aspects(explain.Explainer(lambda rows: rows.a, data), 0.3))
    fork, cut = (trace for trace in drawn.data if getattr(trace, "mode", "") == "lines")
    spearman = 1 - 6 * 2 / (10 * 99)
    assert fork.x[:4] == pytest.approx([1, spearman, spearman, 1])
    assert cut.x == (0.3, 0.3)
