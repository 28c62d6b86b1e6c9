"""Around the cards: the predictions, the presets, the class and the steps of a presentation."""

from typing import Any

import pandas as pd
from dash import html

from ...explain.data.variables import level_text
from ...explain.formatting import number
from ..catalog import PRESETS
from ..compute.cards import CardResults
from ..figures.style import model_colour
from ..formatting import units
from ..state.observations import Observation
from ..state.view import View
from ..workspaces.workspace import Workspace
from .controls import Controls, aria, button, dot, segments, select
from .regions import KEEP, Region


def predictions(view: View, progress: CardResults) -> Region:
    observations = view.shown
    key = (
        progress.revision,
        progress.failures,
        progress.waiting,
        view.models,
        [one.title for one in observations],
    )

    def build() -> Any:
        return [_line(view, one, slot, progress) for slot, one in enumerate(observations)]

    early = progress.waiting and not progress.overdue
    return Region("predictions", KEEP if early else key, build, class_name="predictions")


def _line(view: View, observation: Observation, slot: int, progress: CardResults) -> html.Div:
    answers = progress.answers["prediction"]
    results = {one.model: one.result for one in answers if one.observation_slot == slot}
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
    for place, label in enumerate(view.workspace.models):
        if label in view.models:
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
    if observation.row is not None and not observation.changed and view.workspace.y is not None:
        numbers.append(_number("actual", actual(view.workspace, observation.row), "muted"))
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
    chosen = controls.set("class", level_text(view.target_class)) if classes else {}
    scale = controls.set("scale", "log_odds" if view.log_odds else "usual") if classes else {}
    current = next((n for n, keys in PRESETS.items() if set(keys) == set(view.methods)), None)

    def presets() -> Any:
        if view.enlarged:
            return button("← Back to the board", "enlarge", "", "preset")
        return [
            button(name, "preset", name, "preset", aria_pressed=str(name == current).lower())
            for name in PRESETS
        ]

    def build(tabs: Any) -> Any:
        letters = {"--letters": max(map(len, classes.values()), default=0)}
        picker = (
            select(chosen, classes, label="Explain", className="class-picker", style=letters)
            if classes
            else None
        )
        scales = (
            segments(scale, {"usual": "Chance", "log_odds": "Log-odds"}, "Scale")
            if classes
            else None
        )
        return [
            html.Nav(tabs, **aria(label="Presets")),
            html.Div([picker, scales], className="tabs"),
        ]

    part = Region("presets", (current, bool(view.enlarged)), presets, class_name="tabs")
    return Region("toolbar", classes, build, [part], "toolbar")


def stepper(view: View) -> Region:
    place = view.methods.index(view.enlarged) + 1 if view.presenting else 0
    count = Region(
        "place",
        (place, view.methods),
        lambda: html.Span(f"{place} of {len(view.methods)}", role="status"),
    )

    def build(count: Any) -> Any:
        return [
            button("←", "step", -1, aria_label="Previous card"),
            count,
            button("→", "step", 1, aria_label="Next card"),
            button("End the presentation (Esc)", "present", False, "link"),
        ]

    return Region("stepper", None, build, [count], "stepper")
