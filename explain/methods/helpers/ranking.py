"""What the methods that rank variables share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...explainer import Explainer


def descending(values: Floats) -> Ints:
    return np.argsort(-values, kind="stable")


def ranking(
    ex: Explainer,
    groups: Sequence[Sequence[int]],
    columns: dict[str, Floats],
    names: Sequence[str | None] = (),
) -> dict[str, Any]:
    """The fields of a Ranking of groups of variables, sorted by the first column.

    A group without a name of its own goes by its variables'.
    """
    order = descending(next(iter(columns.values())))
    members = [[ex.variables[j] for j in groups[i]] for i in order]
    given = [names[i] if names else None for i in order]
    both = list(zip(given, members, strict=True))
    table = {"variable": [name or ":".join(v.name for v in group) for name, group in both]}
    return {
        "table": pd.DataFrame(table | {name: values[order] for name, values in columns.items()}),
        "labels": tuple(name or " & ".join(v.label for v in group) for name, group in both),
        "members": tuple(tuple(v.name for v in group) for group in members),
    }
