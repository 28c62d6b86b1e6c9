"""An open stored workspace, which takes one change at a time."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Set
from dataclasses import replace

from ...explain import InputError
from . import loading_code
from .folder import WorkspaceFolder
from .loaded import LoadedWorkspace
from .loader import WorkspaceLoader
from .manifest import Manifest
from .workspace import Saved, from_explainers, without_models

log = logging.getLogger(__name__)


class StoredWorkspace:
    def __init__(self, key: str, folder: WorkspaceFolder, trusted: Set[str]) -> None:
        self.key, self.folder, self.loader = key, folder, WorkspaceLoader(folder, trusted)
        self.manifest: Manifest | None = None
        self.loaded: LoadedWorkspace | None = None
        self.workspace = without_models(key, "A damaged workspace")
        #: What is being done now, and what the last change had to say.
        self.doing = self.message = ""
        #: Held for a whole change, and for the moment of saving.
        self.lock, self._saving = threading.RLock(), threading.Lock()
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
    def observations(self) -> Saved:
        return {} if self.manifest is None else self.manifest.observations

    def save_observations(self, change: Callable[[Saved], Saved]) -> None:
        """Save observations. This does not wait for a change that is under way."""
        with self._saving:
            self._save(self.current.but(observations=change(self.observations)))

    @property
    def current(self) -> Manifest:
        if self.manifest is None:
            raise InputError(self.message or "This workspace has been deleted.")
        return self.manifest

    def read_manifest(self) -> None:
        """Read the manifest, and nothing slower."""
        try:
            self.manifest = self.folder.read()
        except InputError as error:
            self.message = str(error)

    def load(self) -> LoadedWorkspace:
        with self.lock:
            if self.loaded is None:
                self.folder.remove_abandoned(self.current)
                self._show(self.loader.load(self.current, self.report))
            assert self.loaded is not None
            return self.loaded

    def load_in_background(self) -> None:
        if not self._tried and self.loaded is None and self.manifest is not None:
            self._tried = True
            self.submit(self.load)

    def unload(self) -> bool:
        """Free its memory, unless it is at work. It stays stored, and opens again on demand."""
        if self.busy or not self.lock.acquire(blocking=False):
            return False
        self.loaded, self._tried = None, False
        self.workspace = without_models(self.key, self.title)
        self.loader.forget()
        self.lock.release()
        return True

    def commit(
        self, manifest: Manifest, check: Callable[[LoadedWorkspace], object] = id
    ) -> LoadedWorkspace:
        """Open a manifest and, unless that or `check` raises, make it the workspace."""
        with self.lock:
            before = self.manifest
            try:
                check(loaded := self.loader.load(manifest, self.report))
                with self._saving:
                    kept = manifest.observations if before is None else self.observations
                    self._save(manifest.but(observations=kept))
                self._show(loaded)
            finally:
                files = {**(before.files if before else {}), **manifest.files}
                self.loader.release(but=self.manifest)
                for file in files.values() if self.manifest else ():
                    self.folder.discard(file, unless_in=self.current)
            return loaded

    def delete(self) -> None:
        with self._saving:
            self.folder.remove()
            self._tasks.clear()
            self.manifest, self.message = None, "This workspace has been deleted."
        self.submit(self.loader.release)

    def report(self, text: str) -> None:
        self.doing = text
        if self.on_report:
            self.on_report(text)

    def submit(self, task: Callable[[], object]) -> None:
        """Run a task in the background, after those before it. What it raises becomes `message`."""
        with self._saving:
            self._tasks.append(task)
            if not self.busy:
                self._idle.clear()
                self.doing = "Working…"
                threading.Thread(target=self._work, daemon=True).start()

    def wait(self, seconds: float) -> None:
        self._idle.wait(seconds)

    def _work(self) -> None:
        while True:
            with self._saving:
                if not self._tasks:
                    self._idle.set()
                    return
                task = self._tasks.popleft()
            try:
                with self.lock:
                    task()
            except InputError as error:
                self.message = str(error)
            except Exception as error:
                log.exception("A change to a workspace failed")
                self.message = f"That did not work ({type(error).__name__}). Nothing was changed."

    def _save(self, manifest: Manifest) -> None:
        if self.manifest is None and self.loaded is not None:
            raise InputError("This workspace has been deleted.")
        self.folder.write(manifest)
        self.manifest = manifest

    def _show(self, loaded: LoadedWorkspace) -> None:
        manifest = loaded.manifest
        if explainers := [model.explainer for model in loaded.models if model.explainer]:
            workspace = from_explainers(explainers, key=self.key, dataset=loaded.dataset)
            names = loaded.column(manifest.name_column)
            self.workspace = replace(
                workspace,
                title=manifest.title,
                names=names,
                observation_store=self,
                code=loading_code.loading(loaded),
                files=tuple((file.name, file.id) for file in manifest.files.values()),
            )
        else:
            self.workspace = without_models(self.key, manifest.title)
        self.loaded = loaded
