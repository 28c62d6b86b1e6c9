"""Files that people bring by mistake, and archives of several files."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from .errors import InputError
from .limits import MAX_FILES, open_zip, size_limit

_SIGNATURES = {
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|\s*<svg",
    "a PDF document": rb"%PDF-",
    "a web page": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)",
    "a notebook": rb'\{\s*"cells"',
    "a program's source": rb"#!/|(import [\w.]+( as \w+)?|from [\w.]+ import .*)\r?\n",
    "an HDF5 file, such as a Keras model": rb"\x89HDF",
    "a database": rb"SQLite format",
}
_SUFFIXES = {
    "a program's source": ".py .pyc .r .rmd .js .css .sh .bat .sql .java .c .cpp",
    "a notebook": ".ipynb",
    "a document": ".md .rst .html .doc .docx .ppt .pptx .log",
    "a file of settings": ".yml .yaml .toml .cfg .ini .lock",
    "a deep-learning model": ".keras .pt .pth .safetensors",
}
#: By these members, a zip file is one document and not a folder.
_DOCUMENTS = {
    "[Content_Types].xml": "excel",
    "mimetype": "excel",
    "schema.json": "skops",
    "workspace.json": "workspace",
}
_SKIPPED = ("__MACOSX", "__pycache__", "node_modules", "site-packages", "venv")


def refuse_foreign(start: bytes, name: str) -> None:
    """Refuse, by its name and first bytes, a file that is no table and no part of a model."""
    if start.startswith(b"version https://git-lfs"):
        raise InputError(
            "This is only Git LFS's pointer to a file. Run “git lfs pull”, or download the file "
            "itself from the repository's page."
        )
    suffix = PurePosixPath(name).suffix.lower()
    kinds = [kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start)]
    kinds += [kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes.split()]
    if kinds:
        raise InputError(f"This is {kinds[0]}, and not a table or a model that Whyboard reads.")


def zip_kind(path: Path) -> str:
    """ "excel", "skops", "workspace" or "folder"; or "" for a file that is no zip."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return ""
    # Its size is checked when it is unpacked, by the limit for its kind.
    with size_limit(sys.maxsize), open_zip(path) as archive:
        names = set(archive.namelist())
    return next((kind for member, kind in _DOCUMENTS.items() if member in names), "folder")


def _is_wanted(name: str) -> bool:
    return not any(part[0] == "." or part in _SKIPPED for part in PurePosixPath(name).parts)


def _require_few(names: list[str]) -> None:
    if len(names) > MAX_FILES:
        raise InputError(
            f"It holds more than {MAX_FILES} files, which is the limit. Give just the table, the "
            "model and what was saved with it."
        )


def files_in(path: Path, name: str, scratch: Path) -> Iterator[tuple[Path, str]]:
    """The file itself, or those in a folder or a zip, with their names. A zip goes to `scratch`."""
    if path.is_dir():
        names: list[str] = []
        for found in path.rglob("*"):
            if _is_wanted(inner := found.relative_to(path).as_posix()) and found.is_file():
                _require_few(names := [*names, inner])
        yield from ((path / inner, inner) for inner in sorted(names))
    elif (
        path.is_file()
        and zip_kind(path) == "folder"
        and not name.endswith((".pt", ".pth", ".keras"))
    ):
        with open_zip(path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and _is_wanted(n)]
            _require_few(names)
            for inner in sorted(names):
                # The archive has no say in where its members go.
                copy = scratch / str(len(list(scratch.iterdir())))
                try:
                    with archive.open(inner) as member, copy.open("wb") as target:
                        shutil.copyfileobj(member, target)
                except Exception as error:
                    raise InputError(f"The zip file cannot be unpacked ({error}).") from error
                yield copy, inner
    else:
        yield path, name
