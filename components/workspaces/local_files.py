"""The workspace of the files that a command names, with the answers that its flags give."""

import atexit
import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...explain import InputError, read_table
from ...explain.errors import listed
from ...explain.file_types import files_in
from ...explain.limits import require_file
from ...explain.models.files import ModelFile, examine, sort_files
from ...explain.models.preparation.steps import Preparation
from ...explain.tables.options import TableOptions
from . import changes, model_changes, table_changes
from .folder import sha256
from .further_tables import lacking_columns
from .given_settings import GivenSettings
from .manifest import MAIN, Manifest
from .registry import WorkspaceRegistry
from .stored import StoredWorkspace
from .table_files import column_names
from .uploads import discard, scratch_folder


@dataclass(frozen=True)
class Answers:
    """What the page would ask about each model. These are `Explainer`'s options of those names."""

    guess: bool = False
    as_is: bool = False
    columns: tuple[str, ...] | None = None
    preparation: str | None = None


@dataclass(frozen=True)
class LocalFiles:
    table: Path
    models: Sequence[Path] = ()
    target: str | None = None
    trust: bool = False
    fetch: bool = False
    answers: Answers = Answers()
    #: The rest is stored in the workspace, and has no bearing on which one that is.
    further: Sequence[Path] = ()
    is_training: bool = False
    weighting: Mapping[str, str | None] = field(default_factory=dict)
    settings: GivenSettings = field(default_factory=GivenSettings)


def open_files(
    registry: WorkspaceRegistry, given: LocalFiles, report: Callable[[str], None] | None = None
) -> StoredWorkspace:
    """The owner's workspace of these files. The same files give the same workspace again."""
    with _examined(registry, given, report) as (key, files):
        known = registry.stored(key)
        with nullcontext(known) if known else registry.creating(key) as stored, stored.changing():
            stored.on_report = report
            if stored.folder.content() is None:
                _start(registry, stored, given)
            elif not stored.folder.is_whole(stored.current.table):
                with naming_file(given.table), given.table.open("rb") as file:
                    stored.folder.add(file, given.table.name)
            _complete(stored, files, given)
            stored.on_report = None
    registry.first = key
    return stored


def open_for_others(registry: WorkspaceRegistry, given: LocalFiles) -> None:
    """Put first among the fixed workspaces one of these files and nothing else.

    Of the owner's workspace on the same files, it takes only the answers on how to read them.
    """
    with _examined(registry, given, None) as (key, files):
        folder = scratch_folder(registry.workspaces_folder, registry.quota)
        stored = StoredWorkspace(key, folder, registry.trusted)
        atexit.register(discard, folder)
        own = registry.stored(key)
        settled = own.manifest if own else None
        _start(registry, stored, given, settled)
        _complete(stored, files, given, settled)
    loaded = stored.load()
    problems = [f"{m.record.file.name}: {m.problem}" for m in loaded.models if not m.explainer]
    if problems or not stored.workspace.models:
        raise InputError(
            " ".join(problems or ["Visitors get this table read-only, so it needs a --model."])
            + " Start Whyboard for yourself on the same files first, and settle that there."
        )
    for name in stored.workspace.tables:
        stored.workspace.on(name)
    named = dict(stored.observations)
    shown = replace(
        stored.workspace,
        observation_store=None,
        observations=named,
        default_settings=stored.settings,
    )
    registry.fixed = {key: shown, **registry.fixed}


@contextmanager
def _examined(
    registry: WorkspaceRegistry, given: LocalFiles, report: Callable[[str], None] | None
) -> Iterator[tuple[str, list[ModelFile]]]:
    """The workspace's key and the models' files."""
    with tempfile.TemporaryDirectory() as scratch:
        with naming_file(given.table):
            require_file(given.table)
        files = model_files(given.models, Path(scratch), report or (lambda text: None))
        hashes = [sha256(path) for path in (given.table, *(file.path for file in files))]
        registry.trusted.update(hashes[1:] if given.trust else ())
        facts = (hashes, given.target, *[given.answers] * (given.answers != Answers()))
        yield "own-" + hashlib.sha256(repr(facts).encode()).hexdigest()[:12], files


def _start(
    registry: WorkspaceRegistry,
    stored: StoredWorkspace,
    given: LocalFiles,
    settled: Manifest | None = None,
) -> None:
    with naming_file(given.table), given.table.open("rb") as file:
        registry.start(stored, stored.folder.add(file, given.table.name))
    if settled is not None:
        answers = ("reading", "categorical", "name_column", "target", "target_chosen")
        stored.commit(stored.current.but(**{name: getattr(settled, name) for name in answers}))
    if given.target is not None:
        changes.choose_target(stored, given.target)


