"""Two variables that go together, and what the profiles make of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..explainer import Explainer
from ..methods.ale import ale
from ..methods.ceteris_paribus import ceteris_paribus
from ..methods.local_dependence import local_dependence
from ..methods.partial_dependence import partial_dependence
from ..results import CeterisParibus, LocalDependence, Profile

ROWS = 600
PERSON = {"height": 170, "weight": 70}
#: The heights that the first lesson compares, and the row whose ICE curve the fourth shows.
SHORT, TALL = 160, 180
ROW = {"x1": -1.0, "x2": -0.8}
#: A point is unlike the data this many standard deviations from what its x₁ leads one to expect.
FAR = 3
_GRID = np.linspace(-2, 2, 17)


def pair(correlation: float) -> tuple[Floats, Floats]:
    """Two bell-shaped columns with mean 0, standard deviation 1 and exactly this correlation."""
    drawn = np.random.default_rng(0).normal(size=(ROWS, 2))
    first, other = np.linalg.qr(drawn - drawn.mean(axis=0))[0].T * ROWS**0.5
    return first, correlation * first + (1 - correlation**2) ** 0.5 * other


@dataclass(frozen=True)
class Growing:
    people: pd.DataFrame
    #: Kilograms that come with one more centimetre.
    slope: float
    alone: CeterisParibus
    together: LocalDependence


def growing(correlation: float) -> Growing:
    """The body mass index as height changes: alone, and with the weight that goes with it."""
    first, second = pair(correlation)
    people = pd.DataFrame({"height": 170 + 9 * first, "weight": 70 + 12 * second})
    ex = Explainer(
        lambda rows: rows["weight"] / (rows["height"] / 100) ** 2,
        people,
        pd.Series(np.nan, people.index, name="index"),
        labels={"height": "Height", "index": "body mass index"},
        units={"height": "cm"},
    )
    grid = range(150, 191)
    alone = ceteris_paribus(ex, PERSON, "height", grid)
    return Growing(people, correlation * 12 / 9, alone, local_dependence(ex, "height", grid, 0.06))


@dataclass(frozen=True)
class Asking:
    rows: pd.DataFrame
    profiles: dict[str, Profile]
    #: The rows that the method starts from, the points that it asks about, and the unlikely ones.
    origins: pd.DataFrame
    points: pd.DataFrame
    unlikely: np.ndarray


def asking(correlation: float, method: str, at: float) -> Asking:
    """The profiles of m = x₁ + x₂ + x₁x₂, and where one of them asks the model for x₁ = `at`."""
    rows = pd.DataFrame(dict(zip(ROW, pair(correlation), strict=True)))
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
    return Asking(rows, profiles, origins, points, (off > FAR).to_numpy())
