"""The numbers that a card draws, as its CSV file and a JSON report give them.

Rows count from 1, as on the board. An aggregated result has numbered groups instead.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...explain.arrays import Floats
from ...explain.data.variables import Variable
from ...explain.results import (
    Attribution,
    CeterisParibus,
    Importance,
    Lime,
    Neighbours,
    Profile,
    Result,
    Shapley,
    ShapleyGroups,
    ShapleyValues,
)
from ..formatting.labelled_result import LabelledResult

Tabulate = Callable[[Any], pd.DataFrame]
_BOX = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}


def own(result: Result) -> pd.DataFrame:
    return result.table


def stacked(series: Sequence[LabelledResult[Any]], tabulate: Tabulate = own) -> pd.DataFrame:
    """The series' tables as one, led by the model and the observation."""
    tables = []
    for labelled in series:
        whose = {"model": labelled.model} | (
            {"observation": labelled.observation} if labelled.observation else {}
        )
        table = tabulate(labelled.result).reset_index(drop=True)
        tables.append(pd.concat([pd.DataFrame(whose, index=table.index), table], axis=1))
    # Stacking goes by name, and a variable may be called what a leading column is.
    numbered = [table.set_axis(_numbered(table.columns), axis=1) for table in tables]
    whole = pd.concat(numbered, ignore_index=True)
    return whole.set_axis([name for name, _ in whole.columns], axis=1)


def _numbered(names: pd.Index) -> pd.Index:
    repeats = names.to_series().groupby(level=0).cumcount()
    return pd.Index(list(zip(names, repeats, strict=True)), tupleize_cols=False)


def values(variable: Variable, codes: Floats) -> list[Any]:
    return [variable.value(code) for code in codes.tolist()]


def attribution(result: Attribution) -> pd.DataFrame:
    table = result.table.assign(baseline=result.baseline, prediction=result.prediction)
    if isinstance(result, Shapley) and result.by_order is not None:
        return _with_boxes(table, result.by_order[table["variable"]].to_numpy())
    return table


def importance(result: Importance) -> pd.DataFrame:
    return _with_boxes(result.table, result.repeats)


def _with_boxes(table: pd.DataFrame, draws: Floats) -> pd.DataFrame:
    return table.assign(**{name: np.quantile(draws, q, axis=0) for name, q in _BOX.items()})


def profile(result: Profile) -> pd.DataFrame:
    """The curve with the dots beside it, and then any thin curves."""
    table = result.table
    if result.when_missing is not None:
        table = table.assign(y_when_missing=result.when_missing)
    if isinstance(result, CeterisParibus):
        table = table.assign(value=result.observed.value, prediction=result.prediction)
    if result.curves is None:
        return table
    count, points = result.curves.shape
    thin = _whose(result.curve_rows, result.curve_sizes).loc[np.repeat(range(count), points)]
    thin = thin.assign(x=result.table["x"].tolist() * count, y=result.curves.ravel())
    return pd.concat([table, thin], ignore_index=True)


def _whose(rows: Any, sizes: Any) -> pd.DataFrame:
    if len(sizes):
        return pd.DataFrame({"group": np.arange(len(sizes)) + 1, "rows": sizes}, dtype="Int64")
    return pd.DataFrame({"row": np.add(rows, 1)}, dtype="Int64")


def lime(result: Lime) -> pd.DataFrame:
    if result.profile is None:
        return result.table.assign(fidelity=result.fidelity)
    step = {"step": result.step, "condition": result.step_condition, "fidelity": result.fidelity}
    return profile(result.profile).assign(**step)


def neighbours(result: Neighbours) -> pd.DataFrame:
    """A line for each neighbour and then, except in a report, the points of any curves."""
    table = result.table.assign(prediction=result.predictions)
    if not result.aggregated:
        table["row"] = (table["row"] + 1).astype("Int64")
    if result.profile is None or result.codes is None:
        return table
    table["value"] = values(result.profile.variable, result.codes)
    return pd.concat([table, profile(result.profile)], ignore_index=True)


def mean_sizes(result: ShapleyValues | ShapleyGroups) -> pd.DataFrame:
    return result.mean_sizes().table


def swarm(result: ShapleyValues | ShapleyGroups) -> pd.DataFrame:
    """Each row's contributions, and then the values that colour them."""
    if isinstance(result, ShapleyGroups):
        return result.table
    known = {f"value of {name}": values(*result.column(name)[:2]) for name in result.names}
    parts = [_whose(result.rows, ()), result.table.reset_index(drop=True), pd.DataFrame(known)]
    return pd.concat(parts, axis=1)


def dependence(result: ShapleyValues | ShapleyGroups, name: str, colour: str) -> pd.DataFrame:
    variable, codes, contributions = result.column(name)
    if isinstance(result, ShapleyGroups):
        return result.groups(name).assign(value=values(variable, codes))
    table = _whose(result.rows, ()).assign(
        variable=name, value=values(variable, codes), contribution=contributions
    )
    if result.leading:
        table["contribution of"] = result.player(name).name
    if colour not in result.names:
        return table
    return table.assign(colour=colour, colour_value=values(*result.column(colour)[:2]))
