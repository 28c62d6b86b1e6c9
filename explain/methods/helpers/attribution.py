"""What break-down and Shapley values share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...explainer import Explainer
from ...results import Setting


def attribution(
    ex: Explainer, x: Floats, steps: Sequence[Sequence[int]], **columns: Floats
) -> dict[str, Any]:
    """The fields of an Attribution whose rows credit these groups of variables."""
    terms = tuple(tuple(Setting(ex.variables[j], x[j]) for j in step) for step in steps)
    values = [t[0].value if len(t) == 1 else ":".join(s.text for s in t) for t in terms]
    table = pd.DataFrame(
        {
            "variable": [":".join(setting.variable.name for setting in term) for term in terms],
            "value": pd.Series(values, dtype=object),
            **columns,
        }
    )
    return {"table": table, "terms": terms, "prediction": predict_one(ex, x)}


def predict_one(ex: Explainer, x: Floats) -> float:
    return float(
        ex.engine.remember(("own", x.tobytes()), lambda: ex.engine.own(x[None]))[0, ex.output]
    )


def closed(contributions: Floats, totals: Floats | float) -> Floats:
    """Contributions that add up to their totals to the last digit.

    A fast path adds in double precision where XGBoost adds in single, which leaves a gap in the
    seventh. It is shared out by size, so that a zero stays zero.
    """
    sizes = np.abs(contributions)
    gaps = (totals - contributions.sum(axis=-1)) / np.maximum(sizes.sum(axis=-1), 1e-300)
    return contributions + sizes * np.where(np.abs(gaps) < 1e-2, gaps, 0)[..., None]


def step_contributions(ex: Explainer, x: Floats, ranks: np.ndarray) -> Floats:
    """v(S ∪ step) − v(S) along walks: walks × steps. `ranks[walk, j]` is variable j's step."""
    steps = np.arange(ranks.max() + 2)
    coalitions = (ranks[:, None, :] < steps[:, None]).reshape(-1, len(x))
    distinct, places = (
        (coalitions, steps)
        if len(ranks) == 1
        else np.unique(coalitions, axis=0, return_inverse=True)
    )
    values = ex.engine.coalition_values(x, distinct, ex.output)[places]
    return np.diff(values.reshape(len(ranks), -1), axis=1)
