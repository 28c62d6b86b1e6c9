"""The parts that a model file may ask for.

This is a filter, not a boundary: allowed parts with hostile contents can still crash the process
or worse, which is why the worker is confined.
"""

from __future__ import annotations

import functools
import importlib
import operator
from typing import Any

import numpy as np

from .adapters import ADAPTERS


class RefusedError(Exception):
    """The file will not be loaded. The message is for the user."""


class Placeholder:
    """Stands in for parts that prediction never uses, some of which would run code as they load."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class SavedState:
    """A part as its saved attributes, with none of its class's code. `saved_as` names the class."""

    saved_as = ""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


_STATE_PARTS = tuple(start for adapter in ADAPTERS.values() for start in adapter.state_parts)
_PLACEHOLDERS = (
    "scipy.stats.",
    "numpy.random.",
    "joblib.memory.",
    "joblib._store_backends.",
    *(start for adapter in ADAPTERS.values() for start in adapter.unused_parts),
)

#: Modules of scikit-learn whose every class is a plain part of some estimator.
_HELPERS = {
    "sklearn._loss._loss",
    "sklearn._loss.link",
    "sklearn._loss.loss",
    "sklearn.ensemble._gb_losses",
    "sklearn.ensemble._hist_gradient_boosting.predictor",
    "sklearn.gaussian_process.kernels",
    "sklearn.linear_model._sgd_fast",
    "sklearn.metrics._dist_metrics",
    "sklearn.neighbors._ball_tree",
    "sklearn.neighbors._kd_tree",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.tree._tree",
}

_NAMED = {
    "builtins": (
        "bool bytearray bytes complex dict float frozenset int list object range set slice str "
        "tuple"
    ),
    "_codecs": "encode",
    "collections": "OrderedDict defaultdict deque",
    "copyreg": "_reconstructor",
    "datetime": "date datetime timedelta",
    "numpy": "dtype matrix memmap ndarray clip max mean median min nan_to_num sum",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
    "numpy.ma": "MaskedArray",
    "numpy.ma.core": "MaskedArray _mareconstruct",
    # Columns are often given to a pipeline as a pandas Index.
    "pandas": (
        "BooleanDtype Categorical CategoricalDtype CategoricalIndex DataFrame Float64Dtype Index "
        "Int64Dtype NA RangeIndex Series StringDtype"
    ),
    "pandas._libs.internals": "_unpickle_block",
    "pandas.core.arrays.categorical": "Categorical",
    "pandas.core.dtypes.dtypes": "CategoricalDtype",
    "pandas.core.frame": "DataFrame",
    "pandas.core.generic": "NDFrame.replace",
    "pandas.core.indexes.category": "CategoricalIndex",
    "pandas.core.internals.managers": "BlockManager SingleBlockManager",
    "pandas.core.series": "Series",
    "pandas._libs.arrays": "__pyx_unpickle_NDArrayBacked",
    "pandas._libs.missing": "NA",
    "pandas.arrays": (
        "ArrowStringArray BooleanArray FloatingArray IntegerArray NumpyExtensionArray StringArray"
    ),
    "pandas.core.indexes.base": "Index _new_Index",
    "pandas.core.indexes.range": "RangeIndex",
    "pyarrow.lib": "_restore_array py_buffer type_for_alias",
    "scipy.interpolate._bsplines": "BSpline _BSpline",
    "scipy.interpolate._interpolate": "interp1d",
    "scipy.sparse._csc": "csc_array csc_matrix",
    "scipy.sparse._csr": "csr_array csr_matrix",
    **{module: names for a in ADAPTERS.values() for module, names in a.known_parts.items()},
}


def is_placeholder(module: str, name: str) -> bool:
    return f"{module}.{name}".startswith(_PLACEHOLDERS)


