"""Leave-one-out contributions."""

import numpy as np

from ..arguments import Observation
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import LeaveOneOut
from .helpers.attribution import attribution, game_fields


@with_progress_bar
def leave_one_out(ex: Explainer, obs: Observation) -> LeaveOneOut:
    """What each variable adds when it comes last, m(x) − v(all but j). These need not add up."""
    x, game = ex.encode(obs), ex.game
    without = game.values(x, ~np.eye(game.players, dtype=bool))
    shares = game.engine.predict_row(x, game.output) - without
    return LeaveOneOut(**game_fields(ex, x), **attribution(ex, x, shares))