def _complete(
    stored: StoredWorkspace,
    files: Sequence[ModelFile],
    given: LocalFiles,
    settled: Manifest | None = None,
) -> None:
    """The weights come first, since a model without names must not take them for an input."""
    if any(getattr(stored.current, role) != name for role, name in given.weighting.items()):
        changes.choose_weighting(stored, **given.weighting)
    if given.is_training and not stored.current.is_training:
        table_changes.change(stored, MAIN, is_training=True)
    _add_models(stored, files, given, settled)
    if (loaded := stored.load()).reading is not None:
        given.settings.check(stored.workspace, loaded.dataset.names)
    for path in given.further:
        with naming_file(path):
            _add_table(stored, path, settled)
    if given.settings != GivenSettings():
        stored.save_settings(given.settings.onto)


def _add_table(stored: StoredWorkspace, path: Path, settled: Manifest | None) -> None:
    require_file(path)
    loaded, digest = stored.load(), sha256(path)
    known = next((table for table in stored.current.further if table.file.id == digest), None)
    if known is None and loaded.reading is not None:
        # Where there are no names, reading it says why.
        names = column_names(path, TableOptions()) or list(read_table(path))
        if lacking := lacking_columns(loaded, names):
            raise InputError(f"It lacks {listed(lacking)}, which the main table has.")
    with path.open("rb") as stream:
        file = stored.folder.add(stream, path.name)
    table = known or table_changes.add(stored, file)
    answers = [t.reading for t in (settled.further if settled else ()) if t.file.id == digest]
    if table.is_offered or answers:
        table_changes.change(
            stored, table.id, is_offered=False, reading=[*answers, table.reading][0]
        )


def _with_settled_steps(manifest: Manifest, settled: Manifest) -> Manifest:
    known = {(model.file.id, model.part): model for model in settled.models}
    models = [known.get((m.file.id, m.part), m).but(label=m.label) for m in manifest.models]
    return manifest.but(models=models)


@contextmanager
def naming_file(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error}") from error


def model_files(
    paths: Sequence[Path], scratch: Path, report: Callable[[str], None]
) -> list[ModelFile]:
    """A file that is named itself must be of use. One in a folder or a zip may be passed over."""
    named = []
    for path in paths:
        with naming_file(path):
            if not path.is_dir():
                require_file(path)
            inside = list(files_in(path, path.name, scratch))
            if inside == [(path, path.name)]:
                examine(path, path.name)
            named += inside
    found = sort_files(named)
    for name, reason in found.refused.items():
        report(f"{name} was left out. {reason}")
    order = [path for path, _ in named]
    return sorted([*found.models, *found.companions], key=lambda file: order.index(file.path))


def _add_models(
    stored: StoredWorkspace,
    files: Sequence[ModelFile],
    given: LocalFiles,
    settled: Manifest | None = None,
) -> None:
    kept = []
    for file in files:
        with naming_file(file.path), file.path.open("rb") as stream:
            kept.append(stored.folder.add(stream, file.name))
    refused = model_changes.add_files(stored, kept, given.fetch) if kept else {}
    for file in (file for file in files if file.name in refused):
        if file.holds_model or not stored.current.models:
            raise InputError(f"{file.path}: {refused[file.name]}")
        stored.report(f"{file.name} was left out. {refused[file.name]}")
    if files and not stored.current.models:
        raise InputError("None of the --model files holds a model. Add the fitted model's file.")
    if settled is not None:
        stored.commit(_with_settled_steps(stored.current, settled))
    _apply_answers(stored, given.answers, given.fetch)


def _apply_answers(stored: StoredWorkspace, answers: Answers, fetch: bool) -> None:
    for place, record in enumerate(stored.current.models):
        if stored.load().models[place].need == "libraries" and fetch:
            model_changes.fetch_libraries(stored, record.label)
        model, given = stored.load().models[place].model, dict[str, Any]()
        if answers.as_is:
            given["as_is"] = True
        if answers.columns and model and not isinstance(model.inputs, tuple):
            given["columns"] = answers.columns
        if answers.preparation:
            given["preparation"] = Preparation.of(answers.preparation)
        if given and not record.fitted_on:
            model_changes.change_model(stored, record.label, **given)
        for need in ("guess", "mapping") if answers.guess else ():
            status = stored.load().models[place]
            if status.need == need and status.preparation and status.preparation.guesses:
                model_changes.accept(stored, record.label)
        if (status := stored.load().models[place]).problem and status.need in ("", "target"):
            raise InputError(f"{record.file.name}: {status.problem}")
