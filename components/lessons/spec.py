"""What the Learn page needs to know of a lesson. Nothing here depends on Dash."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..catalog.options import Option
from ..figures.builder import Canvas, Figure


@dataclass(frozen=True)
class Experiment:
    """Something to move, the charts that follow it and a sentence on what they show."""

    heading: str
    #: What to do, in Markdown.
    task: str
    options: Sequence[Option]
    #: Takes the options' values by their keys.
    compute: Callable[..., Any]
    #: By what each shows. They and the sentence are given the result and the options' values.
    figures: dict[str, Callable[[Any, dict[str, Any], Canvas], Figure]]
    sentence: Callable[[Any, dict[str, Any]], str]


@dataclass(frozen=True)
class Lesson:
    key: str
    title: str
    #: Markdown with TeX: before the experiments, and after them.
    idea: str
    experiments: Sequence[Experiment]
    summary: str
    #: The same idea on the Titanic board: the link's text, and the address after the example.
    onwards: tuple[str, str]

    @property
    def options(self) -> list[Option]:
        return [option for experiment in self.experiments for option in experiment.options]
