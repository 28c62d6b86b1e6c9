"""The changes that can be made to a stored workspace. Each either takes effect whole or raises."""

import io
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from ...explain import Explainer, InputError, performance
from ...explain.data.variables import describe, match_names
from ...explain.errors import listed
from ...explain.models import training
from ...explain.models.environments import LibrariesNeededError
from .fitter import fit_in_subprocess
from .loader import LoadedWorkspace, ModelStatus
from .manifest import MAX_MODELS, MAX_TITLE_LENGTH, Manifest, StoredFile, StoredModel
from .stored import StoredWorkspace

#: Of more unused columns than this, none is tried as the target.
MAX_GUESSES = 8


def unique(name: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    return next(
        n for n in (name, *(f"{name} {i}" for i in range(2, len(taken) + 2))) if n not in taken
    )


def stem(file_name: str, otherwise: str) -> str:
    """A file's name without folders or endings, fit to be a title."""
    name = PurePath(file_name.replace("\\", "/")).stem.removesuffix(".joblib").removesuffix(".pkl")
    return " ".join(name.split())[:60] or otherwise


def add_model(stored: StoredWorkspace, file: StoredFile, fetch: bool = False) -> ModelStatus:
    """Add a model whose file is on the shelf. One that can never work here is refused."""
    with stored.lock:
        loaded = stored.load()
        for place, model in enumerate(loaded.models):
            if model.record.file.id == file.id:
                # The new copy may have mended a damaged one.
                return stored.commit(stored.current).models[place] if model.problem else model
        try:
            if len(loaded.models) >= MAX_MODELS:
                raise InputError(f"A workspace holds {MAX_MODELS} models. Remove one first.")
            with suppress(LibrariesNeededError):
                stored.loader.load_model(file, fetch, stored.report)
        except InputError:
            stored.folder.discard(file, unless_in=stored.current)
            raise
        label = unique(stem(file.name, "model"), (model.record.label for model in loaded.models))
        record = StoredModel(label=label, file=file, columns=tuple(loaded.predictors))
        stored.commit(stored.current.but(models=(*stored.current.models, record)), _refuse_unusable)
        return _guess_target(stored).models[-1]


def settle(stored: StoredWorkspace, model: ModelStatus, fetch: bool) -> ModelStatus:
    """Answer for a model from the command line, where the table's order of columns stands."""
    label = model.record.label
    if model.need == "libraries" and fetch:
        fetch_libraries(stored, label)
    model = next(other for other in stored.load().models if other.record.label == label)
    if (
        model.need == "order"
        and model.model
        and model.model.inputs in (None, len(model.record.columns))
    ):
        stored.report(f"{label} has no column names, so it gets {listed(model.record.columns)}.")
        confirm_order(stored, label)
    return next(other for other in stored.load().models if other.record.label == label)


def _refuse_unusable(loaded: LoadedWorkspace) -> None:
    if (added := loaded.models[-1]).problem and not added.need:
        raise InputError(added.problem)


def _guess_target(stored: StoredWorkspace) -> LoadedWorkspace:
    """Take for the target the one unused column that a model predicts well, if there is one."""
    loaded = stored.load()
    ex = next((model.explainer for model in loaded.models if model.explainer), None)
    if (
        ex is None
        or loaded.reading is None
        or loaded.y is not None
        or loaded.manifest.target_chosen
    ):
        return loaded
    unused, good = [name for name in loaded.predictors if name not in ex.columns], []
    for name in unused if len(unused) <= MAX_GUESSES else ():
        with suppress(InputError):
            y = loaded.reading.frame[name]
            metrics = performance(Explainer(ex.model, ex.data, y, reference_rows=2000)).metrics
            good += [name] if metrics.get("auc", 0) > 0.6 or metrics.get("r2", 0) > 0.1 else []
    return stored.commit(stored.current.but(target=good[0])) if len(good) == 1 else loaded


def _with_model(manifest: Manifest, label: str, **changes: Any) -> Manifest:
    return manifest.but(
        models=[m.but(**changes) if m.label == label else m for m in manifest.models]
    )


def fetch_libraries(stored: StoredWorkspace, label: str) -> None:
    stored.report("Setting up the libraries…")
    for model in stored.current.models:
        if model.label == label:
            stored.loader.load_model(
                model.file, True, lambda text: stored.report(f"Setting up the libraries: {text}")
            )
    stored.commit(stored.current)
    _guess_target(stored)


def confirm_order(stored: StoredWorkspace, label: str) -> None:
    def check(loaded: LoadedWorkspace) -> None:
        for model in loaded.models:
            if model.record.label == label and model.need == "order" and model.model:
                chosen = len(model.record.columns)
                raise InputError(
                    f"{label} takes {model.model.inputs} columns, and {chosen} are chosen."
                )
            if model.record.label == label and model.problem and not model.need:
                raise InputError(model.problem)

    stored.commit(_with_model(stored.current, label, confirmed=True), check)
    _guess_target(stored)


def choose_target(stored: StoredWorkspace, name: str | None) -> None:
    loaded = stored.load()
    if name and loaded.reading is not None:
        try:
            [name] = match_names(loaded.reading.frame.columns, [name], "")
        except InputError:
            columns = listed(loaded.reading.frame.columns)
            raise InputError(f"The table has no column “{name}”. It has {columns}.") from None
    # A model that still awaits its columns must not be offered the target as one.
    models = [
        m if m.confirmed else m.but(columns=[c for c in m.columns if c != name])
        for m in stored.current.models
    ]
    stored.commit(stored.current.but(target=name or None, target_chosen=True, models=models))


def fit(stored: StoredWorkspace, kinds: list[str]) -> None:
    loaded = stored.load()
    if loaded.reading is None or loaded.y is None:
        raise InputError("Choose the target first: the column that the models should predict.")
    data = loaded.reading.frame[loaded.predictors]
    data = data.astype({name: "category" for name in loaded.manifest.categorical if name in data})
    data = data.drop(columns=loaded.unusable)
    rows, _ = training.split(loaded.y, loaded.has_classes)
    arguments = (data, loaded.y, rows, loaded.has_classes)
    kinds = [kind for kind in training.KINDS if kind in kinds]
    made = fit_in_subprocess(
        kinds, arguments, stored.folder.policy, stored.report, lambda: stored.manifest is not None
    )
    for kind, saved in made.items():
        if isinstance(saved, str):
            continue
        others = [
            m
            for m in stored.current.models
            if not (m.fitted_on == loaded.fingerprint and m.file.name == f"{kind}.joblib")
        ]
        if len(others) >= MAX_MODELS:
            raise InputError(f"A workspace holds {MAX_MODELS} models. Remove one first.")
        model = StoredModel(
            label=unique(kind, (other.label for other in others)),
            file=stored.folder.add(io.BytesIO(saved), f"{kind}.joblib"),
            fitted_on=loaded.fingerprint,
        )
        stored.folder.mark_fitted_here(model.file)
        stored.commit(stored.current.but(models=(*others, model)), _refuse_unusable)
    if problems := dict.fromkeys(text for text in made.values() if isinstance(text, str)):
        raise InputError(" ".join(problems))


def _read_with(stored: StoredWorkspace, **options: Any) -> None:
    stored.commit(stored.current.but(reading=replace(stored.current.reading, **options)))
    _guess_target(stored)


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
        manifest.but(categorical=categorical, reading=replace(manifest.reading, types=types))
    )


