"""A task: one value that is its own cache key, can be run, and can be written as Python."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...explain import Explainer, aggregated
from ...explain.progressive import successive_results
from ..catalog.spec import Call
from ..formatting.json_values import FrozenDict
from ..workspaces.workspace import Workspace
from .jobs import Work

_RESCALED = {"log_odds": Explainer.in_log_odds, "raw_score": Explainer.in_raw_scores}


@dataclass(frozen=True)
class ModelChoice:
    """One of a workspace's models, and which of its outputs is explained."""

    revision: str
    label: str
    target_class: Any
    scale: str

    def explainer(self, workspace: Workspace) -> Explainer:
        ex = workspace.models[self.label].explainer()
        ex = ex.for_class(self.target_class) if ex.classes else ex
        return _RESCALED[self.scale](ex) if self.scale in _RESCALED else ex

    def python(self, workspace: Workspace) -> str:
        entry = workspace.models[self.label]
        usual = entry.ready.target_class if entry.ready else workspace.opening_class
        other_class = bool(workspace.classes) and self.target_class != usual
        chosen = f".for_class({self.target_class!r})" * other_class
        rescaled = f".{_RESCALED[self.scale].__name__}()" if self.scale in _RESCALED else ""
        return f"{entry.code}{chosen}{rescaled}"


@dataclass(frozen=True)
class Task:
    """A call, with the model and the observation that it takes. A lesson's call takes neither."""

    call: Call
    model: ModelChoice | None = None
    observation: FrozenDict | None = None
    #: Whether the call goes through `explain.aggregated`.
    aggregated: bool = False
    #: The observation's position in the data, if it has one and the call takes it.
    row: int | None = None

    def run(self, workspace: Workspace) -> Iterator[Any]:
        """Ever better results."""
        given: list[Any] = [] if self.model is None else [self.model.explainer(workspace)]
        given += [] if self.observation is None else [self.observation]
        function = (
            partial(aggregated, self.call.function) if self.aggregated else self.call.function
        )
        row = {} if self.row is None else {"row": self.row}
        yield from successive_results(function, *given, **row, **self.call.arguments)

    def python(self) -> str:
        """The call on `ex`, `obs` and its `row`. Text enters through `repr`."""
        given = ["ex"] * (self.model is not None) + ["obs"] * (self.observation is not None)
        given += ["row=row"] * self.call.takes_row
        given += [f"{name}={value!r}" for name, value in self.call.arguments.items()]
        method, arguments = f"explain.{self.call.function.__name__}", ", ".join(given)
        if self.aggregated:
            return f"explain.aggregated({method}, {arguments})"
        return f"{method}({arguments})"


def works(workspace: Workspace, tasks: Iterable[Task]) -> dict[Hashable, Work]:
    return {
        task: Work(
            partial(task.run, workspace),
            task.model is not None and workspace.models[task.model.label].remote,
        )
        for task in tasks
    }
