"""What becomes of uploaded files: new workspaces, additions to one, or the repair of one."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.file_types import zip_kind
from ...explain.limits import require_size, size_limit
from ...explain.models.files import SortedFiles
from ...explain.tables.options import TableOptions
from . import model_changes, table_changes
from .folder import sha256
from .further_tables import lacking_columns
from .manifest import MAIN, MAX_TABLES, Removed, StoredFile, StoredTable
from .registry import WorkspaceRegistry
from .stored import StoredWorkspace
from .table_files import column_names
from .uploads import Upload, tables_to_open


def stage(
    registry: WorkspaceRegistry, stream: IO[bytes], name: str, size: int | None, batch: str
) -> None:
    """Keep one of several files that are uploaded together, until the last has come."""
    if not registry.policy.uploads:
        raise InputError("This server takes no uploads.")
    with size_limit(registry.policy.file_bytes):
        require_size(size or 0)
    registry.batches.add(batch, stream, name, size)


def receive(
    registry: WorkspaceRegistry,
    stream: IO[bytes],
    name: str,
    size: int | None,
    into: str,
    batch: str = "",
) -> tuple[StoredWorkspace, str]:
    """Take an upload with the rest of its batch, and say in lines what came of each file.

    A table or an exported workspace starts a new workspace. Models and their companions join that
    one, or else the one keyed `into`. A table that fits either is offered to it instead, unless it
    is the one that comes with a model.
    """
    batch = batch or secrets.token_hex(8)
    with registry.batches.finishing(batch) as upload, size_limit(registry.policy.file_bytes):
        stage(registry, stream, name, size, batch)
        found, lines, stored = upload.sorted(), list[str](), None
        parts, refused = [*found.models, *found.companions], found.refused
        tables = tables_to_open(found)
        hosts = [] if parts else [host for host in [registry.stored(into)] if host]
        for path, table in tables[:1] if parts else tables:
            try:
                stored = (
                    _repaired(registry, upload, path, table, lines)
                    or _offered(hosts, upload, path, table, lines)
                    or _started(registry, upload, path, table, lines)
                )
                hosts += [stored] * (stored not in hosts)
            except InputError as error:
                refused[table] = str(error)
        target = stored if found.tables else registry.stored(into)
        if parts and target is None:
            reason = _no_workspace(registry, into, found)
            refused |= dict.fromkeys((file.name for file in parts), reason)
        elif parts and target is not None:
            with target.changing():
                target.load()
                files = [upload.keep(file.path, file.name, target.folder) for file in parts]
                refused |= model_changes.add_files(target, files)
            added = [file for file in files if file.name not in refused]
            lines += _outcomes(target, added)
            stored = target if added else stored
        for path, table in tables[1:] if parts else ():
            try:
                if not _offered(hosts, upload, path, table, lines):
                    refused[table] = (
                        f"The table is {tables[0][1]}. To use this one, drop it with the model."
                    )
            except InputError as error:
                refused[table] = str(error)
    refusals = [f"{name} was not added. {reason}" for name, reason in refused.items()]
    if stored is None:
        alone = [*refused] == [name]
        raise InputError(refused[name] if alone else "\n".join(refusals) or "It holds no files.")
    return stored, "\n".join([*lines, *refusals])


def start_from_offer(
    registry: WorkspaceRegistry, key: str, table_id: str
) -> tuple[StoredWorkspace, str]:
    """Give a table that is offered to a workspace one of its own. It leaves once that is made."""
    if (host := registry.stored(key)) is None:
        raise InputError("That workspace is no longer here.")
    with host.changing():
        table = host.current.table_with(table_id)
        if not table.is_offered:
            raise InputError(f"{table.file.name} has been added to “{host.title}” already.")
        if not host.folder.is_whole(table.file):
            raise InputError(f"The stored copy of {table.file.name} is damaged. Upload it again.")
        with registry.creating() as stored, host.folder.path(table.file).open("rb") as file:
            size = host.folder.path(table.file).stat().st_size
            message = registry.start(stored, stored.folder.add(file, table.file.name, size))
        table_changes.remove(host, table.id)
        host.forget(Removed(item=table, at=0).key)
    return stored, message


def _started(
    registry: WorkspaceRegistry, upload: Upload, path: Path, name: str, lines: list[str]
) -> StoredWorkspace:
    with registry.creating() as stored:
        lines.append(registry.start(stored, upload.keep(path, name, stored.folder)))
    return stored


def _offered(
    hosts: Sequence[StoredWorkspace], upload: Upload, path: Path, name: str, lines: list[str]
) -> StoredWorkspace | None:
    """The first of some workspaces that the table fits. It keeps the file, and asks about it."""
    digest, names = _digest(upload, path), None
    for host in [] if zip_kind(path) == "workspace" else hosts:
        with host.changing():
            loaded = None
            with suppress(InputError):
                loaded = host.load()
            if loaded is None or loaded.reading is None or len(host.current.tables) >= MAX_TABLES:
                continue
            # The same file again is no further table, unless it has further sheets.
            if digest in host.current.files and len(loaded.sheets) < 2:
                continue
            names = column_names(path, TableOptions()) if names is None else names
            if names and not lacking_columns(loaded, names):
                table_changes.add(host, upload.keep(path, name, host.folder), is_offered=True)
                lines.append(f"{name} fits “{host.title}”. Add it there, or start a new workspace.")
                return host
    return None


def _repaired(
    registry: WorkspaceRegistry, upload: Upload, path: Path, name: str, lines: list[str]
) -> StoredWorkspace | None:
    digest, repaired = _digest(upload, path), None
    for stored in registry.all_stored:
        for table in stored.manifest.tables if stored.manifest else ():
            if _lacks(stored, table, digest, name):
                with stored.changing(), path.open("rb") as file:
                    table_changes.change(stored, table.id, file=stored.folder.add(file, name))
                lines.append(f"{name} has replaced the damaged table of “{stored.title}”.")
                repaired = stored
    return repaired


def _digest(upload: Upload, path: Path) -> str:
    return upload.files[path].id if path in upload.files else sha256(path)


def _lacks(stored: StoredWorkspace, table: StoredTable, digest: str, name: str) -> bool:
    """Whether a table is damaged, and is this file or has been asked for by this name."""
    if table.id == MAIN:
        asked = stored.loaded is not None and stored.loaded.damage
    else:
        asked = table.id in stored.reviews and stored.reviews[table.id].problem
    is_it = table.file.id == digest or (asked and table.file.name == name)
    return bool(is_it) and not stored.folder.is_whole(table.file)


def _no_workspace(registry: WorkspaceRegistry, into: str, found: SortedFiles) -> str:
    if into in registry.fixed and not found.tables:
        return (
            f"“{registry.fixed[into].title}” cannot be changed, and a model needs its table. "
            "Upload the table first, or both together."
        )
    return "A model needs its table. Upload the table first, or both together."


def _outcomes(stored: StoredWorkspace, files: Sequence[StoredFile]) -> Iterator[str]:
    """What became of the models in these files or, if they are companions, of all models."""
    loaded, ids = stored.load(), {file.id for file in files}
    if companions := [file.name for file in loaded.manifest.companions if file.id in ids]:
        yield f"Kept for the models: {', '.join(companions)}."
    for model in loaded.models:
        if companions or model.record.file.id in ids:
            facts = model.problem or ", ".join(filter(None, [model.task, model.score])) + "."
            yield f"{model.record.label}: {facts}"
