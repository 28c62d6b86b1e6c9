"""The state of each card of a view: what has been answered, what has failed, and what to draw."""

import hashlib
import logging
import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...explain import InputError
from ..catalog import METHODS
from ..catalog.spec import Ask, Content, Method
from ..figures.builder import Canvas, Span
from ..formatting.json_values import Frozen
from ..formatting.labelled_result import Series
from ..formatting.phrases import joined
from ..state.observations import Observation, resolve
from ..state.view import View
from .jobs import Job
from .task import Question, questions

#: After this many seconds a card is drawn without the models that are still working.
PATIENCE = 1.5
#: To fit a slide, type is made smaller down to this many pixels.
LEAST_FONT = 12
MIXED_SCALES = (
    "Probabilities and decision scores cannot share a chart. Turn the others off to see it."
)

log = logging.getLogger(__name__)


@dataclass
class Progress:
    """The answers to some questions at one moment."""

    answers: dict[str, list[Series[Any]]] = field(default_factory=dict)
    #: Models by what went wrong with them, and the models that have yet to answer.
    failures: dict[str, list[str]] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    overdue: bool = False
    #: How far the unfinished jobs have come; None if there are none.
    fraction: float | None = None
    #: Equal for equal answers.
    stamp: list[Any] = field(default_factory=list)

    @property
    def answered(self) -> bool:
        return any(self.answers.values())

    def messages(self, models: Sequence[str]) -> list[str]:
        return [
            error if set(failed) == set(models) else f"{joined(dict.fromkeys(failed))}: {error}"
            for error, failed in self.failures.items()
        ]


def progress_of(asked: Mapping[str, Sequence[Question]], jobs: Mapping[Hashable, Job]) -> Progress:
    """A model and observation count as answered once all their required calls are."""
    state = Progress(answers={name: [] for name in asked})
    running = []
    for group in zip(*asked.values(), strict=True):
        own = [(question, jobs[question.key]) for question in group]
        required = [job for question, job in own if not question.call.optional]
        running += [job.progress for _, job in own if not job.done]
        if error := next((job.error for job in required if job.error), ""):
            observation, several = group[0].observation, len(group[0].view.observations) > 1
            if observation and observation.errors and several:
                error = f"{observation.called}: {error}"
            state.failures.setdefault(error, []).append(group[0].model)
        elif late := [job for job in required if not job.latest[0]]:
            state.waiting.append(group[0].model)
            state.overdue |= time.monotonic() - late[0].started > PATIENCE
        else:
            for name, (question, job) in zip(asked, own, strict=True):
                count, result = job.latest
                if count:
                    one = question.series(result)
                    state.answers[name].append(one)
                    state.stamp.append((job.id, count, one.observation, one.observation_slot))
    state.fraction = sum(running) / len(running) if running else None
    return state


@dataclass(frozen=True)
class Card:
    method: Method
    ask: Ask
    questions: Mapping[str, Sequence[Question]]

    @property
    def width(self) -> float:
        return self.method.width(self.ask, len(next(iter(self.questions.values()))))

    def progress(self, jobs: Mapping[Hashable, Job]) -> Progress:
        """Its answers, less those that are not on the first one's scale."""
        state = progress_of(self.questions, jobs)
        if state.answered and not self.method.mixes_scales:
            series = next(iter(state.answers.values()))
            scale = series[0].result.outcome.scale
            if apart := [one.model for one in series if one.result.outcome.scale != scale]:
                state.failures[MIXED_SCALES] = apart
                for own in state.answers.values():
                    own[:] = [one for one in own if one.model not in apart]
        return state

    def extent(self, progress: Progress) -> Span | None:
        return self.method.extent(progress.answers, self.ask) if progress.answered else None

    def signature(self, progress: Progress, canvas: Canvas) -> str:
        """Equal for equal content."""
        ask = self.ask
        facts = (self.method.key, ask.variable.name, ask.other and ask.observations, ask.options)
        return hashlib.sha256(repr((facts, canvas, progress.stamp)).encode()).hexdigest()[:20]

    def content(self, progress: Progress, canvas: Canvas) -> Content | str:
        """What to show, or why that failed."""
        try:
            while True:
                made = self.method.present(progress.answers, self.ask, canvas)
                fits = made.figure["layout"]["height"] <= canvas.height + canvas.font
                if fits or not canvas.slide or canvas.font <= LEAST_FONT:
                    return made
                canvas = replace(canvas, font=max(canvas.font - 2, LEAST_FONT))
        except InputError as error:
            return str(error)
        except Exception as error:
            log.exception("The %s card failed", self.method.key)
            return f"This chart could not be drawn ({type(error).__name__}: {error})."


def shared_span(cards: Sequence[Card], progresses: Sequence[Progress]) -> list[Span | None]:
    """For each card that shares its axis, the span that holds all such cards' predictions."""
    extents = [card.extent(progress) for card, progress in zip(cards, progresses, strict=True)]
    ends = [end for extent in extents for end in extent or ()]
    return [(min(ends), max(ends)) if extent else None for extent in extents]


def card_for(view: View, key: str) -> Card:
    method, workspace, observations = METHODS[key], view.workspace, view.shown
    view = replace(view, log_odds=False) if method.judges else view
    ask = Ask(
        workspace.variables[view.variable],
        tuple(observation.title for observation in observations),
        view.option_values(key),
        workspace.variables,
        workspace.scale_of(view.models[0]),
    )
    if method.pairs(ask):
        first, other = observations[0], _counterpart(view)
        ask = replace(ask, observations=(first.title, other.title), other=Frozen(other.typed))
        observations = [first]
    subjects: Sequence[Observation | None] = observations if method.local else [None]
    calls = method.calls(ask)
    return Card(
        method, ask, {name: questions(view, call, subjects) for name, call in calls.items()}
    )


def _counterpart(view: View) -> Observation:
    """The second observation or, if only one is on, another named one or else a typical row."""
    names = [*view.observations[1:], *view.workspace.observations]
    if name := next((name for name in names if name != view.observations[0]), None):
        return view.observation(name)
    return resolve(view.workspace, "a typical row", {}, {})
