"""Whether an estimate, or its lead over another, is more than its sampling error."""

import math
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ...arrays import Floats
from ...data.weights import Weights
from .significance import ALPHA


def margin(errors: Any, tests: float = 1, freedom: float = math.inf) -> Any:
    """How far chance takes estimates with these errors, either way, in any of some tests."""
    return -stdtrit(min(max(freedom, 1), 1e9), ALPHA / 2 / max(tests, 1)) * errors


def lead_margin(errors: Any, models: int, freedom: float) -> Any:
    """That of a leader. Its rivals count as one test, since it must beat each.

    Skewed samples understate their errors, so the test is at half the level.
    """
    return margin(errors, 2 * models, freedom)


def per_draw(parts: Floats, weights: Weights) -> Floats:
    """Rows' parts in an estimate's error, scaled so that their squares add up to its variance.

    A row with a whole weight is that many independent draws. Rows are the last axis.
    """
    return parts / np.sqrt(weights.values) if weights.are_whole else parts
