"""The changes to a stored workspace's models and their steps."""

from collections.abc import Sequence
from typing import Any

from ...explain import InputError
from ...explain.errors import listed
from ...explain.models import remote
from ...explain.models.environments import LibrariesNeededError
from ...explain.models.preparation.formula import parse
from ...explain.models.preparation.setup import find_target
from ...explain.models.preparation.steps import Step
from .loaded import ModelStatus
from .manifest import MAX_COMPANIONS, MAX_MODELS, Manifest, StoredFile, StoredModel
from .naming import stem, unique
from .stored import StoredWorkspace


def add_files(
    stored: StoredWorkspace, files: Sequence[StoredFile], fetch: bool = False
) -> dict[str, str]:
    """Add models and their companions, whose files are in the folder.

    Gives, by name, the reason for each file that can never be of use here and so was not added.
    """
    with stored.changing():
        stored.load()
        try:
            models, companions, refused = _sorted(stored, files)
            kept = [
                f for f in stored.current.companions if f.name not in {c.name for c in companions}
            ]
            if len(kept) + len(companions) > MAX_COMPANIONS:
                raise InputError(
                    f"A workspace holds {MAX_COMPANIONS} such files. Remove some first."
                )
            manifest = stored.current.but(companions=(*kept, *companions))
            for file in models:
                try:
                    manifest = _with_models_of(stored, manifest, file, fetch)
                except InputError as error:
                    refused[file.name] = str(error)
            loaded = stored.loader.load(manifest, stored.report)
            new = [m for m in loaded.models if m.record not in stored.current.models]
            unusable = [m for m in new if m.problem and not m.need]
            refused |= {m.record.file.name: m.problem for m in unusable}
            records = [m.record for m in loaded.models if m not in unusable]
            if len(refused) < len(files):
                stored.commit(manifest.but(models=records))
                guess_target(stored)
        finally:
            stored.loader.release(but=stored.manifest)
            for file in files:
                stored.folder.discard(file, unless_in=stored.current)
    return refused


def _sorted(
    stored: StoredWorkspace, files: Sequence[StoredFile]
) -> tuple[list[StoredFile], list[StoredFile], dict[str, str]]:
    """Models, companions and the files of no use. What does not look like a model is opened."""
    examined = {file: stored.loader.examine(file) for file in files}
    unclear = [
        f for f in examined.values() if not f.holds_model and f.version is None and not f.libraries
    ]
    hidden, refused = set[str](), dict[str, str]()
    if unclear:
        trusted = all(file.id in stored.loader.trusted for file in files)
        hidden, refused = remote.survey(unclear, trusted, stored.folder.policy.is_visitor)
    models = [file for file, found in examined.items() if found.holds_model or file.name in hidden]
    return models, [f for f in files if f not in models and f.name not in refused], refused


def _with_models_of(
    stored: StoredWorkspace, manifest: Manifest, file: StoredFile, fetch: bool
) -> Manifest:
    if any(model.file.id == file.id for model in manifest.models):
        return manifest
    parts: Sequence[str | None] = [None]
    try:
        record = StoredModel(label="new", file=file)
        labels = stored.loader.load_model(record, manifest, fetch, stored.report).labels
        parts = (
            [label for label in labels if label.startswith(f"{file.name}/")]
            if labels[1:]
            else parts
        )
    except LibrariesNeededError:
        pass
    except remote.NoModelError:
        return manifest.but(companions=(*manifest.companions, file))
    for part in parts[:] if parts[1:] else [None]:
        require_room(manifest.models, 1)
        name = part.rpartition("/")[2][:60] if part else ""
        name = name if name and not name.isdecimal() else stem(file.name, "model")
        label = unique(name, (model.label for model in manifest.models))
        manifest = manifest.but(
            models=(*manifest.models, StoredModel(label=label, file=file, part=part))
        )
    return manifest


def guess_target(stored: StoredWorkspace) -> None:
    """Take for the target the one unused column that a model predicts well, if there is one."""
    loaded = stored.load()
    status = next((status for status in loaded.models if status.preparation), None)
    if (
        status
        and status.model
        and status.preparation
        and loaded.y is None
        and not loaded.manifest.target_chosen
    ):
        target = find_target(status.model, loaded.dataset, status.preparation)
        if target in loaded.predictors:
            stored.commit(stored.current.but(target=target))


