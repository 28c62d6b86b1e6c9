"""A workspace: some tables, the models that are explained on them and its named observations."""

import secrets
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol

import joblib
import numpy as np
import pandas as pd

from ...explain import Explainer, InputError
from ...explain.arrays import Ints
from ...explain.data.dataset import Dataset, combine
from ...explain.data.variables import Variable, level_text
from ...explain.errors import listed
from ...explain.examples import Example
from ...explain.models.facts import Scale
from ...explain.models.remote import RemoteModel
from .model_entry import ModelEntry
from .settings import BoardSettings

#: Values as JSON holds them: a number, text, or None for missing.
Values = Mapping[str, Any]
Saved = Mapping[str, Values]


class ObservationStore(Protocol):
    """Where a workspace's saved observations and the board's settings are kept."""

    @property
    def observations(self) -> Mapping[str, Mapping[str, Any]]: ...

    def save_observations(self, change: Callable[[Any], Any]) -> None: ...

    @property
    def settings(self) -> BoardSettings:
        """As they were saved. They may name a class, column or table that is no longer there."""

    def save_settings(self, change: Callable[[BoardSettings], BoardSettings]) -> None: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Workspace:
    key: str
    title: str
    dataset: Dataset
    #: The columns that the models take, in order.
    columns: tuple[str, ...]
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
    #: The positions of the rows that are explained, if not all, and each row's name.
    rows: Ints | None = None
    names: pd.Series | None = None
    #: The variables that suggestions leave alone unless told otherwise.
    fixed: tuple[str, ...] = ()
    #: The wanted outcome and the sensitive columns, until the user says otherwise.
    wanted: Any = None
    sensitive: tuple[str, ...] = ()
    #: Lines of Python that lead up to its models, and its files' names with their SHA-256.
    code: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    #: Whether it comes with Whyboard, and so is no secret.
    is_example: bool = False
    #: Without one, each owner's observations are saved apart from it.
    observation_store: ObservationStore | None = None
    #: The settings that hold, where it has no store, until an owner saves others.
    default_settings: BoardSettings = field(default_factory=BoardSettings)
    #: The columns that hold each row's weight and exposure. Its explainers apply them already.
    weights: str | None = None
    exposure: str | None = None
    #: The name of the table that this one shows.
    table: str = "data"
    #: By name, what makes the workspace on each further table from that on the main one.
    further: Mapping[str, Callable[["Workspace"], "Workspace"]] = field(default_factory=dict)
    #: The workspace on the main table, unless this is it.
    main: "Workspace | None" = None
    #: Differs whenever anything else does.
    revision: str = field(default_factory=lambda: secrets.token_hex(4))
    _opened: dict[str, "Workspace"] = field(default_factory=dict, init=False)
    _opening: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of its tables, the main one first."""
        return ((self.main or self).table, *self.further)

    def on(self, name: str) -> "Workspace":
        """The same workspace on another of its tables. Raises InputError if that is unreadable."""
        if self.main is not None:
            return self.main.on(name)
        if name == self.table:
            return self
        if name not in self.further:
            raise InputError(f"There is no table “{name}”. Use one of {listed(self.tables)}.")
        if name not in self._opened:
            with self._opening:
                if name not in self._opened:
                    made, revision = self.further[name](self), secrets.token_hex(4)
                    self._opened[name] = replace(made, table=name, main=self, revision=revision)
        return self._opened[name]

    @property
    def opened(self) -> list["Workspace"]:
        """The same on those of its further tables that have been wanted so far."""
        return list(self._opened.values())

    @cached_property
    def positive(self) -> bool:
        """Whether it is a regression whose predictions can be shown as ratios."""
        if self.classes:
            return False
        ready = [entry.ready for entry in self.models.values() if entry.ready]
        if any((ex.engine.predictions > 0).all() for ex in ready):
            return True
        return self.y is not None and bool(pd.to_numeric(self.y, errors="coerce").min() >= 0)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {name: self.dataset.schema[name] for name in self.columns}

    def scale_of(self, model: str) -> Scale:
        """Only the examples' models are not ready from the start, and theirs are no scores."""
        ready = (self.main or self).models[model].ready
        return ready.scale if ready else "probability" if self.classes else "value"

    def name_of(self, row: int) -> str:
        """A row's own name, or "" if it has none."""
        name = None if self.names is None else self.names.iloc[row]
        return "" if pd.isna(name) else level_text(name)

    def row(self, position: int) -> dict[str, Any]:
        return {name: self.dataset.column(name).iloc[position] for name in self.variables}

    @cached_property
    def typical(self) -> dict[str, Any]:
        """Each variable's most frequent level or middle value."""
        values: dict[str, Any] = {}
        for name, variable in self.variables.items():
            codes = variable.encode(self.dataset.column(name))
            known = np.sort(codes[np.isfinite(codes)])
            if not len(known):
                values[name] = None
            elif variable.has_levels:
                values[name] = variable.value(float(np.bincount(known.astype(int)).argmax()))
            else:
                values[name] = variable.value(known[len(known) // 2])
        return values


def on_table(
    main: Workspace, name: str, frame: pd.DataFrame, python: str, trained: Collection[str] = ()
) -> Workspace:
    """The workspace's models on another table, for which `python` is the expression.

    `trained` are the models that were fitted on it. Raises InputError if no model can take it.
    """
    dataset = main.dataset.with_table(frame)

    models = {
        label: entry.on(dataset, name, python, label in trained)
        for label, entry in main.models.items()
    }
    ready, errors = list[Explainer](), list[InputError]()
    for label in (label for label, entry in main.models.items() if entry.ready):
        try:
            ready.append(models[label].explainer())
        except InputError as error:
            errors.append(error)
    if len(errors) == len(models):
        raise errors[0]
    # The columns that only a model which cannot take this table uses are not its variables.
    columns = [c for c in main.columns if not errors or any(c in ex.columns for ex in ready)]
    y = next((ex.y for ex in ready if ex.y is not None), None)
    if not ready and main.y is not None:
        y = dataset.table.get(main.y.name)
    return _with_rows(
        main,
        dataset=dataset,
        models=models,
        columns=tuple(columns),
        y=y if y is not None and y.notna().any() else None,
        first_row=ready[0].usable[0] if ready else 0,
    )


def _with_rows(main: Workspace, dataset: Dataset, first_row: int, **changes: Any) -> Workspace:
    """A copy that holds nothing of the main table's rows."""
    columns, opening = changes.get("columns", main.columns), main.opening_observation
    fields: dict[str, Any] = {
        "rows": None,
        "names": None,
        "opening_observation": opening if opening in main.observations else f"Row {first_row + 1}",
        "opening_variable": main.opening_variable
        if main.opening_variable in columns
        else columns[0],
        "weights": main.weights if main.weights in dataset.names else None,
        "exposure": main.exposure if main.exposure in dataset.names else None,
    }
    return replace(main, dataset=dataset, **(fields | changes))


def from_example(key: str, example: Example) -> Workspace:
    def on_training(main: Workspace) -> Workspace:
        return on_table(main, "training", example.training, "example.training", example.recipes)

    is_split = example.rows is not example.training
    classes = {label: example.class_labels[label] for label in sorted(example.class_labels)}
    return Workspace(
        key=key,
        title=example.title,
        description=example.description,
        source=example.source,
        note=example.note,
        dataset=example.dataset,
        columns=tuple(name for name in example.rows if name != example.target),
        y=example.rows[example.target],
        target_label=example.labels[example.target],
        classes=classes,
        models={
            label: ModelEntry(
                recipe.description,
                partial(example.explainer, label),
                code=f"example.explainer({label!r})",
            )
            for label, recipe in example.recipes.items()
        },
        observations=example.observations,
        opening_observation=example.opening_observation,
        opening_models=example.opening_models,
        opening_variable=example.opening_variable,
        opening_class=next(reversed(classes), None),
        fixed=example.fixed,
        wanted=example.wanted,
        sensitive=example.sensitive,
        is_example=True,
        table="test" if is_split else "data",
        further={"training": on_training} if is_split else {},
        code=(
            "from whyboard.explain.examples import EXAMPLES",
            "",
            f"example = EXAMPLES[{key!r}]()",
        ),
    )


def from_explainers(
    explainers: Sequence[Explainer],
    observations: Mapping[str, Any] | None = None,
    key: str = "",
    dataset: Dataset | None = None,
) -> Workspace:
    """A workspace for models that the caller has at hand. They may use different columns.

    `dataset` is the whole table, where an explainer was given only some of its columns. Those that
    `on` has put on a table of another name than the first one's make a further table.
    """
    if not explainers or not all(isinstance(ex, Explainer) for ex in explainers):
        raise InputError("Pass a list of one or more Explainers.")
    by_table: dict[str, dict[int, Explainer]] = {}
    for place, ex in enumerate(explainers):
        by_table.setdefault(ex.table_name or "data", {})[place] = ex
    name, *others = by_table
    main = _on_one_table(by_table[name], observations, key, dataset)
    further = {other: _beside(main, other, by_table[other]) for other in others}
    return replace(main, table=name, further=further)


def _beside(
    main: Workspace, name: str, given: Mapping[int, Explainer]
) -> Callable[[Workspace], Workspace]:
    own = _on_one_table(given)
    if (own.models.keys(), {*own.columns}) != (main.models.keys(), {*main.columns}):
        raise InputError(
            f"The table “{name}” has other models than the first table. Pass each of "
            f"{listed(main.models)} on it, as ex.on(table, y, name={name!r})."
        )

    def make(main: Workspace) -> Workspace:
        dataset, models = main.dataset.with_table(own.dataset.table), {}
        for label in main.models:
            entry = own.models[label]
            models[label] = replace(entry, ready=entry.explainer().with_dataset(dataset))
        first_row = next(iter(given.values())).usable[0]
        return _with_rows(main, dataset, first_row, models=models, y=own.y, rows=own.rows)

    return make


def _on_one_table(
    given: Mapping[int, Explainer],
    observations: Mapping[str, Any] | None = None,
    key: str = "",
    dataset: Dataset | None = None,
) -> Workspace:
    """`given` are explainers by their places in the caller's list."""
    explainers = list(given.values())
    for ex in explainers:
        _require_comparable(explainers[0], ex)
    whole = [] if dataset is None else [(dataset, ())]
    dataset = combine([*whole, *((ex.dataset, ex.columns) for ex in explainers)])
    explainers = [ex.with_dataset(dataset) for ex in explainers]
    first = explainers[0]
    variables = {variable.name: variable for ex in explainers for variable in ex.variables}
    models: dict[str, ModelEntry] = {}
    for place, ex in zip(given, explainers, strict=True):
        label = next(
            name
            for name in (ex.label, *(f"{ex.label} {n}" for n in range(2, len(explainers) + 2)))
            if name not in models
        )
        models[label] = ModelEntry(
            ex.model.name,
            partial(ex.with_label, label),
            ex.with_label(label),
            isinstance(ex.saved_model, RemoteModel),
            f"explainers[{place}]",
        )
    named = {
        str(name): {
            variable.name: variable.value(code)
            for ex in explainers
            for variable, code in zip(ex.variables, ex.encode(values), strict=True)
        }
        for name, values in (observations or {}).items()
    }
    labelled = next((ex for ex in explainers if ex.y is not None), first)
    scales = [v for v in variables.values() if not v.has_levels and v.low < v.high]
    numeric = [v.name for v in sorted(scales, key=lambda v: v.whole and v.high - v.low < 10)]
    return Workspace(
        # Saved observations belong to any table with these columns.
        key=key or f"own-{joblib.hash(sorted(variables))[:8]}",
        title="Your models",
        dataset=dataset,
        columns=tuple(variables),
        y=labelled.y,
        target_label=labelled.target.label or "Target",
        classes={label: first.target.class_labels.get(label, "") for label in first.classes},
        models=models,
        observations=named,
        opening_observation=next(iter(named), f"Row {first.usable[0] + 1}"),
        opening_models=tuple(models)[:2],
        opening_variable=max(
            [*numeric, *variables],
            key=lambda name: all(name in ex.columns for ex in explainers[:2]),
        ),
        opening_class=first.target_class,
        code=("", "# explainers is the list that was passed to serve()."),
        weights=getattr(first.weighting.weights, "column", None),
        exposure=getattr(first.weighting.exposure, "column", None),
        default_settings=BoardSettings(groups=first.groups),
        rows=first.rows if len(first.rows) < len(first.data) else None,
    )


def without_models(key: str, title: str) -> Workspace:
    """A workspace that has nothing to put on a board yet."""
    return Workspace(
        key=key,
        title=title,
        dataset=Dataset.of(pd.DataFrame()),
        columns=(),
        y=None,
        target_label="",
        classes={},
        models={},
        observations={},
        opening_observation="",
        opening_models=(),
        opening_variable="",
    )


def _require_comparable(first: Explainer, other: Explainer) -> None:
    pair = listed([first.label, other.label])
    if len(first.data) != len(other.data):
        raise InputError(
            f"{pair} have different numbers of rows. Give them the same table, or name a further "
            "one, as in ex.on(table, y, name='test')."
        )
    if set(first.classes) != set(other.classes):
        raise InputError(f"{pair} predict different classes. Serve each on its own.")
