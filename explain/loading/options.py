"""The choices that reading a table can take, and how a file asks for one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..errors import InputError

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


class AmbiguityError(InputError):
    """A file can be read in more than one way, and an option must say which."""

    def __init__(
        self, question: str, option: str, choices: Mapping[str, Any], column: str = ""
    ) -> None:
        self.question, self.option, self.choices, self.column = question, option, choices, column
        ways = (
            f"{option}={ ({column: value} if column else value)!r} for {words}"
            for words, value in choices.items()
        )
        super().__init__(f"{question} Pass {' or '.join(ways)}.")
