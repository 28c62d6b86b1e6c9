"""The changes that can be made to a stored workspace. Each either takes effect whole or raises."""

import io
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

from ...explain import InputError
from ...explain.arguments import as_amounts
from ...explain.data.variables import describe, match_names
from ...explain.data.weighting import Weighting
from ...explain.errors import listed
from ...explain.models import training
from . import model_changes, table_changes
from .fitter import fit_in_subprocess
from .loaded import LoadedWorkspace
from .manifest import MAIN, MAX_TITLE_LENGTH, Manifest, StoredModel
from .naming import unique
from .stored import StoredWorkspace

_NO_TOTALS = "With an exposure the target holds totals, and “{}” holds no numbers."


def _column_named(loaded: LoadedWorkspace, name: str | None) -> str | None:
    if name and loaded.reading is not None:
        try:
            [name] = match_names(loaded.reading.frame.columns, [name], "")
        except InputError:
            columns = listed(loaded.reading.frame.columns)
            raise InputError(f"The table has no column “{name}”. It has {columns}.") from None
    return name or None


def choose_target(stored: StoredWorkspace, name: str | None) -> None:
    target = _column_named(stored.load(), name)
    stored.commit(_with_distinct_roles(stored.current.but(target=target, target_chosen=True)))


def choose_weighting(stored: StoredWorkspace, **roles: str | None) -> None:
    """Set the columns of the `weights`, the `exposure` or both. None clears one."""
    before = stored.load()
    columns = {role: _column_named(before, name) for role, name in roles.items()}
    manifest = _with_distinct_roles(stored.current.but(**columns))
    for role, name in columns.items():
        if name and before.reading is not None:
            as_amounts(name, before.dataset, role)

    def check(after: LoadedWorkspace) -> None:
        if columns.get("exposure") and after.y is not None and after.y.dtype.kind not in "iuf":
            raise InputError(_NO_TOTALS.format(after.y.name))
        for old, new in zip(before.models, after.models, strict=True):
            if (
                old.explainer
                and not new.explainer
                and not new.record.fitted_on
                and any(columns.values())
            ):
                raise InputError(f"{new.record.label}: {new.problem}")

    stored.commit(manifest, check)
    model_changes.guess_target(stored)


def _with_distinct_roles(manifest: Manifest) -> Manifest:
    roles = {"target": manifest.target, "weights": manifest.weights, "exposure": manifest.exposure}
    for (first, name), (second, other) in combinations(roles.items(), 2):
        if name and name == other:
            raise InputError(f"“{name}” cannot be both the {first} and the {second}.")
    return manifest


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
    weighting = Weighting(
        **{role: as_amounts(name, loaded.dataset, role) for role, name in loaded.weighting.items()}
    )
    if weighting.exposure and loaded.has_classes:
        raise InputError(_NO_TOTALS.format(loaded.y.name))
    arguments = (data, loaded.y, rows, loaded.has_classes, spellings, weighting)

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
    "weights": lambda stored, name: choose_weighting(stored, weights=name),
    "exposure": lambda stored, name: choose_weighting(stored, exposure=name),
    "fit": fit,
    "fetch": model_changes.fetch_libraries,
    "accept": model_changes.accept,
    "as_is": model_changes.use_as_is,
    "start_again": model_changes.start_again,
    "remove": model_changes.remove,
    "remove_file": model_changes.remove_companion,
    "restore": table_changes.restore,
}


def apply(stored: StoredWorkspace, name: str, value: Any) -> None:
    """Start a change by its action's name, such as "target" or "type:3"."""
    kind, _, place = name.partition(":")
    loaded, stored.message = stored.loaded, ""
    if kind in table_changes.CHANGES:
        stored.submit(lambda: table_changes.CHANGES[kind](stored, place or MAIN, value))
    elif not place:
        stored.submit(lambda: _CHANGES[kind](stored, value))
    elif loaded is not None and kind == "step":
        model, step = map(int, place.split(":"))
        label = loaded.models[model].record.label
        stored.submit(lambda: model_changes.change_step(stored, label, step, value))
    elif loaded is not None and loaded.reading is not None:
        column = loaded.reading.frame.columns[int(place)]
        stored.submit(lambda: {"type": _set_type, "label": _set_label}[kind](stored, column, value))
