"""The changes to a stored workspace's tables. Each takes a table's id and a value."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...explain import InputError
from . import model_changes
from .manifest import MAIN, MAX_TABLES, MAX_TITLE_LENGTH, StoredFile, StoredTable
from .naming import stem, unique
from .stored import StoredWorkspace
from .table_files import answered


def add(stored: StoredWorkspace, file: StoredFile, is_offered: bool = False) -> StoredTable:
    """Add a further table, whose file is in the folder."""
    name = stem(file.name, "table")
    table = StoredTable(id=secrets.token_hex(4), name=name, file=file, is_offered=is_offered)
    try:
        return _append(stored, table)
    finally:
        stored.folder.discard(file, unless_in=stored.current)


def _append(stored: StoredWorkspace, table: StoredTable) -> StoredTable:
    manifest = stored.current
    if len(manifest.tables) >= MAX_TABLES:
        raise InputError(f"A workspace holds {MAX_TABLES} tables. Remove one first.")
    if table.name in (taken := [other.name for other in manifest.tables]):
        table = table.but(name=unique(table.name[: MAX_TITLE_LENGTH - 4], taken))
    stored.commit(manifest.but(further=(*manifest.further, table)))
    return table


def restore(stored: StoredWorkspace, key: str) -> None:
    """Bring a table, a model or a companion back from the bin."""
    item = next((entry.item for entry in stored.current.removed if entry.key == key), None)
    if isinstance(item, StoredTable):
        _append(stored, item)
    elif item is not None:
        model_changes.restore(stored, item)


def change(stored: StoredWorkspace, id: str, **changes: Any) -> None:
    stored.commit(stored.current.with_table(stored.current.table_with(id).but(**changes)))


def remove(stored: StoredWorkspace, id: str) -> None:
    name = stored.current.table_with(id).name
    if id == MAIN:
        raise InputError("The main table goes only with its workspace.")
    stored.commit(stored.current.but(further=[t for t in stored.current.further if t.id != id]))
    _follow(stored, name, "")


def _rename(stored: StoredWorkspace, id: str, text: str) -> None:
    old = stored.current.table_with(id).name
    if not 0 < len(name := " ".join(str(text).split())) <= MAX_TITLE_LENGTH:
        raise InputError(f"A table's name takes 1 to {MAX_TITLE_LENGTH} characters.")
    if any(table.name == name for table in stored.current.tables if table.id != id):
        raise InputError(f"Another table is called “{name}”. Choose another name.")
    change(stored, id, name=name)
    _follow(stored, old, name)


def _follow(stored: StoredWorkspace, old: str, new: str) -> None:
    """Keep the table that the board opens on, under its new name."""
    if stored.settings.table == old:
        stored.save_settings(lambda settings: settings.model_copy(update={"table": new}))


def _read_with(stored: StoredWorkspace, id: str, **options: Any) -> None:
    change(stored, id, reading=replace(stored.current.table_with(id).reading, **options))
    if id == MAIN:
        model_changes.guess_target(stored)


def _answer(stored: StoredWorkspace, id: str, choice: str) -> None:
    options, loaded = stored.current.table_with(id).reading, stored.load()
    ambiguity = loaded.ambiguity if id == MAIN else loaded.further[id].outcome().ambiguity
    if ambiguity:
        _read_with(stored, id, **vars(answered(options, ambiguity, choice)))


def _option(name: str, true: str = "") -> Callable[[StoredWorkspace, str, Any], None]:
    """With `true`, the option is whether the value is that word."""
    return lambda stored, id, value: _read_with(
        stored, id, **{name: value == true if true and value else value}
    )


CHANGES: dict[str, Callable[[StoredWorkspace, str, Any], object]] = {
    "table_name": _rename,
    "training": lambda stored, id, yes: change(stored, id, is_training=bool(yes)),
    "add_table": lambda stored, id, _: change(stored, id, is_offered=False),
    "remove_table": lambda stored, id, _: remove(stored, id),
    "answer": _answer,
    "sheet": lambda stored, id, sheet: _read_with(
        stored, id, sheet=sheet, types={}, header=None, total=None
    ),
    "encoding": _option("encoding"),
    "decimal": _option("decimal"),
    "day_first": _option("day_first", "day"),
    "header": _option("header", "names"),
    "total": _option("total", "total"),
}
