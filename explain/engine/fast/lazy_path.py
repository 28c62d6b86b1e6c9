"""Choosing a model's path, once and when it is first needed."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...models.binding import Binding
from ...progress import unwatched
from . import compiler
from .path import FastPath
from .raw_predictor import UnsupportedError

#: Coalitions × distinct reference rows, up to which the general path is quick and exact anyway.
_SMALL = 100_000

log = logging.getLogger(__name__)


class LazyFastPath:
    def __init__(
        self,
        binding: Binding,
        ask: Callable[[Floats], Floats],
        reference: Floats,
        predictions: Floats,
        distinct: Floats,
        weights: Floats,
    ) -> None:
        """`ask` gives the model's own predictions."""
        self._binding, self._proof = binding, (ask, reference, predictions)
        self._rows = (distinct, weights, len(reference))
        self._small = 2 ** reference.shape[1] * len(distinct) <= _SMALL
        self._lock, self._decided = threading.Lock(), False
        self._structure: Any = None
        self._path: FastPath | None = None

    def __call__(self) -> FastPath | None:
        """The fast path, or None if the model has none that predicts as it does."""
        with self._lock:
            if not self._decided:
                with unwatched():
                    self._decide()
            return self._path

    def _decide(self) -> None:
        try:
            self._structure = self._structure or self._binding.model.structure()
            if self._structure is not None:
                trees = any(part["kind"] == "trees" for part in self._structure[0])
                if trees and not compiler.should_wait(self._small):
                    return
                with np.errstate(all="ignore"):
                    path = FastPath.build(self._binding, self._structure, *self._rows)
                    path.verify(*self._proof)
                self._path = path
        # A description from a worker may be malformed in any way.
        except (UnsupportedError, InputError, LookupError, TypeError, ValueError, AttributeError):
            log.debug("No fast path for %s", self._binding.model.name, exc_info=True)
        self._decided, self._structure = True, None
