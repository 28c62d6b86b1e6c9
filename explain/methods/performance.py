"""How well a model predicts the reference rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context, metrics

from ..arrays import Bools, Floats, Ints
from ..data.variables import level_text
from ..data.weights import Weights
from ..explainer import Explainer
from ..results import Performance, common_fields

CALIBRATION_BINS = 10
#: Into how many stretches a number is cut, to see where the errors lean to one side.
STRETCHES = 5
#: Models are compared in up to so many folds, of at least so many rows.
_FOLDS, _FOLD_ROWS = 30, 5


def performance(
    ex: Explainer, *, threshold: float | None = None, variable: str | None = None
) -> Performance:
    """The usual measures, with curves and a confusion matrix for a classifier.

    A row is put in the class that the explainer decides or, given a `threshold`, in the target
    class if its probability reaches that (for a decision score, its logistic). With more than two
    classes, the measures of one class against the rest are means over the classes. A measure that
    these rows do not define is NaN. `variable` keeps that variable's values, to plot the residuals
    against.
    """
    ex = ex.with_threshold(threshold)
    labelled = ex.labelled
    truth, outputs = ex.observed[ex.reference.positions[labelled]], ex.engine.predictions[labelled]
    weights = ex.reference.weights[labelled]
    more: dict[str, Any] = {}
    # Our arrays are checked already, and checking is most of the time that a metric takes.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if ex.classes:
            found, more = _classification(ex, truth.astype(int), outputs, weights)
        else:
            found = _regression(truth, outputs[:, 0], weights)
    if variable is not None:
        column = ex.position(variable)
        more |= {"variable": ex.variables[column], "codes": ex.reference.codes[labelled, column]}
    predicted = outputs[:, ex.output]
    actual = (truth == ex.output).astype(float) if ex.classes else truth
    half, most = weights.quantiles(np.abs(actual - predicted), [0.5, 0.9]).tolist()
    mean = float(weights.mean(actual))
    return Performance(
        **common_fields(ex, model_only=True, rows_used=len(labelled)),
        table=pd.DataFrame({"metric": list(found), "value": list(map(float, found.values()))}),
        is_training=ex.is_training,
        rows=ex.reference.positions[labelled],
        predicted=predicted,
        actual=actual,
        weights=weights,
        spread=(actual - predicted, weights),
        error_bounds=(half, most),
        mean_actual=mean,
        guess_error=float(weights.mean(np.abs(actual - mean))),
        threshold=ex.threshold,
        fold_losses=_fold_losses(ex, truth, outputs, weights),
        **more,
    )


def _regression(truth: Floats, predicted: Floats, weights: Weights) -> dict[str, Any]:
    def score(metric: Any) -> float:
        return metric(truth, predicted, sample_weight=weights.counts)

    return {
        "rmse": score(metrics.root_mean_squared_error),
        "mae": score(metrics.mean_absolute_error),
        "mad": weights.median(abs(truth - predicted)),
        "mse": score(metrics.mean_squared_error),
        "r2": score(metrics.r2_score) if np.ptp(truth) else np.nan,
    }


def _classification(
    ex: Explainer, truth: Ints, outputs: Floats, weights: Weights
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The metrics, and the result's fields for the confusion matrix and the curves."""
    target, labels, probabilities = ex.output, np.arange(len(ex.classes)), ex.scale == "probability"
    scores, positive = outputs[:, target], truth == target
    weighted = {"sample_weight": weights.counts}
    chosen = ex.decisions()[ex.labelled]
    two = len(labels) == 2
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth,
        chosen,
        labels=[target] if two else None,
        average="macro",
        zero_division=0,
        **weighted,
    )
    ranked = [
        _ranking(truth == label, outputs[:, label], weights)
        for label in ([target] if two else np.unique(truth))
        if np.ptp(truth)
    ]
    auc, average_precision, ks = np.mean(ranked, axis=0) if ranked else [np.nan] * 3
    found = {
        "auc": auc,
        "accuracy": metrics.accuracy_score(truth, chosen, **weighted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
    }
    curves = ranking_curves(positive, scores, weights)
    area = float(metrics.auc(*curves["roc"].to_numpy().T)) if curves else None
    if probabilities:
        # A model that adds in single precision can be a digit off a total of 1.
        chances = outputs.clip(0, 1)
        chances /= chances.sum(axis=1, keepdims=True)
        found["log_loss"] = metrics.log_loss(truth, chances, labels=labels, **weighted)
        # Summed over the classes, and halved for two: `brier_score_loss` from scikit-learn 1.7 on.
        error = metrics.mean_squared_error(truth[:, None] == labels, chances, **weighted)
        found["brier"] = error if two else error * len(labels)
        curves["calibration"] = calibration(positive, scores, weights)
    found |= {"average_precision": average_precision, "gini": 2 * auc - 1, "ks": ks}
    counts = metrics.confusion_matrix(truth, chosen, labels=labels, **weighted)
    names = [level_text(label) for label in ex.classes]
    confusion = pd.DataFrame(
        counts.astype(int) if weights.are_whole else counts,
        pd.Index(names, name="actual"),
        pd.Index(names, name="predicted"),
    )
    return found, {"confusion": confusion, "curves": curves, "target_auc": area}


def _ranking(positive: Bools, scores: Floats, weights: Weights) -> tuple[float, float, float]:
    """The AUC, the average precision, and the largest gap between the two kinds' distributions."""
    false, true, _ = metrics.roc_curve(positive, scores, sample_weight=weights.counts)
    precision = metrics.average_precision_score(positive, scores, sample_weight=weights.counts)
    return metrics.auc(false, true), precision, np.abs(true - false).max()


def _fold_losses(ex: Explainer, truth: Floats, outputs: Floats, weights: Weights) -> Floats | None:
    """The log loss or squared error in folds of rows, which are the same for every model."""
    if ex.scale == "value":
        row_losses = (truth - outputs[:, 0]) ** 2
    elif ex.scale == "probability":
        chances = outputs[np.arange(len(truth)), truth.astype(int)]
        row_losses = -np.log(chances.clip(np.finfo(float).eps, 1))
    else:
        return None
    count = min(max(len(truth) // _FOLD_ROWS, 1), _FOLDS)
    return weights.group_means(np.random.default_rng(0).permutation(len(truth)) % count, row_losses)


def ranking_curves(positive: Bools, scores: Floats, weights: Weights) -> dict[str, pd.DataFrame]:
    """ROC and precision–recall, if there are rows of both kinds."""
    if not 0 < positive.sum() < len(positive):
        return {}
    weighted = {"sample_weight": weights.counts}
    false, true, _ = metrics.roc_curve(positive, scores, **weighted)
    precision, recall, _ = metrics.precision_recall_curve(positive, scores, **weighted)
    return {
        "roc": pd.DataFrame({"false_positive_rate": false, "recall": true}),
        "precision_recall": pd.DataFrame({"recall": recall, "precision": precision}),
    }


def calibration_bins(predicted: Floats, weights: Weights) -> Ints:
    edges = weights.quantiles(predicted, np.linspace(0, 1, CALIBRATION_BINS + 1))[1:-1]
    return np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]


def calibration(positive: Bools, predicted: Floats, weights: Weights) -> pd.DataFrame:
    """The mean prediction and the share of positives, in bins that weigh the same."""
    bins = calibration_bins(predicted, weights)
    rows = np.bincount(bins, weights.counts)
    return pd.DataFrame(
        {
            "predicted": weights.group_means(bins, predicted),
            "actual": weights.group_means(bins, positive.astype(float)),
            "rows": rows.astype(int) if weights.are_whole else rows,
        }
    )
