"""What the board needs to know of a method. Nothing here depends on Dash."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...explain.data.variables import Variable
from ...explain.models.model import Scale
from ..figures.builder import Canvas, Figure, Span
from ..formatting.json_values import FrozenDict
from ..formatting.labelled_result import LabelledResult
from ..sentences.footer import footer
from .options import Option


@dataclass(frozen=True)
class CardContext:
    """What a card is being asked."""

    variable: Variable
    #: The names of the observations that are on.
    observations: tuple[str, ...]
    options: Mapping[str, Any]
    variables: Mapping[str, Variable]
    #: That of the first model that is on, before any change to log-odds.
    scale: Scale = "value"
    #: For a pair: the second observation's values.
    other: FrozenDict | None = None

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
class Call:
    """A call of the library, less the explainer and observation. Equal calls are computed once.

    The function returns a result, or yields ever better ones.
    """

    function: Callable[..., Any]
    arguments: tuple[tuple[str, Any], ...]
    #: The card is drawn without waiting for an optional call.
    optional: bool = False


def call(function: Callable[..., Any], *, optional: bool = False, **arguments: Any) -> Call:
    return Call(function, tuple(sorted(arguments.items())), optional)


#: For each of a card's calls, by name: a series for each observation and model that has answered.
Answers = Mapping[str, Sequence[LabelledResult[Any]]]


@dataclass(frozen=True)
class Button:
    text: str
    #: What it does, for those who cannot see the chart.
    description: str
    action: str
    value: Any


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
    present: Callable[[Answers, CardContext, Canvas], Content]
    #: Its options, given the number of classes (0 for a regression).
    options: Callable[[int], Sequence[Option]] = lambda classes: ()
    #: How many ordinary cards wide it should be for this many series.
    width: Callable[[CardContext, int], float] = lambda context, series: 1
    #: Whether probabilities and decision scores can be on it together.
    mixes_scales: bool = False
    #: Whether it takes one observation, and a second as `CardContext.other`.
    pairs: Callable[[CardContext], bool] = lambda context: False
    #: Whether it sets predictions against the truth or a target, for which log-odds are no use.
    judges: bool = False
    #: For cards that share their axis: the span of predictions that this one draws.
    extent: Callable[[Answers, CardContext], Span | None] = lambda answers, context: None


def content(
    series: Sequence[LabelledResult[Any]],
    figure: Figure,
    sentence: str,
    note: str = "",
    precision: str = "",
) -> Content:
    """A card's content with the usual footer and table."""
    return Content(figure, sentence, footer(series, precision), lambda: stacked(series), note)


def stacked(series: Sequence[LabelledResult[Any]]) -> pd.DataFrame:
    """The series' tables as one, led by the model and the observation."""
    tables = []
    for one in series:
        whose = {"model": one.model} | ({"observation": one.observation} if one.observation else {})
        table = one.result.table.reset_index(drop=True)
        tables.append(pd.concat([pd.DataFrame(whose, index=table.index), table], axis=1))
    # Stacking goes by name, and a variable may be called what a leading column is.
    numbered = [table.set_axis(_numbered(table.columns), axis=1) for table in tables]
    whole = pd.concat(numbered, ignore_index=True)
    return whole.set_axis([name for name, _ in whole.columns], axis=1)


def _numbered(names: pd.Index) -> pd.Index:
    return pd.Index(list(zip(names, names.duplicated(), strict=True)), tupleize_cols=False)
