"""The state of each card of a view: what has been answered, what has failed, and what to draw."""

import hashlib
import logging
import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...explain import InputError
from ..catalog import CARDS
from ..catalog.spec import CardContext, CardSpec, Content
from ..figures.builder import Canvas, Span
from ..formatting.json_values import FrozenDict
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import joined
from ..state.observations import Observation, resolve
from ..state.view import View
from .jobs import Job
from .task import Task, questions

#: After this many seconds a card is drawn without the models that are still working.
WAIT_FOR_ALL_SECONDS = 1.5
#: To fit a slide, type is made smaller down to this many pixels.
MIN_FONT = 12
MIXED_SCALES = (
    "Probabilities and decision scores cannot share a chart. Turn the others off to see it."
)

log = logging.getLogger(__name__)


@dataclass
class CardResults:
    """The answers to some questions at one moment."""

    answers: dict[str, list[LabelledResult[Any]]] = field(default_factory=dict)
    #: Models by what went wrong with them, and the models that have yet to answer.
    failures: dict[str, list[str]] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    overdue: bool = False
    #: How far the unfinished jobs have come; None if there are none.
    fraction: float | None = None
    #: Equal for equal answers.
    revision: list[Any] = field(default_factory=list)

    @property
    def answered(self) -> bool:
        return any(self.answers.values())

    def messages(self, models: Sequence[str]) -> list[str]:
        return [
            error if set(failed) == set(models) else f"{joined(dict.fromkeys(failed))}: {error}"
            for error, failed in self.failures.items()
        ]


def progress_of(asked: Mapping[str, Sequence[Task]], jobs: Mapping[Hashable, Job]) -> CardResults:
    """A model and observation count as answered once all their required calls are."""
    state = CardResults(answers={name: [] for name in asked})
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
            state.overdue |= time.monotonic() - late[0].started > WAIT_FOR_ALL_SECONDS
        else:
            for name, (question, job) in zip(asked, own, strict=True):
                count, result = job.latest
                if count:
                    one = question.series(result)
                    state.answers[name].append(one)
                    state.revision.append((job.id, count, one.observation, one.observation_slot))
    state.fraction = sum(running) / len(running) if running else None
    return state


@dataclass(frozen=True)
class Card:
    method: CardSpec
    context: CardContext
    questions: Mapping[str, Sequence[Task]]

    @property
    def width(self) -> float:
        return self.method.width(self.context, len(next(iter(self.questions.values()))))

    def progress(self, jobs: Mapping[Hashable, Job]) -> CardResults:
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

    def extent(self, progress: CardResults) -> Span | None:
        return self.method.extent(progress.answers, self.context) if progress.answered else None

    def signature(self, progress: CardResults, canvas: Canvas) -> str:
        """Equal for equal content."""
        context = self.context
        facts = (
            self.method.key,
            context.variable.name,
            context.other and context.observations,
            context.options,
        )
        return hashlib.sha256(repr((facts, canvas, progress.revision)).encode()).hexdigest()[:20]

    def content(self, progress: CardResults, canvas: Canvas) -> Content | str:
        """What to show, or why that failed."""
        try:
            while True:
                made = self.method.present(progress.answers, self.context, canvas)
                fits = made.figure["layout"]["height"] <= canvas.height + canvas.font
                if fits or not canvas.slide or canvas.font <= MIN_FONT:
                    return made
                canvas = replace(canvas, font=max(canvas.font - 2, MIN_FONT))
        except InputError as error:
            return str(error)
        except Exception as error:
            log.exception("The %s card failed", self.method.key)
            return f"This chart could not be drawn ({type(error).__name__}: {error})."


def shared_span(cards: Sequence[Card], progresses: Sequence[CardResults]) -> list[Span | None]:
    """For each card that shares its axis, the span that holds all such cards' predictions."""
    extents = [card.extent(progress) for card, progress in zip(cards, progresses, strict=True)]
    ends = [end for extent in extents for end in extent or ()]
    return [(min(ends), max(ends)) if extent else None for extent in extents]


def card_for(view: View, key: str) -> Card:
    method, workspace, observations = CARDS[key], view.workspace, view.shown
    view = replace(view, log_odds=False) if method.judges else view
    context = CardContext(
        workspace.variables[view.variable],
        tuple(observation.title for observation in observations),
        view.option_values(key),
        workspace.variables,
        workspace.scale_of(view.models[0]),
    )
    if method.pairs(context):
        first, other = observations[0], _counterpart(view)
        context = replace(
            context, observations=(first.title, other.title), other=FrozenDict(other.typed)
        )
        observations = [first]
    subjects: Sequence[Observation | None] = observations if method.local else [None]
    calls = method.calls(context)
    return Card(
        method, context, {name: questions(view, call, subjects) for name, call in calls.items()}
    )


def _counterpart(view: View) -> Observation:
    """The second observation or, if only one is on, another named one or else a typical row."""
    names = [*view.observations[1:], *view.workspace.observations]
    if name := next((name for name in names if name != view.observations[0]), None):
        return view.observation(name)
    return resolve(view.workspace, "a typical row", {}, {})
