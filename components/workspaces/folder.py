"""One workspace's folder.

Files are written under temporary names and renamed, and the manifest goes last. A crash at any
moment therefore leaves the workspace either as it was or as it was meant to become. Deleting it
only renames the manifest, until its time in the bin is over.
"""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import require_size, size_limit, size_text
from .disk import disk_errors, file_lock, make_private, put, writing
from .manifest import Manifest, StoredFile, parse
from .quota import Quota

MANIFEST, DELETED = "workspace.json", "deleted.json"
MAX_MANIFEST_BYTES = 2**24
#: A manifest up to this size is saved even where there is no room, so that things can be removed.
_SMALL_MANIFEST_BYTES = 2**16
_BLOCK = 2**23


class WorkspaceFolder:
    def __init__(self, directory: Path, quota: Quota) -> None:
        self.directory, self.quota, self.policy = directory, quota, quota.policy
        #: Held for a whole change, and for the moment of saving.
        self.change_lock = file_lock(directory / "change.lock")
        self.save_lock = file_lock(directory / "save.lock")

    def path(self, file: StoredFile) -> Path:
        return self.directory / "files" / file.id

    def content(self) -> bytes | None:
        """The manifest as it is stored at this moment, if there is one."""
        with disk_errors("read"), suppress(FileNotFoundError):
            return (self.directory / MANIFEST).read_bytes()
        return None

    def write(self, manifest: Manifest) -> bytes:
        content = manifest.model_dump_json(indent=1).encode()
        if len(content) > MAX_MANIFEST_BYTES:
            limit = size_text(MAX_MANIFEST_BYTES)
            raise InputError(f"A workspace's settings and observations may take {limit}.")
        if (growth := len(content) - max(len(self.content() or b""), _SMALL_MANIFEST_BYTES)) > 0:
            self.quota.require(growth)
        with writing(self.directory / "files") as temporary:
            temporary.write(content)
            put(temporary, self.directory / MANIFEST)
        return content

    def add(self, stream: IO[bytes], name: str, size: int | None = None) -> StoredFile:
        """Copy a stream in, a block at a time. `size` is how long it should be."""
        digest = hashlib.sha256()
        with writing(self.directory / "files") as temporary, size_limit(self.policy.file_bytes):
            while block := stream.read(_BLOCK):
                digest.update(block)
                temporary.write(block)
                temporary.flush()
                require_size(temporary.tell())
                # With what is still to come, so that no bin is emptied for a file that cannot fit.
                self.quota.require(max((size or 0) - temporary.tell(), 0))
            if size not in (None, temporary.tell()):
                raise InputError("The upload was cut short. Try it again.")
            file = StoredFile(id=digest.hexdigest(), name=name)
            if not self.is_whole(file):
                put(temporary, self.path(file))
        return file

    def take_over(self, file: StoredFile, source: "WorkspaceFolder") -> StoredFile:
        """Move a file here from another folder of the same owner's."""
        with disk_errors("saved"):
            make_private(self.path(file).parent)
            source.path(file).replace(self.path(file))
        return file

    def is_whole(self, file: StoredFile) -> bool:
        with suppress(OSError):
            return sha256(self.path(file)) == file.id
        return False

    def mark_fitted_here(self, file: StoredFile) -> None:
        """Note that a file was made here. No export carries the note, so no import can forge it."""
        with disk_errors("saved"):
            (self.directory / f"made-{file.id}").touch()

    def is_fitted_here(self, file: StoredFile) -> bool:
        return (self.directory / f"made-{file.id}").exists()

    def discard(self, file: StoredFile, unless_in: Manifest) -> None:
        if file.id not in unless_in.kept_files:
            with suppress(OSError):
                self.path(file).unlink()

    def remove_unlisted(self, manifest: Manifest) -> None:
        """Remove what a crash left behind. Both locks must be held."""
        for path in (self.directory / "files").glob("*"):
            if path.name not in manifest.kept_files:
                with suppress(OSError):
                    path.unlink()

    def move_to_bin(self) -> None:
        with disk_errors("deleted"), suppress(FileNotFoundError):
            (self.directory / MANIFEST).replace(self.directory / DELETED).touch()

    def restore(self) -> None:
        with disk_errors("brought back"):
            (self.directory / DELETED).replace(self.directory / MANIFEST)

    @property
    def deleted_at(self) -> float | None:
        with suppress(OSError):
            return (self.directory / DELETED).stat().st_mtime
        return None

    def deleted_title(self) -> str:
        with suppress(OSError, InputError):
            return parse((self.directory / DELETED).read_bytes()).title
        return "A damaged workspace"

    def remove(self) -> None:
        with disk_errors("deleted"):
            for name in MANIFEST, DELETED:
                (self.directory / name).unlink(missing_ok=True)
        shutil.rmtree(self.directory, ignore_errors=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
