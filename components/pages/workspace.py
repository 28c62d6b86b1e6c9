"""The page of a stored workspace: its models, and fitting more."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...explain import InputError
from ...explain.models import training
from ..compute.jobs import Job
from ..formatting.phrases import counted, joined
from ..state.view import View
from ..workspaces.loaded import LoadedWorkspace
from ..workspaces.manifest import BIN_DAYS
from ..workspaces.stored import StoredWorkspace
from . import model_list, preparation, table_list, table_preview
from .controls import Control, Controls, aria, button
from .page import Page, Rendered, Window
from .recovery import Recovery, sections
from .regions import Region


@dataclass(frozen=True)
class WorkspacePage(Page):
    view: View
    stored: StoredWorkspace
    recovery: Recovery

    def render(self, jobs: Mapping[Hashable, Job], window: Window, controls: Controls) -> Rendered:
        stored, loaded = self.stored, self.stored.loaded
        title = controls.set("workspace:title", stored.title)
        head = (stored.key, title, bool(stored.workspace.models), stored.manifest is not None)
        doing = stored.doing if stored.busy else ""
        manifest, message = stored.manifest, stored.message or (loaded.damage if loaded else "")
        parts = [
            Region("workspace-head", _head, *head, class_name="workspace-head"),
            Region("workspace-status", _status, doing, message, class_name="status"),
            *sections(self.recovery, manifest.removed if manifest else ()),
        ]
        if loaded is not None and loaded.damage:
            parts.append(model_list.section(stored, loaded))
        elif loaded is not None:
            fitting = (_fitting_words(loaded), loaded.y is not None)
            parts += [
                table_list.offers(stored, loaded),
                model_list.section(stored, loaded),
                *preparation.sections(loaded),
                Region("workspace-fitting", _fitting, *fitting, class_name="part"),
                table_list.section(stored, loaded, controls),
                table_preview.section(loaded, self.view, controls),
            ]
        return Rendered([Region("page", _page, stored.key, parts=parts)])


def _page(key: str, *parts: Any) -> Any:
    return html.Main(parts, className="document", key=key)


def _head(key: str, title: Control, has_board: bool, whole: bool) -> Any:
    question = f"Delete this workspace? You can bring it back for {BIN_DAYS} days."
    export = html.A("Export", href=f"workspaces/{key}/export", className="quiet", download="")
    return [
        dmc.TextInput(
            debounce=True, className="title", **title.props, **aria(label="Workspace name")
        ),
        button("Open the board", "page", "board", "primary") if has_board else None,
        export if whole else None,
        button("Delete", "workspace:delete", data_confirm=question),
    ]


def _status(doing: str, message: str) -> Any:
    return [
        html.P([dmc.Loader(size="xs"), doing], role="status") if doing else None,
        html.P(message, className="problem", role="alert") if message else None,
    ]


def _fitting(words: str, has_target: bool) -> Any:
    buttons = [
        button(key, "workspace:fit", [key], title=kind.description, aria_label=f"Fit {key}")
        for key, kind in training.KINDS.items()
    ]
    every = button("Fit all six", "workspace:fit", list(training.KINDS), "primary")
    return [
        html.H2("No model yet? Fit some here"),
        html.P(words, className="hint"),
        html.Div([every, *buttons], className="actions") if has_target else None,
    ]


def _fitting_words(loaded: LoadedWorkspace) -> str:
    if loaded.y is None or loaded.reading is None:
        return "Choose the target below first: the column that the models should predict."
    try:
        task = "the class in" if loaded.has_classes else "the number in"
    except InputError as error:
        return str(error)
    weights, exposure = (loaded.weighting.get(role) for role in ("weights", "exposure"))
    per = f" for each unit of “{exposure}”" * bool(exposure)
    whose = "the main table’s" if table_preview.has_several(loaded) else "the"
    weighted = f", weighted by “{weights}”" * bool(weights)
    words = (
        f"They predict {task} “{loaded.y.name}”{per}, and are fitted on three quarters of "
        f"{whose} rows{weighted}. "
    )
    if loaded.held_out is None:
        words += "The board then uses the other quarter."
    else:
        words += f"The board uses the other {counted(len(loaded.held_out), 'row')}."
    if left := loaded.unusable:
        named = [f"“{name}”" for name in left[:6]] + ([f"{len(left) - 6} more"] if left[6:] else [])
        words += f" Left out as dates, names or constants: {joined(named)}."
    return words
