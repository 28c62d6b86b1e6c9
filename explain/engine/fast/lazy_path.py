"""Setting up a model's fast path for some reference rows, once and when it is first needed."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Floats
from ...data.reference import Reference
from ...errors import InputError
from ...progress import unwatched
from ..predictor import Predictor
from . import compiler
from .path import FastPath
from .raw_predictor import UnsupportedError

#: Coalitions × distinct reference rows, up to which the general path is quick and exact anyway.
_SMALL = 100_000
#: A description from a worker may be malformed in any way.
_FAILURES = (UnsupportedError, InputError, LookupError, TypeError, ValueError, AttributeError)

log = logging.getLogger(__name__)


class LazyFastPath:
    def __init__(
        self,
        predictor: Predictor,
        reference: Reference,
        predictions: Floats,
        known: "LazyFastPath | None" = None,
    ) -> None:
        """`predictions` are the model's for the reference. `known` is its path on other rows."""
        self._predictor, self._reference, self._predictions = predictor, reference, predictions
        self._known, self._lock, self._decided = known, threading.Lock(), False
        self._shares_binding = known is not None and known._predictor.binding is predictor.binding
        self._structure: Any = None
        self._path: FastPath | None = None

    def get(self) -> FastPath | None:
        """The fast path, or None if the model has none that predicts as it does."""
        with self._lock:
            if not self._decided:
                with unwatched(), np.errstate(all="ignore"):
                    self._decide()
            return self._path

    def _decide(self) -> None:
        reference, binding = self._reference, self._predictor.binding
        if known := self._known and self._known.get():
            self._path = known.on_known_rows(reference) if self._shares_binding else None
            self._path = self._path or self._verified(lambda: known.on_new_rows(binding, reference))
        if self._path is None:
            try:
                self._structure = self._structure or binding.model.structure()
                if self._structure and self._is_compiling():
                    return
            except _FAILURES:
                self._structure = None
            if structure := self._structure:
                self._path = self._verified(lambda: FastPath.build(binding, structure, reference))
        self._decided, self._structure, self._known = True, None, None

    def _is_compiling(self) -> bool:
        """Whether the general path should answer for now."""
        rows = self._reference.distinct.codes
        compiled = any(part["kind"] == "trees" for part in self._structure[0])
        return compiled and not compiler.should_wait(2 ** rows.shape[1] * len(rows) <= _SMALL)

    def _verified(self, build: Callable[[], FastPath]) -> FastPath | None:
        try:
            path = build()
            path.verify(self._predictor.predict, self._predictions)
        except _FAILURES:
            log.debug("No fast path for %s", self._predictor.binding.model.name, exc_info=True)
            return None
        return path
