"""From a view to the library calls that answer it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...explain import InputError
from ..catalog.spec import Call
from ..formatting.labelled_result import LabelledResult
from ..state.observations import Observation
from ..state.view import View
from .jobs import Work


@dataclass(frozen=True)
class Task:
    """One call, for one model and perhaps one observation."""

    view: View
    call: Call
    model: str
    observation: Observation | None = None

    @property
    def key(self) -> Hashable:
        values = () if self.observation is None else tuple(self.observation.typed.values())
        view, call = self.view, self.call
        return (
            view.workspace.revision,
            self.model,
            view.target_class,
            view.log_odds,
            call.function,
            call.arguments,
            values,
        )

    @property
    def work(self) -> Work:
        return Work(self.run, self.view.workspace.models[self.model].remote)

    def run(self) -> Iterator[Any]:
        if self.observation and self.observation.errors:
            raise InputError(" ".join(self.observation.errors.values()))
        ex = self.view.workspace.models[self.model].explainer()
        if ex.classes:
            ex = ex.for_class(self.view.target_class)
        if self.view.log_odds and ex.scale == "probability":
            ex = ex.in_log_odds()
        subject = [] if self.observation is None else [self.observation.typed]
        answer = self.call.function(ex, *subject, **dict(self.call.arguments))
        yield from answer if isinstance(answer, Iterator) else [answer]

    def series(self, result: Any) -> LabelledResult[Any]:
        slot = list(self.view.workspace.models).index(self.model)
        if self.observation is None:
            return LabelledResult(result, slot)
        place = self.view.observations.index(self.observation.name)
        return LabelledResult(result, slot, self.observation.title, place)


def questions(view: View, call: Call, observations: Sequence[Observation | None]) -> list[Task]:
    return [Task(view, call, model, one) for one in observations for model in view.models]
