"""From a classifier's outputs to the class that a row is put in."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Bools, Floats, Ints
from .engine import Engine
from .fast.path import FLOAT32_TOLERANCE

#: For each class, so many of the rows that only just belong to it are put to the model's `predict`.
_PROBES = 50


@dataclass(frozen=True)
class Threshold:
    """A row is of the class at `output` from this chance on, or else of the likeliest other."""

    output: int
    chance: float

    def decide(self, outputs: Floats, are_chances: bool) -> Ints:
        own = outputs[:, self.output] if are_chances else expit(outputs[:, self.output])
        others = np.where(np.arange(outputs.shape[1]) == self.output, -np.inf, outputs)
        return np.where(own >= self.chance, self.output, others.argmax(axis=1))

    def for_output(self, output: int, classes: int) -> float | None:
        """The chance of a class at which the decision turns, where there is one."""
        return self.chance if output == self.output else 1 - self.chance if classes == 2 else None


def likeliest(outputs: Floats, output: int = 1) -> Ints:
    """The class with the highest output. That at `output` wins a tie between two."""
    if outputs.shape[-1] == 2:
        return np.where(outputs[..., output] >= outputs[..., 1 - output], output, 1 - output)
    return outputs.argmax(axis=-1)


def own_decisions(engine: Engine, rows: Floats, outputs: Floats | None = None) -> Ints:
    """What the model's `predict` says of some rows, whose outputs may be known."""
    asks = engine.predictor.binding.model.has_own_decisions and len(rows)
    decided = engine.predictor.decide(rows) if asks else np.full(len(rows), -1)
    # An object of the user's own may answer with something else than its classes.
    if (unknown := decided < 0).any():
        outputs = engine.ask_model(rows[unknown]) if outputs is None else outputs[unknown]
        decided[unknown] = likeliest(outputs)
    return decided


def decide_rows(engine: Engine, rows: Floats, threshold: Threshold | None) -> Ints:
    """By a threshold or the model's own rule. A fast path settles the rows that leave no doubt."""
    are_chances = engine.predictor.binding.model.scale == "probability"
    decided: Ints = np.zeros(len(rows), np.intp)
    doubtful: Bools = np.ones(len(rows), bool)
    if len(rows) and are_chances and (path := engine.path(rows)):
        outputs, slack = path.predict(rows), FLOAT32_TOLERANCE * 10
        if threshold is None:
            decided = likeliest(outputs)
            doubtful = _margins(outputs) < _settled_margins(engine)[decided] + slack
        elif outputs.shape[1] == 2:
            decided = threshold.decide(outputs, True)
            doubtful = np.abs(outputs[:, threshold.output] - threshold.chance) < slack
    if doubtful.any():
        decided[doubtful] = (
            threshold.decide(engine.ask_model(rows[doubtful]), are_chances)
            if threshold
            else own_decisions(engine, rows[doubtful])
        )
    return decided


def follows_outputs(decided: Ints, outputs: Floats) -> bool:
    """Whether every row is put in its likeliest class. A tie, as in a forest, may go either way."""
    return bool(((decided == likeliest(outputs)) | (_margins(outputs) == 0)).all())


def _margins(outputs: Floats) -> Floats:
    second, first = np.sort(outputs)[:, -2:].T
    return first - second


def _settled_margins(engine: Engine) -> Floats:
    """For each class, the lead from which the reference rows show that the likeliest is decided."""

    def compute() -> Floats:
        usual, margins = likeliest(engine.predictions), _margins(engine.predictions)
        least = np.full(engine.outputs, np.inf)
        if follows_outputs(reference_decisions(engine), engine.predictions):
            np.minimum.at(least, usual[margins > 0], margins[margins > 0])
        return least

    return engine.cached("settled margins", compute)


def reference_decisions(engine: Engine) -> Ints:
    """The same for the reference rows. Most models take the likeliest class, as a few rows show."""

    def compute() -> Floats:
        rows, outputs = engine.reference.codes, engine.predictions
        decided, margins = likeliest(outputs), _margins(outputs)
        ties, others = np.split(np.argsort(margins, kind="stable"), [np.sum(margins == 0)])
        close = (others[decided[others] == c][:_PROBES] for c in np.unique(decided))
        asked = np.concatenate([ties, *close])
        decided[asked] = own_decisions(engine, rows[asked], outputs[asked])
        agree = follows_outputs(decided, outputs)
        return (decided if agree else own_decisions(engine, rows, outputs)).astype(float)

    return engine.cached("decisions", compute).astype(int)


def observed_threshold(engine: Engine) -> Threshold:
    """For two classes, the roundest chance that parts the reference rows as the model does."""

    def compute() -> Floats:
        chances, decided = engine.predictions[:, 1], reference_decisions(engine) == 1
        low, high = sorted([chances[~decided].max(initial=0), chances[decided].min(initial=1)])
        candidates = [0.5, *(round((low + high) / 2, digits) for digits in range(1, 16))]
        return np.array(next((c for c in candidates if low <= c <= high), high), float)

    return Threshold(1, float(engine.cached("threshold", compute)))
