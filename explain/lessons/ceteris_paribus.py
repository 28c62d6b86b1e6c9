"""The body mass index as height changes, alone and together with weight."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..explainer import Explainer
from ..methods.ceteris_paribus import ceteris_paribus
from ..methods.local_dependence import local_dependence
from ..results import CeterisParibus, LocalDependence
from .correlated import correlated_columns

PERSON = {"height": 170, "weight": 70}
#: The heights that are compared.
SHORT, TALL = 160, 180


@dataclass(frozen=True)
class HeightProfiles:
    people: pd.DataFrame
    #: Kilograms that come with one more centimetre.
    slope: float
    alone: CeterisParibus
    together: LocalDependence


def height_profiles(correlation: float) -> HeightProfiles:
    """The body mass index as height changes: alone, and with the weight that goes with it."""
    first, second = correlated_columns(correlation)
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
    return HeightProfiles(
        people, correlation * 12 / 9, alone, local_dependence(ex, "height", grid, 0.06)
    )
