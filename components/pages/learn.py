"""The Learn page: the list of lessons, and one of them."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from ...explain.formatting import number
from ..catalog.options import Choice, Number, Option, Slider
from ..compute.jobs import Job, Work
from ..figures.builder import Canvas
from ..lessons import LESSONS
from ..lessons.spec import Experiment
from ..state.view import View
from .controls import Controls, aria, button, segments
from .regions import KEEP, Region

#: These mirror assets/learn.css: the widest lesson, the room around its charts and between them.
WIDEST, PADDING, GAP = 1080, 38, 24
_SIDE_BY_SIDE = 720


class LessonPage:
    def __init__(self, view: View) -> None:
        self._lesson = LESSONS[view.lesson]
        self._values = [
            {o.key: o.read(view.options.get(f"learn.{o.key}"), ()) for o in one.options}
            for one in self._lesson.experiments
        ]
        self.works: dict[Hashable, Work] = {
            (one.compute, *values.items()): Work(partial(_run, one, values))
            for one, values in zip(self._lesson.experiments, self._values, strict=True)
        }

    def render(
        self, jobs: Mapping[Hashable, Job], width: float, controls: Controls
    ) -> tuple[Region, dict[str, dict[str, Any]]]:
        """The page, and for each chart its state."""
        lesson, keys = self._lesson, list(LESSONS)
        room, regions, states = min(width, WIDEST) - PADDING, [], {}
        for place, key in enumerate(self.works):
            one, values, job = lesson.experiments[place], self._values[place], jobs[key]
            across = len(one.figures) if room >= _SIDE_BY_SIDE else 1
            canvas = Canvas((room - GAP * (across - 1)) // across, 330, 14 if room > 900 else 12)
            name, (count, result) = f"{lesson.key}-{place}", job.latest
            sentence = job.error or (one.sentence(result, values) if count else "")
            regions.append(_experiment(name, one, values, across, sentence, controls))
            for index, (title, draw) in enumerate(one.figures.items()):
                status = "ready" if count else "error" if job.error else "pending"
                state: dict[str, Any] = {"state": status, "progress": None, "waiting": ""}
                if count:
                    words = {"title": f"{title}.", "sentence": sentence}
                    figure = draw(result, values, canvas)
                    state["chart"] = {"signature": f"{job.id} {canvas}", "figure": figure, **words}
                states[f"{name}-{index}"] = state

        def build(*experiments: Any) -> Any:
            number, (text, address) = keys.index(lesson.key) + 1, lesson.onwards
            link: dict[str, Any] = {"href": f"?example=titanic&{address}", "data-action": "go"}
            onwards = [html.A(f"{text} →", className="onwards", **link)]
            following = [button("Next lesson", "lesson", key) for key in keys[number : number + 1]]
            main = [
                html.P(f"Lesson {number} of {len(keys)}", className="hint"),
                html.H1(lesson.title),
                _prose(lesson.idea),
                *experiments,
                _prose(lesson.summary),
                html.Div([*following, *onwards], className="lesson-end"),
            ]
            return html.Div([_contents(lesson.key), html.Main(main)], className="learn")

        return Region("page", ("learn", lesson.key), build, regions), states


def _run(experiment: Experiment, values: Mapping[str, Any]) -> Iterator[Any]:
    yield experiment.compute(**values)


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


def _experiment(
    name: str,
    experiment: Experiment,
    values: Mapping[str, Any],
    across: int,
    sentence: str,
    controls: Controls,
) -> Region:
    inputs = [_control(option, values[option.key], controls) for option in experiment.options]
    words = Region(
        f"words-{name}",
        sentence or KEEP,
        lambda: html.P(sentence, className="sentence", role="status"),
    )

    def build(*parts: Any) -> Any:
        charts = [
            html.Div(
                html.Div(html.Div(className="plot"), className="chart"),
                **{"data-figure": f"{name}-{index}", "data-state": "pending"},  # type: ignore[arg-type]
            )
            for index in range(len(experiment.figures))
        ]
        return [
            html.H2(experiment.heading),
            html.P(experiment.task, className="muted"),
            html.Div(parts[:-1], className="knobs"),
            html.Div(charts, className="figures", style={"--across": across}),
            parts[-1],
        ]

    return Region(f"experiment-{name}", across, build, [*inputs, words], "experiment")


def _control(option: Option, value: Any, controls: Controls) -> Region:
    control = controls.set(f"learn:{option.key}", value)
    build: Callable[..., Any]
    parts = []
    if isinstance(option, Choice):

        def build() -> Any:
            return [html.Span(option.label), segments(control, option.choices, option.label)]

    elif isinstance(option, Slider):
        parts = [Region(f"value-{option.key}", value, lambda: html.B(number(value)))]

        def build(shown: Any) -> Any:
            bounds = {"min": option.least, "max": option.most, "step": option.step}
            slider = dmc.Slider(
                thumbLabel=option.label, label=None, updatemode="drag", **bounds, **control
            )
            return [html.Div([html.Span(option.label), shown], className="reading"), slider]

    else:
        assert isinstance(option, Number)

        def build() -> Any:
            bounds = {"min": option.least, "max": option.most, "step": option.step}
            return dmc.NumberInput(label=option.label, size="xs", **bounds, **control)

    return Region(f"knob-{option.key}", None, build, parts, f"knob {type(option).__name__.lower()}")
