"""The words for a decided class."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...explain.outcome import Target
from ...explain.results import Decision
from .labelled_result import LabelledResult


def class_words(classes: Mapping[Any, str], target_label: str, label: Any) -> str:
    """Those of the workspace, or else "default = 1"."""
    return Target(target_label, "", classes).words_for(label)


def models_by_decision(decisions: Sequence[LabelledResult[Decision]]) -> dict[Any, list[str]]:
    found: dict[Any, list[str]] = {}
    for labelled in decisions:
        found.setdefault(labelled.result.decision, []).append(labelled.model)
    return found
