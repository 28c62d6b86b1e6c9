"""The settings that serve every card: how an address holds them, and which of them are stored."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import pydantic

from ...explain import InputError
from ...explain.data.groups import checked_groups
from ...explain.data.variables import level_text
from ..formatting import url_lists
from ..formatting.json_values import FrozenDict
from ..workspaces.settings import BoardSettings
from ..workspaces.workspace import Workspace

#: As the second cohort, this stands for all rows.
ALL_ROWS = "all"
DIRECTIONS = {"higher": "A higher prediction", "lower": "A lower prediction"}
COSTS = ("performance.false_alarm_cost", "performance.miss_cost")
#: The board writes these into every address of its own.
_ALWAYS_WRITTEN = {"observations", "models", "variable", "methods"}
_GROUPS = pydantic.TypeAdapter(dict[str, tuple[str, ...]])


def wanted_choices(workspace: Workspace) -> dict[str, Any]:
    """What may be wanted, by its text in an address."""
    outcomes = workspace.classes or DIRECTIONS
    return {level_text(outcome): outcome for outcome in outcomes}


def threshold_from(percent: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= float(percent) <= 100:
            return round(float(percent) / 100, 14)
    raise InputError(f"The threshold is a percentage from 0 to 100, not “{percent}”.")


def percent_text(threshold: float) -> str:
    return f"{100 * threshold:.12g}"


def threshold_for(threshold: float | None, given_class: Any, other: Any, classes: int) -> Any:
    """A class's threshold as another's. Of more than two classes, it says nothing of the other."""
    if threshold is None or given_class == other:
        return threshold
    return round(1 - threshold, 14) if classes == 2 else None


def costs_for(
    options: Mapping[str, str], given_class: Any, other: Any, classes: int
) -> dict[str, str]:
    """Cards' options for another class. Of two classes, one's miss is the other's false alarm."""
    swapped = (
        dict(zip(COSTS, COSTS[::-1], strict=True)) if classes == 2 and given_class != other else {}
    )
    return {swapped.get(key, key): text for key, text in options.items()}


def groups_from(value: Any, workspace: Workspace) -> FrozenDict:
    try:
        groups = _GROUPS.validate_json(value if isinstance(value, str) else json.dumps(value))
    except pydantic.ValidationError:
        raise InputError("The groups in this address are damaged, so they were left out.") from None
    return FrozenDict(checked_groups(groups, workspace.dataset.names, workspace.columns))


def with_stored(
    given: Mapping[str, str], stored: BoardSettings, workspace: Workspace
) -> dict[str, str]:
    """An address's parameters, with the stored settings that it leaves open and that still fit.

    An address that the board wrote is whole, so that a link or Back shows what it showed.
    """
    if given.keys() >= _ALWAYS_WRITTEN:
        return dict(given)
    opening = level_text(workspace.opening_class)
    found = {}
    classes, own = list(map(level_text, workspace.classes)), stored.threshold_class or opening
    if stored.threshold is not None and own in classes:
        found["class"] = own
        chance = threshold_for(stored.threshold, own, given.get("class") or own, len(classes))
        found |= {} if chance is None else {"threshold": percent_text(chance)}
    costs = dict(zip(COSTS, stored.costs or (), strict=False))
    explained = given.get("class") or found.get("class", opening)
    found |= costs_for(costs, opening, explained, len(classes))
    if stored.wanted in ("", *wanted_choices(workspace)):
        found["wanted"] = stored.wanted or ""
    if stored.sensitive is not None:
        columns = workspace.dataset.names
        found["sensitive"] = url_lists.join(name for name in stored.sensitive if name in columns)
    groups = {
        name: kept
        for name, members in stored.groups.items()
        if (kept := [member for member in members if member in workspace.variables])
    }
    table = stored.table if stored.table in workspace.tables else ""
    others = {"cohort": stored.cohort, "table": table, "scale": stored.scale}
    return {**found, **others, "groups": json.dumps(groups), **given}


def read(
    given: Mapping[str, str], stored: BoardSettings, workspace: Workspace, problems: list[str]
) -> dict[str, Any]:
    """The view's fields. What cannot be used is passed over, and added to `problems`."""

    def threshold(text: str) -> float | None:
        if text and not workspace.classes:
            raise InputError("A threshold is for a classifier, and these models predict a number.")
        return threshold_from(text.removesuffix("%")) if text else None

    def wanted(text: str) -> Any:
        if text and text not in (choices := wanted_choices(workspace)):
            raise InputError(f"“{text}” cannot be wanted here. Use {' or '.join(choices)}.")
        return choices[text] if text else None

    def column(name: str) -> str | None:
        if name and name not in workspace.dataset.names:
            raise InputError(f"There is no column “{name}” here.")
        return name or None

    def cohort(text: str) -> str:
        return stored.cohorts.get(text.strip(), text.strip())

    readers: dict[str, Any] = {
        "threshold": threshold,
        "wanted": wanted,
        "sensitive": lambda text: tuple(filter(column, url_lists.split(text))),
        "weights": column,
        "exposure": column,
        "cohort": cohort,
        "versus": cohort,
        "groups": lambda text: groups_from(text or "{}", workspace),
    }
    fields = _defaults(workspace)
    for name in (name for name in readers if name in given):
        try:
            fields[name] = readers[name](given[name])
        except InputError as error:
            problems.append(str(error))
    return fields


def _defaults(workspace: Workspace) -> dict[str, Any]:
    names = ("wanted", "sensitive", "weights", "exposure")
    others = {"threshold": None, "cohort": "", "versus": "", "groups": FrozenDict()}
    return others | {name: getattr(workspace, name) for name in names}


def parameters(values: Mapping[str, Any], workspace: Workspace) -> dict[str, str]:
    """For an address, those of a view's fields that differ from the workspace's own."""
    write: dict[str, Any] = {
        "threshold": percent_text,
        "wanted": level_text,
        "sensitive": url_lists.join,
        "groups": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
    }
    return {
        name: "" if values[name] is None else write.get(name, str)(values[name])
        for name, default in _defaults(workspace).items()
        if values[name] != default
    }
