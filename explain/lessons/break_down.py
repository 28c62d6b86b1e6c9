"""Why the order of the steps matters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..explainer import Explainer
from ..methods.break_down import break_down
from ..results import BreakDown

POINT = {"x1": 0.75, "x2": 0.65}


@dataclass(frozen=True)
class PartialBreakDown:
    rows: pd.DataFrame
    #: The points whose predictions are averaged after this many steps.
    steps: int
    points: pd.DataFrame
    chosen: BreakDown
    swapped: BreakDown

    @property
    def impossible(self) -> np.ndarray:
        return (self.points["x2"] > self.points["x1"]).to_numpy()


def partial_break_down(first: str, steps: int) -> PartialBreakDown:
    """The break-down of m = 100 x₁x₂ on rows with 0 ≤ x₂ ≤ x₁ ≤ 1, part of the way."""
    drawn = np.sort(np.random.default_rng(0).random((200, 2)))
    rows = pd.DataFrame({"x1": drawn[:, 1], "x2": drawn[:, 0]})
    labels = {"x1": "x₁", "x2": "x₂"}
    ex = Explainer(lambda r: 100 * r["x1"] * r["x2"], rows, label="100 x₁ x₂", labels=labels)
    order = sorted(POINT, key=lambda name: name != first)
    points = rows.assign(**{name: POINT[name] for name in order[:steps]})
    return PartialBreakDown(
        rows, steps, points, *(break_down(ex, POINT, o) for o in (order, order[::-1]))
    )
