"""The words for a decided class."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...explain.data.variables import level_text
from ...explain.results import Decision
from .labelled_result import LabelledResult


def class_words(classes: Mapping[Any, str], target_label: str, label: Any) -> str:
    """Those of the workspace, or else "default = 1"."""
    return classes.get(label) or f"{target_label} = {level_text(label)}"


def models_by_decision(decisions: Sequence[LabelledResult[Decision]]) -> dict[Any, list[str]]:
    found: dict[Any, list[str]] = {}
    for labelled in decisions:
        found.setdefault(labelled.result.decision, []).append(labelled.model)
    return found
