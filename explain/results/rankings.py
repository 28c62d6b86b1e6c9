"""Results that rank variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats
from .base import Result

#: A value is out of the running for first place once one of so many is clearly ahead of it.
LEADS = 3


@dataclass(frozen=True, eq=False)
class Noise:
    """The sampling error of a table's column."""

    #: The standard errors of the values and, for each of the largest few, of their gaps to it.
    errors: Floats
    lead_errors: Floats
    freedom: float

    @classmethod
    def of(cls, values: Floats, deviations: Floats, freedom: float) -> "Noise":
        """From independent lines of deviations, whose squares add up to each value's variance."""
        leads = deviations.T[np.argsort(-values, kind="stable")[:LEADS], :, None]
        errors = np.linalg.norm(deviations, axis=0)
        return cls(errors, np.linalg.norm(deviations - leads, axis=1), freedom)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Ranking(Result):
    #: For each row of the table, its name for a reader and the variables that it stands for.
    labels: tuple[str, ...]
    members: tuple[tuple[str, ...], ...]
    #: By column, where its numbers are estimates.
    noise: Mapping[str, Noise] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Oscillations(Ranking):
    pass


@dataclass(frozen=True)
class Related:
    """Two variables that go together in the data, with their association from 0 to 1."""

    names: tuple[str, str]
    labels: tuple[str, str]
    association: float


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Importance(Ranking):
    #: The loss's name for a reader, and its value with nothing shuffled.
    loss: str
    full_loss: float
    ratio: bool
    #: Every repeat's importance: repeats × the table's rows.
    repeats: Floats
    is_training: bool
    #: Whether the loss is that of more than two classes together and, if so, the importance for
    #: the target class against the rest, where it has one.
    all_classes: bool = False
    for_class: "Importance | None" = None
    #: Two important variables that may be covering for each other.
    related: Related | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Interactions(Ranking):
    #: How many variables were too weak on their own to be paired.
    variables_left_out: int


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Associations(Ranking):
    pass
