"""Losses, for many sets of predictions at once, which scikit-learn's would take one by one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
from scipy.special import xlogy

from ...arrays import Bools, Floats, Ints
from ...engine.decisions import likeliest
from ...errors import InputError, require_choice
from ...explainer import Explainer
from .scored_rows import ScoredRows

#: From the truth of n rows, outputs of shape … × n × classes, the explained output and the rows'
#: shares of the weight, to losses of shape ….
Measure = Callable[[Floats, Floats, int, Floats], Floats]
TWEEDIE_POWER, MAX_POWER = 1.5, 3
_TINY = np.finfo(float).eps


def auc_and_parts(positive: Bools, scores: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The chance that a positive row outscores a negative one, ties counting half.

    A row's part in its error is by the share of the other class that it is rightly ranked against.
    """
    # Equal weights become 1, whose sums are exact in any order.
    weights = shares / shares.max()
    signed = np.where(positive, weights, -weights)
    ups_total, downs_total = weights[positive].sum(), weights[~positive].sum()
    areas, parts = np.empty(scores.shape[:-1]), np.empty(scores.shape)
    for place in np.ndindex(areas.shape):
        order = np.argsort(scores[place])
        ordered, own = scores[place][order], signed[order]
        ups, downs = np.maximum(own, 0), np.maximum(-own, 0)
        starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        ups_below, downs_below = (_weight_below(side, starts) for side in (ups, downs))
        areas[place] = area = (ups * downs_below).sum() / (ups_total * downs_total)
        of_ups = ups * (downs_below / downs_total - area) / ups_total
        parts[place][order] = of_ups + downs * (1 - area - ups_below / ups_total) / downs_total
    return areas, parts


def _weight_below(weights: Floats, starts: Ints) -> Floats:
    """For sorted rows, with half of those that tie. `starts` bound the runs of ties."""
    totals = np.cumsum(weights)
    if len(starts) > len(weights):
        return totals - weights / 2
    ends = np.concatenate([[0], totals[starts[1:] - 1]])
    return np.repeat((ends[:-1] + ends[1:]) / 2, np.diff(starts))


def one_minus_auc(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    return one_minus_auc_and_parts(truth, outputs, output, shares)[0]


def one_minus_auc_and_parts(
    truth: Floats, outputs: Floats, output: int, shares: Floats
) -> tuple[Floats, Floats]:
    """With more than two classes, the mean of each against the rest."""
    present = np.flatnonzero(np.bincount(truth.astype(int)))
    if len(present) < 2:
        raise InputError(
            "AUC needs rows of two classes, and these rows hold one. Use another loss."
        )
    labels = [output] if outputs.shape[-1] == 2 else present
    each = [auc_and_parts(truth == k, outputs[..., k], shares) for k in labels]
    areas, parts = (np.sum(found, axis=0) / len(labels) for found in zip(*each, strict=True))
    return 1 - areas, -parts


def log_loss(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    return _mean(log_losses(truth, outputs), shares)


def log_losses(truth: Floats, outputs: Floats) -> Floats:
    return -np.log(np.clip(outputs[..., np.arange(len(truth)), truth.astype(int)], _TINY, 1))


def deviance(truth: Floats, outputs: Floats, output: int, shares: Floats, power: float) -> Floats:
    predicted = outputs[..., output]
    if not suits_deviance(truth, power):
        least = "of at least 0" if power < 2 else "above 0"
        raise InputError(f"This deviance needs a target {least} in every row. Use another loss.")
    if power > 1 and predicted.min() <= 0:
        raise InputError(
            "This deviance needs predictions above 0, and the model gives others. Use another loss."
        )
    return _mean(deviances(truth, predicted, power), shares)


def deviances(truth: Floats, predicted: Floats, power: float) -> Floats:
    """Each row's Tweedie deviance. For Poisson's, as for a log loss, 0 counts as just above 0."""
    if power == 1:
        predicted = predicted.clip(_TINY)
        return 2 * (xlogy(truth, truth / predicted) - truth + predicted)
    if power == 2:
        return 2 * (np.log(predicted / truth) + truth / predicted - 1)
    one, two = 1 - power, 2 - power
    return 2 * (truth**two / (one * two) - truth * predicted**one / one + predicted**two / two)


def suits_deviance(truth: Floats, power: float) -> bool:
    return bool(truth.min() >= 0 if power < 2 else truth.min() > 0)


def checked_power(power: object) -> float:
    if not (isinstance(power, Real) and 1 <= float(power) <= MAX_POWER):
        raise InputError(f"A Tweedie power is a number from 1 to {MAX_POWER}, not {power!r}.")
    return float(power)


def error_rate(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    return _mean(likeliest(outputs, output) != truth, shares)


def rmse(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    return np.sqrt(_mean(_errors(truth, outputs, output) ** 2, shares))


def mae(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    return _mean(np.abs(_errors(truth, outputs, output)), shares)


def _errors(truth: Floats, outputs: Floats, output: int) -> Floats:
    return (truth if outputs.shape[-1] == 1 else truth == output) - outputs[..., output]


def _mean(values: np.ndarray, shares: Floats) -> Floats:
    # A matrix product would round equal sets differently, and an unused variable must cost 0.
    return np.ascontiguousarray(values * shares).sum(axis=-1)


@dataclass(frozen=True)
class Loss:
    name: str
    measure: Measure
    scales: tuple[str, ...]


def _tweedie(power: float, name: str = "") -> Loss:
    return Loss(name or f"Tweedie deviance ({power:g})", partial(deviance, power=power), ("value",))


LOSSES = {
    "auc": Loss("1\u00a0−\u00a0AUC", one_minus_auc, ("probability", "score")),
    "log_loss": Loss("log loss", log_loss, ("probability",)),
    "error_rate": Loss("error rate", error_rate, ("probability", "score")),
    "rmse": Loss("RMSE", rmse, ("probability", "value")),
    "mae": Loss("MAE", mae, ("probability", "value")),
    "poisson": _tweedie(1, "Poisson deviance"),
    "gamma": _tweedie(2, "gamma deviance"),
    "tweedie": _tweedie(TWEEDIE_POWER),
}


def loss_for(ex: Explainer, key: str | None) -> Loss:
    """A Tweedie deviance of another power is named like "tweedie:1.2"."""
    scale = "score" if ex.scale == "log_odds" else ex.scale
    if scale == "value" and (power := re.fullmatch(r"tweedie:(\d+(?:\.\d+)?)", str(key))):
        return _tweedie(checked_power(float(power[1])))
    if key is None and scale == "value":
        rows = ScoredRows.of(ex)
        key = "poisson" if rows.has_exposure and suits_deviance(rows.actual, 1) else "rmse"
    elif key is None:
        many = "log_loss" if scale == "probability" else "error_rate"
        key = "auc" if len(ex.classes) == 2 else many
    require_choice("For this model, loss", key, (k for k, v in LOSSES.items() if scale in v.scales))
    return LOSSES[key]
