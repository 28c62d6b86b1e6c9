"""Observations by name: the workspace's own, rows of the data, saved ones and typed ones."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pydantic

from ...explain import InputError
from ..formatting.json_values import as_json
from ..formatting.typed_numbers import ambiguity
from ..workspaces.observation_file import ObservationFile
from ..workspaces.workspace import ObservationStore, Saved, Values, Workspace

_TYPED = pydantic.TypeAdapter(dict[str, tuple[str, ...]])


@dataclass(frozen=True)
class Observation:
    name: str
    #: Every variable's value as it was typed, and a message for each that cannot be used.
    typed: Values
    errors: Mapping[str, str]
    #: The variables whose values differ from the observation's own.
    changed: tuple[str, ...]
    #: Its position, if it is a row of the data.
    row: int | None
    #: What it is called on the board: its name, or its row's own.
    called: str

    @property
    def title(self) -> str:
        return f"{self.called} (edited)" if self.changed else self.called


def resolve(workspace: Workspace, name: str, edits: Values, saved: Saved) -> Observation:
    row = None if name in workspace.observations else row_of(name, workspace)
    original = workspace.observations.get(name) or (
        saved.get(name) if row is None else workspace.row(row)
    )
    typed, errors, changed = {}, {}, []
    for key, variable in workspace.variables.items():
        start = (original or workspace.typical).get(key, "")
        typed[key] = edits[key] if key in edits else as_json(variable, start)
        try:
            if math.isnan(variable.parse(typed[key])) and not variable.has_missing:
                errors[key] = f"{variable.label} is empty. Give it a value."
        except InputError as error:
            errors[key] = ambiguity(typed[key], variable.label) or str(error)
        if original and key in edits and as_json(variable, edits[key]) != as_json(variable, start):
            changed.append(key)
    return Observation(name, typed, errors, tuple(changed), row, called(name, workspace))


def called(name: str, workspace: Workspace) -> str:
    row = row_of(name, workspace)
    return name if row is None else workspace.name_of(row) or name


def row_name(position: int) -> str:
    return f"Row {position + 1}"


def spell_row(name: str) -> str:
    """ "11" and "row 11" both mean "Row 11"."""
    found = re.fullmatch(r"(?:row\s*)?(\d{1,12})", name.strip(), re.IGNORECASE)
    return row_name(int(found[1]) - 1) if found else name


def row_of(name: str, workspace: Workspace) -> int | None:
    found = re.fullmatch(r"Row (\d{1,12})", name)
    return int(found[1]) - 1 if found and 0 < int(found[1]) <= len(workspace.dataset) else None


def read_edits(text: str, workspace: Workspace) -> dict[str, Values] | None:
    """The edits in an address, or None if they are damaged."""
    try:
        return _named_values(json.loads(text or "{}", parse_constant=str), workspace)
    except (ValueError, RecursionError):
        return None


def read_typed(text: str) -> dict[str, tuple[str, ...]]:
    """By observation, the variables that an address says were typed over."""
    with suppress(pydantic.ValidationError):
        return _TYPED.validate_json(text or "{}")
    return {}


def saved_for(store: ObservationStore | None, workspace: Workspace) -> Saved:
    return (store and _named_values(dict(store.observations), workspace)) or {}


def save(file: ObservationFile, workspace: Workspace, before: Saved, after: Saved) -> None:
    """Save the values that differ between `before` and `after`.

    The others stay as they are stored at that moment, with any that today's models do not use.
    """

    def change(stored: Saved) -> Saved:
        kept = {name: v for name, v in stored.items() if name in after or name not in before}
        for name, values in after.items():
            old = before.get(name, {})
            new = {
                key: value for key, value in values.items() if key not in old or old[key] != value
            }
            if new:
                kept[name] = {**values, **workspace.dataset.restate_row(kept.get(name, {})), **new}
        return kept

    (workspace.observation_store or file.of(workspace.key)).save_observations(change)


def _named_values(given: Any, workspace: Workspace) -> dict[str, Values] | None:
    if not isinstance(given, dict) or not all(isinstance(v, dict) for v in given.values()):
        return None
    return {
        name: {
            key: str(value) if isinstance(value, list | dict) else value
            for key, value in workspace.dataset.restate_row(values).items()
            if key in workspace.variables
        }
        for name, values in given.items()
        if name
    }
