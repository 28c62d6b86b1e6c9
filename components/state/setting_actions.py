"""The actions that change the settings which serve every card, and what is stored of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...explain import InputError
from ...explain.data.variables import level_text
from ..formatting.typed_numbers import ambiguity
from ..workspaces.naming import unique
from . import settings
from .cohort_picks import toggled
from .observations import row_of
from .view import View

MAX_NAME_LENGTH = 40


def _name(typed: Any) -> str:
    if not 0 < len(name := " ".join(str(typed or "").split())) <= MAX_NAME_LENGTH:
        raise InputError(f"Type a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


def _set_threshold(view: View, percent: Any) -> View:
    if percent is None or percent == "":
        return replace(view, threshold=None)
    try:
        if message := ambiguity(percent, "The threshold"):
            raise InputError(message)
        return replace(view, threshold=settings.threshold_from(percent))
    except InputError as error:
        kept = "the model’s own"
        if view.threshold is not None:
            kept = f"{settings.percent_text(view.threshold)}%"
        raise InputError(f"{error} Until it is corrected, {kept} is used.") from error


def _set_table(view: View, name: str) -> View:
    """A row's number means someone else in another table, so such observations are put away."""
    if name == view.workspace.table:
        return view
    workspace = view.workspace.on(name)
    rows = {n for n in (*view.observations, *view.edits) if row_of(n, view.workspace) is not None}
    shown = tuple(n for n in view.observations if n not in rows) or (workspace.opening_observation,)
    return replace(
        view,
        workspace=workspace,
        table="" if name == workspace.tables[0] else name,
        observations=shown,
        editing=view.editing if view.editing in shown else shown[0],
        edits={n: values for n, values in view.edits.items() if n not in rows},
    )


def _set_cohort(view: View, condition: Any) -> View:
    cohort = str(condition or "").strip()
    versus = "" if view.versus == (cohort or settings.ALL_ROWS) else view.versus
    return replace(view, cohort=cohort, versus=versus, dialog="", search="")


def _set_versus(view: View, condition: Any) -> View:
    versus = str(condition or "").strip()
    if versus == (view.cohort or settings.ALL_ROWS):
        raise InputError("Those are the rows that are compared with already. Choose others.")
    return replace(view, versus=versus, dialog="", search="")


def _save_cohort(view: View, typed: Any) -> View:
    name, condition = _name(typed), view.search.strip()
    if not condition:
        raise InputError("Type or pick a condition first, and then save it.")
    if name == settings.ALL_ROWS or view.cohorts.get(name, condition) != condition:
        raise InputError(f"The name “{name}” is taken; choose another.")
    others = {n: saved for n, saved in view.cohorts.items() if saved != condition}
    return replace(view, cohorts=others | {name: condition})


def _delete_cohort(view: View, name: str) -> View:
    return replace(view, cohorts={n: saved for n, saved in view.cohorts.items() if n != name})


def _set_groups(view: View, groups: Mapping[str, Sequence[str]]) -> View:
    return replace(view, groups=settings.groups_from(groups, view.workspace))


def _use_groups(view: View, groups: Mapping[str, Sequence[str]]) -> View:
    """A group that the user has named keeps its name."""
    names = {frozenset(members): name for name, members in view.groups.items()}
    return _set_groups(view, {names.get(frozenset(m), name): m for name, m in groups.items()})


def _put_group(view: View, name: str, members: Sequence[str]) -> View:
    """Its members leave any other group, and a group that is left empty goes."""
    groups = {n: [m for m in old if m not in members] for n, old in view.groups.items()}
    return _set_groups(view, {n: m for n, m in (groups | {name: list(members)}).items() if m})


def _add_group(view: View, group: Mapping[str, Any]) -> View:
    taken = [*view.groups, *view.workspace.dataset.names]
    return _put_group(view, unique(group["name"], taken), group["members"])


def set_members(view: View, place: int, members: Sequence[str]) -> View:
    """Those of the group at this place. The place after the last starts a new group."""
    if place < len(view.groups):
        return _put_group(view, list(view.groups)[place], members)
    return _add_group(view, {"name": f"Group {len(view.groups) + 1}", "members": members})


def rename_group(view: View, place: int, typed: Any) -> View:
    names = list(view.groups)
    if not str(typed or "").strip() or place >= len(names):
        return view
    if (name := _name(typed)) in view.groups and name != names[place]:
        raise InputError(f"The name “{name}” is taken; choose another.")
    names[place] = name
    return _set_groups(view, dict(zip(names, view.groups.values(), strict=True)))


def stored_changes(before: View, after: View) -> dict[str, Any]:
    """The fields of `BoardSettings` that an action has changed. An example stays as it came."""
    old, new = _to_store(before), _to_store(after)
    changed = {name: value for name, value in new.items() if value != old[name]}
    if "threshold" in changed or "threshold_class" in changed:
        changed |= {name: new[name] for name in ("threshold", "threshold_class")}
    return {} if after.workspace.is_example else changed


def _to_store(view: View) -> dict[str, Any]:
    workspace = view.workspace
    classes = (view.target_class, workspace.opening_class, len(workspace.classes))
    costs = tuple(settings.costs_for(view.options, *classes).get(k, "") for k in settings.COSTS)
    return {
        "threshold": view.threshold,
        "threshold_class": None if view.threshold is None else level_text(view.target_class),
        "wanted": "" if view.wanted is None else level_text(view.wanted),
        "sensitive": view.sensitive,
        "costs": costs if any(costs) else None,
        "cohort": view.cohort,
        "table": view.table,
        "scale": "ratio" if view.scale == "ratio" else "usual",
        "groups": dict(view.groups),
    }


ACTIONS: dict[str, Callable[[View, Any], View]] = {
    "threshold": _set_threshold,
    "wanted": lambda view, text: replace(
        view, wanted=settings.wanted_choices(view.workspace).get(text)
    ),
    "sensitive": lambda view, names: replace(view, sensitive=tuple(names or ())),
    "table": _set_table,
    "cohort": _set_cohort,
    "versus": _set_versus,
    "cohort:pick": lambda view, pick: replace(view, search=toggled(view.search, *pick)),
    "cohort:save": _save_cohort,
    "cohort:delete": _delete_cohort,
    "groups": _use_groups,
    "groups:add": _add_group,
}
