import datetime
import io
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whyboard.explain import InputError, read_table

CLEAN = """name,price,count,day,ok,code
Zoë,1234.5,12000,2020-01-31,true,01
"Lee, J",-0.25,3,2020-02-01,false,02
Ann,,7,,true,10
"""
EXPECTED = pd.DataFrame(
    {
        "name": ["Zoë", "Lee, J", "Ann"],
        "price": [1234.5, -0.25, np.nan],
        "count": [12000, 3, 7],
        "day": pd.to_datetime(["2020-01-31", "2020-02-01", None]).as_unit("us"),
        "ok": [True, False, True],
        "code": ["01", "02", "10"],
    }
)
GERMAN = """name;price;count;day;ok;code
Zoë;1.234,5;12.000;31.01.2020;TRUE;01
Lee, J;-0,25;3;01.02.2020;FALSE;02
Ann;;7;;TRUE;10
"""
LINES = CLEAN.splitlines()


def swapped(text, *pairs):
    for old, new in pairs:
        text = text.replace(old, new)
    return text


def indexed(head):
    return "\n".join([head + LINES[0], *(f"{i},{line}" for i, line in enumerate(LINES[1:], 1))])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


VARIANTS = {
    "clean": CLEAN,
    "German": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "Excel's hint": "sep=;\r\n" + GERMAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Sales, by person\nExported 2020\n\n" + CLEAN,
    "padded title": "Sales;;;;;\n;;;;;\n" + GERMAN,
    "empty rows and columns": "\n\n".join(f",{line},," for line in LINES) + "\n,,,,,,,,\n",
    "spaces": swapped(CLEAN, (",", " , "), ("Lee ,  J", "Lee, J"), ("Ann", "\u00a0Ann")),
    "thousands": swapped(
        CLEAN, ("1234.5", '"$1,234.50"'), ("12000", '"12,000"'), ("-0.25", "(0.25)")
    ),
    "thin spaces": swapped(GERMAN, ("1.234", "1\u202f234"), ("12.000", "12 000"), ("-0", "−0")),
    "American dates": swapped(CLEAN, ("2020-01-31", "1/31/2020"), ("2020-02-01", "2/1/2020")),
    "British dates": swapped(CLEAN, ("2020-01-31", "31/01/20"), ("2020-02-01", "01/02/20")),
    "named months": swapped(
        CLEAN, ("2020-01-31", "31-Jan-20"), ("2020-02-01", '"February 1, 2020"')
    ),
    "spelled gaps": swapped(CLEAN, (",,7,,", ",NA,7,#N/A,")),
    "pandas' index": indexed(","),
    "pandas' index twice saved": indexed("Unnamed: 0,"),
    "R's write.csv": indexed('"",'),
    "R's write.table": indexed(""),
    "units": "\n".join([LINES[0], ",$,pieces,,,", *LINES[1:]]),
    "units and dashes": "\n".join([LINES[0], "-,kg,-,-,,", *LINES[1:]]),
    "dashes for units": "\n".join([LINES[0], ",-,-,,,", *LINES[1:]]),
    "wide digits": CLEAN.replace("1234.5", "１２３４.５"),
    "footer": CLEAN + "Total,1234.25,12010,,,\n\nSource: the shop\n",
    "repeated header": "\n".join([*LINES[:2], LINES[0], *LINES[2:]]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_files_as_people_save_them_give_the_clean_table(read, name):
    pd.testing.assert_frame_equal(read(VARIANTS[name]), EXPECTED)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_excel_with_a_cover_sheet_a_title_and_a_choice_of_sheets(read):
    rows = [[None if pd.isna(v) else v for v in row] for row in EXPECTED.astype(object).to_numpy()]
    rows[0][3] = datetime.date(2020, 1, 31)
    content = workbook(
        Cover=[["Read me"]], Sales=[["Sales"], [], list(EXPECTED), *rows], More=[["a"], [1.234]]
    )
    pd.testing.assert_frame_equal(read(content), EXPECTED)
    assert read(content, sheet="More").to_dict("list") == {"a": [1.234]}
    with pytest.raises(InputError, match="“Cover”, “Sales”, “More”"):
        read(content, sheet="Other")


def test_parquet_keeps_its_types_and_can_be_retyped(read):
    table = EXPECTED.astype({"name": pd.CategoricalDtype(["Zoë", "Ann", "Lee, J"])})
    pd.testing.assert_frame_equal(read(table.set_axis([5, 3, 9]).to_parquet()), table)
    assert list(read(table.to_parquet(), types={"code": "number"}).code) == [1, 2, 10]


@pytest.mark.parametrize(
    ("text", "message", "option", "values"),
    [
        (
            "a,b\n01/02/2020,1\n",
            "01/02/2020.*day_first",
            {"day_first": True},
            [pd.Timestamp("2020-02-01")],
        ),
        ("a;b\n1,234;x\n", "1,234.*decimal", {"decimal": ","}, [1.234]),
        ("a\tb\n1.234\tx\n", "1.234.*decimal", {"decimal": ","}, [1234]),
        (
            "a;b\n1,5;x\n2.5;y\n",
            "row 2 has “1,5”|row . has",
            {"types": {"a": "category"}},
            ["1,5", "2.5"],
        ),
        ("1.5,2\n3,4\n", "looks like data", {"header": False}, [1.5, 3]),
        (
            "a\n" + "\n".join(map(str, range(20))) + "\n2o\n21",
            "row 21 has “2o”",
            {"types": {"a": "number"}},
            [*range(20), 21],
        ),
    ],
)
def test_what_is_ambiguous_is_asked_and_an_option_settles_it(read, text, message, option, values):
    with pytest.raises(InputError, match=message):
        read(text)
    assert list(read(text, **option).iloc[:, 0].dropna()) == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a,b\nNone,1\nNA,2\n01,3\n", ["None", "NA", "01"]),
        ("a,b\nEU,1\nNA,2\n", ["EU", "NA"]),
        ("a,b\nred,1\nNA,2\n", ["red", None]),
        ("a,b\nred,1\nNA,2\n,3\n", ["red", "NA", None]),
        ("a,b\nred,-\n-,2\n", ["red", None]),
        ("a,b\n7.3%,1\n100%,2\n", [0.073, 1]),
        ("a\n1,5\n2,25\n", [1.5, 2.25]),
        ("a b\n1  2\n3 4\n", [1, 3]),
        ("a\nNew York\nSan José\n", ["New York", "San José"]),
        ('a,b\n"two\nlines",1\n', ["two\nlines"]),
        ("0,1\n5,6\n", [5]),
        ("a,b\n9007199254740993,1\n", [9007199254740993]),
        ("a,b\n1.2.10,1\n1.3.11,2\n", ["1.2.10", "1.3.11"]),
        ("a,b\n03/04/2020,13/04/2020\n", [pd.Timestamp("2020-04-03")]),
        ("a,b\n2020-01-01T12:00+02:00,1\n", [pd.Timestamp("2020-01-01 10:00", tz="UTC")]),
        ("city,,pop\nRome,IT,big\nOslo,NO,7\n", ["Rome", "Oslo"]),
        ("a,b\n-,-\n+,-\n+,+\n", ["-", "+", "+"]),
        ("a,b\nrefused,NA\n1,2\n4,5\n", ["refused", "1", "4"]),
        ("a,b\n123456789012345678,1\n,2\n", ["123456789012345678", None]),
        (",b\nMazda,1\nFiat,2\n", ["Mazda", "Fiat"]),
    ],
)
def test_the_first_column(read, text, values):
    assert [None if pd.isna(v) else v for v in read(text).iloc[:, 0]] == values


