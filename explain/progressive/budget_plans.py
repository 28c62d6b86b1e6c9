"""First answers of the methods whose cost does not come from the reference rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arguments import as_dataset
from ..arrays import Floats, sample_positions
from ..engine.curves import all_ice_curves
from ..engine.shapley import sampler
from ..explainer import Explainer
from ..methods.drift import drift_steps
from ..methods.helpers.attribution import attribution, game_fields
from ..methods.helpers.grids import axis
from ..methods.helpers.ranking import descending
from ..results import Counterfactuals, Lime, Neighbours, Result, Shapley
from ..results.base import FirstAnswer
from ..results.drift import Drift
from .rounds import FIRST_HYBRID_ROWS, MIN_SAVING, with_errors
from .sample_plans import Arguments, thinned

LIME_SAMPLES, SHAPLEY_SAMPLES = 400, 8
#: The values that are tried for each variable, and the rows of a first search.
STOPS, SEARCHED_ROWS = 5, 1300
#: The rows on which a model is first reviewed.
REVIEWED_ROWS = 5000
#: It takes an explainer, and arguments in place of the caller's.
Method = Callable[..., Any]


@dataclass(frozen=True)
class OnBudget:
    """How a method gets one first answer with less effort."""

    answer: Callable[[Method], Result]


def lime(ex: Explainer, given: Arguments) -> OnBudget:
    def answer(method: Method) -> Result:
        samples = min(given["samples"], LIME_SAMPLES)
        result: Lime = method(ex, samples=samples, values=_stops(ex, given, all_levels=True))
        return with_errors(result, result.noise.errors, "fewer samples and coarser rules")

    return OnBudget(answer)


def neighbours(ex: Explainer, given: Arguments) -> OnBudget | None:
    def answer(method: Method) -> Neighbours:
        along = axis(ex, given["variable"], given["grid"])
        grid = thinned(along, 11) if not along.variable.has_levels else given["grid"]
        return replace(
            method(ex, grid=grid), first_answer=FirstAnswer("fewer points on each curve")
        )

    return None if given["variable"] is None else OnBudget(answer)


def counterfactuals(ex: Explainer, given: Arguments) -> OnBudget:
    """Every combination of a few values of the variables that move the prediction most."""

    def answer(method: Method) -> Counterfactuals:
        x, stops = ex.encode(given["obs"]), _stops(ex, given)
        curves = all_ice_curves(ex.engine, x, stops, ex.output)
        fixed = [given["fixed"]] if isinstance(given["fixed"], str) else list(given["fixed"])
        limits: Mapping[str, Any] = given["limits"] or {}
        fixed += [
            name for name, rule in limits.items() if isinstance(rule, str) and rule == "fixed"
        ]
        values = [np.empty(0)] * len(x)
        for j in descending(np.array([np.ptp(c) if len(c) else 0 for c in curves])).tolist():
            rows = math.prod(len(codes) + 1 for codes in (*values, stops[j]))
            if rows <= SEARCHED_ROWS and ex.variables[j].name not in fixed:
                values[j] = stops[j]
        mark = FirstAnswer("a short search")
        return replace(method(ex, values=values), exact=False, first_answer=mark)

    return OnBudget(answer)


def shapley(ex: Explainer, given: Arguments) -> OnBudget:
    def answer(_: Method) -> Shapley:
        x = ex.encode(given["obs"])
        found = sampler.estimate(ex.game, x[None], given["seed"], SHAPLEY_SAMPLES)
        fields = attribution(ex, x, found.values[0], std_error=found.std_errors[0])
        return Shapley(**game_fields(ex, x, exact=False), **fields, samples=found.samples)

    return OnBudget(answer)


def shapley_values(ex: Explainer, given: Arguments) -> OnBudget:
    rows = np.clip(FIRST_HYBRID_ROWS // (2 * (len(ex.players) + 1) * SHAPLEY_SAMPLES), 2, 8)
    most = min(int(rows), given["most"] or int(rows))
    return OnBudget(lambda method: method(ex, most=most, exact_rows=0, samples=SHAPLEY_SAMPLES))


def review(ex: Explainer, given: Arguments) -> OnBudget | None:
    """For the methods that go through all counted rows, and allow for their noise themselves."""

    def answer(method: Method) -> Result:
        result = method(ex.thinned(REVIEWED_ROWS))
        return replace(result, **_of_all_rows(ex), first_answer=FirstAnswer())

    return OnBudget(answer) if len(ex.counted) >= MIN_SAVING * REVIEWED_ROWS else None


def drift(ex: Explainer, given: Arguments) -> OnBudget | None:
    """Its own first step, on some rows of each table."""
    other = given["table"]
    table = other.data if isinstance(other, Explainer) else as_dataset(other).table

    def answer(_: Method) -> Drift:
        fewer = (
            other.thinned(REVIEWED_ROWS)
            if isinstance(other, Explainer)
            else table.iloc[sample_positions(len(table), REVIEWED_ROWS, 0)]
        )
        result = next(drift_steps(ex.thinned(REVIEWED_ROWS), fewer, seed=given["seed"]))
        mark = FirstAnswer("", 2 * max(effect.std_error for effect in result.effects))
        cohort = (isinstance(other, Explainer) and other.cohort) or result.other_cohort
        return replace(result, **_of_all_rows(ex), other_cohort=cohort, first_answer=mark)

    return OnBudget(answer) if max(len(ex.rows), len(table)) >= MIN_SAVING * REVIEWED_ROWS else None


def _of_all_rows(ex: Explainer) -> dict[str, Any]:
    return {
        "rows_given": len(ex.counted) + ex.rows_left_out,
        "rows_left_out": ex.rows_left_out,
        "cohort": ex.cohort,
        "exact": False,
    }


def _stops(ex: Explainer, given: Arguments, all_levels: bool = False) -> list[Floats]:
    """For each variable, a few values across its rows' range, or its most frequent levels."""
    if given["values"] is not None:
        return list(given["values"])
    stops, weights = [], ex.reference.weights
    for variable, data in zip(ex.variables, ex.reference.codes.T, strict=True):
        if variable.has_levels:
            codes, totals = weights.value_totals(data)
            codes = codes if all_levels else codes[descending(totals)[:STOPS]]
        elif np.isfinite(data).any():
            codes = weights.quantiles(data, np.linspace(0.02, 0.98, STOPS), "inverted_cdf")
        else:
            codes = np.empty(0)
        stops.append(np.unique(codes[~np.isnan(codes)]))
    return stops
