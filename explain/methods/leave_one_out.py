"""Leave-one-out contributions."""

import numpy as np

from ..explainer import Explainer, Observation
from ..results import LeaveOneOut, common_fields
from .helpers.attribution import attribution, predict_one


def leave_one_out(ex: Explainer, obs: Observation) -> LeaveOneOut:
    """What each variable adds when it comes last, m(x) − v(all but j). These need not add up."""
    x = ex.encode(obs)
    without = ex.engine.coalition_values(x, ~np.eye(len(x), dtype=bool), ex.output)
    steps = [(j,) for j in range(len(x))]
    return LeaveOneOut(
        **common_fields(ex, x),
        **attribution(ex, x, steps, contribution=predict_one(ex, x) - without),
    )
