"""From a manifest to a table, checked models and a workspace for the board."""

import hashlib
import json
from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...explain import Explainer, InputError, load_model, performance
from ...explain.arrays import Ints
from ...explain.data.dataset import Dataset
from ...explain.data.variables import level_text
from ...explain.formatting import fixed
from ...explain.limits import size_limit
from ...explain.models import training
from ...explain.models.environments import LibrariesNeededError
from ...explain.models.remote import RemoteModel
from ...explain.tables import reader
from ...explain.tables.errors import AmbiguityError
from ..formatting.phrases import counted
from .folder import WorkspaceFolder
from .manifest import Manifest, StoredFile, StoredModel

Report = Callable[[str], None]
_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class ModelStatus:
    """What became of one model."""

    record: StoredModel
    model: RemoteModel | None = None
    explainer: Explainer | None = None
    problem: str = ""
    #: What the user can supply to make it work. A problem without a need is the model's own.
    need: Literal["", "libraries", "order", "table", "target"] = ""

    @property
    def task(self) -> str:
        if self.model is None:
            return ""
        classes = (self.explainer or self.model).classes
        names = ", ".join(map(level_text, classes[:6])) + (", …" if classes[6:] else "")
        return f"classification ({names})" if classes else "regression"

    @cached_property
    def score(self) -> str:
        if self.explainer is None or self.explainer.y is None or self.explainer.y.isna().all():
            return ""
        result = performance(self.explainer)
        key, name = ("auc", "AUC") if self.explainer.classes else ("r2", "R²")
        value = result.metrics[key]
        return (
            ""
            if pd.isna(value)
            else f"{name} {fixed(value, 3)} on {counted(result.rows_used, 'row')}"
        )


