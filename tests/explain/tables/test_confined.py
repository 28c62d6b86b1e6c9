"""The process that reads tables, and the limits on a table's size."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from whyboard.explain import InputError, limits, read_table
from whyboard.explain.tables import confined, handover, reader
from whyboard.explain.tables.options import TableOptions


def test_a_table_comes_over_as_it_was_parsed(tmp_path, monkeypatch):
    table = pd.DataFrame(
        {
            "large": pd.array([2**60 + 1, None], "Int64"),
            "flag": [True, None],
            "small": np.float32([0.1, np.nan]),
            "when": pd.to_datetime(["2020-01-31", None]).tz_localize("Europe/Warsaw"),
            "grade": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "text": ["é", None],
            "nothing": [None, None],
        }
    )
    table.to_parquet(path := tmp_path / "t.parquet")
    parsed = reader.parse(path, TableOptions(), io.BytesIO())
    pd.testing.assert_frame_equal(received := read_table(path), parsed.frame)
    received.loc[0, "small"] = 2
    monkeypatch.setattr(handover, "_GROUP_CELLS", 4)
    handover.send(stream := io.BytesIO(), parsed)
    pd.testing.assert_frame_equal(
        handover.receive(io.BytesIO(stream.getvalue())).frame, parsed.frame
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can confine the reader.")
def test_the_reader_is_confined_and_has_none_of_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")
    seen, receive, within = [], handover.receive, confined.worker_pool.within

    def noting(watched, *caps):
        seen.append(Path(f"/proc/{watched.process.pid}"))
        return within(watched, *caps)

    def looking(stream):
        # It has begun to answer, and waits because the table does not fit in the pipe.
        stream.peek(1)
        seen.extend((seen[0] / name).read_text() for name in ("status", "environ"))
        return receive(stream)

    monkeypatch.setattr(confined, "_idle", [])
    monkeypatch.setattr(confined.worker_pool, "within", noting)
    monkeypatch.setattr(handover, "receive", looking)
    (tmp_path / "t.csv").write_text("a\n" + "1\n" * 10**5)
    read_table(tmp_path / "t.csv")
    assert ("Seccomp:\t2" in seen[1], "A_SECRET" in seen[2]) == (True, False)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("rows", "columns", "message"), [(1000, 2, "1,000 rows"), (500, 40, "20,000 cells")]
)
def test_a_table_may_reach_a_limit_and_not_pass_it(tmp_path, suffix, rows, columns, message):
    def read(rows):
        table = pd.DataFrame(np.ones((rows, columns), "int8")).add_prefix("v")
        save = getattr(table, f"to_{suffix}")
        save(path := tmp_path / f"t.{suffix}", index=False)
        with limits.size_limit(10**5):
            return read_table(path)

    assert read(rows).shape == (rows, columns)
    with pytest.raises(InputError, match=f"more than {message}"):
        read(rows + 1)


def test_different_texts_are_counted_over_all_columns(tmp_path):
    table = pd.DataFrame({name: [f"{name}{n}" for n in range(300)] for name in "ab"})
    table.to_csv(tmp_path / "t.csv", index=False)
    with limits.size_limit(10**5), pytest.raises(InputError, match="500 different texts"):
        read_table(tmp_path / "t.csv")


def test_reading_is_stopped_at_its_time_and_works_again(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,x\n" * 10**6)
    with monkeypatch.context() as patch:
        patch.setattr(confined, "SECONDS", -2)
        with pytest.raises(InputError, match="took more than 0 seconds"):
            read_table(tmp_path / "t.csv")
    (tmp_path / "t.csv").write_text("a\n1\n")
    assert read_table(tmp_path / "t.csv").a.tolist() == [1]
