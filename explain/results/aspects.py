"""Proposed groups of variables."""

from dataclasses import dataclass

import pandas as pd

from ..arrays import Floats
from .base import Result


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Aspects(Result):
    #: For each row of the table, its variable's name for a reader.
    labels: tuple[str, ...]
    #: Those of two or more variables, the largest first. The most central member leads each.
    groups: dict[str, tuple[str, ...]]
    cut: float
    #: Variables × variables, from 0 to 1.
    associations: pd.DataFrame
    #: The tree of 1 − association, as `scipy.cluster.hierarchy.linkage` gives it.
    linkage: Floats

    def weakest(self, group: str) -> float:
        """The least association between two members of a group."""
        members = list(self.groups[group])
        return float(self.associations.loc[members, members].to_numpy().min())
