"""A table with all of its columns, and the schema that gives their codes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ..errors import InputError
from .dummies import DummySet
from .originals import written
from .variables import Variable, columns_by_name, describe, loosely

#: By name, the columns that hold levels whatever their dtype, each with further levels it may take.
Levels = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Schema:
    """The variables of some tables of one shape. A code means the same in each, and to each model.

    A column is described when it is first asked for, since a model may use ten of two thousand.
    """

    tables: tuple[pd.DataFrame, ...]
    labels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    levels: Levels = field(default_factory=dict)
    _variables: dict[str, Variable] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Variable:
        if name not in self._variables:
            self._variables.setdefault(name, self._describe(name))
        return self._variables[name]

    def with_levels(self, levels: Levels) -> "Schema":
        """With these columns categorical, and these levels after those that they have."""
        merged, kept = dict(self.levels), dict(self._variables)
        for name, more in levels.items():
            merged[name] = tuple(dict.fromkeys([*merged.get(name, ()), *more]))
            if name in kept and not (kept[name].has_levels and {*more} <= {*kept[name].levels}):
                del kept[name]
        return replace(self, levels=merged, _variables=kept)

    def with_table(self, table: pd.DataFrame) -> "Schema":
        """Widened to another table's values. Every code keeps its meaning."""
        return replace(self, tables=(*self.tables, table), _variables={})

    @cached_property
    def _columns(self) -> list[dict[str, Any]]:
        return [columns_by_name(table) for table in self.tables]

    def _describe(self, name: str) -> Variable:
        pairs = zip(self.tables, self._columns, strict=True)
        column, *others = (table[columns[name]] for table, columns in pairs if name in columns)
        words = (self.labels.get(name), self.units.get(name, ""))
        variable = describe(column, *words, name in self.levels, self.levels.get(name, ()))
        for other in others:
            column = _joined(column, other)
            wider = describe(column, *words, variable.has_levels, first_levels=variable.levels)
            if wider.kind != variable.kind:
                raise InputError(
                    f"Column “{name}” is {variable.kind} in one table only. "
                    "Give it the same kind of values in each."
                )
            variable = wider
        return variable


