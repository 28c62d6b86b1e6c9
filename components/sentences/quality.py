"""Sentences on how good the models are."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...explain.arrays import Bools
from ...explain.data.variables import level_text
from ...explain.formatting import fixed
from ...explain.methods.helpers.grids import binned
from ...explain.methods.helpers.significance import ALPHA, within_noise_of_best
from ...explain.methods.performance import STRETCHES
from ...explain.results import Performance
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import joined, with_unit

Models = Sequence[LabelledResult[Performance]]


def training(series: Sequence[LabelledResult[Any]]) -> str:
    fitted = [labelled.model for labelled in series if labelled.result.is_training]
    if not fitted:
        return ""
    whom = (
        joined(fitted)
        if len(fitted) < len(series)
        else "the models"
        if len(series) > 1
        else "the model"
    )
    return f"These are the rows used to fit {whom}, so expect worse on new ones."


def _subject(series: Models, verb: str) -> str:
    return f"The model {verb}s" if len(series) == 1 else f"The models {verb}"


def _ranking(series: Models) -> tuple[str, Models]:
    """A sentence on which models are best, beyond noise, and those models."""
    ranked = [labelled for labelled in series if labelled.result.fold_losses is not None]
    if len(ranked) < 2:
        return "", series
    losses = [np.asarray(labelled.result.fold_losses) for labelled in ranked]
    best = [ranked[place] for place in sorted(within_noise_of_best(losses))]
    measure = "RMSE" if ranked[0].result.confusion is None else "log loss"
    measure += ", among those that give chances" * (len(ranked) < len(series))
    if len(best) == len(series):
        return f"By {measure}, these rows cannot tell the models apart.", best
    names = joined(labelled.model for labelled in best)
    return f"By {measure}, {names} {'is best' if len(best) == 1 else 'tie for best'}.", best


def table(series: Models) -> str:
    verdict, best = _ranking(series)
    results, one = [labelled.result for labelled in best], len(best) == 1
    subject = ("It" if one else "They") if verdict else "The model" if one else "The models"
    first = results[0]
    if first.confusion is None:
        off = units.sizes(first.outcome, [result.metrics["mae"] for result in results])
        naive = units.sizes(first.outcome, [first.guess_error], False)
        facts = f"{'is' if one else 'are'} off by {off} on average, against {naive} for always"
        return f"{verdict} {subject} {facts} guessing the mean.".strip()
    counts = first.confusion.sum(axis=1)
    right = units.percents(result.metrics["accuracy"] for result in results)
    return (
        f"{verdict} {subject} get{'s' * one} {right} of the rows right, against "
        f"{units.percent(counts.max() / counts.sum())} for always saying “{counts.idxmax()}”."
    ).strip()


def _target(series: Models) -> str:
    return f"“{level_text(series[0].result.outcome.target_class)}”"


def roc(series: Models) -> str:
    areas = sorted(labelled.result.target_auc or 0.0 for labelled in series)
    span = "–".join(dict.fromkeys(fixed(area, 3) for area in (areas[0], areas[-1])))
    return (
        f"{_subject(series, 'rank')} a {_target(series)} row above another "
        f"{units.percents(areas)} of the time (AUC {span}); guessing gives 50%."
    )


def precision_recall(series: Models) -> str:
    curves = (labelled.result.curves["precision_recall"] for labelled in series)
    right = units.percents(curve.query("recall >= 0.5")["precision"].max() for curve in curves)
    return (
        f"{_subject(series, 'find')} half of the {_target(series)} rows while being right {right} "
        f"of the time; guessing gives {units.percent(series[0].result.mean_actual)}."
    )


def calibration(series: Models) -> str:
    tables = (labelled.result.curves["calibration"] for labelled in series)
    gaps = [np.average(abs(t["actual"] - t["predicted"]), weights=t["rows"]) for t in tables]
    return (
        f"{_subject(series, 'state')} chances that are "
        f"{units.sizes(series[0].result.outcome, gaps)} from what happened, on average."
    )


def confusion(series: Models) -> str:
    first, found, alarms = series[0].result, [], []
    name = level_text(first.outcome.target_class)
    for labelled in series:
        assert labelled.result.confusion is not None
        called = labelled.result.confusion[name]
        found.append(called[name])
        alarms.append(called.sum() - called[name])
    thresholds = [labelled.result.threshold for labelled in series]
    known = [threshold for threshold in thresholds if threshold is not None]
    rule = "Left to decide"
    if len(known) == len(series):
        rule = f"With the threshold at {units.percents(known)}"
    actual = round(first.mean_actual * first.weights.size)
    return (
        f"{rule}, {'the model finds' if len(series) == 1 else 'the models find'} "
        f"{units.numbers(found)} of the {actual:,} “{name}” rows, with "
        f"{units.numbers(alarms)} false alarm{'' if set(alarms) == {1} else 's'}."
    )


def predicted_against_actual(series: Models) -> str:
    shares = [max(labelled.result.metrics["r2"], 0) for labelled in series]
    if not any(share > 0 for share in shares):
        return "No model here does better than always guessing the mean."
    return (
        f"{_subject(series, 'account')} for {units.percents(shares)} of the variation; perfect "
        "predictions would lie on the line."
    )


def residuals_against(series: Models) -> str:
    """The stretch of the variable in which a model leans most clearly to one side."""
    variable = series[0].result.variable
    assert variable is not None
    stretches = [list(_stretches(labelled.result)) for labelled in series]
    # So many standard errors that noise passes in any stretch of any model only rarely.
    worst = max(-ndtri(ALPHA / 4 / max(sum(map(len, stretches)), 1)), 3.0)
    words = f"The errors show no clear pattern along {variable.label}."
    for labelled, found in zip(series, stretches, strict=True):
        result, residuals = labelled.result, labelled.result.residuals
        noise = units.NOISE * np.abs(result.actual).max(initial=0)
        for values, inside in found:
            errors, counted = residuals[inside], result.weights[inside]
            mean = counted.mean(errors)
            spread = max(counted.std(errors), result.weights.std(residuals))
            clarity = abs(mean) / (spread / counted.size**0.5 + noise + 1e-300)
            if counted.size >= 3 and clarity > worst:
                worst, side = clarity, "low" if mean > 0 else "high"
                words = (
                    f"Where {variable.label} is {with_unit(variable, values)}, {labelled.model} "
                    f"predicts {units.sizes(result.outcome, [mean])} too {side} on average."
                )
    return words


def _stretches(result: Performance) -> Iterator[tuple[str, Bools]]:
    """The words for some of the variable's values, and which points have them."""
    variable, codes = result.variable, result.codes
    assert variable is not None
    assert codes is not None
    if result.aggregated:
        yield from ((name, np.array(result.bins) == name) for name in dict.fromkeys(result.bins))
        return
    groups = binned(variable, codes, 12 if variable.has_levels else STRETCHES, result.weights)
    for group in np.unique(groups):
        low, high = np.sort(codes[groups == group])[[0, -1]]
        if not (variable.has_levels and low < high):
            yield (
                f"{variable.text(low)} to " * bool(low < high) + variable.text(high),
                groups == group,
            )


def residual_distribution(series: Models) -> str:
    outcome = series[0].result.outcome
    halves, mosts = zip(*(labelled.result.error_bounds for labelled in series), strict=True)
    half, most = units.sizes(outcome, halves), units.sizes(outcome, mosts, unit=False)
    return f"Half of the predictions are within {half} of the truth, and nine in ten within {most}."