def test_a_late_accent_decides_the_encoding(read):
    content = ("a,b\n" + "plain,1\n" * 300_000 + "café,2\n").encode("cp1252")
    assert read(content).a.iloc[-1] == "café"
    assert read("a\nŁódź\n".encode("cp1250"), encoding="cp1250").a[0] == "Łódź"


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = 1, 2
    book.save(file := io.BytesIO())
    return file.getvalue()


def zip_bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "x")
        archive.filelist[0].file_size = 2 * 10**9
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "empty"),
        (lambda: "a,b\n", "no rows"),
        (lambda: "a,a\n1,2\n", "More than one column is named “a”"),
        (lambda: "a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 has 2 cells"),
        (lambda: "a,b\n1,2\n3,4\n1,5,6\n7,8\n", "Row 4 has 3 cells"),
        (lambda: 'a,b\n1,x\n2,"y\n3,z\n', "quotation mark"),
        (lambda: "a,b\n2021-02-30,1\n", "2021-02-30"),
        (lambda: b"\x89PNG\r\n\x1a\n\0\0\0", "not a table"),
        (lambda: ",".join(f"c{i}" for i in range(2001)) + "\n" + "1," * 2001, "2,001 columns"),
        (lambda: EXPECTED.to_parquet()[:-20], "cannot be read as Parquet"),
        (lambda: pd.DataFrame({"a": [[1]]}).to_parquet(), "lists"),
        (far_cell, "reaches to cell XFD1000000"),
        (zip_bomb, "1 GB once unpacked"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content())


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(InputError, match="larger than 1 GB"):
        read_table(tmp_path / "big.csv")


PIECES = [
    *',;\t|" \n\r.-%($#',
    "a",
    "1",
    "0",
    "é",
    "NA",
    "true",
    "1e999",
    "1,234",
    "1/2/2020",
    "9999-99-99",
    "31 Feb 99",
    " 25:61",
    "Total",
    "\ufeff",
    "sep=",
    "inf",
]
SEEDS = [
    CLEAN.encode("utf-16"),
    GERMAN.encode(),
    EXPECTED.to_parquet(),
    workbook(S=[["a", "b"], [1, 2]]),
]


