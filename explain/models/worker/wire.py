"""Messages between Whyboard and a worker: JSON and raw bytes, never pickle."""

from __future__ import annotations

import json
import struct
from collections.abc import Sequence
from typing import IO, Any, Dict

import numpy as np
import pandas as pd

Message = Dict[str, Any]


def send(stream: IO[bytes], message: Message, arrays: Sequence[np.ndarray] = ()) -> None:
    arrays = [np.ascontiguousarray(array) for array in arrays]
    shapes = [[array.dtype.str, array.shape] for array in arrays]
    head = json.dumps({**message, "arrays": shapes}).encode()
    stream.write(struct.pack("<Q", len(head)) + head)
    for array in arrays:
        stream.write(array.tobytes())
    stream.flush()


def receive(stream: IO[bytes], max_bytes: float = np.inf) -> tuple[Message, list[np.ndarray]]:
    """Raises EOFError if the stream ends, and ValueError for a bad or oversized message."""

    def read(size: int) -> bytes:
        nonlocal max_bytes
        max_bytes -= size
        if size < 0 or max_bytes < 0:
            raise ValueError("The message is too long.")
        data = stream.read(size)
        if len(data) < size:
            raise EOFError
        return data

    message = json.loads(read(struct.unpack("<Q", read(8))[0]))
    arrays = []
    for code, shape in message.pop("arrays"):
        dtype = np.dtype(str(code))
        if dtype.kind not in "biufM":
            raise ValueError("Only arrays of numbers are sent.")
        data = read(dtype.itemsize * int(np.prod(shape, dtype=float)))
        arrays.append(np.frombuffer(data, dtype).reshape(shape))
    return message, arrays


def pack(frame: pd.DataFrame) -> tuple[list[Message], list[np.ndarray]]:
    """A table as descriptions of its columns, and an array for each. A dummy takes a byte."""
    columns, arrays = [], []
    for name, values in frame.items():
        column: Message = {"name": name}
        if isinstance(values.dtype, pd.CategoricalDtype):
            array = values.cat.codes.to_numpy()
            column.update(levels=values.cat.categories.tolist(), ordered=values.cat.ordered)
        elif values.dtype.kind == "M":
            zone = values.dt.tz
            array = (values if zone is None else values.dt.tz_convert(None)).to_numpy()
            column["zone"] = zone and str(zone)
        elif values.dtype.kind in "biuf":
            # Whole numbers with none missing stay whole, since a float would round large ones.
            dtype = getattr(values.dtype, "numpy_dtype", values.dtype)
            missing = dtype is not values.dtype and values.hasnans
            array = values.to_numpy(float, na_value=np.nan) if missing else values.to_numpy(dtype)
            if array.dtype == float and (ones := _ones_among_zeros(array)) is not None:
                array, column["dummy"] = ones, True
        else:
            array, levels = pd.factorize(values)
            column["levels"] = levels.tolist()
            # scikit-learn's encoders take None and NaN for two different levels.
            column["none"] = bool((array < 0).any()) and values[array < 0].iloc[0] is None
        if "levels" in column:
            column["levels"] = [plain(level) for level in column["levels"]]
        columns.append(column)
        arrays.append(array)
    return columns, arrays


def _ones_among_zeros(values: np.ndarray) -> np.ndarray | None:
    """By their bits, so that −0 is no zero."""
    ones = values == 1
    return ones if np.count_nonzero(ones) == np.count_nonzero(values.view(np.uint64)) else None


def unpack(columns: Sequence[Message], arrays: Sequence[np.ndarray]) -> pd.DataFrame:
    if arrays and all(c.get("dummy") or a.dtype == float for c, a in zip(columns, arrays)):
        # In one block, which a model can take without copying it.
        names = [column["name"] for column in columns]
        return pd.DataFrame(np.array(arrays, dtype=float).T, columns=names, copy=False)
    frame = {}
    for column, array in zip(columns, arrays):
        values: Any = array.astype(float) if column.get("dummy") else array.copy()
        if "ordered" in column:
            values = pd.Categorical.from_codes(array, column["levels"], column["ordered"])
        elif "levels" in column:
            levels = [*column["levels"], None if column["none"] else np.nan]
            values = pd.Series(np.array(levels, dtype=object)[array], dtype=object)
        elif column.get("zone"):
            values = pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(column["zone"])
        frame[column["name"]] = values
    return pd.DataFrame(frame, copy=False)


def plain(level: Any) -> Any:
    level = level.item() if isinstance(level, np.generic) else level
    return level if isinstance(level, (str, int, float)) else str(level)


def text_size(frame: pd.DataFrame) -> int:
    """The letters in a table's objects and categories, which hold a repeated text only once."""

    def lengths(values: Any) -> list[int]:
        return [len(value) if isinstance(value, (str, bytes)) else 0 for value in values]

    total = 0
    for _, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            total += np.array([*lengths(column.cat.categories), 0])[column.cat.codes].sum()
        elif column.dtype == object:
            total += sum(lengths(column.to_numpy()))
    return int(total)
