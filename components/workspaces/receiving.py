"""What becomes of uploaded files: new workspaces, models for one, or the repair of one."""

import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import require_size, size_limit
from ...explain.models.files import SortedFiles
from . import model_changes
from .folder import sha256
from .manifest import StoredFile
from .registry import WorkspaceRegistry
from .stored import StoredWorkspace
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
    one, or else the one keyed `into`.
    """
    batch = batch or secrets.token_hex(8)
    with registry.batches.finishing(batch) as upload, size_limit(registry.policy.file_bytes):
        stage(registry, stream, name, size, batch)
        found, lines, stored = upload.sorted(), list[str](), None
        parts, refused = [*found.models, *found.companions], found.refused
        for path, table in tables_to_open(found):
            try:
                stored = _from_table(registry, upload, path, table, lines)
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
    refusals = [f"{name} was not added. {reason}" for name, reason in refused.items()]
    if stored is None:
        alone = [*refused] == [name]
        raise InputError(refused[name] if alone else "\n".join(refusals) or "It holds no files.")
    return stored, "\n".join([*lines, *refusals])


def _from_table(
    registry: WorkspaceRegistry, upload: Upload, path: Path, name: str, lines: list[str]
) -> StoredWorkspace:
    digest = upload.files[path].id if path in upload.files else sha256(path)
    damaged = [stored for stored in registry.all_stored if _lacks(stored, digest, name)]
    for stored in damaged:
        with stored.changing(), path.open("rb") as file:
            stored.commit(stored.current.but(table=stored.folder.add(file, name)))
        lines.append(f"{name} has replaced the damaged table of “{stored.title}”.")
    if damaged:
        return damaged[-1]
    with registry.creating() as stored:
        lines.append(registry.start(stored, upload.keep(path, name, stored.folder)))
    return stored


def _lacks(stored: StoredWorkspace, digest: str, name: str) -> bool:
    """Whether its table is damaged, and is this file or has been asked for by this name."""
    if stored.manifest is None:
        return False
    table, asked = stored.manifest.table, stored.loaded is not None and stored.loaded.damage
    is_it = table.id == digest or (asked and table.name == name)
    return bool(is_it) and not stored.folder.is_whole(table)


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
