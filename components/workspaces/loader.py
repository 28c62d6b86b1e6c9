"""From a manifest to a table, checked models and a workspace for the board."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...explain import InputError
from ...explain.limits import size_limit
from ...explain.models import training
from ...explain.models.environments import LibrariesNeededError
from ...explain.models.files import ModelFile, examine
from ...explain.models.preparation.setup import preview
from ...explain.models.remote import RemoteModel, open_model
from ...explain.tables import confined, reader
from ...explain.tables.errors import AmbiguityError
from .folder import WorkspaceFolder
from .loaded import LoadedWorkspace, ModelStatus
from .manifest import Manifest, StoredFile, StoredModel, StoredTable
from .model_check import Inferred, check_model
from .table_files import LazyTable, with_types

#: A table that is already stored may have been accepted under wider limits, and must still open.
_STORED_FACTOR = 5
Report = Callable[[str], None]
_ModelKey = tuple[str | None, tuple[StoredFile, ...]]


@dataclass
class WorkspaceLoader:
    """Opens successive manifests of one workspace, reading and loading only what has changed."""

    folder: WorkspaceFolder
    trusted: Set[str]
    _table: tuple[Any, reader.TableReading] | None = None
    _further: dict[str, LazyTable] = field(default_factory=dict)
    _files: dict[StoredFile, ModelFile] = field(default_factory=dict)
    _models: dict[_ModelKey, RemoteModel] = field(default_factory=dict)
    _inferred: dict[RemoteModel, Inferred] = field(default_factory=dict)

    def load(self, manifest: Manifest, report: Report, is_stored: bool = False) -> LoadedWorkspace:
        """Raises InputError if the table cannot be read. A model's problems go with that model."""
        with size_limit(self.folder.policy.file_bytes * (_STORED_FACTOR if is_stored else 1)):
            loaded = self._read(manifest, report)
        for table in manifest.further:
            lazy = LazyTable(partial(self._read_further, table, manifest))
            loaded.further[table.id] = self._further.setdefault(_table_key(table, manifest), lazy)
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
        wanted = (manifest.table, manifest.reading)
        if self._table is None or self._table[0] != wanted:
            report(f"Reading {manifest.table.name}…")
            if damage := self._damage(manifest.table):
                return LoadedWorkspace(manifest, damage=damage)
            try:
                reading = confined.read(self.folder.path(manifest.table), manifest.reading)
            except AmbiguityError as error:
                return LoadedWorkspace(manifest, ambiguity=error, sheets=error.sheets)
            self._table = (wanted, reading)
        return LoadedWorkspace(manifest, self._table[1], sheets=self._table[1].sheets)

    def _read_further(self, table: StoredTable, manifest: Manifest) -> reader.TableReading:
        if damage := self._damage(table.file):
            raise InputError(damage)
        path = self.folder.path(table.file)
        # Its upload did not read it whole, so this is where the limits apply.
        with size_limit(self.folder.policy.file_bytes):
            return confined.read(path, with_types(path, table.reading, manifest.reading.types))

    def _damage(self, file: StoredFile) -> str:
        whole = self.folder.is_whole(file)
        return (
            "" if whole else f"The stored copy of {file.name} is damaged or gone. Upload it again."
        )

    def examine(self, file: StoredFile) -> ModelFile:
        if file not in self._files:
            if damage := self._damage(file):
                raise InputError(damage)
            with size_limit(self.folder.policy.file_bytes):
                self._files[file] = examine(self.folder.path(file), file.name)
        return self._files[file]

    def load_model(
        self,
        record: StoredModel,
        manifest: Manifest,
        fetch: bool = False,
        report: Report = lambda text: None,
    ) -> RemoteModel:
        policy, file = self.folder.policy, record.file
        if fetch and not policy.downloads:
            raise InputError("Visitors cannot have libraries downloaded to this server.")
        if (key := self._key(record, manifest)) not in self._models:
            confined_only = policy.is_visitor and not self.folder.is_fitted_here(file)
            files = [self.examine(file) for file in key[1]]
            trusted = file.id in self.trusted
            self._models[key] = open_model(
                files, record.part, fetch, trusted, confined_only, report
            )
        return self._models[key]

    def _key(self, record: StoredModel, manifest: Manifest) -> _ModelKey:
        """A model's files. A worker that may be unconfined gets only files that are trusted."""
        alone = record.fitted_on or self.folder.is_fitted_here(record.file)
        companions = () if alone else manifest.companions
        if record.file.id in self.trusted:
            companions = tuple(file for file in companions if file.id in self.trusted)
        return record.part, (record.file, *companions)

    def forget(self) -> None:
        """Let go of the table and the models. A worker ends with the last job that uses it."""
        self._table, self._models, self._files, self._inferred = None, {}, {}, {}
        self._further = {}

    def release(self, but: Manifest | None = None) -> None:
        """End the workers of all models but this manifest's, and let go of other tables."""
        tables = {_table_key(table, but) for table in but.further} if but else set()
        self._further = {key: lazy for key, lazy in self._further.items() if key in tables}
        kept = {self._key(record, but) for record in but.models} if but else set()
        for key in self._models.keys() - kept:
            self._inferred.pop(model := self._models.pop(key), None)
            model.close()

    def _check(self, loaded: LoadedWorkspace, record: StoredModel) -> ModelStatus:
        try:
            model = self.load_model(record, loaded.manifest)
        except LibrariesNeededError as error:
            return ModelStatus(record, problem=error.reason, need="libraries")
        except InputError as error:
            return ModelStatus(record, problem=str(error))
        if loaded.reading is None:
            return ModelStatus(record, model, problem="It waits for the table.", need="table")
        if record.fitted_on and (loaded.held_out is None or record.fitted_on != loaded.fingerprint):
            problem = (
                "It was fitted for another target or table, or with other weights or exposure. "
                "Choose those again, or fit anew."
            )
            return ModelStatus(record, model, problem=problem, need="target")
        status = check_model(loaded, record, model, self._inferred.setdefault(model, {}))
        if status.preparation and not record.fitted_on:
            with suppress(InputError):
                return replace(
                    status, preview=preview(model, loaded.dataset, status.preparation, 3)
                )
        return status


def _table_key(table: StoredTable, manifest: Manifest) -> str:
    return repr((table.file.id, table.reading, manifest.reading.types))
