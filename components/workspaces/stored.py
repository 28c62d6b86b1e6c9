"""An open stored workspace. It takes one change at a time, also from several servers."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ...explain import InputError
from . import further_tables, loading_code
from .disk import locked
from .folder import WorkspaceFolder
from .loaded import LoadedWorkspace
from .loader import WorkspaceLoader
from .manifest import Manifest, parse
from .settings import BoardSettings, checked
from .sources import from_explainers, without_models
from .workspace import Saved

DELETED = "This workspace has been deleted."

log = logging.getLogger(__name__)


class StoredWorkspace:
    def __init__(self, key: str, folder: WorkspaceFolder, trusted: Set[str]) -> None:
        self.key, self.folder, self.loader = key, folder, WorkspaceLoader(folder, trusted)
        self.manifest: Manifest | None = None
        self.loaded: LoadedWorkspace | None = None
        self.workspace = without_models(key, "A damaged workspace")
        #: By id, what there is to say about each further table, once the page has wanted it.
        self.reviews: dict[str, further_tables.TableReview] = {}
        self._reviewed = False
        #: What is being done now, and what the last change had to say.
        self.doing = self.message = ""
        #: This process's halves of the folder's two locks.
        self._changing, self._saving = threading.RLock(), threading.RLock()
        #: The manifest's bytes as they were last seen, and whether `loaded` is from before them.
        self._content: bytes | None = None
        self._stale = False
        self._queueing = threading.Lock()
        self._tasks: deque[Callable[[], object]] = deque()
        self._idle = threading.Event()
        self._idle.set()
        self._tried = False
        #: Also told what is being done, if set.
        self.on_report: Callable[[str], None] | None = None

    @property
    def title(self) -> str:
        return self.workspace.title if self.manifest is None else self.manifest.title

    @property
    def busy(self) -> bool:
        return not self._idle.is_set()

    @property
    def is_open(self) -> bool:
        """Whether `loaded` and `workspace` are of what was last seen to be stored."""
        return self.loaded is not None and not self._stale

    @property
    def observations(self) -> Saved:
        return {} if self.manifest is None else self.manifest.observations

    def save_observations(self, change: Callable[[Saved], Saved]) -> None:
        """Save observations. This does not wait for a change that is under way."""
        self._save(lambda: self.current.but(observations=change(self.observations)))

    @property
    def settings(self) -> BoardSettings:
        return BoardSettings() if self.manifest is None else self.manifest.board

    def save_settings(self, change: Callable[[BoardSettings], BoardSettings]) -> None:
        """Like `save_observations`, this neither waits for a change nor loads anything again."""
        self._save(lambda: self.current.but(board=checked(change(self.settings))))

    @property
    def current(self) -> Manifest:
        if self.manifest is None:
            raise InputError(self.message or DELETED)
        return self.manifest

    def refresh(self) -> None:
        """Take in what another process has stored, and do nothing slower."""
        with self._saving:
            try:
                content = self.folder.content()
                if content is None and self._content is not None:
                    raise InputError(DELETED)
                if content is not None and (content != self._content or self.manifest is None):
                    self._content, before = content, self.manifest
                    self.manifest = parse(content)
                    if before is None or before.setup != self.manifest.setup:
                        self._stale, self._tried = True, False
            except InputError as error:
                self._content = self._content or b""
                self.manifest, self.message = None, str(error)

    @contextmanager
    def changing(self, wait: bool = True) -> Iterator[bool]:
        """Keep every other change out, and start from what is stored now.

        Gives False, and holds nothing, if a change is under way and this is not to `wait`.
        """
        if not self._changing.acquire(blocking=wait):
            yield False
            return
        try:
            with locked(self.folder.change_lock, wait) as held:
                self.refresh()
                yield held
        finally:
            self._changing.release()

    def load(self) -> LoadedWorkspace:
        with self._changing:
            if not self.is_open:
                manifest = self.current
                self._show(self.loader.load(manifest, self.report, is_stored=True))
                self.loader.release(but=manifest)
            assert self.loaded is not None
            return self.loaded

    def load_in_background(self) -> None:
        if not self._tried and not self.is_open and self.manifest is not None:
            self._tried = True
            self._submit(self.load)

    def review_in_background(self) -> None:
        """Fill in `reviews`, after any changes that are under way."""
        due = self.busy or (self.is_open and not self._reviewed)
        if due and self.manifest and (self.manifest.further or self.manifest.removed):
            with self._queueing:
                queued = self._review in self._tasks
            if not queued:
                self._submit(self._review)

    def _review(self) -> None:
        if self.loaded is None or self._reviewed:
            return
        self._reviewed = True
        for table in self.loaded.manifest.further:
            if not table.is_offered:
                self.report(f"Checking {table.name}…")
                self.reviews[table.id] = further_tables.review(self.loaded, self.workspace, table)

    def unload(self) -> bool:
        """Free its memory, unless it is at work. It stays stored, and opens again on demand."""
        if self.busy or not self._changing.acquire(blocking=False):
            return False
        self.loaded, self._tried, self.reviews = None, False, {}
        self.workspace = without_models(self.key, self.title)
        self.loader.forget()
        self._changing.release()
        return True

    def commit(
        self, manifest: Manifest, check: Callable[[LoadedWorkspace], object] = id
    ) -> LoadedWorkspace:
        """Open a manifest and, unless that or `check` raises, make it the workspace.

        The manifest must have been made from `current` in the same block of `changing`.
        """
        before = self.manifest
        try:
            check(loaded := self.loader.load(manifest, self.report))
            self._save(lambda: manifest.replacing(self.manifest))
            self._show(loaded)
        finally:
            files = {**(before.kept_files if before else {}), **manifest.files}
            self.loader.release(but=self.manifest)
            for file in files.values() if self.manifest else ():
                self.folder.discard(file, unless_in=self.current)
        return loaded

    def forget(self, key: str) -> None:
        """Remove one entry of the bin for good."""
        files = [entry.file for entry in self.current.removed if entry.key == key]
        self._save(
            lambda: self.current.but(removed=[e for e in self.current.removed if e.key != key])
        )
        for file in files:
            self.folder.discard(file, unless_in=self.current)

    def binned_files(self) -> list[Path]:
        """Those that `clean_up` would remove now, if everything in the bin were due."""
        with self.changing(wait=False) as held:
            if held and self.folder.deleted_at:
                return list(self.folder.directory.rglob("*"))
            if not held or self.manifest is None:
                return []
            binned = self.manifest.kept_files.keys() - self.manifest.files.keys()
            return [self.folder.path(self.manifest.kept_files[id]) for id in binned]

    def clean_up(self, is_due: Callable[[float], bool]) -> None:
        """Remove what a crash left, and from the bin what `is_due` by the time of its deletion.

        A workspace that is being changed is passed over.
        """
        with self.changing(wait=False) as held:
            if not held or not self._saving.acquire(blocking=False):
                return
            try:
                with locked(self.folder.save_lock, wait=False) as held:
                    if held:
                        self._clean_up(is_due)
            finally:
                self._saving.release()

    def _clean_up(self, is_due: Callable[[float], bool]) -> None:
        self.refresh()
        if self.key.startswith("scratch-"):
            self.folder.remove()
        elif self.manifest is not None:
            kept = tuple(entry for entry in self.manifest.removed if not is_due(entry.at))
            if kept != self.manifest.removed:
                self._save(lambda: self.current.but(removed=kept))
            self.folder.remove_unlisted(self.current)
        elif self.folder.content() is None:
            deleted_at = self.folder.deleted_at
            if deleted_at is None or is_due(deleted_at):
                self.folder.remove()

    def delete(self) -> None:
        """This does not wait for a change that is under way, which then finds nothing to change."""
        with self._saving, locked(self.folder.save_lock):
            self.folder.move_to_bin()
            self.refresh()
        self.close()

    def close(self) -> None:
        with self._queueing:
            self._tasks.clear()
        self._submit(self.loader.release)

    def report(self, text: str) -> None:
        self.doing = text
        if self.on_report:
            self.on_report(text)

    def submit(self, change: Callable[[], object]) -> None:
        """Make a change in the background, after those before it."""

        def task() -> None:
            with self.changing():
                change()

        self._submit(task)

    def _submit(self, task: Callable[[], object]) -> None:
        """What it raises becomes `message`."""
        with self._queueing:
            self._tasks.append(task)
            if not self.busy:
                self._idle.clear()
                self.doing = "Working…"
                threading.Thread(target=self._work, daemon=True).start()

    def wait(self, seconds: float) -> None:
        self._idle.wait(seconds)

    def _work(self) -> None:
        while True:
            with self._queueing:
                if not self._tasks:
                    self._idle.set()
                    return
                task = self._tasks.popleft()
            try:
                with self._changing:
                    task()
            except InputError as error:
                self.message = str(error)
            except Exception as error:
                log.exception("A change to a workspace failed")
                self.message = f"That did not work ({type(error).__name__}). Nothing was changed."

    def _save(self, make: Callable[[], Manifest]) -> None:
        """Store what `make` makes of the manifest as it is stored at this moment."""
        with self._saving, locked(self.folder.save_lock):
            self.refresh()
            if self.manifest is None and self._content is not None:
                raise InputError(self.message or DELETED)
            manifest = make()
            self._content, self.manifest = self.folder.write(manifest), manifest

    def _show(self, loaded: LoadedWorkspace) -> None:
        manifest = loaded.manifest
        if explainers := [model.explainer for model in loaded.models if model.explainer]:
            workspace = from_explainers(explainers, key=self.key, dataset=loaded.dataset)
            names = loaded.column(manifest.name_column)
            files = (manifest.table, *manifest.model_files.values())
            self.workspace = replace(
                further_tables.with_further(workspace, loaded),
                title=manifest.title,
                names=names,
                table=manifest.main_name,
                observation_store=self,
                code=loading_code.loading(loaded),
                files=tuple((file.name, file.id) for file in files),
            )
        else:
            self.workspace = without_models(self.key, manifest.title)
        with self._saving:
            self.loaded, self._reviewed = loaded, False
            self._stale = self.manifest is not None and self.manifest.setup != manifest.setup
