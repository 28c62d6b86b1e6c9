"""What the server needs of a page."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict

from ..compute.jobs import Job
from ..compute.task import Task
from ..figures.builder import Figure
from .controls import Controls
from .regions import Region


@dataclass(frozen=True)
class Window:
    """The room that a browser has for the cards or, in a presentation, the chart, in pixels."""

    width: float
    height: float


class Chart(TypedDict):
    signature: str
    figure: Figure
    title: str
    sentence: str
    footer: NotRequired[str]


class ChartState(TypedDict):
    state: Literal["pending", "ready", "error"]
    progress: float | None
    waiting: str
    #: Without it, the browser keeps the chart that it has. None clears that.
    chart: NotRequired[Chart | None]


class DialogProps(TypedDict):
    opened: bool
    title: NotRequired[str]
    size: NotRequired[int]


@dataclass
class Rendered:
    regions: list[Region]
    charts: dict[str, ChartState] = field(default_factory=dict)
    dialog: DialogProps = field(default_factory=lambda: DialogProps(opened=False))


class Page(ABC):
    def tasks(self) -> Sequence[Task]:
        """Those whose results it shows."""
        return ()

    def quick_tasks(self) -> Sequence[Task]:
        """Those of its tasks that start first after an action."""
        return ()

    def first_tasks(self, unfinished: Set[Task]) -> Sequence[Task]:
        """Those after which a part of it can be drawn for good, while the others run."""
        return self.tasks()

    def next_tasks(self) -> Sequence[Task]:
        """Those that are worth starting, because the visitor will soon want them."""
        return ()

    @abstractmethod
    def render(self, jobs: Mapping[Hashable, Job], window: Window, controls: Controls) -> Rendered:
        """`jobs` holds one for each of its tasks."""
