"""Opening a model file of each format."""

from __future__ import annotations

import inspect
import io
import json
import pickle
import re
import warnings
import zipfile
from typing import IO, Any

from . import allowlist
from .adapters import ADAPTERS
from .allowlist import RefusedError
from .boosters import require_booster
from .contents import PLAIN_CLASSES, is_plain_pipeline

#: Each takes a byte or two in a pickle and a hundred in memory. A forest has ten for each tree.
MAX_CONTAINERS = 1_000_000
#: What each opcode counts for. Models hold far more tuples than other containers.
_CONTAINERS = {
    **dict.fromkeys([pickle.EMPTY_DICT, pickle.EMPTY_LIST, pickle.EMPTY_SET], 1.0),
    **dict.fromkeys([pickle.DICT, pickle.LIST, pickle.FROZENSET], 1.0),
    **dict.fromkeys([pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3], 0.25),
}
_READS_FILES = "The model would read files named in the table, so it was not loaded."
_OTHER_VERSION = r"unpickle estimator (\w+) from version (\d+\.\d+).*? using version (\d+\.\d+)"


def load(file: IO[bytes], kind: str, trusted: bool) -> Any:
    """What a file holds, from a seekable stream that is already decompressed."""
    require_booster(kind)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        held = ADAPTERS[kind].read(file) if kind in ADAPTERS else _SERIALISERS[kind](file, trusted)
    for warning in () if is_plain_pipeline(held) else caught:
        versions = re.search(_OTHER_VERSION, str(warning.message))
        if versions and versions[1] not in PLAIN_CLASSES and versions[2] != versions[3]:
            raise RefusedError(
                f"Part of the model was saved with scikit-learn {versions[2]} and would run "
                f"under {versions[3]}, which can be silently wrong. Fit it again under one version."
            )
    return held


def _checked(part: Any, trusted: bool) -> None:
    """Done to each object of a file once it has its state."""
    is_state = isinstance(part, allowlist.SavedState)
    library = (part.saved_as if is_state else type(part).__module__).partition(".")[0]
    if library in ADAPTERS:
        ADAPTERS[library].restore(part)
        if not trusted and getattr(part, "__dict__", {}).get("input", "content") != "content":
            raise RefusedError(_READS_FILES)


def _pickle(file: IO[bytes], trusted: bool) -> Any:
    from joblib import numpy_pickle

    takes = inspect.signature(numpy_pickle.NumpyUnpickler.__init__).parameters
    options = {"ensure_native_byte_order": True} if "ensure_native_byte_order" in takes else {}

    class Unpickler(numpy_pickle.NumpyUnpickler):
        dispatch = numpy_pickle.NumpyUnpickler.dispatch.copy()

        def find_class(self, module: str, name: str) -> Any:
            require_booster(module)
            if (module, name) == ("joblib.numpy_pickle", "NumpyArrayWrapper"):
                return numpy_pickle.NumpyArrayWrapper
            return super().find_class(module, name) if trusted else allowlist.find(module, name)

        def load_build(self) -> None:
            target = self.stack[-2]
            if isinstance(target, type) or hasattr(type(target), "__code__"):
                raise RefusedError(
                    "The file tries to alter a library's code, so it was not loaded."
                )
            if (
                isinstance(target, numpy_pickle.NumpyArrayWrapper)
                and self.stack[-1]["dtype"].hasobject
            ):
                # Before 1.6, joblib would read an array of objects past `find_class`.
                del self.stack[-2:]
                self.stack.append(Unpickler("", file, **options).load())
                return
            if type(target).__name__ == "FrozenEstimator":
                # It asks its estimator for any attribute, also before it has one.
                vars(target)["estimator"] = None
            super().load_build()
            _checked(self.stack[-1], trusted)

        dispatch[pickle.BUILD[0]] = load_build

    made = 0.0

    def counted(make: Any, weight: float) -> Any:
        def make_within_limit(unpickler: Any) -> None:
            nonlocal made
            made += weight
            if made > MAX_CONTAINERS:
                raise RefusedError(
                    f"The file holds more than {MAX_CONTAINERS:,} lists, dicts and the like, which "
                    "is the limit. Save the model without the data that is attached to it."
                )
            make(unpickler)

        return make_within_limit

    for opcode, weight in () if trusted else _CONTAINERS.items():
        Unpickler.dispatch[opcode[0]] = counted(Unpickler.dispatch[opcode[0]], weight)
    try:
        return Unpickler("", file, **options).load()
    except (ImportError, AttributeError) as error:
        if not trusted:
            raise
        raise RefusedError(
            f"The file needs code that cannot be imported ({error}). Start Whyboard in the folder "
            "that holds its module, or use serve([...]) from the script that defines it."
        ) from error


def _skops(file: IO[bytes], trusted: bool) -> Any:
    import skops.io

    def disarm(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node and allowlist.is_placeholder(node["__module__"], node["__class__"]):
            nothing = {"__class__": "str", "__module__": "builtins", "__loader__": "JsonNode"}
            return {**nothing, "content": "null", "is_json": True}
        return node

    copy = io.BytesIO()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            schema = name == "schema.json"
            target.writestr(
                name, json.dumps(json.loads(data, object_hook=disarm)) if schema else data
            )
    asked = skops.io.get_untrusted_types(data=copy.getvalue())
    for name in asked:
        require_booster(name)
    for name in () if trusted else asked:
        if allowlist.find(*name.rsplit(".", 1)) is allowlist.Placeholder:
            allowlist.find("skops", name)
    held = skops.io.loads(copy.getvalue(), trusted=asked)
    parts = (
        list(held.values())
        if isinstance(held, dict)
        else held
        if isinstance(held, (list, tuple))
        else [held]
    )
    for part in parts:
        for inner in [part, *(part.get_params().values() if hasattr(part, "get_params") else ())]:
            _checked(inner, trusted)
    return held


def _text(file: IO[bytes], trusted: bool) -> Any:
    """One number, or names on lines or between commas."""
    text = file.read().decode("utf-8-sig").strip()
    try:
        return float(text)
    except ValueError:
        return [name.strip() for name in (text.splitlines() if "\n" in text else text.split(","))]


_SERIALISERS = {
    "pickle": _pickle,
    "skops": _skops,
    "json": lambda file, _: json.load(file),
    "text": _text,
}
