"""Importance, for all classes beside that for one."""

from collections.abc import Sequence
from dataclasses import replace

from ...explain.data.variables import level_text
from ...explain.results import Importance
from ..formatting.labelled_result import LabelledResult
from . import rankings
from .builder import Canvas, Figure


def importance(series: Sequence[LabelledResult[Importance]], canvas: Canvas) -> Figure:
    """The two are told apart as two observations would be."""
    singles = [
        replace(
            labelled,
            result=single,
            observation=f"Class “{level_text(single.outcome.target_class)}”",
            observation_slot=1,
        )
        for labelled in series
        if (single := labelled.result.for_class) and not labelled.observation
    ]
    if singles:
        series = [*(replace(labelled, observation="All classes") for labelled in series), *singles]
    return rankings.importance(series, canvas)
