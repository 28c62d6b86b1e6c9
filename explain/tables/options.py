"""The choices that reading a table can take."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ColumnType = Literal["number", "category", "date", "boolean"]


@dataclass(frozen=True)
class TableOptions:
    """Whatever is None is worked out from the file."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    #: Whether the first row holds the columns' names.
    header: bool | None = None
    #: Whether a closing row that is labelled as a total is one, and not data.
    total: bool | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
