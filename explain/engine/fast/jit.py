"""Compiling with Numba's cache, which may be damaged, full or read-only."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

log = logging.getLogger(__name__)


def compiled(signature: Any, **more: Any) -> Callable[[Any], Any]:
    def compile_now(function: Any) -> Any:
        options = {"nogil": True, "error_model": "numpy", **more}
        try:
            return njit(signature, cache=True, **options)(function)
        except Exception:
            log.warning("The cache of %s cannot be used, so it is compiled anew", function.__name__)
            with suppress(Exception):
                # With nothing compiled yet, this only empties the cache for the next start.
                njit(cache=True, **options)(function).recompile()
            return njit(signature, **options)(function)

    return compile_now
