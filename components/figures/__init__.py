"""From results to figures. The board and notebooks share these."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import plotly.graph_objects as go

from ...explain import InputError, results
from ..formatting.labelled_result import LabelledResult
from ..formatting.themes import THEMES
from . import bars, diagnostics, profiles, quality, rankings, suggestions, surface, swarm, waterfall
from .builder import Canvas, Figure

_DRAW: dict[type, Callable[[Sequence[LabelledResult[Any]], Canvas], Figure]] = {
    results.BreakDown: waterfall.break_down,
    results.Difference: partial(waterfall.break_down, ends=("The other", "This one")),
    results.Counterfactuals: suggestions.suggestions,
    results.Shapley: bars.contributions,
    results.LeaveOneOut: bars.contributions,
    results.Lime: rankings.lime,
    results.Oscillations: rankings.oscillations,
    results.Importance: rankings.importance,
    results.Interactions: rankings.interactions,
    results.Associations: rankings.associations,
    results.ShapleyValues: swarm.beeswarm,
    results.Surface: surface.heat_maps,
    results.Performance: quality.table,
    results.LocalDependence: profiles.profiles,
    results.CeterisParibus: profiles.profiles,
    results.PartialDependence: profiles.profiles,
    results.AccumulatedEffects: profiles.profiles,
    results.Neighbours: diagnostics.neighbours,
}
_MARGIN = 16


def figure(result: results.Result, *others: results.Result, width: int = 760) -> go.Figure:
    """The chart of a result. More results of the same method are drawn with it, to compare."""
    given = (result, *others)
    if type(result) not in _DRAW or any(type(other) is not type(result) for other in others):
        kinds = ", ".join(type(one).__name__ for one in given)
        raise InputError(f"Cannot draw {kinds}. Pass results of one method of whyboard.explain.")
    if len({getattr(getattr(one, "variable", None), "name", None) for one in given}) > 1:
        raise InputError("These profiles are of different variables. Draw each on its own.")
    models = [one.model for one in given]
    series = []
    for position, one in enumerate(given):
        slot = models[:position].count(one.model)
        who = f"Observation {slot + 1}" if len(set(models)) < len(models) else ""
        series.append(LabelledResult(one, list(dict.fromkeys(models)).index(one.model), who, slot))
    drawn = _DRAW[type(result)](series, Canvas(width=width - 2 * _MARGIN))
    layout = drawn["layout"]
    layout |= {
        "template": THEMES["light"],
        "width": width,
        "height": layout["height"] + 2 * _MARGIN,
    }
    layout["margin"] |= dict.fromkeys("lrtb", _MARGIN)
    return go.Figure(drawn)
