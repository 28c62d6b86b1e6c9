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
from .fitter import fit_apart
from .loader import Checked, Opened
from .manifest import MOST_MODELS, MOST_TITLE_LENGTH, Manifest, StoredFile, StoredModel
from .stored import Desk

#: Of more unused columns than this, none is tried as the target.
MOST_GUESSES = 8


def unique(name: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    return next(
        n for n in (name, *(f"{name} {i}" for i in range(2, len(taken) + 2))) if n not in taken
    )


def stem(file_name: str, otherwise: str) -> str:
    """A file's name without folders or endings, fit to be a title."""
    name = PurePath(file_name.replace("\\", "/")).stem.removesuffix(".joblib").removesuffix(".pkl")
    return " ".join(name.split())[:60] or otherwise


def add_model(desk: Desk, file: StoredFile, fetch: bool = False) -> Checked:
    """Add a model whose file is on the shelf. One that can never work here is refused."""
    with desk.lock:
        opened = desk.open()
        for place, model in enumerate(opened.models):
            if model.stored.file.id == file.id:
                # The new copy may have mended a damaged one.
                return desk.commit(desk.current).models[place] if model.problem else model
        try:
            if len(opened.models) >= MOST_MODELS:
                raise InputError(f"A workspace holds {MOST_MODELS} models. Remove one first.")
            with suppress(LibrariesNeededError):
                desk.opener.load(file, fetch, desk.report)
        except InputError:
            desk.shelf.discard(file, unless_in=desk.current)
            raise
        label = unique(stem(file.name, "model"), (model.stored.label for model in opened.models))
        stored = StoredModel(label=label, file=file, columns=tuple(opened.predictors))
        desk.commit(desk.current.but(models=(*desk.current.models, stored)), _refuse_hopeless)
        return _guess_target(desk).models[-1]


def settle(desk: Desk, model: Checked, fetch: bool) -> Checked:
    """Answer for a model from the command line, where the table's order of columns stands."""
    label = model.stored.label
    if model.need == "libraries" and fetch:
        fetch_libraries(desk, label)
    model = next(other for other in desk.open().models if other.stored.label == label)
    if (
        model.need == "order"
        and model.model
        and model.model.inputs in (None, len(model.stored.columns))
    ):
        desk.report(f"{label} has no column names, so it gets {listed(model.stored.columns)}.")
        confirm_order(desk, label)
    return next(other for other in desk.open().models if other.stored.label == label)


def _refuse_hopeless(opened: Opened) -> None:
    if (added := opened.models[-1]).problem and not added.need:
        raise InputError(added.problem)


def _guess_target(desk: Desk) -> Opened:
    """Take for the target the one unused column that a model predicts well, if there is one."""
    opened = desk.open()
    ex = next((model.explainer for model in opened.models if model.explainer), None)
    if (
        ex is None
        or opened.reading is None
        or opened.y is not None
        or opened.manifest.target_chosen
    ):
        return opened
    unused, good = [name for name in opened.predictors if name not in ex.data], []
    for name in unused if len(unused) <= MOST_GUESSES else ():
        with suppress(InputError):
            y = opened.reading.frame[name]
            metrics = performance(Explainer(ex.model, ex.data, y, reference_rows=2000)).metrics
            good += [name] if metrics.get("auc", 0) > 0.6 or metrics.get("r2", 0) > 0.1 else []
    return desk.commit(desk.current.but(target=good[0])) if len(good) == 1 else opened


def _with_model(manifest: Manifest, label: str, **changes: Any) -> Manifest:
    return manifest.but(
        models=[m.but(**changes) if m.label == label else m for m in manifest.models]
    )


def fetch_libraries(desk: Desk, label: str) -> None:
    desk.report("Setting up the libraries…")
    for model in desk.current.models:
        if model.label == label:
            desk.opener.load(
                model.file, True, lambda text: desk.report(f"Setting up the libraries: {text}")
            )
    desk.commit(desk.current)
    _guess_target(desk)


def confirm_order(desk: Desk, label: str) -> None:
    def check(opened: Opened) -> None:
        for model in opened.models:
            if model.stored.label == label and model.need == "order" and model.model:
                chosen = len(model.stored.columns)
                raise InputError(
                    f"{label} takes {model.model.inputs} columns, and {chosen} are chosen."
                )
            if model.stored.label == label and model.problem and not model.need:
                raise InputError(model.problem)

    desk.commit(_with_model(desk.current, label, confirmed=True), check)
    _guess_target(desk)


def choose_target(desk: Desk, name: str | None) -> None:
    opened = desk.open()
    if name and opened.reading is not None:
        try:
            [name] = match_names(opened.reading.frame.columns, [name], "")
        except InputError:
            columns = listed(opened.reading.frame.columns)
            raise InputError(f"The table has no column “{name}”. It has {columns}.") from None
    # A model that still awaits its columns must not be offered the target as one.
    models = [
        m if m.confirmed else m.but(columns=[c for c in m.columns if c != name])
        for m in desk.current.models
    ]
    desk.commit(desk.current.but(target=name or None, target_chosen=True, models=models))


def fit(desk: Desk, kinds: list[str]) -> None:
    opened = desk.open()
    if opened.reading is None or opened.y is None:
        raise InputError("Choose the target first: the column that the models should predict.")
    data = opened.reading.frame[opened.predictors]
    data = data.astype({name: "category" for name in opened.manifest.categorical if name in data})
    data = data.drop(columns=opened.unusable)
    rows, _ = training.split(opened.y, opened.has_classes)
    arguments = (data, opened.y, rows, opened.has_classes)
    kinds = [kind for kind in training.KINDS if kind in kinds]
    made = fit_apart(
        kinds, arguments, desk.shelf.rules, desk.report, lambda: desk.manifest is not None
    )
    for kind, saved in made.items():
        if isinstance(saved, str):
            continue
        others = [
            m
            for m in desk.current.models
            if not (m.fitted_on == opened.fingerprint and m.file.name == f"{kind}.joblib")
        ]
        if len(others) >= MOST_MODELS:
            raise InputError(f"A workspace holds {MOST_MODELS} models. Remove one first.")
        model = StoredModel(
            label=unique(kind, (other.label for other in others)),
            file=desk.shelf.add(io.BytesIO(saved), f"{kind}.joblib"),
            fitted_on=opened.fingerprint,
        )
        desk.shelf.vouch(model.file)
        desk.commit(desk.current.but(models=(*others, model)), _refuse_hopeless)
    if problems := dict.fromkeys(text for text in made.values() if isinstance(text, str)):
        raise InputError(" ".join(problems))


def _read_with(desk: Desk, **options: Any) -> None:
    desk.commit(desk.current.but(reading=replace(desk.current.reading, **options)))
    _guess_target(desk)


def _answer(desk: Desk, choice: str) -> None:
    if question := desk.open().question:
        value = question.choices[choice]
        if question.column:
            value = {**desk.current.reading.types, question.column: value}
        _read_with(desk, **{question.option: value})


def _set_type(desk: Desk, name: str, wanted: str) -> None:
    manifest, column = desk.current, desk.open().column(name)
    categorical = [other for other in manifest.categorical if other != name]
    types = dict(manifest.reading.types)
    # Numbers that are levels stay numbers, since that is how the models take them.
    if wanted == "category" and describe(column).kind == "numeric":
        categorical.append(name)
        types.pop(name, None)
    else:
        types[name] = wanted  # type: ignore[assignment]
    desk.commit(
        manifest.but(categorical=categorical, reading=replace(manifest.reading, types=types))
    )


def _set_label(desk: Desk, name: str, label: str) -> None:
    labels = {**desk.current.labels, name: " ".join(label.split())}
    desk.commit(desk.current.but(labels={key: text for key, text in labels.items() if text}))


def _set(field: str) -> Callable[[Desk, Any], object]:
    return lambda desk, value: desk.commit(desk.current.but(**{field: value}))


def _rename(desk: Desk, text: str) -> None:
    if not 0 < len(title := " ".join(text.split())) <= MOST_TITLE_LENGTH:
        raise InputError(f"A workspace's name takes 1 to {MOST_TITLE_LENGTH} characters.")
    desk.commit(desk.current.but(title=title))


def _remove(desk: Desk, label: str) -> None:
    desk.commit(desk.current.but(models=[m for m in desk.current.models if m.label != label]))


_CHANGES: dict[str, Callable[[Desk, Any], object]] = {
    "title": _rename,
    "target": choose_target,
    "name_column": _set("name_column"),
    "sheet": lambda desk, sheet: _read_with(desk, sheet=sheet, types={}, header=None, total=None),
    "encoding": lambda desk, encoding: _read_with(desk, encoding=encoding),
    "decimal": lambda desk, mark: _read_with(desk, decimal=mark),
    "day_first": lambda desk, first: _read_with(desk, day_first=first and first == "day"),
    "header": lambda desk, row: _read_with(desk, header=row and row == "names"),
    "total": lambda desk, row: _read_with(desk, total=row and row == "total"),
    "answer": _answer,
    "fit": fit,
    "fetch": fetch_libraries,
    "confirm": confirm_order,
    "remove": _remove,
}


def apply(desk: Desk, name: str, value: Any) -> None:
    """Start a change by its action's name, such as "target" or "type:3"."""
    kind, _, place = name.partition(":")
    opened, desk.message = desk.opened, ""
    if not place:
        desk.soon(lambda: _CHANGES[kind](desk, value))
    elif opened is not None and kind == "order":
        label = opened.models[int(place)].stored.label
        desk.soon(
            lambda: desk.commit(_with_model(desk.current, label, columns=value, confirmed=False))
        )
    elif opened is not None and opened.reading is not None:
        column = opened.reading.frame.columns[int(place)]
        desk.soon(lambda: {"type": _set_type, "label": _set_label}[kind](desk, column, value))
