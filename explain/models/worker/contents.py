"""What some files hold: models, and the parts that were saved beside them.

Each part is described by its content, in a form that JSON can hold. What it is for is left to
Whyboard, which has the table.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .adapters import Adapter, adapter_for
from .adapters.base import ObjectLevels
from .wire import plain

MAX_PARTS, MAX_ITEMS, MAX_DEPTH = 500, 50_000, 4
#: Parts that are read as numbers and never run, so any version of scikit-learn may have saved them.
PLAIN_CLASSES = ("StandardScaler", "MinMaxScaler", "RobustScaler", "MaxAbsScaler", "LabelEncoder")


class Contents:
    def __init__(self) -> None:
        self.models: dict[str, Any] = {}
        self.transformers: dict[str, Any] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.parts: list[dict[str, Any]] = []

    def add(self, label: str, thing: Any, key: str = "", depth: int = 0) -> None:
        """`label` says where it is, such as "bundle.pkl/encoders/home", and `key` is its end."""
        if len(self.parts) + len(self.models) >= MAX_PARTS:
            return
        # A selector that can predict is a model only where there is no other.
        if is_model(thing) and not (self.models and hasattr(thing, "get_support")):
            self.models[label] = thing
        elif is_plain_pipeline(thing):
            for name, step in thing.steps:
                self.add(f"{label}/{name}", step, key, depth + 1)
        elif (described := self._describe(label, thing)) is not None:
            self.parts.append({"label": label, "key": key, **described})
        elif isinstance(thing, (Mapping, list, tuple)) and depth < MAX_DEPTH:
            for name, item in thing.items() if isinstance(thing, Mapping) else enumerate(thing):
                inner = name if isinstance(name, str) else key
                self.add(f"{label}/{name}", item, inner, depth + 1)
        elif not depth:
            self.refuse(label, f"it holds a {type(thing).__name__}")

    def refuse(self, label: str, reason: str) -> None:
        self.parts.append({"label": label, "key": "", "kind": "other", "what": reason[:400]})

    def _describe(self, label: str, thing: Any) -> dict[str, Any] | None:
        name = type(thing).__name__
        if isinstance(thing, pd.DataFrame):
            self.tables[label] = thing
            return {"kind": "other", "what": "it holds a table"}
        if hasattr(thing, "transform") and hasattr(thing, "fit") and not isinstance(thing, type):
            try:
                return {"what": name, **self._describe_transformer(label, thing, name)}
            except (AttributeError, TypeError, ValueError):
                return {"kind": "other", "what": f"its {name} has not been fitted"}
        if isinstance(thing, Real) and not isinstance(thing, bool):
            return {"kind": "number", "values": [float(thing)]}
        if isinstance(thing, (Mapping, pd.Series)) and 0 < len(thing) <= MAX_ITEMS:
            keys, values = map(list, zip(*thing.items()))
            if all(map(pd.api.types.is_scalar, keys + values)):
                return {"kind": "mapping", "keys": _plain(keys), "values": _plain(values)}
        is_list = isinstance(thing, (list, tuple, pd.Index)) or np.ndim(thing) == 1
        if is_list and 0 < len(thing) <= MAX_ITEMS and all(map(pd.api.types.is_scalar, thing)):
            return {"kind": "list", "keys": _plain(thing)}
        return None

    def _describe_transformer(self, label: str, part: Any, name: str) -> dict[str, Any]:
        if name == "LabelEncoder":
            codes = list(range(len(part.classes_)))
            return {"kind": "encoder", "keys": _plain(part.classes_), "values": codes}
        adapter = adapter_for(part)
        if name in PLAIN_CLASSES and not getattr(part, "clip", False):
            centres, spreads = _scaling(part, name)
            numbers = {"centres": centres.tolist(), "spreads": spreads.tolist()}
            return {"kind": "scaler", **input_facts(adapter, len(centres)), **numbers}
        facts = input_facts(adapter)
        if name == "SimpleImputer" and not part.add_indicator and pd.isna(part.missing_values):
            return {"kind": "imputer", **facts, "values": _plain(part.statistics_)}
        if facts["inputs"] is None:
            raise ValueError
        self.transformers[label] = (part, facts["objects"])
        return {"kind": "transformer", **facts, "outputs": _outputs(part, facts)}

    def transform(self, frame: pd.DataFrame, label: str) -> np.ndarray:
        part, objects = self.transformers[label]
        frame = with_objects(frame, objects)
        made = part.transform(frame if adapter_for(part).input_names() else frame.to_numpy())
        return np.asarray(made.toarray() if hasattr(made, "toarray") else made, dtype=float)


def is_plain_pipeline(thing: Any) -> bool:
    steps = vars(thing).get("steps", ()) if type(thing).__name__ == "Pipeline" else ()
    plain = (type(step).__name__ in (*PLAIN_CLASSES, "SimpleImputer") for _, step in steps)
    return bool(steps) and all(plain) and not any(vars(s).get("add_indicator") for _, s in steps)


def is_model(thing: Any) -> bool:
    saved_results = hasattr(thing, "saved_as") and hasattr(thing, "_results")
    return saved_results or (hasattr(thing, "predict") and not isinstance(thing, type))


def input_facts(adapter: Adapter, count: int = 0) -> dict[str, Any]:
    """What a model or a transformer takes."""
    names = adapter.input_names() or []
    count = int(len(names) or adapter.input_count() or count)
    levels: dict[int, list[Any]] = {}
    seen = {}
    # A selection among columns that an earlier step added leads to no input.
    with suppress(LookupError):
        levels.update(adapter.levels(range(count), names))
    # This reads the insides of other libraries, and a model need not have any of them.
    with suppress(Exception):
        seen = {j: found for j, found in adapter.seen().items() if j < count}
    return {
        "inputs": names or count or None,
        "levels": [(j, _plain(known)) for j, known in levels.items()],
        "seen": list(seen.items()),
        "objects": [j for j, known in levels.items() if isinstance(known, ObjectLevels)],
    }


def with_objects(frame: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    numeric = [frame.columns[j] for j in positions if frame.dtypes.iloc[j].kind in "biuf"]
    return frame.astype(dict.fromkeys(numeric, object)) if numeric else frame


def _scaling(scaler: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """What is taken from each column, and what it is then divided by."""
    if name == "MinMaxScaler":
        return scaler.data_min_ - scaler.feature_range[0] / scaler.scale_, 1 / scaler.scale_
    centres = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    spreads = np.ones(len(centres)) if scaler.scale_ is None else scaler.scale_  # type: ignore[arg-type]
    return np.zeros(len(spreads)) if centres is None else centres, spreads


def _outputs(part: Any, facts: dict[str, Any]) -> Any:
    """Their names, or their number, or None if only running it can tell."""
    names = facts["inputs"] if isinstance(facts["inputs"], list) else None
    for method, given in ("get_feature_names_out", ()), ("get_feature_names", (names,)):
        with suppress(Exception):
            found = [str(name) for name in getattr(part, method)(*given)]
            return found if names else len(found)
    return None


def _plain(values: Any) -> list[Any]:
    return [None if value is None or value is pd.NA else plain(value) for value in values]
