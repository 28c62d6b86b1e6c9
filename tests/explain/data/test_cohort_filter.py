"""Conditions on columns, read exactly."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whyboard.explain import Explainer, InputError
from whyboard.explain.data.cohort_filter import quoted

TABLE = pd.DataFrame(
    {
        "age": [20, 35, 61, np.nan, 80],
        "class": ["1", "10", "1st", "2nd", None],
        "job": ["skilled", "highly skilled", "Skilled", "a,b", "a"],
        "home town": ["Bath", "York", "York", "missing", None],
        "account": [10_000_001, 10_000_002, 101, 102, 101_102],
        "share": np.float32([0.1, 0.2, 0.3, -0.4, 1.5]),
        "member": [True, False, True, False, False],
        "deck": [1, 2, 3, 10, 1],
        "size": pd.Categorical(list("SMLSM"), list("SML"), ordered=True),
        "seen": pd.to_datetime(["2024-03-30 23:00", *["2024-03-31 09:00"] * 2, None, None]),
        "agent": ["Bath"] * 5,
        "lists": [[1]] * 5,
    }
)
EX = Explainer(
    lambda rows: rows.share,
    TABLE,
    columns=["share"],
    categorical=["deck"],
    labels={"share": "Part of income"},
)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age>60", [2, 4]),
        ("AGE ≥ 35 and age<=61", [1, 2]),
        ("age=missing", [3]),
        ("age!=20", [1, 2, 3, 4]),
        ("age=20,80,missing", [0, 3, 4]),
        ("class=1", [0]),
        ("class=1st,2nd", [2, 3]),
        ("class!=1,10,missing", [2, 3]),
        ("job=skilled", [0]),
        ("job=SKILLED", [0, 2]),
        ('job="highly skilled",a', [1, 4]),
        ("job=a,b", [3]),
        ('"home town"=york', [1, 2]),
        ("home_town=missing", [3]),
        ("York age<50", [1]),
        ("account=10000001", [0]),
        ("account>10,000,001", [1]),
        ('account="101","102"', [2, 3]),
        ("share=0.1", [0]),
        ("part<=0.2 share>−0.4", [0, 1]),
        ("member=yes", [0, 2]),
        ("member=false", [1, 3, 4]),
        ("deck=1", [0, 4]),
        ("deck>2.5", [2, 3]),
        ("size>=M", [1, 2, 4]),
        ("seen=2024-03-31", [1, 2]),
        ("seen<=2024-03-31", [0, 1, 2]),
        ("seen>2024-03-30", [1, 2]),
        ("seen<2024-03-31T08:00", [0]),
    ],
)
def test_a_condition_takes_just_the_rows_that_were_meant(text, rows):
    assert list(EX.matching(text)) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a condition"),
        (None, "needs a condition"),
        ("age>", "“age>” is unfinished"),
        ("class=1st,", "is unfinished"),
        ('job="highly skilled', "is unfinished"),
        ("age", "“age” is no condition"),
        ("61", "“61” is no condition"),
        (">60", "is no condition"),
        ("20<age<60", "is no condition"),
        ("age>60 or age<30", "All conditions must hold"),
        ("ag>60", "No column is called “ag”"),
        ("age>old", "must be a number"),
        ("age>1,5", "must be a number"),
        ("age>nan", "must be a number"),
        ("job=highly", 'no level “highly”. Is "highly skilled" meant?'),
        ("job>a", "compare it with = or !="),
        ("account=101,102", "one number or several"),
        ("share=1,5", "one number or several"),
        ("seen>31/03/2024", "must be a date"),
        ("seen=2024-13-45", "must be a date"),
        ("Bath", "is a level of “home town”, “agent”"),
    ],
)
def test_a_doubtful_condition_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        EX.matching(text)


texts = st.text('ab ,"=<!.', min_size=1, max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    texts.filter(lambda name: name.strip('"')), st.lists(texts, min_size=3, max_size=5, unique=True)
)
def test_any_name_and_levels_can_be_quoted(name, levels):
    ex = Explainer(lambda rows: rows.x, pd.DataFrame({"x": 1.0, name: levels}), columns=["x"])
    assert list(ex.matching(f"{quoted(name)}={quoted(levels[0])} x=1")) == [0]
    several = ",".join('"' + level.replace('"', '""') + '"' for level in levels[1:])
    assert list(ex.matching(f"{quoted(name)}!={several}")) == [0]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*TABLE, "prediction", *'=<>!," %.1a', "missing", "1e999"])))
def test_any_text_gives_rows_or_an_input_error(parts):
    try:
        rows = EX.matching("".join(parts))
    except InputError:
        return
    assert set(rows) <= set(range(5))
