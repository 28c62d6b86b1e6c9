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
from ...explain.limits import at_most, require_file, require_size
from ...explain.models import files
from . import archive, changes
from .folder import MANIFEST, Shelf, is_abandoned
from .manifest import MOST_MODELS, Manifest, StoredFile
from .policy import Rules
from .stored import Desk
from .workspace import Workspace

_OWN = Rules()


class Home(Mapping[str, Workspace]):
    """Workspaces by key. The first is the one that a bare address opens."""

    def __init__(self, fixed: Sequence[Workspace], folder: Path, rules: Rules = _OWN) -> None:
        self.folder, self.rules = folder.absolute(), rules
        self._fixed = {workspace.key: workspace for workspace in fixed}
        self._folder = self.folder / "workspaces"
        self._desks: dict[str, Desk] = {}
        self._first: list[str] = []
        #: The files, by hash, that this run was told to trust. Nothing stored can add to them.
        self._trusted: set[str] = set()
        for path in sorted(self._folder.glob("own-*")):
            if (path / MANIFEST).exists():
                self._desks[path.name] = self._desk_at(path.name)
                self._desks[path.name].look()
            elif is_abandoned(path):
                shutil.rmtree(path, ignore_errors=True)

    def __getitem__(self, key: str) -> Workspace:
        return self._fixed[key] if key in self._fixed else self._desks[key].workspace

    def __iter__(self) -> Iterator[str]:
        first = [key for key in self._first if key in self._desks]
        return iter(dict.fromkeys([*first, *self._fixed, *list(self._desks)]))

    def __len__(self) -> int:
        return len(self._fixed) + len(self._desks)

    def desk(self, key: str) -> Desk | None:
        return self._desks.get(key)

    @property
    def titles(self) -> dict[str, str]:
        return {key: (self.desk(key) or self[key]).title for key in self}

    def on_show(self) -> list[Workspace]:
        """What others may look at: the files that this run was started on, and the fixed ones."""
        shown = []
        for desk in map(self._desks.__getitem__, self._first):
            opened = desk.open()
            problems = [f"{m.stored.file.name}: {m.problem}" for m in opened.models if m.problem]
            if problems or not desk.workspace.models:
                raise InputError(
                    " ".join(
                        problems or ["Visitors get this table read-only, so it needs a --model."]
                    )
                    + " Start Whyboard for yourself on the same files first, and settle that there."
                )
            named = dict(desk.observations)
            shown.append(replace(desk.workspace, keeper=None, observations=named))
        return [*shown, *self._fixed.values()]

    def delete(self, desk: Desk) -> None:
        desk.delete()
        self._desks.pop(desk.key, None)

    def receive(
        self, stream: IO[bytes], name: str, size: int | None, into: str
    ) -> tuple[Desk, str]:
        """Take an upload, and say what came of it.

        A table or an exported workspace starts a new workspace. A model joins the one keyed `into`.
        """
        if not self.rules.uploads:
            raise InputError("This server takes no uploads.")
        with at_most(self.rules.file_bytes):
            require_size(size or 0)
        start = stream.read(256)
        stream = _Rejoined(start, stream)  # type: ignore[assignment]
        if not files.looks_like_model(name, start):
            if len(self._desks) >= self.rules.workspaces:
                raise InputError(
                    f"You can keep {len(self._desks)} workspaces here. Delete one first."
                )
            with self._new_desk(f"own-{secrets.token_hex(6)}") as desk:
                return desk, self._start(desk, desk.shelf.add(stream, name, size))
        if into not in self._desks:
            raise InputError("A model needs its table. Upload the table first, or both together.")
        desk = self._desks[into]
        with desk.lock:
            desk.open()
            model = changes.add_model(desk, desk.shelf.add(stream, name, size))
        facts = model.problem or ", ".join(filter(None, [model.task, model.score])) + "."
        return desk, f"{model.stored.label}: {facts}"

    def open_files(
        self,
        table: Path,
        models: Sequence[Path],
        target: str | None,
        *,
        trust: bool,
        fetch: bool,
        report: Callable[[str], None] = lambda text: None,
    ) -> Desk:
        """The workspace of files on this machine. The same files give the same workspace again."""
        hashes = []
        for path in (table, *models):
            with _about(path):
                require_file(path)
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        self._trusted.update(hashes[1:] if trust else ())
        key = "own-" + hashlib.sha256(repr((hashes, target)).encode()).hexdigest()[:12]

        def fill(desk: Desk) -> None:
            desk.on_report = report
            if desk.manifest is None:
                with _about(table), table.open("rb") as file:
                    self._start(desk, desk.shelf.add(file, table.name))
                if target is not None:
                    changes.choose_target(desk, target)
            elif not desk.shelf.is_whole(desk.current.table):
                with _about(table), table.open("rb") as file:
                    desk.shelf.add(file, table.name)
            for path in models:
                with _about(path), path.open("rb") as file:
                    model = changes.add_model(desk, desk.shelf.add(file, path.name), fetch)
                    model = changes.settle(desk, model, fetch)
                    if model.problem and model.need in ("", "target"):
                        raise InputError(model.problem)
                    if model.problem:
                        hint = " Or pass --fetch-libraries." * (model.need == "libraries")
                        report(f"{path}: {model.problem} The page has a button for it.{hint}")
            desk.on_report = None

        if key in self._desks:
            fill(self._desks[key])
        else:
            with self._new_desk(key) as desk:
                fill(desk)
        self._first = [key]
        return self._desks[key]

    def _desk_at(self, key: str) -> Desk:
        return Desk(key, Shelf(self._folder / key, self.rules), self._trusted)

    @contextmanager
    def _new_desk(self, key: str) -> Iterator[Desk]:
        """A desk that is listed if the block succeeds, and otherwise leaves no trace."""
        desk = self._desk_at(key)
        try:
            yield desk
        except BaseException:
            desk.opener.release()
            with suppress(InputError):
                desk.shelf.remove()
            raise
        self._desks[key] = desk

    def _start(self, desk: Desk, file: StoredFile) -> str:
        path = desk.shelf.path(file)
        manifest = Manifest(title=changes.stem(file.name, "My table"), table=file)
        # The shelf holds each of an archive's files to the limit for one.
        with at_most(int(min(self.rules.own_bytes, (MOST_MODELS + 1) * self.rules.file_bytes))):
            if archive.is_archive(path):
                manifest = archive.unpack(path, desk.shelf)
                desk.shelf.discard(file, unless_in=manifest)
        opened = desk.commit(
            manifest.but(title=changes.unique(manifest.title[:76], self.titles.values()))
        )
        if opened.reading is None:
            return f"{file.name} needs an answer from you."
        rows, columns = opened.reading.frame.shape
        problems = [f"{m.stored.label}: {m.problem}" for m in opened.models if m.problem]
        return " ".join([f"{file.name}: {rows:,} rows, {columns:,} columns.", *problems])


class _Rejoined:
    """A stream with its first bytes put back."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = start, rest

    def read(self, size: int) -> bytes:
        start, self._start = self._start, b""
        return start or self._rest.read(size)


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error}") from error
