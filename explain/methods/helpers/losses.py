"""Losses, for many sets of predictions at once, which scikit-learn's would take one by one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ...engine.decisions import likeliest
from ...errors import InputError, require_choice
from ...explainer import Explainer

#: From the truth of n rows, outputs of shape … × n × classes, the explained output and the rows'
#: shares of the weight, to losses of shape ….
Measure = Callable[[Floats, Floats, int, Floats], Floats]


def auc(positive: Bools, scores: Floats, shares: Floats) -> Floats:
    """The chance that a positive row outscores a negative one, ties counting half."""
    # Equal weights become 1, whose sums are exact in any order.
    weights = shares / shares.max()
    positives, negatives = weights * positive, weights * ~positive

    def area(row: Floats) -> float:
        order = np.argsort(row)
        ordered = row[order]
        ties = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
        tied = np.add.reduceat(negatives[order], ties)
        return (np.add.reduceat(positives[order], ties) * (np.cumsum(tied) - tied / 2)).sum()

    return np.apply_along_axis(area, -1, scores) / (positives.sum() * negatives.sum())


def one_minus_auc(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    """With more than two classes, the mean of each against the rest."""
    present = np.unique(truth).astype(int)
    if len(present) < 2:
        raise InputError(
            "AUC needs rows of two classes, and these rows hold one. Use another loss."
        )
    labels = [output] if outputs.shape[-1] == 2 else present
    return 1 - np.mean([auc(truth == k, outputs[..., k], shares) for k in labels], axis=0)


def log_loss(truth: Floats, outputs: Floats, output: int, shares: Floats) -> Floats:
    of_truth = outputs[..., np.arange(len(truth)), truth.astype(int)]
    return _mean(-np.log(np.clip(of_truth, np.finfo(float).eps, 1)), shares)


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


LOSSES = {
    "auc": Loss("1\u00a0−\u00a0AUC", one_minus_auc, ("probability", "score")),
    "log_loss": Loss("log loss", log_loss, ("probability",)),
    "error_rate": Loss("error rate", error_rate, ("probability", "score")),
    "rmse": Loss("RMSE", rmse, ("probability", "value")),
    "mae": Loss("MAE", mae, ("probability", "value")),
}


def loss_for(ex: Explainer, key: str | None) -> Loss:
    scale = "score" if ex.scale == "log_odds" else ex.scale
    if key is None:
        many = "log_loss" if scale == "probability" else "error_rate"
        key = "rmse" if scale == "value" else "auc" if len(ex.classes) == 2 else many
    require_choice("For this model, loss", key, (k for k, v in LOSSES.items() if scale in v.scales))
    return LOSSES[key]
