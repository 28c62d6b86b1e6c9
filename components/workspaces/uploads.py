"""Files that are uploaded together. They wait in a folder of their own until all have come."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.file_types import files_in
from ...explain.limits import MAX_FILES
from ...explain.models.files import SortedFiles, mentioned, sort_files
from ...explain.tables.options import TableOptions
from .disk import disk_errors, make_private
from .folder import WorkspaceFolder
from .manifest import StoredFile
from .quota import Quota
from .table_files import column_names

#: After this many seconds without a file, a batch is taken to have been given up.
GIVEN_UP_AFTER = 3600
_MAX_COMPARED, _MOSTLY = 6, 0.6


def scratch_folder(parent: Path, quota: Quota) -> WorkspaceFolder:
    """A folder that is locked until `discard`. If a crash unlocks it, the next start clears it."""
    folder = WorkspaceFolder(parent / f"scratch-{secrets.token_hex(6)}", quota)
    with disk_errors("saved"):
        make_private(folder.directory)
        folder.change_lock.acquire()
    return folder


def discard(folder: WorkspaceFolder) -> None:
    folder.change_lock.release(force=True)
    with suppress(InputError):
        folder.remove()


@dataclass
class Upload:
    folder: WorkspaceFolder
    files: dict[Path, StoredFile] = field(default_factory=dict)
    touched: float = field(default_factory=time.monotonic)

    def sorted(self) -> SortedFiles:
        """Its files and those in its zips, by what they hold."""
        (scratch := self.folder.directory / "unpacked").mkdir()
        named, refused = list[tuple[Path, str]](), {}
        for path, file in self.files.items():
            try:
                named += files_in(path, file.name, scratch)
            except InputError as error:
                refused[file.name] = str(error)
            self.folder.quota.require()
        found = sort_files(named)
        found.refused |= refused
        return found

    def keep(self, path: Path, name: str, folder: WorkspaceFolder) -> StoredFile:
        """Put one of its files into a workspace's folder."""
        if path in self.files:
            return folder.take_over(self.files[path].but(name=name), self.folder)
        with path.open("rb") as file:
            return folder.add(file, name, path.stat().st_size)


class Batches:
    def __init__(self, folder: Path, quota: Quota) -> None:
        self._folder, self._quota = folder, quota
        self._uploads: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def _upload(self, batch: str) -> Upload:
        with self._lock:
            for key, old in list(self._uploads.items()):
                if time.monotonic() - old.touched > GIVEN_UP_AFTER:
                    discard(self._uploads.pop(key).folder)
            if batch not in self._uploads:
                self._uploads[batch] = Upload(scratch_folder(self._folder, self._quota))
            upload = self._uploads[batch]
            upload.touched = time.monotonic()
            return upload

    def add(self, batch: str, stream: IO[bytes], name: str, size: int | None) -> None:
        upload = self._upload(batch)
        if sum(len(other.files) for other in list(self._uploads.values())) >= 2 * MAX_FILES:
            raise InputError("Too many files are being uploaded at once. Try again with fewer.")
        file = upload.folder.add(stream, name, size)
        upload.files.setdefault(upload.folder.path(file), file)

    @contextmanager
    def finishing(self, batch: str) -> Iterator[Upload]:
        upload = self._upload(batch)
        try:
            yield upload
        finally:
            self._uploads.pop(batch, None)
            discard(upload.folder)


def tables_to_open(found: SortedFiles) -> list[tuple[Path, str]]:
    """All of them, with the one that is best fit to be a main table first.

    That is the largest. Beside a model, its columns must be mostly named in the model's files.
    """
    by_size = sorted(found.tables, key=lambda table: -table[0].stat().st_size)
    files = [*found.models, *found.companions]
    if not files or len(found.tables) < 2:
        return by_size

    names = {table: column_names(table[0], TableOptions()) for table in by_size[:_MAX_COMPARED]}
    named = {table: len(mentioned(files, columns)) for table, columns in names.items()}
    chosen = max(names, key=lambda table: min(named[table] / (len(names[table]) or 1), _MOSTLY))
    if named[chosen] == len(names[chosen]):
        # It holds nothing but inputs, so one with further columns may have the target.
        chosen = next((t for t in names if {*names[t]} > {*names[chosen]}), chosen)
    return [chosen, *(table for table in by_size if table != chosen)]