@st.composite
def damaged(draw):
    content = bytearray(draw(st.sampled_from(SEEDS)))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        content[start : start + draw(st.integers(0, 3))] = draw(st.binary(max_size=3))
    return bytes(content)


@settings(max_examples=600)
@given(st.binary() | st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | damaged())
def test_any_bytes_give_a_table_or_an_input_error(read, content):
    with suppress(InputError):
        table = read(content)
        assert not table.empty
        assert table.columns.is_unique


def test_excels_own_numbers_are_never_reread_and_hidden_sheets_not_chosen(read):
    book = openpyxl.load_workbook(
        io.BytesIO(
            workbook(Old=[["x", "y"], [1, 2]], New=[["a", "b"], [1.125, "1,5"], [2.375, "2,5"]])
        )
    )
    book["Old"].sheet_state, book.active = "hidden", 1
    book.save(file := io.BytesIO())
    for options in {}, {"decimal": ","}:
        assert read(file.getvalue(), **options).to_dict("list") == {
            "a": [1.125, 2.375],
            "b": [1.5, 2.5],
        }


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (workbook(Bad=[["a", "a"], [1, 2]], Good=[["a", "b"], [1, 2]]), "sheet='Good'"),
        ("a\né\n".encode() + b"x\n" * 2**20 + "é".encode("cp1252"), "encoding="),
        ("39,State,Bachelors,Single,Male\n50,Private,Masters,Married,Male\n", "header=False"),
        ("a,b\n5%,1\n10,2\n", "types="),
    ],
    ids=range(4),
)
def test_an_error_that_an_option_may_mend_names_it(read, content, option):
    with pytest.raises(InputError, match=option):
        read(content)


@pytest.mark.parametrize("units", [False, True])
def test_excel_cells_merged_over_rows_hold_their_value_in_each(tmp_path, units):
    book = openpyxl.Workbook()
    rows = [["north", 1], [None, 2], [None, 3], ["south", 4], [None, 5], [None, 6], ["east", 7]]
    for row in [["region", "mass"], *[[None, "kg"]] * units, *rows]:
        book.active.append(row)
    for top, bottom in (1, 1 + units), (2 + units, 4 + units), (5 + units, 6 + units):
        book.active.merge_cells(f"A{top}:A{bottom}")
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert list(table.region.fillna("?")) == [*["north"] * 3, "south", "south", "?", "east"]
    assert list(table.mass) == [1, 2, 3, 4, 5, 6, 7]


def test_merged_cells_are_filled_under_a_title_and_a_header_of_years(tmp_path):
    book = openpyxl.Workbook()
    for row in ["Yield"], ["region", 2019, 2020], [None, "kg", "kg"], ["n", 1, 2], [None, 3, 4]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "t.xlsx")
    expected = {"region": ["n", "n"], "2019": [1, 3], "2020": [2, 4]}
    assert read_table(tmp_path / "t.xlsx").to_dict("list") == expected


@pytest.mark.parametrize(
    "text",
    [
        "firm,staff,age\nShell,90,41\nBP,70,39\nEni,30,44\nTotal,100,42\n",
        "firm,fined,a\nShell,0,x\nBP,0,y\nEni,0,x\nTotal,0,y\n\nSource: reports\n",
        "firm,home\nShell,UK\nBP,UK\nEni,Italy\nTotal,France\n",
        "firm\nShell\nBP\nEni\nTotal\n",
    ],
    ids=range(4),
)
def test_a_total_that_is_no_sum_is_asked_about(read, text):
    with pytest.raises(InputError, match=r"Row 5 .“Total”.*total=False for data"):
        read(text)
    assert list(read(text, total=False).firm) == ["Shell", "BP", "Eni", "Total"]
    assert list(read(text, total=True).firm) == ["Shell", "BP", "Eni"]


@pytest.mark.parametrize(
    "text",
    [
        "id,share,rate\n1,33%,2\n2,33%,3\n3,33%,4\nTotal,100%,3\n",
        "id;price\n1;1.000,50\n2;200,25\n3;-0,75\nSumme;1.200,00 €\n",
        "id,a,b\n1,5,1\n2,,1\n3,7,1\nTOTAL:,12\n",
    ],
    ids=range(3),
)
def test_a_total_that_adds_up_is_left_out(read, text):
    assert list(read(text).id) == [1, 2, 3]


def test_missing_text_is_nan_as_pandas_reads_it(tmp_path):
    (path := tmp_path / "table.csv").write_text("kind,size\nred,1\n,2\nblue,3\n")
    assert list(map(repr, read_table(path).kind)) == list(map(repr, pd.read_csv(path).kind))
