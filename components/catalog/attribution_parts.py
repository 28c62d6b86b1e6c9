"""What the cards that share predictions out among variables have in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...explain.results import Difference, ShapleyGroups, ShapleyValues
from ..formatting.labelled_result import LabelledResult
from . import tables
from .spec import Content, content

COALITION_VALUE = (
    "$v(S)$ is the mean prediction over the data with the variables $S$ set to the observation's"
)
RATIOS = (
    "\n\nIn *Ratios* each contribution is a factor, and the factors multiply up: × 1.2 makes the "
    "prediction a fifth larger. The axis is logarithmic, so doubling and halving are equally long."
)
Series = Sequence[LabelledResult[Any]]


def table_width(series: int) -> float:
    return 1.5 if series <= 6 else 3


def additive(series: Series) -> list[LabelledResult[Any]]:
    """What sentences work on: contributions that add up, which `units` writes as factors again."""
    return [labelled.holding(labelled.result.additive()) for labelled in series]


def attribution_content(
    series: Series,
    figure: dict[str, Any],
    sentence: str,
    note: str = "",
    table: tables.Tabulate = tables.attribution,
) -> Content:
    """`content` for results as the library gave them, so that the CSV file holds any factors."""
    first = series[0].result
    names_average = not isinstance(first, Difference | ShapleyValues | ShapleyGroups)
    if first.outcome.contributions == "factors" and names_average:
        note = f"{note} In ratios, the average is a geometric mean.".strip()
    made = content(additive(series), figure, sentence, note)
    return replace(made, table=lambda: tables.stacked(series, table))
