"""The changes that can be made to a stored workspace. Each either takes effect whole or raises."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...explain import InputError
from ...explain.data.variables import describe, match_names
from ...explain.errors import listed
from ...explain.models import training
from . import model_changes
from .fitter import fit_in_subprocess
from .loaded import LoadedWorkspace
from .manifest import MAX_TITLE_LENGTH, StoredModel
from .naming import unique
from .stored import StoredWorkspace


def choose_target(stored: StoredWorkspace, name: str | None) -> None:
    loaded = stored.load()
    if name and loaded.reading is not None:
        try:
            [name] = match_names(loaded.reading.frame.columns, [name], "")
        except InputError:
            columns = listed(loaded.reading.frame.columns)
            raise InputError(f"The table has no column “{name}”. It has {columns}.") from None
    stored.commit(stored.current.but(target=name or None, target_chosen=True))


def _refuse_unusable(loaded: LoadedWorkspace) -> None:
    if (added := loaded.models[-1]).problem and not added.need:
        raise InputError(added.problem)


def fit(stored: StoredWorkspace, kinds: list[str]) -> None:
    loaded = stored.load()
    if loaded.reading is None or loaded.y is None:
        raise InputError("Choose the target first: the column that the models should predict.")

    def others(kinds: list[str]) -> list[StoredModel]:
        """The models but for those that these kinds replace."""
        files = {(loaded.fingerprint, f"{kind}.joblib") for kind in kinds}
        return [m for m in stored.current.models if (m.fitted_on, m.file.name) not in files]

    kinds = [kind for kind in training.KINDS if kind in kinds]
    model_changes.require_room(others(kinds), len(kinds))
    stored.folder.quota.require()
    data = loaded.reading.frame[loaded.predictors]
    data = data.astype({name: "category" for name in loaded.manifest.categorical if name in data})
    data = data.drop(columns=loaded.unusable)
    rows, _ = training.split(loaded.y, loaded.has_classes)
    spellings = {
        n: s for n, s in training.file_spellings(loaded.reading.frame).items() if n in data
    }
    data.attrs = {}
    arguments = (data, loaded.y, rows, loaded.has_classes, spellings)

    def wanted() -> bool:
        stored.refresh()
        return stored.manifest is not None

    made = fit_in_subprocess(kinds, arguments, stored.folder.policy, stored.report, wanted)
    for kind, saved in made.items():
        if isinstance(saved, str):
            continue
        model = StoredModel(
            label=unique(kind, (other.label for other in others([kind]))),
            file=stored.folder.add(io.BytesIO(saved), f"{kind}.joblib"),
            fitted_on=loaded.fingerprint,
        )
        stored.folder.mark_fitted_here(model.file)
        stored.commit(stored.current.but(models=(*others([kind]), model)), _refuse_unusable)
    if problems := dict.fromkeys(text for text in made.values() if isinstance(text, str)):
        raise InputError(" ".join(problems))


def _read_with(stored: StoredWorkspace, **options: Any) -> None:
    stored.commit(stored.current.but(reading=replace(stored.current.reading, **options)))
    model_changes.guess_target(stored)


def _answer(stored: StoredWorkspace, choice: str) -> None:
    if ambiguity := stored.load().ambiguity:
        value = ambiguity.choices[choice]
        if ambiguity.column:
            value = {**stored.current.reading.types, ambiguity.column: value}
        _read_with(stored, **{ambiguity.option: value})


def _set_type(stored: StoredWorkspace, name: str, wanted: str) -> None:
    manifest, column = stored.current, stored.load().column(name)
    categorical = [other for other in manifest.categorical if other != name]
    types = dict(manifest.reading.types)
    # Numbers that are levels stay numbers, since that is how the models take them.
    if wanted == "category" and describe(column).kind == "numeric":
        categorical.append(name)
        types.pop(name, None)
    else:
        types[name] = wanted  # type: ignore[assignment]
    stored.commit(
        manifest.but(categorical=categorical, reading=replace(manifest.reading, types=types)),
        _refuse_unreadable,
    )


def _refuse_unreadable(loaded: LoadedWorkspace) -> None:
    """Where another sheet could be read instead, the reader makes a question of an error."""
    if loaded.ambiguity and loaded.ambiguity.option == "sheet":
        raise InputError(loaded.ambiguity.question)


def _set_label(stored: StoredWorkspace, name: str, label: str) -> None:
    labels = {**stored.current.labels, name: " ".join(label.split())}
    stored.commit(stored.current.but(labels={key: text for key, text in labels.items() if text}))


def _set(field: str) -> Callable[[StoredWorkspace, Any], object]:
    return lambda stored, value: stored.commit(stored.current.but(**{field: value}))


def _rename(stored: StoredWorkspace, text: str) -> None:
    if not 0 < len(title := " ".join(text.split())) <= MAX_TITLE_LENGTH:
        raise InputError(f"A workspace's name takes 1 to {MAX_TITLE_LENGTH} characters.")
    stored.commit(stored.current.but(title=title))


_CHANGES: dict[str, Callable[[StoredWorkspace, Any], object]] = {
    "title": _rename,
    "target": choose_target,
    "name_column": _set("name_column"),
    "sheet": lambda stored, sheet: _read_with(
        stored, sheet=sheet, types={}, header=None, total=None
    ),
    "encoding": lambda stored, encoding: _read_with(stored, encoding=encoding),
    "decimal": lambda stored, mark: _read_with(stored, decimal=mark),
    "day_first": lambda stored, first: _read_with(stored, day_first=first and first == "day"),
    "header": lambda stored, row: _read_with(stored, header=row and row == "names"),
    "total": lambda stored, row: _read_with(stored, total=row and row == "total"),
    "answer": _answer,
    "fit": fit,
    "fetch": model_changes.fetch_libraries,
    "accept": model_changes.accept,
    "as_is": model_changes.use_as_is,
    "start_again": model_changes.start_again,
    "remove": model_changes.remove,
    "remove_file": model_changes.remove_companion,
    "restore": model_changes.restore,
}


def apply(stored: StoredWorkspace, name: str, value: Any) -> None:
    """Start a change by its action's name, such as "target" or "type:3"."""
    kind, _, place = name.partition(":")
    loaded, stored.message = stored.loaded, ""
    if not place:
        stored.submit(lambda: _CHANGES[kind](stored, value))
    elif loaded is not None and kind == "step":
        model, step = map(int, place.split(":"))
        label = loaded.models[model].record.label
        stored.submit(lambda: model_changes.change_step(stored, label, step, value))
    elif loaded is not None and loaded.reading is not None:
        column = loaded.reading.frame.columns[int(place)]
        stored.submit(lambda: {"type": _set_type, "label": _set_label}[kind](stored, column, value))
