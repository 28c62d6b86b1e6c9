"""All the workspaces that a server offers: fixed ones, and those in the user's data folder."""

import hashlib
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import require_file, require_size, size_limit
from ...explain.models.files import SortedFiles
from . import archive, changes, model_changes
from .folder import MANIFEST, WorkspaceFolder, is_abandoned
from .local_files import Answers, add_local_files, model_files, naming_file
from .manifest import MAX_MODELS, Manifest, StoredFile
from .naming import stem, unique
from .policy import Policy
from .stored import StoredWorkspace
from .uploads import Batches, Upload, tables_to_open
from .workspace import Workspace

_LOCAL_POLICY, _NO_ANSWERS = Policy(), Answers()


class WorkspaceRegistry(Mapping[str, Workspace]):
    """Workspaces by key. The first is the one that a bare address opens."""

    def __init__(
        self, fixed: Sequence[Workspace], folder: Path, policy: Policy = _LOCAL_POLICY
    ) -> None:
        self.folder, self.policy = folder.absolute(), policy
        self._fixed = {workspace.key: workspace for workspace in fixed}
        self._folder = self.folder / "workspaces"
        self._stored: dict[str, StoredWorkspace] = {}
        self._first: list[str] = []
        self._batches = Batches(self._folder, policy)
        #: The files, by hash, that this run was told to trust. Nothing stored can add to them.
        self._trusted: set[str] = set()
        for path in sorted(self._folder.glob("own-*")):
            if (path / MANIFEST).exists():
                self._stored[path.name] = self._stored_at(path.name)
                self._stored[path.name].read_manifest()
            elif is_abandoned(path):
                shutil.rmtree(path, ignore_errors=True)

    def __getitem__(self, key: str) -> Workspace:
        return self._fixed[key] if key in self._fixed else self._stored[key].workspace

    def __iter__(self) -> Iterator[str]:
        first = [key for key in self._first if key in self._stored]
        return iter(dict.fromkeys([*first, *self._fixed, *list(self._stored)]))

    def __len__(self) -> int:
        return len(self._fixed) + len(self._stored)

    def stored(self, key: str) -> StoredWorkspace | None:
        return self._stored.get(key)

    @property
    def titles(self) -> dict[str, str]:
        return {key: (self.stored(key) or self[key]).title for key in self}

    def shared_workspaces(self) -> list[Workspace]:
        """What others may look at: the files that this run was started on, and the fixed ones."""
        shown = []
        for stored in map(self._stored.__getitem__, self._first):
            loaded = stored.load()
            problems = [
                f"{m.record.file.name}: {m.problem}" for m in loaded.models if not m.explainer
            ]
            if problems or not stored.workspace.models:
                raise InputError(
                    " ".join(
                        problems or ["Visitors get this table read-only, so it needs a --model."]
                    )
                    + " Start Whyboard for yourself on the same files first, and settle that there."
                )
            named = dict(stored.observations)
            shown.append(replace(stored.workspace, observation_store=None, observations=named))
        return [*shown, *self._fixed.values()]

    def delete(self, stored: StoredWorkspace) -> None:
        stored.delete()
        self._stored.pop(stored.key, None)

    def stage(self, stream: IO[bytes], name: str, size: int | None, batch: str) -> None:
        """Keep one of several files that are uploaded together, until the last has come."""
        if not self.policy.uploads:
            raise InputError("This server takes no uploads.")
        with size_limit(self.policy.file_bytes):
            require_size(size or 0)
        self._batches.add(batch, stream, name, size)

    def receive(
        self, stream: IO[bytes], name: str, size: int | None, into: str, batch: str = ""
    ) -> tuple[StoredWorkspace, str]:
        """Take an upload with the rest of its batch, and say in lines what came of each file.

        A table or an exported workspace starts a new workspace. Models and their companions join
        that one, or else the one keyed `into`.
        """
        batch = batch or secrets.token_hex(8)
        with self._batches.finishing(batch) as upload, size_limit(self.policy.file_bytes):
            self.stage(stream, name, size, batch)
            found, lines, stored = upload.sorted(), list[str](), None
            parts, refused = [*found.models, *found.companions], found.refused
            for path, table in tables_to_open(found):
                try:
                    stored = self._from_table(upload, path, table, lines)
                except InputError as error:
                    refused[table] = str(error)
            target = stored if found.tables else self._stored.get(into)
            if parts and target is None:
                refused |= dict.fromkeys(
                    (file.name for file in parts), self._no_workspace(into, found)
                )
            elif parts and target is not None:
                with target.lock:
                    target.load()
                    files = [upload.keep(file.path, file.name, target.folder) for file in parts]
                    refused |= model_changes.add_files(target, files)
                added = [file for file in files if file.name not in refused]
                lines += _outcomes(target, added)
                stored = target if added else stored
        refusals = [f"{name} was not added. {reason}" for name, reason in refused.items()]
        if stored is None:
            raise InputError(
                refused[name]
                if [*refused] == [name]
                else "\n".join(refusals) or "It holds no files."
            )
        return stored, "\n".join([*lines, *refusals])

    def _from_table(
        self, upload: Upload, path: Path, name: str, lines: list[str]
    ) -> StoredWorkspace:
        if len(self._stored) >= self.policy.workspaces:
            raise InputError(f"You can keep {len(self._stored)} workspaces here. Delete one first.")
        with self._new_stored(f"own-{secrets.token_hex(6)}") as stored:
            lines.append(self._start(stored, upload.keep(path, name, stored.folder)))
        return stored

    def _no_workspace(self, into: str, found: SortedFiles) -> str:
        if into in self._fixed and not found.tables:
            return (
                f"“{self._fixed[into].title}” cannot be changed, and a model needs its table. "
                "Upload the table first, or both together."
            )
        return "A model needs its table. Upload the table first, or both together."

    def open_files(
        self,
        table: Path,
        models: Sequence[Path],
        target: str | None,
        *,
        trust: bool,
        fetch: bool,
        report: Callable[[str], None] = lambda text: None,
        answers: Answers = _NO_ANSWERS,
    ) -> StoredWorkspace:
        """The workspace of files on this machine. The same files give the same workspace again."""
        with tempfile.TemporaryDirectory() as scratch:
            with naming_file(table):
                require_file(table)
            files = model_files(models, Path(scratch), report)
            hashes = [_sha256(path) for path in (table, *(file.path for file in files))]
            self._trusted.update(hashes[1:] if trust else ())
            given = (hashes, target, answers) if answers != _NO_ANSWERS else (hashes, target)
            key = "own-" + hashlib.sha256(repr(given).encode()).hexdigest()[:12]
            with (
                nullcontext(self._stored[key])
                if key in self._stored
                else self._new_stored(key) as stored
            ):
                stored.on_report = report
                if stored.manifest is None:
                    with naming_file(table), table.open("rb") as file:
                        self._start(stored, stored.folder.add(file, table.name))
                    if target is not None:
                        changes.choose_target(stored, target)
                elif not stored.folder.is_whole(stored.current.table):
                    with naming_file(table), table.open("rb") as file:
                        stored.folder.add(file, table.name)
                add_local_files(stored, files, fetch, answers)
                stored.on_report = None
        self._first = [key]
        return stored

    def _stored_at(self, key: str) -> StoredWorkspace:
        return StoredWorkspace(key, WorkspaceFolder(self._folder / key, self.policy), self._trusted)

    @contextmanager
    def _new_stored(self, key: str) -> Iterator[StoredWorkspace]:
        """A workspace that is listed if the block succeeds, and otherwise leaves no trace."""
        stored = self._stored_at(key)
        try:
            yield stored
        except BaseException:
            stored.loader.release()
            with suppress(InputError):
                stored.folder.remove()
            raise
        self._stored[key] = stored

    def _start(self, stored: StoredWorkspace, file: StoredFile) -> str:
        path = stored.folder.path(file)
        manifest = Manifest(title=stem(file.name, "My table"), table=file)
        # The folder holds each of an archive's files to the limit for one.
        with size_limit(int(min(self.policy.own_bytes, (MAX_MODELS + 1) * self.policy.file_bytes))):
            if archive.is_archive(path):
                manifest = archive.unpack(path, stored.folder)
                stored.folder.discard(file, unless_in=manifest)
        loaded = stored.commit(
            manifest.but(title=unique(manifest.title[:76], self.titles.values()))
        )
        if loaded.reading is None:
            return f"{file.name} needs an answer from you."
        rows, columns = loaded.reading.frame.shape
        problems = [f"{m.record.label}: {m.problem}" for m in loaded.models if m.problem]
        return " ".join([f"{file.name}: {rows:,} rows, {columns:,} columns.", *problems])


def _outcomes(stored: StoredWorkspace, files: Sequence[StoredFile]) -> Iterator[str]:
    """What became of the models in these files or, if they are companions, of all models."""
    loaded, ids = stored.load(), {file.id for file in files}
    if companions := [file.name for file in loaded.manifest.companions if file.id in ids]:
        yield f"Kept for the models: {', '.join(companions)}."
    for model in loaded.models:
        if companions or model.record.file.id in ids:
            facts = model.problem or ", ".join(filter(None, [model.task, model.score])) + "."
            yield f"{model.record.label}: {facts}"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
