import pytest
from hypothesis import given
from hypothesis import strategies as st
from whyboard.components.formatting.typed_numbers import ambiguity, number_or_text
from whyboard.explain.formatting import number


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1e3", 1000),
        ("−3", -3),
        (" 1,5 ", 1.5),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,567", 1234.567),
        ("1,234,567", 1234567),
        *((text, text) for text in ["1/2", "½", "10²", "50%", "1,2,3", "1e", "inf", "12 7", ""]),
    ],
)
def test_a_text_gives_the_number_meant_or_stays_text(text, meant, decimal):
    assert number_or_text(text, decimal) == meant


@given(st.floats(-1e18, 1e18))
def test_what_the_board_writes_reads_back(value):
    assert number_or_text(number(value)) == pytest.approx(value, rel=1e-3)


@pytest.mark.parametrize("text", ["12,749", "12.749"])
def test_under_a_decimal_comma_both_readings_are_offered_and_can_be_typed(text):
    message = ambiguity(number_or_text(text, ","))
    assert message == "That may mean 12749 or 12.749. Type 12749, or 12.7490."
    assert [number_or_text(clear, ",") for clear in ("12749", "12.7490")] == [12749, 12.749]
