"""Around the cards: the predictions, the presets, the class and the steps of a presentation."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from dash import html

from ...explain.data.variables import level_text
from ...explain.formatting import number
from ...explain.results import Decision, Prediction
from ..catalog import PRESETS
from ..compute.query import QueryResults
from ..figures.style import model_colour
from ..formatting import units
from ..formatting.decision_words import class_words, models_by_decision
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import joined
from ..state.observations import Observation
from ..state.view import View, scales
from ..workspaces.workspace import Workspace
from .controls import Control, Controls, aria, button, dot, segments, select
from .regions import Region


def predictions(
    view: View, results: QueryResults, decisions: Sequence[LabelledResult[Decision]], due: bool
) -> Region:
    """`due` says that the decisions have come, or have kept the predictions waiting long enough."""
    answers = results.answers["prediction"]
    shown = (view.workspace, view.exposure, view.models, view.shown, answers, decisions)
    hold = not (results.due and due)
    return Region("predictions", _lines, *shown, class_name="predictions", hold=hold)


def _lines(
    workspace: Workspace,
    exposure: str | None,
    models: Sequence[str],
    observations: Sequence[Observation],
    answers: Sequence[LabelledResult[Prediction]],
    decisions: Sequence[LabelledResult[Decision]],
) -> Any:
    lines = []
    for slot, observation in enumerate(observations):
        decided = _decided(workspace, [d for d in decisions if d.observation_slot == slot])
        lines.append(_line(workspace, exposure, models, observation, slot, answers, decided))
    return lines


def _decided(workspace: Workspace, decisions: Sequence[LabelledResult[Decision]]) -> list[Any]:
    """One decision if the models agree, or else each with the models that make it."""
    by_class = models_by_decision(decisions)
    return [
        _number(
            "decision"
            if len(by_class) == 1
            else f"{joined(models)} decide{'s' * (len(models) == 1)}",
            class_words(workspace.classes, workspace.target_label, label),
            "decision",
        )
        for label, models in by_class.items()
    ] + _own_thresholds(decisions)


def _own_thresholds(decisions: Sequence[LabelledResult[Decision]]) -> list[Any]:
    """Without them, equal chances with different decisions would be a riddle."""
    own = {d.model: d.result.threshold for d in decisions if d.result.threshold is not None}
    if len(set(own.values())) < 2 or len(models_by_decision(decisions)) < 2:
        return []
    return [html.Span(f"thresholds: {units.thresholds(own)}", className="muted")]


def _line(
    workspace: Workspace,
    exposure: str | None,
    models: Sequence[str],
    observation: Observation,
    slot: int,
    answers: Sequence[LabelledResult[Prediction]],
    decided: Sequence[Any],
) -> html.Div:
    results = {
        labelled.model: labelled.result for labelled in answers if labelled.observation_slot == slot
    }
    outcome = answers[0].result.outcome if answers else None
    title: list[Any] = [
        html.Strong(f"{observation.called}’s"),
        f" {outcome.name if outcome else 'prediction'}",
    ]
    if outcome and outcome.unit:
        title.append(html.Span(f" ({outcome.unit})", className="muted"))
    if observation.changed:
        title.append(html.Span("edited", className="badge"))
    numbers = []
    for place, label in enumerate(workspace.models):
        if label in models:
            result = results.get(label)
            value = units.level(result.outcome, result.prediction) if result else "–"
            if result and outcome and result.outcome.scale != outcome.scale:
                label = f"{label} ({result.outcome.scale})"
            numbers.append(_number([dot(model_colour(place)), label], value))
    numbers += decided
    baselines = [
        r.baseline for r in results.values() if outcome and r.outcome.scale == outcome.scale
    ]
    if outcome and baselines:
        average = units.levels(outcome, baselines, unit=False)
        whose = "cohort’s average" if answers[0].result.cohort else "average"
        numbers.append(_number(whose, average, "muted"))
    if observation.row is not None and not observation.changed and workspace.y is not None:
        numbers.append(_number("actual", actual(workspace, observation.row, exposure), "muted"))
    return html.Div(
        [html.H1(title), html.Div(numbers, className="numbers")], className="prediction"
    )


def actual(workspace: Workspace, row: int, exposure: str | None) -> str:
    """With an exposure, it is a rate like the prediction."""
    assert workspace.y is not None
    value = workspace.y.iloc[row]
    if workspace.classes or pd.isna(value):
        return "missing" if pd.isna(value) else level_text(value)
    first = next(iter(workspace.models.values())).ready
    size = 1.0
    if exposure != workspace.exposure and exposure is not None:
        size = pd.to_numeric(workspace.dataset.column(exposure), errors="coerce").iloc[row]
    elif exposure == workspace.exposure and first and first.exposure is not None:
        size = first.exposure[row]
    return number(float(value) / size) if size > 0 else "missing"


def _number(label: Any, value: str, kind: str = "") -> html.Span:
    return html.Span(
        [html.Span(label, className="whose"), " ", html.B(value)], className=f"number {kind}"
    )


def toolbar(view: View, controls: Controls) -> Region:
    classes = {
        level_text(label): units.capital(words) or level_text(label)
        for label, words in view.workspace.classes.items()
    }
    names = scales(view.workspace)
    chosen = controls.set("class", level_text(view.target_class)) if classes else None
    scale = controls.set("scale", view.scale) if names else None
    current = next((n for n, keys in PRESETS.items() if set(keys) == set(view.methods)), None)
    presets = Region("presets", _presets, current, bool(view.enlarged), class_name="tabs")
    shown = (classes, names, chosen, scale)
    return Region("toolbar", _toolbar, *shown, parts=[presets], class_name="toolbar")


def _toolbar(
    classes: Mapping[str, str],
    names: Mapping[str, str],
    chosen: Control | None,
    scale: Control | None,
    presets: Any,
) -> Any:
    pickers = []
    if chosen:
        letters = {"--letters": max(map(len, classes.values()))}
        pickers = [
            select(chosen, classes, label="Explain", className="class-picker", style=letters)
        ]
    if scale:
        pickers.append(segments(scale, names, "Scale"))
    return [html.Nav(presets, **aria(label="Presets")), html.Div(pickers, className="tabs")]


def _presets(current: str | None, enlarged: bool) -> Any:
    if enlarged:
        return button("← Back to the board", "enlarge", "", "preset")
    return [
        button(name, "preset", name, "preset", aria_pressed=str(name == current).lower())
        for name in PRESETS
    ]


def stepper(view: View) -> Region:
    place = view.methods.index(view.enlarged) + 1 if view.presenting else 0
    count = Region("place", _place, place, len(view.methods))
    return Region("stepper", _stepper, parts=[count], class_name="stepper")


def _place(place: int, count: int) -> Any:
    return html.Span(f"{place} of {count}", role="status")


def _stepper(place: Any) -> Any:
    return [
        button("←", "step", -1, aria_label="Previous card"),
        place,
        button("→", "step", 1, aria_label="Next card"),
        button("End the presentation (Esc)", "present", False, "link"),
    ]