def _status(stored: StoredWorkspace, label: str) -> ModelStatus:
    for status in stored.load().models:
        if status.record.label == label:
            return status
    raise InputError(f"There is no model “{label}” here any more.")


def change_model(stored: StoredWorkspace, label: str, **changes: Any) -> None:
    models = [m.but(**changes) if m.label == label else m for m in stored.current.models]
    stored.commit(stored.current.but(models=models))
    guess_target(stored)


def fetch_libraries(stored: StoredWorkspace, label: str) -> None:
    stored.report("Setting up the libraries…")
    record = _status(stored, label).record
    stored.loader.load_model(
        record,
        stored.current,
        True,
        lambda text: stored.report(f"Setting up the libraries: {text}"),
    )
    change_model(stored, label)


def accept(stored: StoredWorkspace, label: str) -> None:
    """Keep the steps that are shown, with their guesses."""
    change_model(stored, label, preparation=_status(stored, label).preparation, accepted=True)


def use_as_is(stored: StoredWorkspace, label: str) -> None:
    """Skip the check: with the user's own steps if there are any, and otherwise with none."""
    before = stored.current
    change_model(stored, label, as_is=True)
    if (status := _status(stored, label)).problem and not status.need:
        stored.commit(before)
        raise InputError(status.problem)


def start_again(stored: StoredWorkspace, label: str) -> None:
    change_model(stored, label, preparation=None, accepted=False, as_is=False, columns=None)


def change_step(stored: StoredWorkspace, label: str, place: int, text: str) -> None:
    """Replace a step's lines, or remove it if there are none. Place −1 adds a step."""
    status, text = _status(stored, label), str(text).strip()
    if status.preparation is None or place >= len(status.preparation.steps):
        raise InputError("That step is no longer there.")
    lines, steps = parse(text), list(status.preparation.steps)
    new = (
        [Step(title="Your step" if place < 0 else _retitled(steps[place]), text=text)]
        if lines
        else []
    )
    if place >= 0:
        steps[place : place + 1] = new
    else:
        # What is said of the output goes last, and a formula before any scaling.
        later = (
            k
            for k, step in enumerate(steps)
            if any(
                ln.statement or "scale(" in ln.text or "transform(" in ln.text
                for ln in parse(step.text)
            )
        )
        at = next(later, len(steps)) if all(line.targets for line in lines) else len(steps)
        steps[at:at] = new
    changed = status.preparation.model_copy(update={"steps": tuple(steps)})
    changed.inputs  # noqa: B018 (steps without their inputs() are refused)
    accepted = status.record.accepted and status.record.preparation == status.preparation
    change_model(stored, label, preparation=changed, accepted=accepted)


def _retitled(step: Step) -> str:
    made = [name for line in parse(step.text) for name in line.targets]
    return (
        f"Your steps for {listed(dict.fromkeys(made), 3)}"
        if made and step.source != "user"
        else step.title
    )


def remove(stored: StoredWorkspace, label: str) -> None:
    stored.commit(stored.current.but(models=[m for m in stored.current.models if m.label != label]))


def restore(stored: StoredWorkspace, item: StoredModel | StoredFile) -> None:
    """Bring a model or a companion back from the bin."""
    manifest = stored.current
    if isinstance(item, StoredModel):
        require_room(manifest.models, 1)
        label = unique(item.label, (model.label for model in manifest.models))
        stored.commit(manifest.but(models=(*manifest.models, item.but(label=label))))
    else:
        others = [file for file in manifest.companions if file.name != item.name]
        stored.commit(manifest.but(companions=(*others, item)))


def require_room(models: Sequence[StoredModel], more: int) -> None:
    if more > (room := MAX_MODELS - len(models)):
        lack = f" There is room for {room} of these {more}." if room else ""
        raise InputError(
            f"A workspace holds {MAX_MODELS} models.{lack} Remove {more - room} first."
        )


def remove_companion(stored: StoredWorkspace, name: str) -> None:
    companions = [file for file in stored.current.companions if file.name != name]
    stored.commit(stored.current.but(companions=companions))
