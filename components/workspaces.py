"""A workspace: one table, the models that are explained on it and its named observations."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ..explain import Explainer, InputError
from ..explain.errors import listed
from ..explain.examples import Example
from ..explain.variables import Variable, describe


@dataclass(eq=False)
class ModelEntry:
    """A model that is made ready when it is first asked something."""

    description: str
    load: Callable[[], Explainer]
    _explainer: Explainer | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def explainer(self) -> Explainer:
        with self._lock:
            if self._explainer is None:
                self._explainer = self.load()
            return self._explainer


@dataclass(frozen=True, eq=False, kw_only=True)
class Workspace:
    key: str
    title: str
    #: One column for each variable, in their order.
    data: pd.DataFrame
    variables: Mapping[str, Variable]
    y: pd.Series | None
    target_label: str
    #: The classes with their words; none for a regression.
    classes: Mapping[Any, str]
    models: Mapping[str, ModelEntry]
    observations: Mapping[str, Mapping[str, Any]]
    opening_observation: str
    opening_models: tuple[str, ...]
    opening_variable: str
    opening_class: Any = None
    description: str = ""
    source: str = ""
    note: str = ""

    def row(self, position: int) -> dict[str, Any]:
        return {name: self.data[name].iloc[position] for name in self.variables}

    @cached_property
    def typical(self) -> dict[str, Any]:
        """Each variable's most frequent level or middle value."""
        values: dict[str, Any] = {}
        for name, variable in self.variables.items():
            codes = variable.encode(self.data[name])
            known = np.sort(codes[np.isfinite(codes)])
            if not len(known):
                values[name] = None
            elif variable.has_levels:
                values[name] = variable.value(float(np.bincount(known.astype(int)).argmax()))
            else:
                values[name] = variable.value(known[len(known) // 2])
        return values


def from_example(key: str, example: Example) -> Workspace:
    data = example.rows.drop(columns=example.target)
    classes = {label: example.class_labels[label] for label in sorted(example.class_labels)}
    return Workspace(
        key=key,
        title=example.title,
        description=example.description,
        source=example.source,
        note=example.note,
        data=data,
        variables={
            name: describe(data[name], example.labels[name], example.units.get(name, ""))
            for name in data
        },
        y=example.rows[example.target],
        target_label=example.labels[example.target],
        classes=classes,
        models={
            label: ModelEntry(recipe.description, partial(example.explainer, label))
            for label, recipe in example.recipes.items()
        },
        observations=example.observations,
        opening_observation=example.opening_observation,
        opening_models=example.opening_models,
        opening_variable=example.opening_variable,
        opening_class=next(reversed(classes), None),
    )


def from_explainers(
    explainers: Sequence[Explainer], observations: Mapping[str, Any] | None = None, key: str = ""
) -> Workspace:
    """A workspace for models that the caller has at hand. They may use different columns."""
    if not explainers or not all(isinstance(ex, Explainer) for ex in explainers):
        raise InputError("Pass a list of one or more Explainers.")
    first = explainers[0]
    columns: dict[str, pd.Series] = {}
    variables: dict[str, Variable] = {}
    models: dict[str, ModelEntry] = {}
    for ex in explainers:
        _require_comparable(first, ex)
        for position, variable in enumerate(ex.variables):
            column = ex.data.iloc[:, position].reset_index(drop=True)
            if not columns.setdefault(variable.name, column).equals(column):
                raise InputError(
                    f"The explainers hold different values of “{variable.name}”. "
                    "Give them all the same table."
                )
            variables.setdefault(variable.name, variable)
        label = next(
            name
            for name in (ex.label, *(f"{ex.label} {n}" for n in range(2, len(explainers) + 2)))
            if name not in models
        )
        models[label] = ModelEntry(ex.model.name, partial(ex.labelled, label))
    named = {
        str(name): {
            variable.name: variable.value(code)
            for ex in explainers
            for variable, code in zip(ex.variables, ex.encode(values), strict=True)
        }
        for name, values in (observations or {}).items()
    }
    judged = next((ex for ex in explainers if ex.y is not None), first)
    numeric = [name for name, variable in variables.items() if not variable.has_levels]
    return Workspace(
        # Saved observations belong to any table with these columns.
        key=key or f"own-{joblib.hash(sorted(variables))[:8]}",
        title="Your models",
        data=pd.DataFrame(columns, copy=False),
        variables=variables,
        y=judged.y,
        target_label=judged.target.label or "Target",
        classes={label: first.target.class_labels.get(label, "") for label in first.classes},
        models=models,
        observations=named,
        opening_observation=next(iter(named), f"Row {first.usable[0] + 1}"),
        opening_models=tuple(models)[:2],
        opening_variable=[*numeric, *variables][0],
        opening_class=first.target_class,
    )


def _require_comparable(first: Explainer, other: Explainer) -> None:
    pair = listed([first.label, other.label])
    if len(first.data) != len(other.data):
        raise InputError(f"{pair} have different numbers of rows. Give them the same table.")
    if set(first.classes) != set(other.classes):
        raise InputError(f"{pair} predict different classes. Serve each on its own.")
