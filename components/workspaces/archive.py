"""A workspace as one file: a zip of its manifest and its files."""

import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import open_zip
from .folder import MANIFEST, MAX_MANIFEST_BYTES, WorkspaceFolder
from .manifest import Manifest, parse

SUFFIX = ".whyboard"


def export(folder: WorkspaceFolder, manifest: Manifest) -> IO[bytes]:
    """A temporary file, at its start, that goes away when it is closed.

    A damaged file is left out. Its settings stay, so uploading it later makes the import whole.
    """
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1, exclude={"removed"}))
        for stored in filter(folder.is_whole, manifest.files.values()):
            archive.write(folder.path(stored), f"files/{stored.id}")
    file.seek(0)
    return file


def is_archive(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with open_zip(path) as archive:
        return MANIFEST in archive.namelist()


def unpack(path: Path, folder: WorkspaceFolder) -> Manifest:
    """Put an archive's sound files in a folder. Their hashes name them, never the archive."""
    with open_zip(path) as archive:
        try:
            with archive.open(MANIFEST) as member:
                manifest = parse(member.read(MAX_MANIFEST_BYTES)).replacing(None)
            for stored in manifest.files.values():
                with (
                    suppress(KeyError, zipfile.BadZipFile, zlib.error),
                    archive.open(f"files/{stored.id}") as member,
                ):
                    folder.discard(folder.add(member, stored.name), unless_in=manifest)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The workspace file is damaged ({error}). Export it again."
            ) from error
    return manifest
