"""Model files that are named on the command line, and the answers that its flags give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...explain import InputError
from ...explain.file_types import files_in
from ...explain.limits import require_file
from ...explain.models.files import ModelFile, examine, sort_files
from ...explain.models.preparation.steps import Preparation
from . import model_changes
from .stored import StoredWorkspace


@dataclass(frozen=True)
class Answers:
    """What the page would ask about each model. These are `Explainer`'s options of those names."""

    guess: bool = False
    as_is: bool = False
    columns: tuple[str, ...] | None = None
    preparation: str | None = None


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


def add_local_files(
    stored: StoredWorkspace, files: Sequence[ModelFile], fetch: bool, answers: Answers
) -> None:
    kept = []
    for file in files:
        with naming_file(file.path), file.path.open("rb") as stream:
            kept.append(stored.folder.add(stream, file.name))
    refused = model_changes.add_files(stored, kept, fetch) if kept else {}
    for file in (file for file in files if file.name in refused):
        if file.holds_model or not stored.current.models:
            raise InputError(f"{file.path}: {refused[file.name]}")
        stored.report(f"{file.name} was left out. {refused[file.name]}")
    if files and not stored.current.models:
        raise InputError("None of the --model files holds a model. Add the fitted model's file.")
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
