"""Leave-one-out contributions."""

import numpy as np

from ..arguments import Observation
from ..explainer import Explainer
from ..results import LeaveOneOut, common_fields
from .helpers.attribution import attribution


def leave_one_out(ex: Explainer, obs: Observation) -> LeaveOneOut:
    """What each variable adds when it comes last, m(x) − v(all but j). These need not add up."""
    x = ex.encode(obs)
    without = ex.game.values(x, ~np.eye(len(x), dtype=bool))
    steps = [(j,) for j in range(len(x))]
    return LeaveOneOut(
        **common_fields(ex, x),
        **attribution(ex, x, steps, contribution=ex.predict_row(x) - without),
    )
