"""Sentences on how good the models are."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.integrate import trapezoid

from ...explain.data.variables import level_text
from ...explain.formatting import fixed
from ...explain.methods.helpers.grids import binned
from ...explain.results import Performance
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import joined, value_with_unit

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


def _best(series: Models, score: Callable[[Performance], float]) -> tuple[str, Performance]:
    """The words that lead into the best model's figure, and its result."""
    scores = np.nan_to_num([score(labelled.result) for labelled in series], nan=-np.inf)
    best = [
        labelled
        for labelled, value in zip(series, scores, strict=True)
        if np.isclose(value, scores.max(), 1e-9, 0)
    ]
    names = joined(labelled.model for labelled in best)
    if len(series) == 1:
        return "The model", best[0].result
    return (f"The best here, {names}," if len(best) == 1 else f"Each of {names}"), best[0].result


def table(series: Models) -> str:
    if series[0].result.confusion is None:
        lead, best = _best(series, lambda result: -result.metrics["mae"])
        guess = best.weights.mean(np.abs(best.actual - best.mean_actual))
        off, naive = (
            units.sizes(best.outcome, [best.metrics["mae"]]),
            units.sizes(best.outcome, [guess], False),
        )
        return f"{lead} is off by {off} on average, against {naive} for always guessing the mean."
    lead, best = _best(series, lambda result: result.metrics["accuracy"])
    assert best.confusion is not None
    counts = best.confusion.sum(axis=1)
    return (
        f"{lead} gets {units.percent(best.metrics['accuracy'])} of the rows right, against "
        f"{units.percent(counts.max() / counts.sum())} for always saying “{counts.idxmax()}”."
    )


def _target(series: Models) -> str:
    return f"“{level_text(series[0].result.outcome.target_class)}”"


def roc(series: Models) -> str:
    def area(result: Performance) -> float:
        return float(
            trapezoid(result.curves["roc"]["recall"], result.curves["roc"]["false_positive_rate"])
        )

    lead, best = _best(series, area)
    return (
        f"{lead} ranks a {_target(series)} row above another {units.percent(area(best))} of the "
        f"time (AUC {fixed(area(best), 3)}); guessing gives 50%."
    )


def precision_recall(series: Models) -> str:
    def at_half(result: Performance) -> float:
        return float(result.curves["precision_recall"].query("recall >= 0.5")["precision"].max())

    lead, best = _best(series, at_half)
    return (
        f"{lead} can find half of the {_target(series)} rows while being right "
        f"{units.percent(at_half(best))} of the time; guessing gives "
        f"{units.percent(best.mean_actual)}."
    )


def calibration(series: Models) -> str:
    def gap(result: Performance) -> float:
        bins = result.curves["calibration"]
        return float(np.average(np.abs(bins["actual"] - bins["predicted"]), weights=bins["rows"]))

    lead, best = _best(series, lambda result: -gap(result))
    return (
        f"{lead} states chances that are {units.sizes(best.outcome, [gap(best)])} from what "
        "happened, on average."
    )


def confusion(series: Models) -> str:
    first, found, alarms = series[0].result, [], []
    name = level_text(first.outcome.target_class)
    for labelled in series:
        assert labelled.result.confusion is not None
        called = labelled.result.confusion[name]
        found.append(called[name])
        alarms.append(called.sum() - called[name])
    rule = (
        "Choosing the likeliest class"
        if first.threshold is None
        else f"With the threshold at {units.percent(first.threshold)}"
    )
    actual = round(first.mean_actual * first.weights.size)
    return (
        f"{rule}, {'the model finds' if len(series) == 1 else 'the models find'} "
        f"{units.numbers(found)} of the {actual:,} “{name}” rows, with "
        f"{units.numbers(alarms)} false alarm{'' if set(alarms) == {1} else 's'}."
    )


def predicted_against_actual(series: Models) -> str:
    lead, best = _best(series, lambda result: result.metrics["r2"])
    if not best.metrics["r2"] > 0:
        return "No model here does better than always guessing the mean."
    return (
        f"{lead} accounts for {units.percent(best.metrics['r2'])} of the variation; perfect "
        "predictions would lie on the line."
    )


def residuals_against(series: Models) -> str:
    """The stretch of the variable in which a model leans most clearly to one side."""
    variable = series[0].result.variable
    assert variable is not None
    worst, words = 3.0, f"The errors show no clear pattern along {variable.label}."
    for labelled in series:
        codes, residuals, weights = (
            labelled.result.codes,
            labelled.result.residuals,
            labelled.result.weights,
        )
        assert codes is not None
        groups = binned(variable, codes, 12 if variable.has_levels else 5, weights)
        noise = units.NOISE * np.abs(labelled.result.actual).max()
        for group in np.unique(groups):
            inside = groups == group
            errors, counted, (low, high) = (
                residuals[inside],
                weights[inside],
                np.sort(codes[inside])[[0, -1]],
            )
            mean, spread = (
                counted.mean(errors),
                max(counted.std(errors), weights.std(residuals) / 2),
            )
            clarity = abs(mean) / (spread / counted.size**0.5 + noise + 1e-300)
            if len(errors) >= 3 and clarity > worst and not (variable.has_levels and low < high):
                start = f"{variable.text(low)} to " if low < high else ""
                side = "low" if mean > 0 else "high"
                worst, words = (
                    clarity,
                    (
                        f"Where {variable.label} is {start}{value_with_unit(variable, high)}, "
                        f"{labelled.model} predicts {units.sizes(labelled.result.outcome, [mean])} "
                        f"too {side} on average."
                    ),
                )
    return words


def residual_distribution(series: Models) -> str:
    half, most = (
        units.sizes(
            series[0].result.outcome,
            [
                float(labelled.result.weights.quantiles(np.abs(labelled.result.residuals), share))
                for labelled in series
            ],
            share < 0.9,
        )
        for share in (0.5, 0.9)
    )
    return f"Half of the predictions are within {half} of the truth, and nine in ten within {most}."
