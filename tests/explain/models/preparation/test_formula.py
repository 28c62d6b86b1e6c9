import numpy as np
import pandas as pd
import pytest
from features import is_before
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from whyboard.explain import InputError
from whyboard.explain.models.preparation.formula import literal, parse, quote
from whyboard.explain.models.preparation.functions import Evaluation
from whyboard.explain.models.preparation.steps import Preparation, run_lines

TABLE = pd.DataFrame(
    {
        "a": [1.0, 4, np.nan],
        "b c": [2, 8, 5],
        "kind": ["x", "y", None],
        "day": pd.to_datetime(["2024-01-31 10:20", "2023-07-02 00:00", "2020-02-29 23:59"]),
        "took": ["2h 50m", "19h", "1,205m"],
    }
)


def value(formula, table=TABLE):
    run_lines(parse(f"out = {formula}"), run := Evaluation(dict(table.items()), len(table)))
    return list(run.columns["out"])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a / (`b c` + 1)", TABLE.a / (TABLE["b c"] + 1)),
        ("-a ** 2 + `b c` % 3 - `b c` // 2", -(TABLE.a**2) + TABLE["b c"] % 3 - TABLE["b c"] // 2),
        ("log1p(fill(a, 9))", np.log1p(TABLE.a.fillna(9))),
        ("2 < `b c` <= 5 or not a != 1", [1, 0, 1]),
        ("10 if kind == 'y' else `b c`", [2, 10, 5]),
        ("kind not in ['x']", [0, 1, 1]),
        ("codes(kind, {'x': 3, None: -1}, 7)", [3, 7, -1]),
        ("bins(`b c`, [2, 5])", pd.cut(TABLE["b c"], [0, 2, 5, 9], labels=False)),
        ("year(day) + month(day) + weekday(day)", [2027, 2036, 2027]),
        ("60 * number(took, 'h') + number(took, 'm')", [170, 1140, 1205]),
        ("number(took, 2)", [50, np.nan, np.nan]),
        ("scale(clip(`b c`, 3, 6), 1, 2)", [1, 2.5, 2]),
        ("missing(blank(`b c`, 8)) + contains(took, 'm')", [1, 1, 1]),
        ("9 ** 9 ** 9 ** 9", [np.inf] * 3),
    ],
)
def test_a_formula_gives_what_pandas_does(formula, expected):
    assert value(formula) == approx(list(expected), nan_ok=True)


@pytest.mark.parametrize(
    "text",
    [
        "x = __import__('os').getcwd()",
        "x = a.real",
        "x = a[0]",
        "x = (lambda: 1)()",
        "x = [v for v in a]",
        "x = f'{a}'",
        "x = log(a, out=a)",
        "x = 'a' * 9",
        "x = log(a, a)",
        "x = kind + 1",
        "import os",
        "x = a +",
        "x = " + "-" * 20_000 + "a",
    ],
)
def test_anything_else_is_refused_unrun(text):
    with pytest.raises(InputError):
        run_lines(parse(text), Evaluation(dict(TABLE.items()), 3))


@given(name=st.text(min_size=1), level=st.text())
def test_any_name_and_level_stay_text(name, level):
    # pandas 2 compares texts only up to a NUL.
    assume("\0" not in level or not is_before("pandas", 3))
    table = pd.DataFrame({name: pd.Series([level, f"{level}!"], dtype=object)})
    assert value(f"{quote(name)} == {literal(level)}", table) == [1, 0]
    steps = Preparation.of(f"# Title\n{quote(name)} = 1\n\ninputs({quote(name)})")
    assert Preparation.of(str(steps)).inputs == (name,)
