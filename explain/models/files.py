"""What can be told of a model's files without loading them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import InputError
from ..file_types import refuse_foreign, zip_kind
from ..limits import open_zip, require_file, require_size
from .worker.adapters import ADAPTERS
from .worker.compression import unpacked

Version = tuple[int, int]

_SUFFIXES = (".joblib", ".pkl", ".pickle", ".sav", ".skops", ".json", ".ubj", ".model", ".onnx")
#: A list of names or a number, as JSON or text, is no larger than this.
_MAX_TEXT_BYTES = 2**22
#: The name under which scikit-learn saves its version, then the first version-like text after it.
_VERSION = re.compile(
    rb"_sklearn_version.{1,300}?(?<![\d.])(\d)\.(\d{1,2})(?:\.\d|\.dev|rc)", re.DOTALL
)
#: In XGBoost's JSON, and in its binary form of JSON.
_XGBOOST_VERSION = re.compile(
    rb'"version": ?\[\s*(\d),\s*(\d\d?),|version\[(?:#L\x00{7}\x03)?[iU](.)[iU](.)[iU]', re.DOTALL
)
_OWN_FORMATS = {name: a.file_signature for name, a in ADAPTERS.items() if a.file_signature}
_PICKLE = rb"\x80[\x02-\x05]|c\w[\w.]*\n\w+\n|\([ldc(][\w.]*\n"
_STARTS = {**_OWN_FORMATS, "pickle": _PICKLE, "json": rb"(\xef\xbb\xbf)?\s*(\[|\{|[\d.]+\s*$)"}
#: Modules of scikit-learn that hold no models.
_TRANSFORMERS = "preprocessing|impute|compose._column|decomposition|feature_|pipeline|utils|base"
#: Each pattern starts with plain letters, which lets `re` skip through a large file.
_MARKS = {
    "model": rb"sklearn\.(?!%s)[a-z_]" % _TRANSFORMERS.encode(),
    # All but the scalers and the encoder of labels, which are read as numbers.
    "runs": rb"sklearn\.(?!preprocessing\._(data|label))[a-z_]",
    "transforms": rb"Transformer",
    "selector": rb"sklearn\.(feature_selection|impute\._iterative)",
    "pipeline": rb"learn\.pipeline",
    **{name: name.encode() + rb"\." for name in ADAPTERS.keys() - {"sklearn", "mlflow"}},
}


@dataclass(frozen=True)
class ModelFile:
    path: Path
    kind: str
    unpacked_bytes: int
    #: The scikit-learn that saved it, if it holds estimators that must run under that version.
    version: Version | None = None
    #: The other libraries of models that it mentions, and the XGBoost that saved it.
    libraries: tuple[str, ...] = ()
    xgboost: Version | None = None
    #: What its owner calls it.
    name: str = "model"
    #: Whether it seems to hold a model, and not just what goes with one.
    holds_model: bool = True


@dataclass
class SortedFiles:
    models: list[ModelFile] = field(default_factory=list)
    companions: list[ModelFile] = field(default_factory=list)
    tables: list[tuple[Path, str]] = field(default_factory=list)
    #: By name, why a file is of no use.
    refused: dict[str, str] = field(default_factory=dict)


def sort_files(files: Iterable[tuple[Path, str]]) -> SortedFiles:
    """Files with their names, told apart by what they hold."""
    found = SortedFiles()
    for path, name in short_names(list(files)):
        try:
            if is_table(path, name):
                found.tables.append((path, name))
            else:
                file = examine(path, name)
                (found.models if file.holds_model else found.companions).append(file)
        except InputError as error:
            found.refused[name] = str(error)
    return found


def short_names(files: Sequence[tuple[Path, str]]) -> list[tuple[Path, str]]:
    """Without their folders, except where that would give two files one name."""
    bases = [PurePosixPath(name.replace("\\", "/")).name for _, name in files]
    names = [b if bases.count(b) == 1 else name for b, (_, name) in zip(bases, files, strict=True)]
    return [
        (path, name if name not in names[:place] else f"{name} ({place + 1})")
        for place, ((path, _), name) in enumerate(zip(files, names, strict=True))
    ]


def is_pickled_table(start: bytes) -> bool:
    return bool(re.match(rb"\x80.{1,14}pandas(\.core\.frame)?.{1,3}DataFrame", start, re.DOTALL))


def is_table(path: Path, name: str) -> bool:
    """Raises InputError for a file that is neither a table nor a part of a model."""
    require_file(path)
    with path.open("rb") as file:
        start = file.read(4096)
        refuse_foreign(start, name)
        file.seek(0)
        with suppress(Exception):
            start = unpacked(file).read(4096)
    if kind := zip_kind(path):
        return kind != "skops"
    plain_name = re.sub(r"\.(gz|z|bz2|xz|lzma)$", "", name.lower())
    if is_pickled_table(start):
        return True
    if plain_name.endswith(_SUFFIXES) or _kind(start) not in (None, "json"):
        return False
    lines = start.strip().splitlines()
    is_list = len(lines) < 2 or not re.search(rb"[,;\t|]|\d +[-\d]", b"".join(lines[:2]))
    return not (plain_name.endswith(".txt") and is_list and len(start) < 4096)


def _kind(start: bytes) -> str | None:
    return next((kind for kind, mark in _STARTS.items() if re.match(mark, start, re.DOTALL)), None)


def examine(path: Path, name: str = "model") -> ModelFile:
    require_file(path)
    try:
        with path.open("rb") as file:
            refuse_foreign(file.read(256), name)
            file.seek(0)
            stream = unpacked(file)
            kind = "skops" if zip_kind(path) == "skops" else _kind(stream.read(256))
            kind = kind or ("text" if name.lower().endswith(".txt") else None)
            if kind is None:
                raise InputError(
                    "The file is not a model that Whyboard reads. Save it with joblib, pickle or "
                    "skops, as ONNX, or with a booster's own save_model."
                )
            stream.seek(0)
            found = _scan(ModelFile(path, kind, 0, name=name), stream)
        if kind == "skops":
            with open_zip(path) as archive, archive.open("schema.json") as schema:
                size = sum(member.file_size for member in archive.infolist())
                found = replace(_scan(found, schema), unpacked_bytes=size)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The file is damaged or is not a model ({error}). Save it again."
        ) from error
    if kind in ("json", "text") and found.unpacked_bytes > _MAX_TEXT_BYTES:
        raise InputError("The file is not a model that Whyboard reads. A table must be CSV.")
    return found


def _scan(file: ModelFile, stream: IO[bytes]) -> ModelFile:
    size, version, xgboost, marks = 0, None, None, set[str]()
    pickled = file.kind in ("pickle", "skops")
    for size, block in _blocks(stream):
        require_size(size, unpacked=True)
        if pickled:
            marks |= {m for m in _MARKS.keys() - marks if re.search(_MARKS[m], block)}
        if pickled and version is None and (found := _VERSION.search(block)):
            version = (int(found[1]), int(found[2]))
        boosted = file.kind == "xgboost" or "xgboost" in marks
        if boosted and xgboost is None and (found := _XGBOOST_VERSION.search(block)):
            xgboost = (int(found[1]), int(found[2])) if found[1] else (found[3][0], found[4][0])
    if xgboost is None and "xgboost" in marks and file.kind == "pickle" and b"_Booster" in block:
        # Before 1.0 it did not say.
        xgboost = (0, 90) if b"gbtree" in block and b"learner" not in block else None
    libraries = {file.kind, *marks} & (ADAPTERS.keys() - {"sklearn"})
    # A selector holds the model by which it chose.
    selects = "selector" in marks and "pipeline" not in marks
    return replace(
        file,
        unpacked_bytes=size,
        version=version if marks & {"runs", "transforms"} else None,
        libraries=tuple(sorted(libraries)),
        xgboost=xgboost,
        holds_model=bool("model" in marks or libraries - {"category_encoders"}) and not selects,
    )


def mentioned(files: Iterable[ModelFile], names: Sequence[str]) -> set[str]:
    """The names that occur in any of the files."""
    found: set[str] = set()
    for file in files:
        with file.path.open("rb") as stream:
            for _, block in _blocks(unpacked(stream)):
                found.update(
                    n for n in names[:100] if n not in found and n.encode(errors="replace") in block
                )
    return found


def _blocks(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Overlapping blocks, each with the number of bytes read so far."""
    size, tail = 0, b""
    while block := stream.read(2**23):
        size += len(block)
        yield size, tail + block
        tail = block[-400:]
