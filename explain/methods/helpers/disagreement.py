"""Where several models' Shapley values for one observation part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.variables import Variable
from ...formatting import NOISE
from ...results import Attribution, Shapley
from .noise import margin

#: Models disagree on a variable if its contributions spread over this share of a model's total
#: or, where they point opposite ways, over the smaller share.
SPREAD, OPPOSED = 0.15, 0.06


@dataclass(frozen=True)
class Disagreement:
    variable: Variable
    #: The models at the two ends, with their contributions.
    high: tuple[str, float]
    low: tuple[str, float]


def disagreements(results: Sequence[Shapley], proven: bool = True) -> list[Disagreement]:
    """The widest first. A model that lacks a variable gives it nothing.

    Unless `proven`, those within the error of sampled values count too.
    """
    values = [result.by_term() for result in results]
    errors = [result.by_term("std_error") for result in results]
    total, floor = mean_total(results), noise(results)
    variables = {term[0].variable.name: term[0].variable for r in results for term in r.terms}
    tests, found = len(variables) * math.comb(len(results), 2), []
    for name, variable in variables.items():
        amounts = np.array([known.get(name, 0) for known in values])
        top, bottom = int(amounts.argmax()), int(amounts.argmin())
        error = np.hypot(errors[top].get(name, 0), errors[bottom].get(name, 0))
        doubt = margin(error, tests, freedom(results)) if proven else 0
        opposed = min(amounts[top], -amounts[bottom]) > OPPOSED * total / 6
        if np.ptp(amounts) - doubt > max((OPPOSED if opposed else SPREAD) * total, floor):
            ends = [(results[i].model, float(amounts[i])) for i in (top, bottom)]
            found.append(Disagreement(variable, *ends))
    return sorted(found, key=lambda disagreement: disagreement.low[1] - disagreement.high[1])


def freedom(results: Sequence[Attribution]) -> float:
    """The degrees of freedom of the standard errors of those that are sampled."""
    counts = (r.samples for r in results if isinstance(r, Shapley) and r.samples)
    return min(counts, default=math.inf) - 2


def mean_total(results: Sequence[Shapley]) -> float:
    """The sum of the contributions' sizes, averaged over the models."""
    return float(np.mean([result.table["contribution"].abs().sum() for result in results]))


def noise(results: Sequence[Shapley]) -> float:
    sizes = (max(abs(r.prediction), r.outcome.contributions == "logs") for r in results)
    return NOISE * max(sizes)