@dataclass(frozen=True)
class LoadedWorkspace:
    manifest: Manifest
    #: The table, or else the question that must be answered before it can be read.
    reading: reader.TableReading | None = None
    ambiguity: AmbiguityError | None = None
    sheets: tuple[str, ...] = ()
    models: list[ModelStatus] = field(default_factory=list)
    held_out: Ints | None = None

    @property
    def y(self) -> pd.Series | None:
        return self.column(self.manifest.target)

    def column(self, name: str | None) -> pd.Series | None:
        return None if self.reading is None else self.reading.frame.get(name)

    @property
    def predictors(self) -> list[str]:
        """The columns but for the target and the names."""
        columns = [] if self.reading is None else self.reading.frame.columns
        return [c for c in columns if c not in (self.manifest.target, self.manifest.name_column)]

    @cached_property
    def dataset(self) -> Dataset:
        assert self.reading is not None
        manifest = self.manifest
        return Dataset.of(self.reading.frame, manifest.labels, categorical=manifest.categorical)

    @cached_property
    def table_bytes(self) -> int:
        return 0 if self.reading is None else int(self.reading.frame.memory_usage().sum())

    @cached_property
    def unusable(self) -> list[str]:
        """The predictors that fitting leaves out."""
        assert self.reading is not None
        return training.unusable(self.reading.frame[self.predictors].head(_SAMPLE_ROWS))

    @cached_property
    def has_classes(self) -> bool:
        target = self.manifest.target
        if self.manifest.reading.types.get(target or "") == "number":
            return False
        return target in self.manifest.categorical or training.has_classes(self.y)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for as long as the same rows would be held out."""
        assert self.y is not None
        facts = [self.manifest.table.id, self.y.name, self.has_classes, len(self.y)]
        groups = pd.factorize(self.y)[0].astype("<i8")
        return hashlib.sha256(json.dumps(facts).encode() + groups.tobytes()).hexdigest()


@dataclass
class WorkspaceLoader:
    """Opens successive manifests of one workspace, reading and loading only what has changed."""

    folder: WorkspaceFolder
    trusted: Set[str]
    _table: tuple[Any, reader.TableReading] | None = None
    _models: dict[str, RemoteModel] = field(default_factory=dict)

    def load(self, manifest: Manifest, report: Report) -> LoadedWorkspace:
        """Raises InputError if the table cannot be read. A model's problems go with that model."""
        with size_limit(self.folder.policy.file_bytes):
            loaded = self._read(manifest, report)
        prints = {model.fitted_on for model in manifest.models} - {None}
        if (
            prints
            and loaded.y is not None
            and loaded.y.dtype.kind != "M"
            and loaded.fingerprint in prints
        ):
            loaded = replace(loaded, held_out=training.split(loaded.y, loaded.has_classes)[1])
        for record in manifest.models:
            report(f"Checking {record.label}…")
            loaded.models.append(self._check(loaded, record))
        return loaded

    def _read(self, manifest: Manifest, report: Report) -> LoadedWorkspace:
        path, wanted = self.folder.path(manifest.table), (manifest.table, manifest.reading)
        if self._table is None:
            report(f"Reading {manifest.table.name}…")
            self._require_whole(manifest.table)
        loaded = LoadedWorkspace(manifest, sheets=reader.sheets_of(path))
        try:
            if self._table is None or self._table[0] != wanted:
                self._table = (wanted, reader.read(path, manifest.reading))
        except AmbiguityError as error:
            return replace(loaded, ambiguity=error)
        return replace(loaded, reading=self._table[1])

    def _require_whole(self, file: StoredFile) -> None:
        if not self.folder.is_whole(file):
            raise InputError(f"The stored copy of {file.name} is damaged or gone. Upload it again.")

    def load_model(
        self, file: StoredFile, fetch: bool = False, report: Report = lambda text: None
    ) -> RemoteModel:
        policy = self.folder.policy
        if fetch and not policy.downloads:
            raise InputError("Visitors cannot have libraries downloaded to this server.")
        if file.id not in self._models:
            self._require_whole(file)
            with size_limit(policy.file_bytes):
                self._models[file.id] = load_model(
                    self.folder.path(file),
                    fetch_libraries=fetch,
                    trust=file.id in self.trusted,
                    confined_only=policy.is_visitor and not self.folder.is_fitted_here(file),
                    report=report,
                )
        return self._models[file.id]

    def forget(self) -> None:
        """Let go of the table and the models. A worker ends with the last job that uses it."""
        self._table, self._models = None, {}

    def release(self, but: Set[str] = frozenset()) -> None:
        """End the workers of all files but these."""
        for key in self._models.keys() - but:
            self._models.pop(key).close()

    def _check(self, loaded: LoadedWorkspace, record: StoredModel) -> ModelStatus:
        try:
            model = self.load_model(record.file)
        except LibrariesNeededError as error:
            return ModelStatus(record, problem=error.reason, need="libraries")
        except InputError as error:
            return ModelStatus(record, problem=str(error))
        if loaded.reading is None:
            return ModelStatus(record, model, problem="It waits for the table.", need="table")
        data, manifest = loaded.dataset, loaded.manifest
        if record.fitted_on and (loaded.held_out is None or record.fitted_on != loaded.fingerprint):
            problem = "It was fitted for another target or table. Choose that again, or fit anew."
            return ModelStatus(record, model, problem=problem, need="target")
        if not isinstance(model.inputs, tuple):
            columns = [name for name in record.columns if name in data.names]
            if not record.confirmed or len(columns) != (model.inputs or len(record.columns)):
                count = counted(model.inputs, "column") if model.inputs else "columns"
                problem = f"It was fitted on {count} without names. Confirm which, and their order."
                return ModelStatus(record, model, problem=problem, need="order")
            data = replace(data, table=data.select(columns))

        def explainer(y: pd.Series | None) -> Explainer:
            return Explainer(
                model,
                data,
                y,
                record.label,
                rows=loaded.held_out,
            )

        try:
            made = explainer(loaded.y)
        except InputError as error:
            try:
                explainer(None)
            except InputError:
                return ModelStatus(record, model, problem=str(error))
            problem = f"It does not fit the target “{manifest.target}”. {error}"
            return ModelStatus(record, model, problem=problem, need="target")
        if manifest.target in made.columns and _uses(made, manifest.target):
            problem = f"It takes the target “{manifest.target}” as an input. Choose another target."
            return ModelStatus(record, model, problem=problem, need="target")
        first = next((other.explainer for other in loaded.models if other.explainer), made)
        if set(first.classes) != set(made.classes):
            problem = (
                f"It predicts something else than {first.label}. Give it a workspace of its own."
            )
            return ModelStatus(record, model, problem=problem)
        return ModelStatus(record, model, made)


def _uses(ex: Explainer, name: Any) -> bool:
    """Whether a column moves the predictions. A pipeline may take one only to drop it."""
    rows = ex.data.iloc[ex.reference.positions[:200]]
    shuffled = rows.assign(**{name: rows[name].array[::-1]})
    return bool(np.abs(ex.predict(rows) - ex.predict(shuffled)).max() > 1e-6)
