import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from whyboard import explain
from whyboard.components import figure
from whyboard.components.pages import card_grid


def traces(drawn, kind):
    return [trace for trace in drawn.data if trace.type == kind]


def test_a_waterfall_runs_from_the_mean_to_the_prediction(titanic, kate):
    result = explain.break_down(titanic.explainer("gam"), kate)
    [bars] = traces(figure(result), "bar")
    ends = np.add(bars.base, bars.x)
    assert [*bars.base, result.prediction] == pytest.approx([result.baseline, *ends])


def test_waterfalls_share_one_scale_and_more_than_four_become_a_table(titanic, kate):
    results = [explain.break_down(titanic.explainer(model), kate) for model in titanic.recipes]
    axes = list(figure(*results[:4], width=1500).select_xaxes())
    assert len(axes) == 4
    assert len({(axis.range, round(np.ptp(axis.domain), 9)) for axis in axes}) == 1
    table = figure(*results)
    assert (len(list(table.select_xaxes())), len(traces(table, "bar"))) == (1, 6)


def test_a_wide_model_shows_its_top_variables_and_one_bar_for_the_rest():
    data = np.random.default_rng(0).random((30, 40))
    ex = explain.Explainer(lambda f: f @ np.arange(40.0), data)
    result = explain.break_down(ex, dict.fromkeys(range(40), 1.0))
    drawn = figure(result)
    [bars] = traces(drawn, "bar")
    assert sum(bars.x) == pytest.approx(result.prediction - result.baseline)
    assert drawn.layout.yaxis.ticktext[-2] == f"{41 - len(bars.x)} others"


def test_the_observation_is_marked_on_its_curve(titanic, kate):
    result = explain.ceteris_paribus(titanic.explainer("cart"), kate | {"age": 90.5}, "age")
    curve, _, mark = traces(figure(result), "scatter")
    assert (mark.x, mark.y) == ((90.5,), (result.prediction,))
    assert (curve.x[-1], curve.y[-1]) == (90.5, result.prediction)


def test_box_plots_span_the_contributions_over_orders(titanic, kate):
    result = explain.shapley(titanic.explainer("gam"), kate, by_order=True)
    [boxes] = traces(figure(result), "box")
    gender = result.by_order["gender"]
    assert (boxes.lowerfence[0], boxes.upperfence[0]) == (gender.min(), gender.max())


def test_results_that_do_not_belong_together_are_refused(titanic):
    ex = titanic.explainer("glm")
    with pytest.raises(explain.InputError, match="different variables"):
        figure(explain.ale(ex, "age"), explain.ale(ex, "class"))
    with pytest.raises(explain.InputError, match="one method"):
        figure(explain.ale(ex, "age"), explain.partial_dependence(ex, "age"))


@given(st.lists(st.sampled_from([1, 1.5, 2, 3, 4]), min_size=1), st.integers(260, 2600))
def test_cards_fill_every_row_of_the_grid(widths, board):
    ends = np.cumsum(card_grid.spans(widths, board))
    assert set(range(60, ends[-1] + 60, 60)) <= set(ends)
