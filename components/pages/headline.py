"""Around the cards: the predictions, the presets, the class and the steps of a presentation."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from dash import html

from ...explain.data.variables import level_text
from ...explain.formatting import number
from ...explain.results import Prediction
from ..catalog import PRESETS
from ..compute.query import QueryResults
from ..figures.style import model_colour
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..state.observations import Observation
from ..state.view import View, scales
from ..workspaces.workspace import Workspace
from .controls import Control, Controls, aria, button, dot, segments, select
from .regions import Region


def predictions(view: View, results: QueryResults) -> Region:
    shown = (view.workspace, view.models, view.shown, results.answers["prediction"])
    return Region("predictions", _lines, *shown, class_name="predictions", hold=not results.due)


def _lines(
    workspace: Workspace,
    models: Sequence[str],
    observations: Sequence[Observation],
    answers: Sequence[LabelledResult[Prediction]],
) -> Any:
    return [_line(workspace, models, obs, slot, answers) for slot, obs in enumerate(observations)]


def _line(
    workspace: Workspace,
    models: Sequence[str],
    observation: Observation,
    slot: int,
    answers: Sequence[LabelledResult[Prediction]],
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
    baselines = [
        r.baseline for r in results.values() if outcome and r.outcome.scale == outcome.scale
    ]
    if outcome and baselines:
        average = units.levels(outcome, baselines, unit=False)
        numbers.append(_number("average", average, "muted"))
    if observation.row is not None and not observation.changed and workspace.y is not None:
        numbers.append(_number("actual", actual(workspace, observation.row), "muted"))
    return html.Div(
        [html.H1(title), html.Div(numbers, className="numbers")], className="prediction"
    )


def actual(workspace: Workspace, row: int) -> str:
    assert workspace.y is not None
    value = workspace.y.iloc[row]
    if pd.isna(value):
        return "missing"
    return level_text(value) if workspace.classes else number(float(value))


def _number(label: Any, value: str, kind: str = "") -> html.Span:
    return html.Span(
        [html.Span(label, className="whose"), " ", html.B(value)], className=f"number {kind}"
    )


def toolbar(view: View, controls: Controls) -> Region:
    classes = {
        level_text(label): units.capital(words) or level_text(label)
        for label, words in view.workspace.classes.items()
    }
    pickers = []
    if classes:
        pickers.append(controls.set("class", level_text(view.target_class)))
        pickers.append(controls.set("scale", view.scale))
    current = next((n for n, keys in PRESETS.items() if set(keys) == set(view.methods)), None)
    presets = Region("presets", _presets, current, bool(view.enlarged), class_name="tabs")
    shown = (classes, scales(view.workspace), pickers)
    return Region("toolbar", _toolbar, *shown, parts=[presets], class_name="toolbar")


def _toolbar(
    classes: Mapping[str, str], names: Mapping[str, str], controls: Sequence[Control], presets: Any
) -> Any:
    pickers = []
    if controls:
        letters = {"--letters": max(map(len, classes.values()))}
        pickers = [
            select(controls[0], classes, label="Explain", className="class-picker", style=letters),
            segments(controls[1], names, "Scale"),
        ]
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
