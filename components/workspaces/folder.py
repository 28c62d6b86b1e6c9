"""One workspace's folder.

Files are written under temporary names and renamed, and the manifest goes last. A crash at any
moment therefore leaves the workspace either as it was or as it was meant to become.
"""

import hashlib
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import require_size, size_limit, size_text
from .manifest import Manifest, StoredFile, parse
from .policy import Policy

MANIFEST = "workspace.json"
#: Something unlisted and younger than this many seconds may be an upload in progress.
ABANDONED_AFTER = 86_400


@dataclass(frozen=True)
class WorkspaceFolder:
    #: It lies in <all owners' folder>/<owner's folder>/workspaces.
    directory: Path
    policy: Policy

    def path(self, file: StoredFile) -> Path:
        return self.directory / "files" / file.id

    def read(self) -> Manifest:
        with _disk("read"):
            return parse((self.directory / MANIFEST).read_bytes())

    def write(self, manifest: Manifest) -> None:
        with self._writing() as temporary:
            temporary.write(manifest.model_dump_json(indent=1).encode())
            _put(temporary, self.directory / MANIFEST)

    def add(self, stream: IO[bytes], name: str, size: int | None = None) -> StoredFile:
        """Copy a stream in, a block at a time. `size` is how long it should be."""
        digest, (room, full) = hashlib.sha256(), self._room()
        with self._writing() as temporary, size_limit(self.policy.file_bytes):
            while block := stream.read(2**20):
                digest.update(block)
                temporary.write(block)
                require_size(temporary.tell())
                if temporary.tell() > room:
                    raise InputError(full)
            if size not in (None, temporary.tell()):
                raise InputError("The upload was cut short. Try it again.")
            file = StoredFile(id=digest.hexdigest(), name=name)
            if not self.is_whole(file):
                _put(temporary, self.path(file))
        return file

    def take_over(self, file: StoredFile, source: "WorkspaceFolder") -> StoredFile:
        """Move a file here from another folder of the same owner's."""
        with _disk("saved"):
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            self.path(file).parent.mkdir(exist_ok=True)
            source.path(file).replace(self.path(file))
        return file

    def is_whole(self, file: StoredFile) -> bool:
        with suppress(OSError), self.path(file).open("rb") as opened_file:
            return hashlib.file_digest(opened_file, "sha256").hexdigest() == file.id
        return False

    def mark_fitted_here(self, file: StoredFile) -> None:
        """Note that a file was made here. No export carries the note, so no import can forge it."""
        with _disk("saved"):
            (self.directory / f"made-{file.id}").touch()

    def is_fitted_here(self, file: StoredFile) -> bool:
        return (self.directory / f"made-{file.id}").exists()

    def _room(self) -> tuple[float, str]:
        """How many more bytes may be stored, and what to say of more."""
        policy, visitor_folder = self.policy, self.directory.parents[1]
        if math.isinf(policy.own_bytes):
            return math.inf, ""
        yours = (
            f"You can keep {size_text(policy.own_bytes)} here. Delete a workspace or a model first."
        )
        everyone = "The server's room for uploads is used up. Tell whoever runs it."
        return min(
            (policy.own_bytes - _bytes_in(visitor_folder), yours),
            (policy.all_bytes - _bytes_in(visitor_folder.parent), everyone),
        )

    def discard(self, file: StoredFile, unless_in: Manifest) -> None:
        if file.id not in unless_in.files:
            with suppress(OSError):
                self.path(file).unlink()

    def remove_abandoned(self, manifest: Manifest) -> None:
        """Remove what a crash left behind."""
        for path in (self.directory / "files").glob("*"):
            with suppress(OSError):
                if path.name not in manifest.files and is_abandoned(path):
                    path.unlink()

    def remove(self) -> None:
        with _disk("deleted"):
            (self.directory / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(self.directory, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[IO[bytes]]:
        with _disk("saved"):
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            (self.directory / "files").mkdir(exist_ok=True)
            temporary = tempfile.NamedTemporaryFile(dir=self.directory / "files", delete=False)  # noqa: SIM115
            try:
                with temporary:
                    yield temporary
            finally:
                Path(temporary.name).unlink(missing_ok=True)


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).stat().st_size
    return total


def is_abandoned(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > ABANDONED_AFTER


def _put(temporary: IO[bytes], target: Path) -> None:
    temporary.flush()
    os.fsync(temporary.fileno())
    temporary.close()
    Path(temporary.name).replace(target)


@contextmanager
def _disk(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The workspace could not be {verb} ({error.strerror or error}). Nothing was changed."
        ) from error
