"""Two variables that go together."""

import numpy as np

from ..arrays import Floats

ROWS = 600


def correlated_columns(correlation: float) -> tuple[Floats, Floats]:
    """Two bell-shaped columns with mean 0, standard deviation 1 and exactly this correlation."""
    drawn = np.random.default_rng(0).normal(size=(ROWS, 2))
    first, other = np.linalg.qr(drawn - drawn.mean(axis=0))[0].T * ROWS**0.5
    return first, correlation * first + (1 - correlation**2) ** 0.5 * other
