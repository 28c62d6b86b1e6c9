"""What break-down and Shapley values share."""

from collections.abc import Sequence
from typing import Any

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
    return {"table": table, "terms": terms, "prediction": ex.predict_row(x)}
