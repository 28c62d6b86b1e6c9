"""Notes on what a chart's marks stand for: a sample of the rows, or groups of them."""

from collections.abc import Sequence

from ...explain.results import Result, ShapleyGroups, ShapleyValues
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted


def groups(result: Result, mark: str = "dot") -> str:
    if not result.aggregated:
        return ""
    return f"Each {mark} is the mean of at least {result.min_rows} similar rows."


def dots(result: Result, count: int, drawn: int) -> str:
    sampled = f"A random {drawn} of the {count:,} rows are drawn." * (count > drawn)
    return groups(result) or sampled


def shapley_values(
    series: Sequence[LabelledResult[ShapleyValues | ShapleyGroups]], drawn: int | None
) -> str:
    """How many rows the values cover and, if there are dots, how many of them are drawn."""
    first = series[0].result
    covered, asked = min(labelled.result.rows_covered for labelled in series), first.rows_asked
    words = (
        f"all {counted(asked, 'row')}"
        if covered >= asked
        else f"a random {covered:,} of {asked:,} rows"
    )
    if drawn and first.aggregated:
        return f"Covers {words}. {groups(first)}"
    return f"Covers {words}" + (f"; {drawn} are drawn." if drawn and drawn < covered else ".")
