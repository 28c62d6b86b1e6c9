"""The Learn page: the list of lessons, and one of them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from ...explain.formatting import number
from ..catalog.options import Choice, Number, Option, Slider
from ..catalog.spec import call
from ..compute.fingerprint import fingerprint
from ..compute.jobs import Job
from ..compute.task import Task
from ..figures.builder import Canvas
from ..lessons import LESSONS
from ..state.view import View
from .controls import Control, Controls, aria, button, number_input, segments
from .page import Chart, ChartState, Page, Rendered, Window
from .regions import Region

#: These mirror assets/learn.css: the widest lesson, the room around its charts and between them.
WIDEST, PADDING, GAP = 1080, 38, 24
_SIDE_BY_SIDE = 720


class LessonPage(Page):
    def __init__(self, view: View) -> None:
        self._lesson, self._texts = LESSONS[view.lesson], view.options
        self._values = [
            {o.key: o.read(view.options.get(f"learn.{o.key}"), ()) for o in experiment.options}
            for experiment in self._lesson.experiments
        ]

    def tasks(self) -> Sequence[Task]:
        pairs = zip(self._lesson.experiments, self._values, strict=True)
        return [Task(call(experiment.compute, **values)) for experiment, values in pairs]

    def render(self, jobs: Mapping[Hashable, Job], window: Window, controls: Controls) -> Rendered:
        key, room = self._lesson.key, min(window.width, WIDEST) - PADDING
        regions, states = [], {}
        for place, task in enumerate(self.tasks()):
            experiment, values = self._lesson.experiments[place], self._values[place]
            across = len(experiment.figures) if room >= _SIDE_BY_SIDE else 1
            canvas = Canvas((room - GAP * (across - 1)) // across, 330, 14 if room > 900 else 12)
            job, name = jobs[task], f"{key}-{place}"
            result = job.latest
            sentence = job.error or ("" if result is None else experiment.sentence(result, values))
            parts = [
                _knob(option, self._texts.get(f"learn.{option.key}"), controls)
                for option in experiment.options
            ]
            parts.append(Region(f"words-{name}", _sentence, sentence, hold=not sentence))
            arguments = (key, place, across)
            regions.append(
                Region(
                    f"experiment-{name}",
                    _experiment,
                    *arguments,
                    parts=parts,
                    class_name="experiment",
                )
            )
            for index, (title, draw) in enumerate(experiment.figures.items()):
                state = ChartState(
                    state="error" if job.error else "pending", progress=None, waiting=""
                )
                if result is not None:
                    state["state"] = "ready"
                    state["chart"] = Chart(
                        signature=fingerprint(job.id, canvas),
                        figure=draw(result, values, canvas),
                        title=f"{title}.",
                        sentence=sentence,
                    )
                states[f"{name}-{index}"] = state
        return Rendered([Region("page", _lesson, key, parts=regions)], states)


def _lesson(key: str, *experiments: Any) -> Any:
    lesson, keys = LESSONS[key], list(LESSONS)
    place, (text, address) = keys.index(key) + 1, lesson.onwards
    link: dict[str, Any] = {"href": f"?example=titanic&{address}", "data-action": "go"}
    onwards = [html.A(f"{text} →", className="onwards", **link)]
    following = [button("Next lesson", "lesson", later) for later in keys[place : place + 1]]
    main = [
        html.P(f"Lesson {place} of {len(keys)}", className="hint"),
        html.H1(lesson.title),
        _prose(lesson.idea),
        *experiments,
        _prose(lesson.summary),
        html.Div([*following, *onwards], className="lesson-end"),
    ]
    # Under a new key React builds it anew. Reused, a Markdown keeps its old formulas.
    return html.Div([_contents(key), html.Main(main, key=key)], className="learn")


def _prose(markdown: str) -> dcc.Markdown:
    return dcc.Markdown(markdown, mathjax=True, className="guide")


def _contents(current: str) -> html.Nav:
    entries = [
        button(
            [html.B(place), lesson.title],
            "lesson",
            key,
            "item",
            aria_current="page" if key == current else "false",
        )
        for place, (key, lesson) in enumerate(LESSONS.items(), start=1)
    ]
    return html.Nav(entries, **aria(label="Lessons"))


def _experiment(key: str, place: int, across: int, *parts: Any) -> Any:
    experiment, (*knobs, sentence) = LESSONS[key].experiments[place], parts
    charts = [
        html.Div(
            html.Div(html.Div(className="plot"), className="chart"),
            **{"data-figure": f"{key}-{place}-{index}", "data-state": "pending"},  # type: ignore[arg-type]
        )
        for index in range(len(experiment.figures))
    ]
    return [
        html.H2(experiment.heading),
        html.P(experiment.task, className="muted"),
        html.Div(knobs, className="knobs"),
        html.Div(charts, className="figures", style={"--across": across}),
        sentence,
    ]


def _sentence(text: str) -> Any:
    return html.P(text, className="sentence", role="status")


def _knob(option: Option, text: str | None, controls: Controls) -> Region:
    name, value = f"learn:{option.key}", option.read(text, ())
    if isinstance(option, Number) and not isinstance(option, Slider):
        control = controls.set_option(name, option, text)
    else:
        control = controls.set(name, value)
    parts = [Region(f"value-{option.key}", _reading, value)] if isinstance(option, Slider) else []
    kind = f"knob {type(option).__name__.lower()}"
    return Region(f"knob-{option.key}", _input, option, control, parts=parts, class_name=kind)


def _reading(value: float) -> Any:
    return html.B(number(value))


def _input(option: Option, control: Control, reading: Any = None) -> Any:
    if isinstance(option, Choice):
        return [html.Span(option.label), segments(control, option.choices, option.label)]
    assert isinstance(option, Number)
    if not isinstance(option, Slider):
        ends = (option.minimum, option.maximum)
        return number_input(control, option.step, ends, label=option.label)
    props = {"min": option.minimum, "max": option.maximum, "step": option.step, **control.props}
    slider = dmc.Slider(thumbLabel=option.label, label=None, updatemode="drag", **props)
    return [html.Div([html.Span(option.label), reading], className="reading"), slider]
