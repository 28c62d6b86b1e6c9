"""The tables, targets and observations that callers pass, in one form."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .arrays import Ints
from .data.dataset import Dataset
from .data.variables import columns_by_name
from .errors import InputError, listed

Observation: TypeAlias = Mapping[str, Any] | pd.Series | pd.DataFrame


def as_pandas(given: Any) -> Any:
    """A frame or a column of polars or Arrow as pandas', and anything else as it is."""
    return given.to_pandas() if hasattr(type(given), "to_pandas") else given


def positions_of(rows: Any, count: int) -> Ints:
    positions = np.unique(rows)
    if (
        not len(positions)
        or positions.dtype.kind not in "iu"
        or not 0 <= positions[0] <= positions[-1] < count
    ):
        raise InputError(f"rows must be positions in the data, from 0 to {count - 1}.")
    return positions


def split_target(
    data: Any, y: Any, labels: Mapping[str, str] | None, units: Mapping[str, str] | None
) -> tuple[Dataset, pd.Series | None]:
    data, y = as_pandas(data), as_pandas(y)
    if not isinstance(data, Dataset | pd.DataFrame) and np.ndim(data) != 2:
        raise InputError(f"The data is a {type(data).__name__}. Pass a DataFrame.")
    dataset = (
        data
        if isinstance(data, Dataset)
        else Dataset.of(
            data if isinstance(data, pd.DataFrame) else pd.DataFrame(data), labels, units
        )
    )
    table = dataset.table
    if isinstance(y, str):
        if y not in dataset.names:
            raise InputError(f"The data has no column “{y}”. Use one of {listed(table.columns)}.")
        y = dataset.column(y)
    if y is None:
        return dataset, None
    if np.shape(y) == (len(table), 1):
        y = pd.DataFrame(y).iloc[:, 0]
    if np.shape(y) != (len(table),):
        raise InputError(
            f"The target has shape {np.shape(y)}, but the data has {len(table)} rows. "
            "Pass one value for each row."
        )
    shuffled = isinstance(y, pd.Series) and not y.index.equals(table.index)
    if shuffled and y.index.is_unique and y.index.isin(table.index).all():
        raise InputError(
            "The target has the data's index in another order. Pass y.loc[data.index] to match "
            "them by index, or y.to_numpy() to match them by position."
        )
    return dataset, pd.Series(y)


def one_row(observation: Observation) -> dict[str, Any]:
    if isinstance(observation, pd.DataFrame):
        if len(observation) != 1:
            raise InputError(f"An observation is one row, not {len(observation)}. Pass one row.")
        return {name: observation[c].iloc[0] for name, c in columns_by_name(observation).items()}
    if not isinstance(observation, Mapping | pd.Series):
        raise InputError(
            f"The observation is a {type(observation).__name__}. "
            "Pass a dict, a Series or a one-row DataFrame."
        )
    return {str(name): value for name, value in observation.items()}
