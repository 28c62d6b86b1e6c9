"""Each row's part in the sampling error of a loss: its share times its influence on the loss."""

import numpy as np

from ...arrays import Bools, Floats
from .losses import Measure, one_minus_auc, rmse


def loss_parts(
    measure: Measure, truth: Floats, outputs: Floats, output: int, shares: Floats
) -> Floats:
    """Sets × rows, from outputs of shape sets × rows × classes. A set's parts add up to 0."""
    if measure is one_minus_auc:
        labels = [output] if outputs.shape[-1] == 2 else np.unique(truth).astype(int)
        each = [[_auc_parts(truth == k, row, shares) for row in outputs[..., k]] for k in labels]
        return -np.mean(each, axis=0)
    losses = _row_losses(measure, truth, outputs, output)
    if measure is rmse:
        squares = losses**2
        losses = squares / (2 * np.sqrt(squares @ shares)[:, None] + np.finfo(float).tiny)
    return shares * (losses - (losses * shares).sum(axis=-1, keepdims=True))


def _row_losses(measure: Measure, truth: Floats, outputs: Floats, output: int) -> Floats:
    """The loss of each row as a table of its own."""
    alone, whole = outputs[:, :, None], np.ones(1)
    if outputs.shape[-1] == 1:
        return measure(truth[:, None], alone, output, whole)
    losses = np.empty(outputs.shape[:2])
    for label in np.unique(truth):
        rows = truth == label
        losses[:, rows] = measure(np.array([label]), alone[:, rows], output, whole)
    return losses


def _auc_parts(positive: Bools, scores: Floats, shares: Floats) -> Floats:
    """By the share of the other class that each row is rightly ranked against."""
    ranks = np.unique(scores, return_inverse=True)[1]
    ups, downs = (shares * side / shares[side].sum() for side in (positive, ~positive))
    ups_at, downs_at = np.bincount(ranks, ups), np.bincount(ranks, downs)
    beats = (np.cumsum(downs_at) - downs_at / 2)[ranks]
    is_beaten = 1 - (np.cumsum(ups_at) - ups_at / 2)[ranks]
    area = (ups * beats).sum()
    return ups * (beats - area) + downs * (is_beaten - area)
