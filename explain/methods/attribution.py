"""What break-down and Shapley values share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..explainer import Explainer
from ..results import Setting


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
    return float(ex.engine.predict(x[None])[0, ex.output])


def step_contributions(ex: Explainer, x: Floats, ranks: np.ndarray) -> Floats:
    """v(S ∪ step) − v(S) along walks: walks × steps. `ranks[walk, j]` is variable j's step."""
    steps = np.arange(ranks.max() + 2)
    coalitions = (ranks[:, None, :] < steps[:, None]).reshape(-1, len(x))
    distinct, places = np.unique(coalitions, axis=0, return_inverse=True)
    values = ex.engine.coalition_values(x, distinct, ex.output)[places]
    return np.diff(values.reshape(len(ranks), -1), axis=1)
