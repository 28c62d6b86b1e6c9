"""What a counterfactual has to achieve: a prediction to reach, or a decision to gain or to lose."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import logit

from ...arrays import Bools, Floats, Ints
from ...engine.decisions import follows_outputs
from ...errors import InputError
from ...explainer import Explainer
from ...outcome import class_position

DIRECTIONS = {"higher": 1, "lower": -1}


class Goal(ABC):
    #: The explainer whose prediction is reported.
    ex: Explainer
    #: The prediction at which the goal is reached, where there is one such.
    target: float | None
    #: Whether the observation has what is wanted, so that the goal is to lose it.
    is_risk: bool

    @cached_property
    def _decided(self) -> dict[bytes, int]:
        return {}

    def decisions(self, rows: Floats) -> Ints:
        """`ex.decisions`, asking about each row once, since a call of the model may be slow."""
        keys = [row.tobytes() for row in rows]
        if new := [place for place, key in enumerate(keys) if key not in self._decided]:
            decided = self.ex.decisions(rows[new]).tolist()
            self._decided.update(zip((keys[place] for place in new), decided, strict=True))
        return np.array([self._decided[key] for key in keys], dtype=int)

    @abstractmethod
    def margins(self, outputs: Floats) -> Floats:
        """How far each row of the model's outputs is past the goal."""

    @abstractmethod
    def reached(self, rows: Floats) -> Bools:
        """The last word on rows of codes, which is the model's own."""

    @property
    def follows_margins(self) -> bool:
        """Whether the sign of a margin tells if the goal is reached."""
        return True


class Level(Goal):
    """To reach a prediction. `direction` is the way that is wanted, or 0 if that is unknown."""

    target: float

    def __init__(self, ex: Explainer, x: Floats, target: float, direction: int) -> None:
        self.ex, self.target = ex, target
        ahead = ex.predict_row(x) - target
        self.is_risk = bool(direction) and direction * ahead >= 0
        self._sign = -direction if self.is_risk else 1 if ahead < 0 else -1

    def margins(self, outputs: Floats) -> Floats:
        return self._sign * (outputs[:, self.ex.output] - self.target)

    def reached(self, rows: Floats) -> Bools:
        margins = self.margins(self.ex.engine.ask_model(rows))
        return margins > 0 if self.is_risk else margins >= 0


class Decision(Goal):
    """To gain the wanted class, or else the explained one. If the row has it, to lose it."""

    def __init__(self, ex: Explainer, x: Floats, wanted: int | None) -> None:
        self._class = ex.output if wanted is None else wanted
        # Of more than two classes, the chance of one says little about the decision for another.
        self.ex = ex = ex.for_class(ex.classes[self._class]) if len(ex.classes) > 2 else ex
        self._has_class = bool(self.decisions(x[None])[0] == self._class)
        self.is_risk = self._has_class and wanted is not None
        cuts = {c: _cut(ex.for_class(label)) for c, label in enumerate(ex.classes)}
        #: The class that a threshold decides, with that threshold.
        self._rule = next(((c, cut) for c, cut in cuts.items() if cut is not None), None)
        self.target = cuts[ex.output]

    def margins(self, outputs: Floats) -> Floats:
        ruled, cut = self._rule or (None, 0.0)
        if ruled == self._class:
            lead = outputs[:, self._class] - cut
        else:
            rivals = [c for c in range(outputs.shape[1]) if c not in (self._class, ruled)]
            lead = outputs[:, self._class] - outputs[:, rivals].max(axis=1, initial=-np.inf)
            lead = lead if ruled is None else np.minimum(lead, cut - outputs[:, ruled])
        return -lead if self._has_class else lead

    def reached(self, rows: Floats) -> Bools:
        return (self.decisions(rows) == self._class) != self._has_class

    @property
    def follows_margins(self) -> bool:
        # A rule that is the model's secret is only estimated by the threshold.
        ex = self.ex
        secret = ex.model.has_own_decisions and not ex.model.threshold
        return not secret or follows_outputs(ex.decisions(), ex.engine.predictions)


def goal_for(ex: Explainer, x: Floats, target: Any, wanted: Any) -> Goal:
    if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
        raise InputError(f"target must be a number, the prediction to reach, not {target!r}.")
    if target is not None and ex.scale == "probability" and not 0 <= float(target) <= 1:
        raise InputError(f"target is a probability here, so it must be from 0 to 1, not {target}.")
    if ex.classes:
        position = None if wanted is None else class_position(ex.classes, wanted)
        if target is None:
            return Decision(ex, x, position)
        direction = 0 if position is None else 1 if position == ex.output else -1
        return Level(ex, x, float(target), direction)
    if wanted is not None and not (isinstance(wanted, str) and wanted in DIRECTIONS):
        raise InputError(
            f"This model predicts a number, so wanted is “higher” or “lower”, not {wanted!r}."
        )
    usual = {"probability": 0.5, "value": ex.baseline}.get(ex.scale, 0.0)
    return Level(
        ex, x, float(usual if target is None else target), DIRECTIONS[wanted] if wanted else 0
    )


def _cut(ex: Explainer) -> float | None:
    """The output from which the explained class is decided."""
    if ex.threshold is None:
        return {"probability": 0.5}.get(ex.scale, 0.0) if len(ex.classes) == 2 else None
    if ex.scale == "probability":
        return ex.threshold
    return float(logit(np.clip(ex.threshold, 1e-15, 1 - 1e-15)))
