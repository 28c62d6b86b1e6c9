"""Reading a workspace's further tables, each when it is first wanted."""

import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...explain import InputError
from ...explain.tables import confined, reader
from ...explain.tables.errors import AmbiguityError
from ...explain.tables.options import ColumnType, TableOptions

_HEAD_BYTES, _MAX_QUESTIONS = 2**18, 12


@dataclass(frozen=True, eq=False)
class TableOutcome:
    """The table, or the question that must be answered first, or why there is neither."""

    reading: reader.TableReading | None = None
    ambiguity: AmbiguityError | None = None
    problem: str = ""

    @property
    def sheets(self) -> tuple[str, ...]:
        found = self.reading or self.ambiguity
        return found.sheets if found else ()


class LazyTable:
    def __init__(self, read: Callable[[], reader.TableReading]) -> None:
        self._read, self._lock = read, threading.Lock()
        self._outcome: TableOutcome | None = None
        self.memory_bytes = 0

    def outcome(self) -> TableOutcome:
        """A failure is not kept, since the file may be repaired or the machine less busy."""
        with self._lock:
            if self._outcome is None:
                try:
                    reading = self._read()
                    self.memory_bytes = int(reading.frame.memory_usage().sum())
                    self._outcome = TableOutcome(reading)
                except AmbiguityError as error:
                    self._outcome = TableOutcome(ambiguity=error.with_traceback(None))
                except InputError as error:
                    return TableOutcome(problem=str(error))
            return self._outcome


def answered(options: TableOptions, ambiguity: AmbiguityError, choice: str) -> TableOptions:
    if choice not in ambiguity.choices:
        raise InputError("That question has been answered already.")
    value = ambiguity.choices[choice]
    if ambiguity.column:
        value = {**options.types, ambiguity.column: value}
    return replace(options, **{ambiguity.option: value})


def with_types(path: Path, options: TableOptions, types: Mapping[str, ColumnType]) -> TableOptions:
    """The options with the main table's `types`, for those columns that this file has."""
    names = column_names(path, options) if types else []
    shared = {name: kind for name, kind in types.items() if name in names}
    return replace(options, types={**shared, **options.types})


def column_names(path: Path, options: TableOptions) -> list[str]:
    """Those of a file under the first answer to any question, or none if it cannot be read."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if len(head) == _HEAD_BYTES and b"\0" not in head and reader.kind_of(path) == "text":
        with tempfile.TemporaryDirectory() as folder:
            (start := Path(folder, "start")).write_bytes(head.rpartition(b"\n")[0])
            if names := column_names(start, options):
                return names
    with suppress(InputError):
        for _ in range(_MAX_QUESTIONS):
            try:
                return list(confined.read(path, options).frame)
            except AmbiguityError as error:
                options = answered(options, error, next(iter(error.choices)))
    return []
