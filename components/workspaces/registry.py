"""All the workspaces that one owner sees: fixed ones, and those in the owner's folder."""

import math
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from ...explain import InputError
from ...explain.limits import size_limit
from . import archive
from .disk import disk_errors, file_lock, locked
from .folder import MANIFEST, WorkspaceFolder
from .manifest import MAX_MODELS, MAX_TABLES, Manifest, StoredFile, is_expired
from .naming import stem, unique
from .observation_file import ObservationFile
from .policy import Policy
from .quota import Quota
from .stored import StoredWorkspace
from .uploads import Batches
from .workspace import Workspace

_LOCAL_POLICY = Policy()


class WorkspaceRegistry(Mapping[str, Workspace]):
    """Workspaces by key. The first is the one that a bare address opens."""

    def __init__(
        self,
        fixed: Sequence[Workspace],
        folder: Path,
        policy: Policy = _LOCAL_POLICY,
        address: str = "",
    ) -> None:
        self.folder, self.policy = folder.absolute(), policy
        self.fixed = {workspace.key: workspace for workspace in fixed}
        self.quota = Quota(self.folder, policy, address, self.empty_bin, self._binned_files)
        self.workspaces_folder = self.folder / "workspaces"
        self.batches = Batches(self.workspaces_folder, self.quota)
        #: The key of the stored workspace that a bare address opens, if any.
        self.first = ""
        #: The files, by hash, that this run was told to trust. Nothing stored can add to them.
        self.trusted: set[str] = set()
        self._stored: dict[str, StoredWorkspace] = {}
        self._being_made: set[str] = set()
        self._lock = threading.Lock()
        for key in self._keys():
            with suppress(InputError):
                self._at(key).clean_up(is_expired)
        self.refresh()

    def __getitem__(self, key: str) -> Workspace:
        return self.fixed[key] if key in self.fixed else self._stored[key].workspace

    def __iter__(self) -> Iterator[str]:
        stored = self._stored
        return iter(dict.fromkeys([*{self.first} & stored.keys(), *self.fixed, *stored]))

    def __len__(self) -> int:
        return len(self.fixed) + len(self._stored)

    @property
    def observations(self) -> ObservationFile:
        defaults = {key: workspace.default_settings for key, workspace in self.fixed.items()}
        return ObservationFile(self.quota, defaults)

    def stored(self, key: str) -> StoredWorkspace | None:
        return self._stored.get(key)

    @property
    def all_stored(self) -> list[StoredWorkspace]:
        return list(self._stored.values())

    @property
    def titles(self) -> dict[str, str]:
        known: dict[str, Workspace | StoredWorkspace] = {**self.fixed, **self._stored}
        return {key: known[key].title for key in self if key in known}

    def refresh(self) -> None:
        """Take in the workspaces that other processes have made, changed or deleted."""
        with self._lock:
            keys = [path.parent.name for path in self.workspaces_folder.glob(f"own-*/{MANIFEST}")]
            keys = [key for key in sorted(keys) if key not in self._being_made]
            before = self._stored
            kept = {key: stored for key, stored in before.items() if key in keys}
            now = kept | {key: self._at(key) for key in keys if key not in kept}
            for stored in (before | now).values():
                stored.refresh()
            self._stored = now
        for key in before.keys() - kept.keys():
            before[key].close()

    def delete(self, stored: StoredWorkspace) -> None:
        stored.delete()
        self.refresh()

    def deleted(self) -> dict[str, str]:
        """The titles of the workspaces in the bin by key, the last deleted first."""
        folders = (
            WorkspaceFolder(self.workspaces_folder / key, self.quota) for key in self._keys()
        )
        times = {folder: at for folder in folders if (at := folder.deleted_at)}
        order = sorted(times, key=times.__getitem__, reverse=True)
        for folder in (folder for folder in order if is_expired(times[folder])):
            self._at(folder.directory.name).clean_up(is_expired)
        return {f.directory.name: f.deleted_title() for f in order if not is_expired(times[f])}

    def restore(self, key: str) -> None:
        if key not in self.deleted() and key not in self:
            raise InputError("That workspace is no longer in the bin.")
        folder = self._at(key).folder
        if key not in self:
            with self._room_for_another(), locked(folder.save_lock):
                folder.restore()
        self.refresh()

    def empty_bin(self) -> None:
        """Remove for good the deleted workspaces, and what was removed from others."""
        for key in self._keys():
            self._at(key).clean_up(lambda at: True)

    def _binned_files(self) -> set[Path]:
        return {path for key in self._keys() for path in self._at(key).binned_files()}

    @contextmanager
    def creating(self, key: str = "") -> Iterator[StoredWorkspace]:
        """A workspace to `start`, unless another process has just done so under this key.

        It is listed if the block succeeds, and otherwise leaves no trace.
        """
        stored = self._at(key := key or _new_key())
        if stored.folder.deleted_at:
            # The same files were opened and deleted before. That workspace stays in the bin.
            with disk_errors("saved"):
                stored.folder.directory.rename(self.workspaces_folder / _new_key())
        with self._room_for_another(), stored.changing():
            is_new = stored.folder.content() is None
            self._being_made.add(key)
            try:
                yield stored
                with self._lock:
                    self._stored = self._stored | {key: stored}
            except BaseException:
                stored.loader.release()
                if is_new:
                    with suppress(InputError):
                        stored.folder.remove()
                raise
            finally:
                self._being_made.discard(key)

    def start(self, stored: StoredWorkspace, file: StoredFile) -> str:
        """Fill a new workspace from a table or an export in its folder, and say what came of it."""
        path = stored.folder.path(file)
        manifest = Manifest(title=stem(file.name, "My table"), table=file)
        # The folder holds each of an archive's files to the limit for one.
        most = (MAX_MODELS + MAX_TABLES) * self.policy.file_bytes
        with size_limit(int(min(self.policy.own_bytes, most))):
            if archive.is_archive(path):
                manifest = archive.unpack(path, stored.folder)
                stored.folder.discard(file, unless_in=manifest)
        taken = self.titles.values() if stored.key in self._being_made else ()
        loaded = stored.commit(manifest.but(title=unique(manifest.title[:76], taken)))
        if loaded.reading is None:
            return loaded.damage or f"{file.name} needs an answer from you."
        rows, columns = loaded.reading.frame.shape
        problems = [f"{m.record.label}: {m.problem}" for m in loaded.models if m.problem]
        return " ".join([f"{file.name}: {rows:,} rows, {columns:,} columns.", *problems])

    @contextmanager
    def _room_for_another(self) -> Iterator[None]:
        """Under a cap, one is added at a time, so that several cannot pass it together."""
        capped = math.isfinite(self.policy.workspaces)
        with locked(file_lock(self.folder / "workspaces.lock")) if capped else nullcontext():
            self.refresh()
            if (count := len(self._stored)) >= self.policy.workspaces:
                raise InputError(f"You can keep {count} workspaces here. Delete one first.")
            yield

    def _keys(self) -> list[str]:
        """Those of all folders: of workspaces, of deleted ones, and of uploads."""
        paths = (self.workspaces_folder.glob(f"{kind}-*") for kind in ("own", "scratch"))
        return [path.name for found in paths for path in found]

    def _at(self, key: str) -> StoredWorkspace:
        folder = WorkspaceFolder(self.workspaces_folder / key, self.quota)
        return StoredWorkspace(key, folder, self.trusted)


def _new_key() -> str:
    return f"own-{secrets.token_hex(6)}"
