"""A classifier's measures, for each class against the rest and for all together."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from ...arrays import Bools, Floats, Ints
from ...data.variables import level_text
from ...data.weights import Weights
from ...explainer import Explainer

Curves = dict[str, pd.DataFrame]


def class_metrics(
    ex: Explainer, truth: Ints, outputs: Floats, weights: Weights
) -> tuple[dict[str, Any], Curves, dict[str, Any]]:
    """The measures, the target class's curves, and further fields of the result."""
    target, labels = ex.output, np.arange(len(ex.classes))
    names, two = [level_text(label) for label in ex.classes], len(labels) == 2
    chosen, weighted = ex.decisions()[ex.labelled], {"sample_weight": weights.counts}
    measured = [target] if two else labels.tolist()
    curves = {k: ranking_curves(truth == k, outputs[:, k], weights) for k in measured}
    each = pd.DataFrame([_ranking(curves[k]) for k in measured], measured)
    each["precision"], each["recall"], each["f1"], _ = metrics.precision_recall_fscore_support(
        truth, chosen, labels=measured, zero_division=0, **weighted
    )
    if not two:
        each.loc[np.setdiff1d(labels, np.union1d(truth, chosen))] = np.nan
    mean = each.mean()
    found = {"auc": mean["auc"], "accuracy": metrics.accuracy_score(truth, chosen, **weighted)}
    found |= mean[["precision", "recall", "f1"]].to_dict()
    if ex.scale == "probability":
        # A model that adds in single precision can be a digit off a total of 1.
        chances = outputs.clip(0, 1)
        chances /= chances.sum(axis=1, keepdims=True)
        found["log_loss"] = metrics.log_loss(truth, chances, labels=labels, **weighted)
        # Summed over the classes, and halved for two: `brier_score_loss` from scikit-learn 1.7 on.
        error = metrics.mean_squared_error(truth[:, None] == labels, chances, **weighted)
        found["brier"] = error if two else error * len(labels)
    found |= mean[["average_precision", "gini", "ks"]].to_dict()
    counts = metrics.confusion_matrix(truth, chosen, labels=labels, **weighted)
    fields = {
        "confusion": pd.DataFrame(
            counts.astype(int) if weights.are_whole else counts,
            pd.Index(names, name="actual"),
            pd.Index(names, name="predicted"),
        ),
        "by_class": None if two else each.set_axis(pd.Index(names, name="class")),
        "target_auc": float(each["auc"][target]) if curves[target] else None,
    }
    return found, curves[target], fields


def ranking_curves(positive: Bools, scores: Floats, weights: Weights) -> Curves:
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


def _ranking(curves: Curves) -> dict[str, float]:
    """KS is the largest gap between the distributions of the two kinds' scores."""
    if not curves:
        return dict.fromkeys(["auc", "gini", "ks", "average_precision"], np.nan)
    false, true = curves["roc"].to_numpy().T
    recall, precision = curves["precision_recall"].to_numpy().T
    auc = metrics.auc(false, true)
    return {
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": np.abs(true - false).max(),
        "average_precision": -np.diff(recall) @ precision[:-1],
    }
