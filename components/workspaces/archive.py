"""A workspace as one file: a zip of its manifest and its files."""

import tempfile
import zipfile
from pathlib import Path
from typing import IO

from ...explain import InputError
from ...explain.limits import open_zip
from .folder import MANIFEST, WorkspaceFolder
from .manifest import Manifest, parse

SUFFIX = ".whyboard"
_MAX_MANIFEST_BYTES = 2**24


def export(folder: WorkspaceFolder, manifest: Manifest) -> IO[bytes]:
    """A temporary file, at its start, that goes away when it is closed."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for stored in manifest.files.values():
            archive.write(folder.path(stored), f"files/{stored.id}")
    file.seek(0)
    return file


def is_archive(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with open_zip(path) as archive:
        return MANIFEST in archive.namelist()


def unpack(path: Path, folder: WorkspaceFolder) -> Manifest:
    """Put an archive's files in a folder. Their hashes name them, never the archive."""
    with open_zip(path) as archive:
        try:
            with archive.open(MANIFEST) as member:
                manifest = parse(member.read(_MAX_MANIFEST_BYTES))
            for stored in manifest.files.values():
                with archive.open(f"files/{stored.id}") as member:
                    if folder.add(member, stored.name).id != stored.id:
                        raise zipfile.BadZipFile(f"{stored.name} has been altered")
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The workspace file is damaged ({error}). Export it again."
            ) from error
    return manifest