def find(module: str, name: str) -> Any:
    """The part of that name, or its stand-in. Nothing is imported for a name that is refused."""
    if f"{module}.{name}" in _STATE_PARTS or (
        module.startswith(_STATE_PARTS) and not is_placeholder(module, name)
    ):
        return type(name, (SavedState,), {"saved_as": f"{module}.{name}"})
    if is_placeholder(module, name):
        return Placeholder
    if module == "dill._dill":
        return _dill(name)
    if module == "pandas.core.indexes.numeric":
        # Before pandas 2 there was a class of index for each type of number.
        module, name = "pandas", "Index"
    module = {"__builtin__": "builtins", "copy_reg": "copyreg", "_loss": "sklearn._loss._loss"}.get(
        module, module
    )
    module = module.replace("numpy.core.", "numpy._core.")
    if module.endswith("array_api_compat.numpy._aliases") and name == "asarray":
        return np.asarray
    if (module, name) == ("functools", "partial"):
        return _Partial
    if name in _NAMED.get(module, "").split():
        old_numpy = np.__version__.startswith("1.")
        return _import(module.replace("numpy._core.", "numpy.core.") if old_numpy else module, name)
    if module in ("numpy", "numpy._core._multiarray_umath", "scipy.special._ufuncs"):
        part = vars(importlib.import_module(module.split("._core")[0])).get(name)
        if isinstance(part, np.ufunc) or (isinstance(part, type) and issubclass(part, np.generic)):
            return part
    if _has_estimators(module) and name.isidentifier():
        from sklearn.base import BaseEstimator

        part = _import(module, name)
        if module in _HELPERS and (name == "newObj" or name.startswith("__pyx_unpickle_")):
            return part
        defined_there = isinstance(part, type) and part.__module__ in (module, "_loss")
        if defined_there and (module in _HELPERS or issubclass(part, BaseEstimator)):
            return part
    raise RefusedError(
        f"The file asks for {module}.{name}, which is not a known part of a model, so it was not "
        "loaded. If the file and that code are yours, use serve([...]) from Python or start "
        "Whyboard with --trust."
    )


def _has_estimators(module: str) -> bool:
    first, *parts = module.split(".")
    unsafe = ("test", "__", "externals", "datasets", "_build", "_mocking", "_checks")
    known = first in ADAPTERS and ADAPTERS[first].has_estimators
    return known and not any(word in part for part in parts for word in unsafe)


def _dill(name: str) -> Any:
    """Stand-ins, for known parts only, for dill's own functions that load types and arrays."""

    def load_type(name: str) -> Any:
        simple = {"NoneType": type(None), "SliceType": slice, "ObjectType": object, "SetType": set}
        return simple.get(name) or find("builtins", name)

    def create_array(make: Any, arguments: Any, state: Any, attributes: Any = None) -> Any:
        array = make(*arguments)
        np.ndarray.__setstate__(array, state)
        return array

    if name in ("_load_type", "_create_array"):
        return load_type if name == "_load_type" else create_array
    raise RefusedError(
        "The file holds code that dill saved with it, such as a function or a class of your own, "
        "so it was not loaded. If the file is yours, use serve([...]) or start Whyboard with "
        "--trust."
    )


def _import(module: str, name: str) -> Any:
    try:
        return operator.attrgetter(name)(importlib.import_module(module))
    except (ImportError, AttributeError, OSError) as error:
        raise RefusedError(
            f"The file needs {module}.{name}, which the installed libraries do not have ({error}). "
            "Save the model again with current libraries."
        ) from error


class _Partial(functools.partial):
    """Only for the check that HistGradientBoosting wraps in one."""

    def __new__(cls, function: Any, /, *arguments: Any, **options: Any) -> _Partial:
        _require_check(function)
        return super().__new__(cls, function, *arguments, **options)

    def __setstate__(self, state: Any) -> None:
        _require_check(state[0])
        super().__setstate__(state)  # type: ignore[misc]


def _require_check(function: Any) -> None:
    if function is not find("sklearn.utils.validation", "check_array"):
        find("functools", f"partial({getattr(function, '__name__', '')})")
