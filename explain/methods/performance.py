"""How well a model predicts the reference rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import precision_recall_curve, roc_curve

from ..arrays import Floats
from ..data.variables import level_text
from ..errors import InputError
from ..explainer import Explainer
from ..results import Performance, common_fields
from .helpers import losses

CALIBRATION_BINS = 10


def performance(
    ex: Explainer, *, threshold: float | None = None, variable: str | None = None
) -> Performance:
    """The usual measures, with curves and a confusion matrix for a classifier.

    A row is put in the target class if that is its likeliest or, given a `threshold`, if its
    probability reaches that (for a decision score, its logistic). With more than two classes,
    AUC, precision, recall and F1 are means over the classes. A measure that these rows do not
    define is NaN. `variable` keeps that variable's values, to plot the residuals against.
    """
    if threshold is not None and not (ex.classes and 0 <= threshold <= 1):
        raise InputError(f"A threshold is for a classifier, from 0 to 1; not {threshold!r} here.")
    labelled = ex.labelled
    truth, outputs = ex.observed[ex.reference[labelled]], ex.engine.predictions[labelled]
    metrics, more = (
        _classes(ex, truth, outputs, threshold) if ex.classes else _values(truth, outputs)
    )
    if variable is not None:
        column = ex.position(variable)
        more |= {"variable": ex.variables[column], "codes": ex.engine.reference[labelled, column]}
    return Performance(
        **common_fields(ex, own=True, rows_used=len(labelled)),
        table=pd.DataFrame({"metric": list(metrics), "value": list(map(float, metrics.values()))}),
        is_training=ex.is_training,
        rows=ex.reference[labelled],
        predicted=outputs[:, ex.output],
        actual=(truth == ex.output).astype(float) if ex.classes else truth,
        threshold=threshold,
        **more,
    )


def _values(truth: Floats, outputs: Floats) -> tuple[dict[str, Any], dict[str, Any]]:
    errors = truth - outputs[:, 0]
    mse = np.mean(errors**2)
    metrics = {
        "rmse": np.sqrt(mse),
        "mae": np.abs(errors).mean(),
        "mad": np.median(np.abs(errors)),
        "mse": mse,
        "r2": 1 - mse / truth.var() if np.ptp(truth) else np.nan,
    }
    return metrics, {}


def _classes(
    ex: Explainer, truth: Floats, outputs: Floats, threshold: float | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    target, count, probabilities = ex.output, len(ex.classes), ex.scale == "probability"
    own, positive = outputs[:, target], truth == target
    chosen = losses.likeliest(outputs, target)
    if threshold is not None:
        others = np.where(np.arange(count) == target, -np.inf, outputs).argmax(axis=1)
        chosen = np.where((own if probabilities else expit(own)) >= threshold, target, others)
    confusion = np.zeros((count, count), dtype=int)
    np.add.at(confusion, (truth.astype(int), chosen), 1)
    hits, actual, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    counted = [target] if count == 2 else np.flatnonzero(actual + called)
    metrics: dict[str, Any] = {
        "auc": 1 - losses.one_minus_auc(truth, outputs, target) if np.ptp(truth) else np.nan,
        "accuracy": hits.sum() / len(truth),
        "precision": np.mean((hits / np.maximum(called, 1))[counted]),
        "recall": np.mean((hits / np.maximum(actual, 1))[counted]),
        "f1": np.mean((2 * hits / np.maximum(actual + called, 1))[counted]),
    }
    curves = {}
    if 0 < positive.sum() < len(positive):
        false, true, _ = roc_curve(positive, own)
        precision, recall, _ = precision_recall_curve(positive, own)
        curves["roc"] = pd.DataFrame({"false_positive_rate": false, "recall": true})
        curves["precision_recall"] = pd.DataFrame({"recall": recall, "precision": precision})
    if probabilities:
        metrics["log_loss"] = losses.log_loss(truth, outputs, target)
        squares = (outputs - (truth[:, None] == np.arange(count))) ** 2
        metrics["brier"] = squares.sum(axis=1).mean() / (2 if count == 2 else 1)
        curves["calibration"] = _calibration(positive, own)
    names = [level_text(label) for label in ex.classes]
    matrix = pd.DataFrame(
        confusion, pd.Index(names, name="actual"), pd.Index(names, name="predicted")
    )
    return metrics, {"confusion": matrix, "curves": curves}


def _calibration(positive: np.ndarray, predicted: Floats) -> pd.DataFrame:
    """The mean prediction and the share of positives, in bins that hold equally many rows."""
    edges = np.quantile(predicted, np.linspace(0, 1, CALIBRATION_BINS + 1))[1:-1]
    rows = pd.DataFrame({"predicted": predicted, "actual": positive})
    bins = rows.groupby(np.searchsorted(edges, predicted))
    return bins.mean().assign(rows=bins.size()).reset_index(drop=True)
