"""Tables as files."""

from typing import Any

import pandas as pd


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which no text can become a formula, with the byte-order mark that Excel needs."""
    safe = table.astype(object).map(_inert).rename(columns=_inert)
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _inert(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
