"""What can be told of a model file without loading it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..errors import InputError
from ..limits import open_zip, require_file, require_size
from .worker.adapters import ADAPTERS
from .worker.compression import unpacked

_SUFFIXES = (".joblib", ".pkl", ".pickle", ".sav", ".skops", ".json", ".ubj", ".model")
#: The name under which scikit-learn saves its version, then the first version-like text after it.
_VERSION = re.compile(
    rb"_sklearn_version.{1,300}?(?<![\d.])(\d)\.(\d{1,2})(?:\.\d|\.dev|rc)", re.DOTALL
)
_OWN_FORMATS = {name: a.file_signature for name, a in ADAPTERS.items() if a.file_signature}
_STARTS = {"skops": rb"PK\x03\x04", **_OWN_FORMATS, "pickle": rb"\x80[\x02-\x05]|c\w[\w.]*\n|\("}


@dataclass(frozen=True)
class ModelFile:
    path: Path
    kind: str
    unpacked_bytes: int
    #: The major and minor version of scikit-learn that saved it, if it holds any of its estimators.
    version: tuple[int, int] | None = None
    #: The other libraries of models that it mentions.
    libraries: tuple[str, ...] = ()


def looks_like_model(name: str, start: bytes) -> bool:
    """Whether a file of this name and first bytes is meant as a model rather than as a table."""
    packed = re.sub(r"\.(gz|z|bz2|xz|lzma)$", "", name.lower())
    plain = (
        *_OWN_FORMATS.values(),
        rb"\x80[\x02-\x05]",
        rb"\x78[\x01\x5e\x9c\xda][\x80-\xff]",
    )
    return packed.endswith(_SUFFIXES) or any(re.match(s, start, re.DOTALL) for s in plain)


def examine(path: Path) -> ModelFile:
    require_file(path)
    try:
        with path.open("rb") as file:
            stream = unpacked(file)
            start = stream.read(256)
            kind = next(
                (kind for kind, s in _STARTS.items() if re.match(s, start, re.DOTALL)), None
            )
            if kind is None:
                raise InputError(
                    "The file is not a model that Whyboard reads. Save it with joblib, pickle or "
                    "skops, or with XGBoost's or LightGBM's own save_model."
                )
            stream.seek(0)
            size, version, libraries = _scan(stream)
        if kind == "skops":
            with open_zip(path) as archive, archive.open("schema.json") as schema:
                _, version, libraries = _scan(schema)
                size = sum(member.file_size for member in archive.infolist())
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The file is damaged or is not a model ({error}). Save it again."
        ) from error
    return ModelFile(path, kind, size, version if kind in ("pickle", "skops") else None, libraries)


def _scan(stream: IO[bytes]) -> tuple[int, tuple[int, int] | None, tuple[str, ...]]:
    size, version, libraries = 0, None, set()
    for size, block in _blocks(stream):
        require_size(size, unpacked=True)
        if version is None and (found := _VERSION.search(block)):
            version = (int(found[1]), int(found[2]))
        libraries |= {
            name for name in ADAPTERS.keys() - {"sklearn"} if f"{name}.".encode() in block
        }
    return size, version, tuple(sorted(libraries))


def _blocks(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Overlapping blocks, each with the number of bytes read so far."""
    size, tail = 0, b""
    while block := stream.read(2**23):
        size += len(block)
        yield size, tail + block
        tail = block[-400:]
