"""Small files that would take gigabytes to open. Each function writes one into a folder."""

import io
import pickle
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.linear_model import LinearRegression


def many_rows(folder):
    flags = pa.array(np.ones(10**7, bool), mask=np.arange(10**7) < 5)
    part = pa.table({"a": flags, "b": flags})
    with pq.ParquetWriter(path := folder / "flags.parquet", part.schema) as writer:
        for _ in range(16):
            writer.write_table(part)
    return path


def far_cell(folder):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1, 2]:
        book.active.append(row)
    book.active["BG1048576"] = 1
    book.save(path := folder / "far.xlsx")
    return path


def long_shared_text(folder):
    """openpyxl writes each text in place, so the sheet and its shared text are written here."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    row = '<row r="{0}"><c r="A{0}" t="s"><v>0</v></c><c r="B{0}"><v>{0}</v></c></row>'
    rows = "".join(map(row.format, range(1, 60_001)))
    members = {
        "xl/worksheets/sheet1.xml": f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {space}><si><t>{'x' * 32_000}</t></si></sst>",
    }
    path = folder / "texts.xlsx"
    with zipfile.ZipFile(empty) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in ({n: source.read(n) for n in source.namelist()} | members).items():
            book.writestr(name, content)
    return path


def _repeated_texts():
    return np.array(["a" * 10**5, "b" * 10**5], dtype=object)[np.arange(10**5) % 2]


def long_pickled_text(folder):
    pd.DataFrame({"a": pd.Series(_repeated_texts(), dtype=object)}).to_pickle(
        path := folder / "t.pkl"
    )
    return path


def long_categories(folder):
    levels = pd.Categorical.from_codes(np.arange(10**5) % 2, _repeated_texts()[:2])
    pd.DataFrame({"a": levels}).to_parquet(path := folder / "levels.parquet")
    return path


def one_line(folder):
    (path := folder / "line.csv").write_bytes(b"ab," * 32_000_000)
    return path


def many_dicts(folder):
    """A model in a list with 14 million empty dicts, whose opcodes are written directly."""
    model = pickle.dumps(LinearRegression().fit(pd.DataFrame({"a": [1, 2]}), [1, 2]), protocol=2)
    content = model[:2] + b"](" + model[2:-1] + (b"e(" + b"}" * 1000) * 14_000 + b"e."
    (path := folder / "dicts.joblib").write_bytes(zlib.compress(content))
    return path


def many_levels(folder, rows=20_000):
    rng = np.random.default_rng(0)
    codes, levels = rng.integers(0, 30, (500, rows)), [f"level {n}" for n in range(30)]
    table = pd.DataFrame(
        {f"v{j}": pd.Categorical.from_codes(c, levels) for j, c in enumerate(codes)}
    )
    table.assign(y=np.where(codes[0] < 15, "yes", "no")).to_parquet(path := folder / "wide.parquet")
    return path
