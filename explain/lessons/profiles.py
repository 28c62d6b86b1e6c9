"""Where ICE, PDP, local dependence and ALE evaluate a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..explainer import Explainer
from ..methods.ale import ale
from ..methods.ceteris_paribus import ceteris_paribus
from ..methods.local_dependence import local_dependence
from ..methods.partial_dependence import partial_dependence
from ..results import Profile
from .correlated import correlated_columns

#: The row whose ICE curve is shown.
ROW = {"x1": -1.0, "x2": -0.8}
#: A point is unlike the data this many standard deviations from what its x₁ leads one to expect.
FAR = 3
_GRID = np.linspace(-2, 2, 17)


@dataclass(frozen=True)
class ProfilePoints:
    rows: pd.DataFrame
    profiles: dict[str, Profile]
    #: The rows that the method starts from, the points that it asks about, and the unlikely ones.
    origins: pd.DataFrame
    points: pd.DataFrame
    unlikely: np.ndarray


def profile_points(correlation: float, method: str, at: float) -> ProfilePoints:
    """The profiles of m = x₁ + x₂ + x₁x₂, and where one of them asks the model for x₁ = `at`."""
    rows = pd.DataFrame(dict(zip(ROW, correlated_columns(correlation), strict=True)))
    ex = Explainer(lambda r: r["x1"] + r["x2"] + r["x1"] * r["x2"], rows, labels={"x1": "x₁"})
    step = _GRID[1] - _GRID[0]
    profiles: dict[str, Profile] = {
        "ICE": ceteris_paribus(ex, ROW, "x1", _GRID),
        "PDP": partial_dependence(ex, "x1", _GRID),
        "Local dependence": local_dependence(ex, "x1", _GRID, step / 4, kernel="window"),
        "ALE": ale(ex, "x1", grid=_GRID),
    }
    origins = {
        "ICE": pd.DataFrame([ROW]),
        "PDP": rows,
        "Local dependence": rows[(rows["x1"] - at).abs() <= step],
        "ALE": rows[rows["x1"].between(at - step, at, "right")],
    }[method]
    places = (at - step, at) if method == "ALE" else (at,)
    points = pd.concat([origins.assign(x1=place) for place in places])
    off = (points["x2"] - correlation * points["x1"]).abs() / (1 - correlation**2) ** 0.5
    return ProfilePoints(rows, profiles, origins, points, (off > FAR).to_numpy())
