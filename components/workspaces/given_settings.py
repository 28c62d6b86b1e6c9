"""The board's settings as a command gives them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...explain import InputError
from ...explain.data.cohort_filter import conditions
from ...explain.data.groups import checked_groups
from .settings import BoardSettings
from .workspace import Workspace


@dataclass(frozen=True)
class GivenSettings:
    threshold: float | None = None
    cohort: str | None = None
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ratios: bool = False

    def check(
        self, workspace: Workspace, columns: Collection[str], target_class: Any = None
    ) -> None:
        """Raises InputError, which names the flag, unless every working model can take them."""
        if self.cohort:
            with _naming("--cohort"):
                conditions(self.cohort)
        for entry in workspace.models.values():
            ex = entry.explainer()
            ex = ex.for_class(target_class) if ex.classes and target_class is not None else ex
            if self.threshold is not None and not ex.classes:
                raise InputError(f"--threshold is for a classifier, and {ex.label} gives a number.")
            if self.ratios and ex.classes:
                raise InputError(f"--ratios is for a number, and {ex.label} is a classifier.")
            with _naming("--cohort"):
                ex = ex.with_threshold(self.threshold).where(self.cohort) if self.cohort else ex
            with _naming("--ratios"):
                ex = ex.in_ratios() if self.ratios else ex
        with _naming("--group"):
            checked_groups(self.groups, [*dict.fromkeys([*columns, *workspace.columns])], ())

    def onto(self, stored: BoardSettings) -> BoardSettings:
        """What is not given stays as it is stored."""
        given: dict[str, Any] = {}
        if self.threshold is not None:
            given |= {"threshold": self.threshold, "threshold_class": None}
        if self.cohort is not None:
            given["cohort"] = self.cohort.strip()
        if self.groups:
            given["groups"] = dict(self.groups)
        if self.ratios:
            given["scale"] = "ratio"
        return stored.model_copy(update=given)


@contextmanager
def _naming(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{flag}: {error}") from error
