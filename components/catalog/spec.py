"""What the board needs to know of a method. Nothing here depends on Dash."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import pandas as pd

from ...explain.data.variables import Variable
from ...explain.models.facts import Scale
from ..figures.builder import Figure, Span
from ..figures.choice import Drawing
from ..formatting.json_values import FrozenDict
from ..formatting.labelled_result import LabelledResult
from ..sentences.footer import footer
from .options import Option
from .tables import Tabulate, own, stacked

Role = Literal["chart", "words", "optional"]


@dataclass(frozen=True)
class CardContext:
    """What a card is being asked."""

    variable: Variable
    #: The names of the observations that it is about.
    observations: tuple[str, ...]
    options: Mapping[str, Any]
    variables: Mapping[str, Variable]
    #: That of the first model that is on, before any change to log-odds.
    scale: Scale = "value"
    #: For a pair: the second observation's values.
    other: FrozenDict | None = None
    #: The class that people hope for or, for a number, "higher" or "lower". None if it is unknown.
    wanted: Any = None
    #: The labels of the models that are on, and of all models.
    models: tuple[str, ...] = ()
    all_models: tuple[str, ...] = ()
    #: The name of the table that is shown, and those of all tables, the main one first.
    table: str = "data"
    tables: tuple[str, ...] = ("data",)
    #: The other table that the first model was fitted on, or whether it was fitted on this one.
    training_table: str | None = None
    is_training: bool = False
    #: Every column but the target, also those that no model takes.
    columns: Mapping[str, Variable] = field(default_factory=dict)
    sensitive: tuple[str, ...] = ()
    #: The condition of the cohort that is shown.
    cohort: str = ""

    @property
    def view(self) -> str:
        return self.options.get("view", "")

    def second(self, option: str, prefer_levels: bool = False) -> Variable:
        """The variable chosen in an option, or else the first other than the selected one."""
        others = [v for v in self.variables.values() if v is not self.variable and v.low < v.high]
        few = [v for v in others if prefer_levels and v.has_levels and len(v.levels) <= 8]
        chosen = [v for v in others if v.name == self.options[option]]
        return [*chosen, *few, *others, self.variable][0]


@dataclass(frozen=True)
class OtherModel:
    """As a call's argument: another model's explainer, with the same settings."""

    label: str


@dataclass(frozen=True)
class OtherTable:
    """As a call's argument: the same model's explainer on another table, with the same settings."""

    name: str
    #: Whether it is the first argument instead, and the shown table's explainer takes its place.
    leads: bool = False


@dataclass(frozen=True)
class Call:
    """A function of the library with its options. Equal calls are computed once."""

    function: Callable[..., Any]
    arguments: FrozenDict
    #: "words" is for the sentence only, and "optional" adds to it without being waited for.
    role: Role = field(default="chart", compare=False)

    @property
    def takes_row(self) -> bool:
        """Whether it wants to know which row of the data an observation comes from."""
        return "row" in _defaults(self.function)


def call(function: Callable[..., Any], role: Role = "chart", /, **arguments: Any) -> Call:
    """Options that are the function's defaults are left out, so that equal calls compare equal."""
    defaults = _defaults(function)
    given = {
        name: value
        for name, value in sorted(arguments.items())
        if name not in defaults or not (value == defaults[name] or value in ((), {}))
    }
    return Call(function, FrozenDict(given), role)


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


#: For each of a card's calls, by name: a series for each observation and model that has answered.
Answers = Mapping[str, Sequence[LabelledResult[Any]]]


@dataclass(frozen=True)
class Button:
    text: str
    #: What it does, for those who cannot see the chart.
    description: str
    action: str
    value: Any

    @property
    def spoken(self) -> str:
        """Someone who uses their voice says the text that they see, so the name starts with it."""
        starts = self.description.startswith(self.text)
        return self.description if starts else f"{self.text}: {self.description}"


@dataclass(frozen=True)
class Item:
    """A line of a list under a card's sentence."""

    #: A word that marks it, and that word's CSS class.
    tag: str
    kind: str
    text: str
    link: Button


@dataclass(frozen=True)
class Content:
    figure: Figure
    sentence: str
    footer: str
    #: Made only when it is downloaded.
    table: Callable[[], pd.DataFrame]
    #: A caveat, shown after the sentence.
    note: str = ""
    buttons: tuple[Button, ...] = ()
    items: tuple[Item, ...] = ()
    #: By key, what each `OneGroup` option chooses among.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Guide:
    """How to read a chart. The texts are Markdown and the formula is TeX."""

    reading: str
    formula: str
    symbols: str
    source: str


@dataclass(frozen=True)
class CardSpec:
    key: str
    name: str
    question: Callable[[CardContext], str]
    guide: Guide
    #: Whether the calls take an observation.
    local: bool
    calls: Callable[[CardContext], Mapping[str, Call]]
    present: Callable[[Answers, CardContext, Drawing], Content]
    #: The options of `figure()` that give its chart.
    chart: Callable[[CardContext], Mapping[str, Any]] = lambda context: {}
    #: Its options, given the number of classes (0 for a regression).
    options: Callable[[int], Sequence[Option]] = lambda classes: ()
    #: The models that get its calls.
    models: Callable[[CardContext], Sequence[str]] = lambda context: context.models
    #: Why it cannot be asked, if there is a reason.
    lacks: Callable[[CardContext], str] = lambda context: ""
    #: How many ordinary cards wide it should be for this many series.
    width: Callable[[CardContext, int], float] = lambda context, series: 1
    #: Whether probabilities and decision scores can be on it together.
    mixes_scales: bool = False
    #: Whether it takes one observation, and a second as `CardContext.other`.
    pairs: Callable[[CardContext], bool] = lambda context: False
    #: Whether it sets predictions against the truth or a target, for which log-odds are no use.
    needs_usual_scale: bool = False
    #: Whether it says how right the models are.
    judges: bool = False
    #: Whether it can show factors that multiply up. If not, it keeps the usual scale.
    takes_ratios: bool = False
    #: Whether it takes only a few predictions, and so goes before the others after an action.
    is_quick: bool = False
    #: For cards that share their axis: the span of predictions that this one draws.
    extent: Callable[[Answers, CardContext], Span | None] = lambda answers, context: None


def content(
    series: Sequence[LabelledResult[Any]],
    figure: Figure,
    sentence: str,
    note: str = "",
    precision: str = "",
    table: Tabulate = own,
) -> Content:
    """A card's content with the usual footer. `table` gives the numbers drawn for one result."""
    return Content(
        figure, sentence, footer(series, precision), lambda: stacked(series, table), note
    )
