"""Each row's part in the sampling error of a loss: its share times its influence on the loss."""

import numpy as np

from ...arrays import Floats
from .losses import Measure, one_minus_auc, one_minus_auc_and_parts, rmse


def losses_and_parts(
    measure: Measure, truth: Floats, outputs: Floats, output: int, shares: Floats
) -> tuple[Floats, Floats]:
    """From outputs of shape sets × rows × classes. A set's parts add up to 0."""
    if measure is one_minus_auc:
        return one_minus_auc_and_parts(truth, outputs, output, shares)
    losses = _row_losses(measure, truth, outputs, output)
    if measure is rmse:
        squares = losses**2
        losses = squares / (2 * np.sqrt(squares @ shares)[:, None] + np.finfo(float).tiny)
    parts = shares * (losses - (losses * shares).sum(axis=-1, keepdims=True))
    return measure(truth, outputs, output, shares), parts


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
