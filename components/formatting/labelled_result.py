"""A result together with whose it is: the unit that figures and sentences work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ...explain.results import Result

R = TypeVar("R", bound=Result, covariant=True)


@dataclass(frozen=True)
class LabelledResult(Generic[R]):
    result: R
    #: The model's place in its workspace, which fixes its colour.
    model_slot: int = 0
    #: The observation's name, and its place among those shown, which fixes its line and marker.
    observation: str = ""
    observation_slot: int = 0

    @property
    def model(self) -> str:
        return self.result.model

    @property
    def who(self) -> str:
        return self.observation or "this observation"

    def name_among(self, others: Sequence["LabelledResult[Any]"]) -> str:
        """The shortest name that tells this series from the others."""
        several = len({other.observation for other in others}) > 1
        return f"{self.observation} · {self.model}" if several else self.model

    def holding(self, result: Any) -> "LabelledResult[Any]":
        return replace(self, result=result)


def by_observation(series: Iterable[LabelledResult[R]]) -> list[list[LabelledResult[R]]]:
    groups: dict[int, list[LabelledResult[R]]] = {}
    for labelled in series:
        groups.setdefault(labelled.observation_slot, []).append(labelled)
    return list(groups.values())