def _joined(first: pd.Series, second: pd.Series) -> pd.Series:
    """One column after the other, of the first's dtype where that can hold both."""
    if isinstance(first.dtype, pd.CategoricalDtype):
        known, values = first.cat.categories, second.astype(object)
        new = [level for level in values.dropna().unique() if level not in known]
        first = first.cat.add_categories(new)
        second = values.astype(first.dtype)
    elif second.isna().all():
        return first.reset_index(drop=True).reindex(range(len(first) + len(second)))
    return pd.concat([first, second], ignore_index=True)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every column of a table, also those that no model uses."""

    table: pd.DataFrame
    schema: Schema
    #: The columns that hold a file's own spellings, each with the levels that a model knows.
    as_written: Levels = field(default_factory=dict)
    #: The sets of dummies that it has a column for.
    dummy_sets: tuple[DummySet, ...] = ()

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        labels: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        categorical: Iterable[str] = (),
    ) -> "Dataset":
        levels = dict.fromkeys(categorical, ())
        return cls(table, Schema((table,), labels or {}, units or {}, levels))

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def names(self) -> dict[str, Any]:
        """The columns' names as text, each with its label in the table."""
        return columns_by_name(self.table)

    def column(self, name: str) -> pd.Series:
        return self.table[self.names[name]]

    def select(self, names: Iterable[str]) -> pd.DataFrame:
        """Some columns, without a copy."""
        return pd.DataFrame({self.names[name]: self.column(name) for name in names}, copy=False)

    def with_levels(self, levels: Levels) -> "Dataset":
        return replace(self, schema=self.schema.with_levels(levels)) if levels else self

    def with_table(self, table: pd.DataFrame) -> "Dataset":
        """Another table of the same shape, in the same codes.

        Its columns get this one's spelling of their names and, where they can, its types.
        """
        names = columns_by_name(table)
        spare = {loosely(name): label for name, label in names.items() if name not in self.names}
        absent = {loosely(name): label for name, label in self.names.items() if name not in names}
        if renamed := {spare[key]: absent[key] for key in spare.keys() & absent.keys()}:
            table = table.rename(columns=renamed)
        table = self.restate(table).copy(deep=False)
        for name, label in columns_by_name(table).items():
            if name in self.names and not _same_type(self.column(name), table[label]):
                # A column that does not fit is an error only for those who use it.
                with suppress(InputError):
                    table[label] = self.schema[name].conform(table[label])
        return replace(self, table=table, schema=self.schema.with_table(table))

    def restated(self, as_written: Levels, dummy_sets: Sequence[DummySet]) -> "Dataset":
        """With these columns as the file has them, and with a column for each of these sets."""
        if not as_written and not dummy_sets:
            return self
        other = replace(
            self,
            as_written={**self.as_written, **as_written},
            dummy_sets=(*self.dummy_sets, *dummy_sets),
        )
        table = other.restate(self.table)
        return replace(
            other, table=table, schema=replace(self.schema, tables=(table,), _variables={})
        )

    def restate(self, table: pd.DataFrame) -> pd.DataFrame:
        """The same for another table of the user's."""
        columns = {name: written(table, name, known) for name, known in self.as_written.items()}
        for dummies in self.dummy_sets:
            if dummies.name not in table and all(name in table for name in dummies.levels):
                columns[dummies.name] = dummies.column(table)
        columns = {name: column for name, column in columns.items() if column is not None}
        return table.assign(**columns) if columns else table

    def restate_row(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """An observation's values, with a level for each set of dummies that it is given in."""
        given = (d for d in self.dummy_sets if values.keys() & d.levels.keys())
        return {**{dummies.name: dummies.value(values) for dummies in given}, **values}


def _same_type(first: pd.Series, second: pd.Series) -> bool:
    infer = pd.api.types.infer_dtype
    return bool(first.dtype == second.dtype and infer(first) == infer(second))


def combine(parts: Sequence[tuple[Dataset, Sequence[str]]]) -> Dataset:
    """One dataset from several on the same rows, each given with the columns that matter in it.

    Those must agree. Of any other column that several have, the first stands.
    """
    first = parts[0][0]
    sources: dict[str, Dataset] = {}
    for dataset, _ in parts:
        sources |= dict.fromkeys(dataset.as_written, dataset)
    as_written = {name: dataset.as_written[name] for name, dataset in sources.items()}
    for dataset, names in parts:
        for name in (name for name in names if name not in as_written):
            source = sources.setdefault(name, dataset)
            if source.table is not dataset.table and not _equal(source, dataset, name):
                raise InputError(
                    f"The explainers hold different values of “{name}”. "
                    "Give them all the same table."
                )
    if any(dataset.table is not first.table for dataset, _ in parts):
        for dataset, _ in parts:
            sources = sources | {name: dataset for name in dataset.names if name not in sources}
        index = first.table.index
        columns = {d.names[name]: d.column(name).set_axis(index) for name, d in sources.items()}
        schemas = [dataset.schema for dataset, _ in reversed(parts)]
        first = Dataset.of(
            pd.DataFrame(columns, copy=False),
            {name: label for schema in schemas for name, label in schema.labels.items()},
            {name: unit for schema in schemas for name, unit in schema.units.items()},
        )
    sets = {dummies.name: dummies for dataset, _ in parts for dummies in dataset.dummy_sets}
    first = replace(first, as_written=as_written, dummy_sets=tuple(sets.values()))
    for dataset, _ in parts:
        first = first.with_levels(dataset.schema.levels)
    return first


def _equal(first: Dataset, second: Dataset, name: str) -> bool:
    ours, theirs = (dataset.column(name).reset_index(drop=True) for dataset in (first, second))
    return bool(ours.equals(theirs))
