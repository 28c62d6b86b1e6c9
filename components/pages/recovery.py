"""The ways back to one's work: the bin, and a visitor's personal link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dash import html

from ..workspaces.manifest import BIN_DAYS, Removed
from .controls import button
from .regions import Region


@dataclass(frozen=True)
class Recovery:
    #: The titles of deleted workspaces, by key.
    deleted: Mapping[str, str]
    personal_link: str


def sections(recovery: Recovery, removed: Sequence[Removed] = ()) -> list[Region]:
    """`removed` are the open workspace's models, tables and companions in the bin."""
    entries = [(entry.name, "workspace:restore", entry.key) for entry in reversed(removed)]
    entries += [(f"the workspace {t}", "bin:restore", key) for key, t in recovery.deleted.items()]
    return [
        Region("recovery-bin", _bin, entries, class_name="recovery"),
        Region("recovery-link", _personal_link, recovery.personal_link, class_name="recovery"),
    ]


def _bin(entries: Sequence[tuple[str, str, str]]) -> Any:
    question = "Remove for good all the workspaces, tables and models that you have deleted?"
    if not entries:
        return None
    return [
        html.Span(f"Deleted, and kept for {BIN_DAYS} days:", className="muted"),
        *(button(f"Bring back {name}", action, key) for name, action, key in entries),
        button("Empty the bin", "bin:empty", kind="link", data_confirm=question),
    ]


def _personal_link(link: str) -> Any:
    if not link:
        return None
    words = "It brings any browser back to your uploads and observations, so keep it to yourself."
    return html.Details(
        [
            html.Summary("Your personal link, in case you clear your cookies or change browsers"),
            html.P(words, className="hint"),
            html.A(link, href=link, id="personal-link"),
            button("Copy", "copy", "personal-link"),
        ]
    )
