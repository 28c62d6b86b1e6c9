"""The state of each card of a view: what has been answered, what has failed, and what to draw."""

import hashlib
import logging
import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..explain import InputError
from .catalog import METHODS
from .catalog.entry import Ask, Content, Method
from .figures.sheet import Canvas, Span
from .jobs import Job
from .observations import Observation
from .questions import Question, questions
from .sentences.phrases import joined
from .series import Series
from .view import View

#: After this many seconds a card is drawn without the models that are still working.
PATIENCE = 1.5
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
        facts = (self.method.key, self.ask.variable.name, self.ask.options, canvas, progress.stamp)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]

    def content(self, progress: Progress, canvas: Canvas) -> Content | str:
        """What to show, or why that failed."""
        try:
            return self.method.present(progress.answers, self.ask, canvas)
        except InputError as error:
            return str(error)
        except Exception as error:
            log.exception("The %s card failed", self.method.key)
            return f"This chart could not be drawn ({type(error).__name__}: {error})."


def card_for(view: View, key: str, observations: Sequence[Observation]) -> Card:
    method = METHODS[key]
    view = replace(view, log_odds=False) if method.judges else view
    names = tuple(observation.title for observation in observations)
    ask = Ask(
        view.workspace.variables[view.variable],
        names,
        view.option_values(key),
        view.workspace.variables,
    )
    subjects: Sequence[Observation | None] = observations if method.local else [None]
    calls = method.calls(ask)
    return Card(
        method, ask, {name: questions(view, call, subjects) for name, call in calls.items()}
    )