def _set_label(stored: StoredWorkspace, name: str, label: str) -> None:
    labels = {**stored.current.labels, name: " ".join(label.split())}
    stored.commit(stored.current.but(labels={key: text for key, text in labels.items() if text}))


def _set(field: str) -> Callable[[StoredWorkspace, Any], object]:
    return lambda stored, value: stored.commit(stored.current.but(**{field: value}))


def _rename(stored: StoredWorkspace, text: str) -> None:
    if not 0 < len(title := " ".join(text.split())) <= MAX_TITLE_LENGTH:
        raise InputError(f"A workspace's name takes 1 to {MAX_TITLE_LENGTH} characters.")
    stored.commit(stored.current.but(title=title))


def _remove(stored: StoredWorkspace, label: str) -> None:
    stored.commit(stored.current.but(models=[m for m in stored.current.models if m.label != label]))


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
    "fetch": fetch_libraries,
    "confirm": confirm_order,
    "remove": _remove,
}


def apply(stored: StoredWorkspace, name: str, value: Any) -> None:
    """Start a change by its action's name, such as "target" or "type:3"."""
    kind, _, place = name.partition(":")
    loaded, stored.message = stored.loaded, ""
    if not place:
        stored.submit(lambda: _CHANGES[kind](stored, value))
    elif loaded is not None and kind == "order":
        label = loaded.models[int(place)].record.label
        stored.submit(
            lambda: stored.commit(
                _with_model(stored.current, label, columns=value, confirmed=False)
            )
        )
    elif loaded is not None and loaded.reading is not None:
        column = loaded.reading.frame.columns[int(place)]
        stored.submit(lambda: {"type": _set_type, "label": _set_label}[kind](stored, column, value))
