"""Losses. Each takes the truth of n rows and outputs of shape … × n × classes, and gives …."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from ...arrays import Bools, Floats
from ...errors import InputError, require_choice
from ...explainer import Explainer


def auc(positive: Bools, scores: Floats) -> Floats:
    """The chance that a positive row outscores a negative one, ties counting half."""
    count = int(positive.sum())
    ranks = rankdata(scores, axis=-1)[..., positive].sum(axis=-1)
    return (ranks - count * (count + 1) / 2) / (count * (len(positive) - count))


def one_minus_auc(truth: Floats, outputs: Floats, output: int) -> Floats:
    """With more than two classes, the mean of each against the rest."""
    present = np.unique(truth).astype(int)
    if len(present) < 2:
        raise InputError(
            "AUC needs rows of two classes, and these rows hold one. Use another loss."
        )
    labelled = [output] if outputs.shape[-1] == 2 else present
    return 1 - np.mean([auc(truth == label, outputs[..., label]) for label in labelled], axis=0)


def log_loss(truth: Floats, outputs: Floats, output: int) -> Floats:
    own = outputs[..., np.arange(len(truth)), truth.astype(int)]
    return -np.log(np.clip(own, np.finfo(float).eps, 1)).mean(axis=-1)


def likeliest(outputs: Floats, output: int) -> np.ndarray:
    """The class with the highest output. The target class wins a tie between two."""
    if outputs.shape[-1] == 2:
        return np.where(outputs[..., output] >= outputs[..., 1 - output], output, 1 - output)
    return outputs.argmax(axis=-1)


def error_rate(truth: Floats, outputs: Floats, output: int) -> Floats:
    return (likeliest(outputs, output) != truth).mean(axis=-1)


def _errors(truth: Floats, outputs: Floats, output: int) -> Floats:
    return (truth if outputs.shape[-1] == 1 else truth == output) - outputs[..., output]


def rmse(truth: Floats, outputs: Floats, output: int) -> Floats:
    return np.sqrt((_errors(truth, outputs, output) ** 2).mean(axis=-1))


def mae(truth: Floats, outputs: Floats, output: int) -> Floats:
    return np.abs(_errors(truth, outputs, output)).mean(axis=-1)


@dataclass(frozen=True)
class Loss:
    name: str
    measure: Callable[[Floats, Floats, int], Floats]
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
