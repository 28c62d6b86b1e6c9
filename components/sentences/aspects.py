"""The sentence on which variables go together."""

import numpy as np

from ...explain.formatting import fixed
from ...explain.results import Aspects
from ..formatting.phrases import counted, joined

MAX_NAMED = 3


def proposal(result: Aspects) -> str:
    if len(result.labels) < 2:
        return "There is only one variable, so there is nothing to group."
    if not result.groups:
        return _closest(result)
    name, members = next(iter(result.groups.items()))
    labels = dict(zip(result.table["variable"], result.labels, strict=True))
    named = [labels[member] for member in members]
    if len(named) > MAX_NAMED + 1:
        named = [*named[:MAX_NAMED], f"{len(named) - MAX_NAMED} more"]
    strength = f"association {'at least ' * (len(members) > 2)}{fixed(result.weakest(name), 2)}"
    others = len(result.groups) - 1
    rest = f", and {'there is' if others == 1 else 'there are'} {counted(others, 'other group')}"
    return f"{joined(named)} go together ({strength}){rest * bool(others)}."


def _closest(result: Aspects) -> str:
    matrix = np.triu(result.associations.to_numpy(), 1)
    if not matrix.any():
        return "No two variables go together."
    pair = joined(result.labels[j] for j in np.unravel_index(matrix.argmax(), matrix.shape))
    # Rounded down, so that it never reads as the cut itself.
    return (
        f"No two variables are as close as the cut. The closest are {pair} "
        f"(association {fixed(np.floor(100 * matrix.max()) / 100, 2)})."
    )
