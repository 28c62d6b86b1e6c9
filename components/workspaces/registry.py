"""All the workspaces that a server offers: fixed ones, and those in the user's data folder."""

import hashlib
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import require_file, require_size, size_limit
from ...explain.models import files
from . import archive, changes
from .folder import MANIFEST, WorkspaceFolder, is_abandoned
from .manifest import MAX_MODELS, Manifest, StoredFile
from .policy import Policy
from .stored import StoredWorkspace
from .workspace import Workspace

_LOCAL_POLICY = Policy()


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
            problems = [f"{m.record.file.name}: {m.problem}" for m in loaded.models if m.problem]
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

    def receive(
        self, stream: IO[bytes], name: str, size: int | None, into: str
    ) -> tuple[StoredWorkspace, str]:
        """Take an upload, and say what came of it.

        A table or an exported workspace starts a new workspace. A model joins the one keyed `into`.
        """
        if not self.policy.uploads:
            raise InputError("This server takes no uploads.")
        with size_limit(self.policy.file_bytes):
            require_size(size or 0)
        start = stream.read(256)
        stream = _PrefixedStream(start, stream)  # type: ignore[assignment]
        if not files.looks_like_model(name, start):
            if len(self._stored) >= self.policy.workspaces:
                raise InputError(
                    f"You can keep {len(self._stored)} workspaces here. Delete one first."
                )
            with self._new_stored(f"own-{secrets.token_hex(6)}") as stored:
                return stored, self._start(stored, stored.folder.add(stream, name, size))
        if into not in self._stored:
            raise InputError("A model needs its table. Upload the table first, or both together.")
        stored = self._stored[into]
        with stored.lock:
            stored.load()
            model = changes.add_model(stored, stored.folder.add(stream, name, size))
        facts = model.problem or ", ".join(filter(None, [model.task, model.score])) + "."
        return stored, f"{model.record.label}: {facts}"

    def open_files(
        self,
        table: Path,
        models: Sequence[Path],
        target: str | None,
        *,
        trust: bool,
        fetch: bool,
        report: Callable[[str], None] = lambda text: None,
    ) -> StoredWorkspace:
        """The workspace of files on this machine. The same files give the same workspace again."""
        hashes = []
        for path in (table, *models):
            with _naming_file(path):
                require_file(path)
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        self._trusted.update(hashes[1:] if trust else ())
        key = "own-" + hashlib.sha256(repr((hashes, target)).encode()).hexdigest()[:12]

        def fill(stored: StoredWorkspace) -> None:
            stored.on_report = report
            if stored.manifest is None:
                with _naming_file(table), table.open("rb") as file:
                    self._start(stored, stored.folder.add(file, table.name))
                if target is not None:
                    changes.choose_target(stored, target)
            elif not stored.folder.is_whole(stored.current.table):
                with _naming_file(table), table.open("rb") as file:
                    stored.folder.add(file, table.name)
            for path in models:
                with _naming_file(path), path.open("rb") as file:
                    model = changes.add_model(stored, stored.folder.add(file, path.name), fetch)
                    model = changes.settle(stored, model, fetch)
                    if model.problem and model.need in ("", "target"):
                        raise InputError(model.problem)
                    if model.problem:
                        hint = " Or pass --fetch-libraries." * (model.need == "libraries")
                        report(f"{path}: {model.problem} The page has a button for it.{hint}")
            stored.on_report = None

        if key in self._stored:
            fill(self._stored[key])
        else:
            with self._new_stored(key) as stored:
                fill(stored)
        self._first = [key]
        return self._stored[key]

    def _stored_at(self, key: str) -> StoredWorkspace:
        return StoredWorkspace(key, WorkspaceFolder(self._folder / key, self.policy), self._trusted)

    @contextmanager
    def _new_stored(self, key: str) -> Iterator[StoredWorkspace]:
        """A desk that is listed if the block succeeds, and otherwise leaves no trace."""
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
        manifest = Manifest(title=changes.stem(file.name, "My table"), table=file)
        # The shelf holds each of an archive's files to the limit for one.
        with size_limit(int(min(self.policy.own_bytes, (MAX_MODELS + 1) * self.policy.file_bytes))):
            if archive.is_archive(path):
                manifest = archive.unpack(path, stored.folder)
                stored.folder.discard(file, unless_in=manifest)
        loaded = stored.commit(
            manifest.but(title=changes.unique(manifest.title[:76], self.titles.values()))
        )
        if loaded.reading is None:
            return f"{file.name} needs an answer from you."
        rows, columns = loaded.reading.frame.shape
        problems = [f"{m.record.label}: {m.problem}" for m in loaded.models if m.problem]
        return " ".join([f"{file.name}: {rows:,} rows, {columns:,} columns.", *problems])


class _PrefixedStream:
    """A stream with its first bytes put back."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = start, rest

    def read(self, size: int) -> bytes:
        start, self._start = self._start, b""
        return start or self._rest.read(size)


@contextmanager
def _naming_file(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error}") from error
