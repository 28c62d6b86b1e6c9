"""Where several models' Shapley values for one observation part."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.variables import Variable
from ...formatting import NOISE
from ...results import Shapley

#: Models disagree on a variable if its contributions spread over this share of a model's total
#: or, where they point opposite ways, over the smaller share.
SPREAD, OPPOSED = 0.15, 0.06


@dataclass(frozen=True)
class Disagreement:
    variable: Variable
    #: The models at the two ends, with their contributions.
    high: tuple[str, float]
    low: tuple[str, float]


def disagreements(results: Sequence[Shapley]) -> list[Disagreement]:
    """The widest first. A model that lacks a variable gives it nothing."""
    values = [result.by_term() for result in results]
    errors = [result.by_term("std_error") for result in results]
    total, floor = mean_total(results), noise(results)
    variables = {term[0].variable.name: term[0].variable for r in results for term in r.terms}
    found = []
    for name, variable in variables.items():
        amounts = np.array([known.get(name, 0) for known in values])
        top, bottom = int(amounts.argmax()), int(amounts.argmin())
        doubt = 2 * np.hypot(errors[top].get(name, 0), errors[bottom].get(name, 0))
        opposed = min(amounts[top], -amounts[bottom]) > OPPOSED * total / 6
        if np.ptp(amounts) - doubt > max((OPPOSED if opposed else SPREAD) * total, floor):
            ends = [(results[i].model, float(amounts[i])) for i in (top, bottom)]
            found.append(Disagreement(variable, *ends))
    return sorted(found, key=lambda disagreement: disagreement.low[1] - disagreement.high[1])


def mean_total(results: Sequence[Shapley]) -> float:
    """The sum of the contributions' sizes, averaged over the models."""
    return float(np.mean([result.table["contribution"].abs().sum() for result in results]))


def noise(results: Sequence[Shapley]) -> float:
    return NOISE * max(abs(result.prediction) for result in results)
