"""The tables, targets and observations that callers pass, in one form."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .arrays import Ints
from .data.dataset import Dataset
from .data.variables import columns_by_name
from .data.weighting import Amounts
from .errors import InputError, listed

Observation: TypeAlias = Mapping[str, Any] | pd.Series | pd.DataFrame


def as_pandas(given: Any) -> Any:
    """A frame or a column of polars or Arrow as pandas', and anything else as it is."""
    return given.to_pandas() if hasattr(type(given), "to_pandas") else given


def positions_of(rows: Any, count: int) -> Ints:
    positions = np.asarray(rows)
    if (
        positions.ndim != 1
        or positions.dtype.kind not in "iu"
        or (np.diff(positions.astype(np.intp)) <= 0).any()
    ):
        positions = np.unique(rows)
    if (
        not len(positions)
        or positions.dtype.kind not in "iu"
        or not 0 <= positions[0] <= positions[-1] < count
    ):
        raise InputError(f"rows must be positions in the data, from 0 to {count - 1}.")
    return positions.astype(np.intp)


def as_dataset(
    data: Any, labels: Mapping[str, str] | None = None, units: Mapping[str, str] | None = None
) -> Dataset:
    if isinstance(data := as_pandas(data), Dataset):
        return data
    if not isinstance(data, pd.DataFrame) and np.ndim(data) != 2:
        raise InputError(f"The data is a {type(data).__name__}. Pass a DataFrame.")
    return Dataset.of(data if isinstance(data, pd.DataFrame) else pd.DataFrame(data), labels, units)


def as_target(y: Any, dataset: Dataset) -> pd.Series | None:
    return None if y is None else _row_for_row(y, dataset, "The target", "y")


def as_amounts(given: Any, dataset: Dataset, word: str) -> Amounts | None:
    """Weights or an exposure, as `word` says, from an array or a column's name."""
    if given is None:
        return None
    values = _row_for_row(given, dataset, f"The {word} array", word)
    if isinstance(given, str):
        return Amounts.checked(values, word, given, dataset.schema.labels.get(given, given))
    return Amounts.checked(values, word, None, word)


def _row_for_row(given: Any, dataset: Dataset, holder: str, argument: str) -> pd.Series:
    given, table = as_pandas(given), dataset.table
    if isinstance(given, str):
        if given not in dataset.names:
            raise InputError(
                f"The data has no column “{given}”. Use one of {listed(table.columns)}."
            )
        return dataset.column(given)
    if np.shape(given) == (len(table), 1):
        given = pd.DataFrame(given).iloc[:, 0]
    if np.shape(given) != (len(table),):
        raise InputError(
            f"{holder} has shape {np.shape(given)}, but the data has {len(table)} rows. "
            "Pass one value for each row."
        )
    shuffled = isinstance(given, pd.Series) and not given.index.equals(table.index)
    if shuffled and given.index.is_unique and given.index.isin(table.index).all():
        raise InputError(
            f"{holder} has the data's index in another order. Pass {argument}.loc[data.index] to "
            f"match them by index, or {argument}.to_numpy() to match them by position."
        )
    return pd.Series(given)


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
