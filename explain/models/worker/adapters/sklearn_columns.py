"""Which inputs go to which branch of a ColumnTransformer, and which steps keep columns apart."""

from __future__ import annotations

from collections import UserList
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .base import adapter_for

_BY_COLUMN = (
    "Binarizer KBinsDiscretizer MaxAbsScaler MinMaxScaler MissingIndicator OneHotEncoder "
    "OrdinalEncoder PowerTransformer QuantileTransformer RobustScaler SimpleImputer "
    "SplineTransformer StandardScaler TargetEncoder"
)


def transformers(model: Any) -> Iterator[tuple[str, Any, Any]]:
    """A ColumnTransformer's. In 1.5 and 1.6 its remainder is a list that warns whoever reads it."""
    for name, part, selection in model.transformers_:
        yield name, part, selection.data if isinstance(selection, UserList) else selection


def column_branches(model: Any) -> Iterator[tuple[str, Any, list[int]]]:
    """A ColumnTransformer's parts by name, each with the positions of its inputs."""
    if hasattr(model, "transformers_"):
        names = getattr(model, "feature_names_in_", getattr(model, "_feature_names_in", None))
        inputs = pd.Series(range(adapter_for(model).input_count() or 0), names)
        for name, part, selection in transformers(model):
            yield name, part, selected(inputs, selection).tolist() if np.size(selection) else []


def passes_through(part: Any) -> bool:
    """From 1.4 on, a fitted "passthrough" is a FunctionTransformer without a function."""
    if isinstance(part, str):
        return part == "passthrough"
    return type(part).__name__ == "FunctionTransformer" and part.func is None


def goes_by_column(step: Any) -> bool:
    """Whether it is certain that each output depends on one input, whatever the values."""
    if step is None or isinstance(step, str):
        return True
    if not type(step).__module__.startswith("sklearn."):
        return False
    for holder in "transformers_", "steps", "transformer_list":
        if parts := getattr(step, holder, None):
            return all(goes_by_column(part[1]) for part in parts)
    selects = hasattr(step, "get_support")
    return selects or passes_through(step) or type(step).__name__ in _BY_COLUMN.split()


def unchanged(step: Any) -> dict[int, int]:
    """For each input whose numbers a step passes on, its position among the outputs."""
    if (
        type(step).__name__.endswith("Imputer")
        and not pd.isna(getattr(step, "statistics_", [0])).any()
    ):
        return {j: j for j in range(getattr(step, "n_features_in_", 0))}
    passed = {}
    for name, part, inputs in column_branches(step) if hasattr(step, "output_indices_") else ():
        if passes_through(part) or unchanged(part):
            passed.update({j: step.output_indices_[name].start + k for k, j in enumerate(inputs)})
    return passed


def selected(inputs: pd.Series, selection: Any) -> pd.Series:
    """What one of a ColumnTransformer's selections picks, by name or by position."""
    if isinstance(selection, slice):
        by_name = isinstance(selection.start or selection.stop, str)
    else:
        selection = np.atleast_1d(selection).tolist()
        by_name = any(isinstance(column, str) for column in selection)
    return inputs.loc[selection] if by_name else inputs.iloc[selection]
