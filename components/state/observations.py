"""Observations by name: the workspace's own, rows of the data, saved ones and typed ones."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...explain import InputError
from ..formatting.json_values import as_json
from ..workspaces.workspace import Saved, Values, Workspace

#: The version of what a browser stores: {"version": 1, "workspaces": {key: {name: values}}}.
STORE_VERSION = 1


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
            errors[key] = str(error)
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


def saved_for(store: Any, workspace: Workspace) -> Saved:
    if workspace.observation_store is not None:
        return _named_values(dict(workspace.observation_store.observations), workspace) or {}
    if not _readable(store):
        return {}
    return _named_values(store["workspaces"].get(workspace.key, {}), workspace) or {}


def save(store: Any, workspace: Workspace, before: Saved, after: Saved) -> Any:
    """Save what differs between `before` and `after`, and return the browser's store.

    The others stay as they are stored, with any values that today's models do not use.
    """

    def change(stored: Saved) -> Saved:
        kept = {
            name: values for name, values in stored.items() if name in after or name not in before
        }
        return kept | {name: values for name, values in after.items() if values != before.get(name)}

    if workspace.observation_store is not None:
        workspace.observation_store.save_observations(change)
        return store
    if store is not None and not _readable(store):
        raise InputError(
            "This browser holds observations that this version of Whyboard cannot read, "
            "so nothing was saved over them. Use the newer version, or keep the address instead."
        )
    every = store["workspaces"] if store else {}
    changed = change(every.get(workspace.key, {}))
    return {"version": STORE_VERSION, "workspaces": every | {workspace.key: changed}}


def _readable(store: Any) -> bool:
    return (
        isinstance(store, dict)
        and store.get("version") == STORE_VERSION
        and isinstance(store.get("workspaces"), dict)
    )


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
