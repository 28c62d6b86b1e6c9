"""Opening a model file of each format."""

import io
import json
import pickle
import warnings
import zipfile
from typing import IO, Any

from . import allowlist
from .adapters import ADAPTERS
from .allowlist import RefusedError


def load(file: IO[bytes], kind: str, trusted: bool) -> Any:
    """A fitted model, from a seekable stream that is already decompressed."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = ADAPTERS[kind].read(file) if kind in ADAPTERS else _SERIALISERS[kind](file, trusted)
    for warning in caught:
        saved = getattr(warning.message, "original_sklearn_version", None)
        current = getattr(warning.message, "current_sklearn_version", "")
        if saved and str(saved).split(".")[:2] != current.split(".")[:2]:
            raise RefusedError(
                f"Part of the model was saved with scikit-learn {str(saved)[:20]} and would run "
                f"under {current}, which can be silently wrong. Fit it again under one version."
            )
    if not hasattr(model, "predict") or isinstance(model, type):
        raise RefusedError(
            f"The file holds a {type(model).__name__}, which does not predict. "
            "Save just the fitted model or pipeline."
        )
    settings = model.get_params() if hasattr(model, "get_params") and not trusted else {}
    if any(k.split("__")[-1] == "input" and v != "content" for k, v in settings.items()):
        raise RefusedError("The model would read files named in the table, so it was not loaded.")
    return model


def _pickle(file: IO[bytes], trusted: bool) -> Any:
    from joblib import numpy_pickle

    class Unpickler(numpy_pickle.NumpyUnpickler):
        dispatch = numpy_pickle.NumpyUnpickler.dispatch.copy()

        def find_class(self, module: str, name: str) -> Any:
            if (module, name) == ("joblib.numpy_pickle", "NumpyArrayWrapper"):
                # From joblib 1.6 on, this reads arrays of objects through find_class too.
                return numpy_pickle.NumpyArrayWrapper
            return super().find_class(module, name) if trusted else allowlist.find(module, name)

        def load_build(self) -> None:
            target = self.stack[-2]
            if isinstance(target, type) or hasattr(target, "__code__"):
                raise RefusedError(
                    "The file tries to alter a library's code, so it was not loaded."
                )
            super().load_build()

        dispatch[pickle.BUILD[0]] = load_build

    try:
        return Unpickler("", file, ensure_native_byte_order=True).load()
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
            return nothing | {"content": "null", "is_json": True}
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
    for name in () if trusted else asked:
        if allowlist.find(*name.rsplit(".", 1)) is allowlist.Placeholder:
            allowlist.find("skops", name)
    return skops.io.loads(copy.getvalue(), trusted=asked)


_SERIALISERS = {"pickle": _pickle, "skops": _skops}
