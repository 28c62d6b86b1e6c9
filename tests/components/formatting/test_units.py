import pytest
from hypothesis import given
from hypothesis import strategies as st
from whyboard.components.formatting import units
from whyboard.explain.outcome import Outcome


def chance(value, threshold):
    return units.level(Outcome("probability", "", threshold=threshold), value)


@pytest.mark.parametrize(
    ("value", "threshold", "text"),
    [
        (0.0953, 0.1, "9.5%"),
        (0.1028, 0.1, "10.3%"),
        (0.49996, 0.5, "49.996%"),
        (0.4999999, 0.5, "<50%"),
        (0.5, 0.5, "50%"),
        (0.124, 0.123, "12.4%"),
        (-0.08, 0.5, "−8%"),
        (0.95621, 0.9563, "95.62%"),
        (0.83, 0.5, "83%"),
        (0.0953, None, "10%"),
    ],
)
def test_a_chance_gets_the_digits_that_show_its_side(value, threshold, text):
    assert chance(value, threshold) == text


@given(st.floats(0.001, 0.999), st.floats(-1, 1), st.integers(3, 9))
def test_rounding_never_hides_the_side(threshold, offset, power):
    value = threshold + offset * 10**-power * 0.5
    text, printed = chance(value, threshold), float(units.threshold(threshold)[:-1])
    read = {"<": -1, ">": 101}.get(text[0]) or float(text[:-1])
    assert (read > printed, read < printed) == (value > threshold, value < threshold)
