"""A result has every group, and a curve holds only what the model said."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from whyboard import explain
from whyboard.components import figure

ROWS = np.arange(240)


def grouped(by, function=explain.partial_dependence):
    data = pd.DataFrame({"a": ROWS % 3, "b": np.sin(ROWS), "by": by})
    return data, function(explain.Explainer(lambda f: f.a * f.b, data), "a", groups="by")


def aggregated(*given, **options):
    return explain.aggregated(explain.partial_dependence, *given, **options)


@pytest.mark.parametrize("function", [explain.partial_dependence, aggregated])
@pytest.mark.parametrize("by", [[f"d{row % 12:02}" for row in ROWS], np.maximum(ROWS % 24, 17)])
def test_every_level_and_each_of_a_few_values_is_a_group(by, function):
    data, result = grouped(by, function)
    at_two = result.table[result.table.x == 2]
    expected = {str(name): 2 * mean for name, mean in data.groupby("by").b.mean().items()}
    assert dict(zip(map(str, at_two.group), at_two.y, strict=True)) == approx(expected)


@pytest.mark.parametrize(
    ("by", "groups"),
    [
        (ROWS, {"0 to 59": 60, "60 to 119": 60, "120 to 179": 60, "180 to 239": 60}),
        (np.maximum(ROWS - 199, 0), {"0": 200, "1 to 10": 10, "11 to 20": 10, "21 to 40": 20}),
        (np.minimum(ROWS, 40), {"0 to 9": 10, "10 to 19": 10, "20 to 39": 20, "40": 200}),
        (["missing", None] * 120, {"missing": 120, "(missing)": 120}),
    ],
)
def test_ties_and_gaps_swallow_no_group(by, groups):
    assert dict(grouped(by)[1].groups) == groups


def test_a_chart_draws_the_largest_groups_and_says_so():
    chart = figure(grouped([f"d{int(row**0.5):02}" for row in ROWS[:225]] + ["d14"] * 15)[1])
    names = [trace.name.split(",")[0] for trace in chart.data if trace.name]
    assert names == [f"by d{level:02}" for level in range(6, 15)]
    assert "The largest 9 of 15 groups" in str(chart.layout.annotations)


def wavy(frame):
    return np.sin(frame.a / 40)


@pytest.mark.parametrize("grid", [None, [0, 50, 100]])
@pytest.mark.parametrize("far", [-400, 239.6, 1000.5])
def test_the_line_to_a_value_outside_the_data_is_the_models_own(far, grid):
    ex = explain.Explainer(wavy, pd.DataFrame({"a": ROWS}))
    result = explain.ceteris_paribus(ex, {"a": far}, "a", grid)
    line = next(trace for trace in figure(result).data if trace.name)
    if grid:
        assert list(line.x) == grid
        return
    assert (min(line.x), max(line.x)) == (min(far, 0), max(far, 239))
    between = pd.DataFrame({"a": np.linspace(min(line.x), max(line.x), 999)})
    assert np.interp(between.a, line.x, line.y) == approx(list(wavy(between)), abs=0.01)
    assert not result.supported[result.grid == far].any()
