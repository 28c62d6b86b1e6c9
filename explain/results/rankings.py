"""Results that rank variables."""

from dataclasses import dataclass

from ..arrays import Floats
from .base import Result


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Ranking(Result):
    #: For each row of the table, its name for a reader and the variables that it stands for.
    labels: tuple[str, ...]
    members: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Oscillations(Ranking):
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Importance(Ranking):
    #: The loss's name for a reader, and its value with nothing shuffled.
    loss: str
    full_loss: float
    ratio: bool
    #: Every repeat's importance: repeats × the table's rows.
    repeats: Floats
    is_training: bool


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Interactions(Ranking):
    #: How many variables were too weak on their own to be paired.
    variables_left_out: int


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Associations(Ranking):
    pass
