"""What reading a table raises."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..errors import InputError


class AmbiguityError(InputError):
    """A file can be read in more than one way, and an option must say which."""

    #: Those of a workbook, any of which may be chosen instead.
    sheets: tuple[str, ...] = ()

    def __init__(
        self, question: str, option: str, choices: Mapping[str, Any], column: str = ""
    ) -> None:
        self.question, self.option, self.choices, self.column = question, option, choices, column
        ways = (
            f"{option}={ ({column: value} if column else value)!r} for {words}"
            for words, value in choices.items()
        )
        super().__init__(f"{question} Pass {' or '.join(ways)}.")


@contextmanager
def unreadable_as(kind: str) -> Iterator[None]:
    """Turn whatever a library raises about a file into an InputError."""
    try:
        yield
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    # A panic in the Excel reader is not an Exception.
    except BaseException as error:
        cause = str(error).split("\n")[0][:200]
        raise InputError(
            f"The file cannot be read as {kind} ({cause}). Save it again, without a password."
        ) from error
