import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from whyboard.components.figures.contribution_axes import LogScale
from whyboard.components.formatting import units
from whyboard.explain.outcome import Outcome


@given(st.floats(-12, 1), st.floats(0.001, 12), st.sampled_from([3, 4, 8]))
def test_a_tick_stands_at_the_log_of_its_number(low, length, count):
    ticks = LogScale((low, low + length)).ticks(count)
    assert 1 <= len(ticks) <= count + 1
    for position, text in ticks.items():
        assert low - 1e-6 <= position <= low + length + 1e-6
        value = float(text.replace(",", "").replace("k", "e3").replace("−", "-"))
        assert math.log(value) == pytest.approx(position, abs=1e-9)


@pytest.mark.parametrize(("form", "of"), [("factors", float), ("logs", math.log)])
def test_factors_read_the_same_from_their_logs(form, of):
    outcome = Outcome("value", "", "euros", contributions=form)
    assert units.change(outcome, [of(1.316), of(0.8)]) == "multiplies the prediction by 0.80–1.32"
    assert units.sizes(outcome, [of(0.5)]) == "a factor of 2.00"
    assert units.signed(outcome, of(1.0042)) == "× 1.0042"
    assert units.signed(outcome, of(1.0042), of(2)) == "× 1"
    assert [units.signed(outcome, of(v)) for v in (0.0123, 123.4)] == ["× 0.012", "× 123"]
    assert units.levels(outcome, [of(250)]) == "250 euros"
