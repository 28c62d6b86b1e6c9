"""A short text that is equal for equal values, by which the screen knows what to draw again."""

import hashlib
import json
import secrets
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

_identities: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def fingerprint(*values: Any) -> str:
    """Of JSON's types and frozen dataclasses. Anything that could change unseen is a TypeError.

    A dataclass counts as it compares: by its compared fields or, with `eq=False`, by identity.
    """
    return hashlib.sha256(json.dumps(values, default=_describe).encode()).hexdigest()[:20]


def _describe(value: Any) -> Any:
    if isinstance(value, np.generic):
        return repr(value)
    settings = getattr(value, "__dataclass_params__", None)
    if not (is_dataclass(value) and settings and settings.frozen):
        raise TypeError(f"A {type(value).__name__} has no fingerprint.")
    if settings.eq:
        return [type(value).__name__, [getattr(value, f.name) for f in fields(value) if f.compare]]
    return _identities.get(value) or _identities.setdefault(value, secrets.token_hex(8))
