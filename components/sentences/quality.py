"""Sentences on how good the models are. Each starts with a plain word, so a cohort can lead it."""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from ...explain.data.variables import level_text
from ...explain.formatting import fixed, number
from ...explain.methods.helpers.coarse import OTHER_LEVELS
from ...explain.methods.helpers.significance import ALPHA, within_noise_of_best
from ...explain.results import Performance
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import counted, joined, with_unit

Models = Sequence[LabelledResult[Performance]]
#: Fewer rows than this are called too few.
MIN_ROWS_TO_JUDGE = 20
_RANKED_BY = {"rmse": "RMSE", "log_loss": "log loss", "poisson_deviance": "Poisson deviance"}


def _names_cohort(sentence: Callable[[Models], str]) -> Callable[[Models], str]:
    @wraps(sentence)
    def named(series: Models) -> str:
        words, cohort = sentence(series), series[0].result.cohort
        return f"Among {cohort}, {words[:1].lower()}{words[1:]}" if cohort else words

    return named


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


def evidence(series: Models) -> str:
    """A caveat on how many rows the judgement rests on."""
    first = series[0].result
    if first.repeated_rows < MIN_ROWS_TO_JUDGE:
        return f"With only {counted(first.rows_used, 'row')}, these numbers say little."
    if first.repeated_rows > first.rows_used:
        return f"Whole weights count as repeats, which makes {first.repeated_rows:,} rows."
    return ""


def _subject(series: Models, verb: str) -> str:
    return f"The model {verb}s" if len(series) == 1 else f"The models {verb}"


def _target(series: Models) -> str:
    return f"“{level_text(series[0].result.outcome.target_class)}”"


def percent_span(thresholds: Sequence[float]) -> str:
    """With all the digits that a threshold was given."""
    return f"{units.numbers([100 * threshold for threshold in thresholds], 4)}%"


def rule(series: Models) -> str:
    """How the rows were put into classes: "a threshold of 10%"."""
    known = [t for labelled in series if (t := labelled.result.threshold) is not None]
    if len(known) < len(series):
        return "the model’s own rule" if len(series) == 1 else "each model’s own rule"
    return f"{'a threshold' if len(set(known)) == 1 else 'thresholds'} of {percent_span(known)}"


def _ranking(series: Models) -> tuple[str, Models]:
    """A sentence on which models are best, beyond noise, and those models."""
    ranked = [labelled for labelled in series if labelled.result.fold_losses is not None]
    if len(ranked) < 2:
        return "", series
    losses = [np.asarray(labelled.result.fold_losses) for labelled in ranked]
    best = [ranked[place] for place in sorted(within_noise_of_best(losses))]
    measure = _RANKED_BY[ranked[0].result.ranked_by]
    measure += ", among those that give chances" * (len(ranked) < len(series))
    if len(best) == len(series):
        return f"By {measure}, these rows cannot tell the models apart.", best
    names = joined(labelled.model for labelled in best)
    return f"By {measure}, {names} {'is best' if len(best) == 1 else 'tie for best'}.", best


def _like_guessing(series: Models) -> list[str]:
    """The models whose lead over guessing is within noise. The test is one-sided."""
    return [one.model for one in series if one.result.skill_p_value >= ALPHA / 2 / len(series)]


def _guessing(series: Models) -> str:
    weak = _like_guessing(series)
    if len(weak) == len(series):
        return " That is not clearly better than guessing."
    return f" These rows do not show {joined(weak, 'or')} to beat guessing." if weak else ""


@_names_cohort
def table(series: Models) -> str:
    verdict, best = _ranking(series)
    results, one = [labelled.result for labelled in best], len(best) == 1
    who = ("It" if one else "They") if verdict else "The model" if one else "The models"
    first = results[0]
    if first.has_exposure:
        totals = units.numbers(result.metrics["total_predicted"] for result in results)
        actual = number(first.metrics["total_actual"], 3)
        # Half the usual risk, since the test is too ready where a few claims make the total.
        clear = all(result.bias_p_value < ALPHA / 2 / len(series) for result in results)
        gap = ", a gap beyond noise" * clear
        facts = f"expect{'s' * one} a total of {totals}, against an actual {actual}{gap}"
    elif first.confusion is None:
        off = units.sizes(first.outcome, [result.metrics["mae"] for result in results])
        naive = units.sizes(first.outcome, [first.guess_error], False)
        facts = f"{'is' if one else 'are'} off by {off} on average, against {naive} for always"
        facts += " guessing the mean"
    else:
        counts = first.confusion.sum(axis=1)
        right = units.percents(result.metrics["accuracy"] for result in results)
        facts = (
            f"get{'s' * one} {right} of the rows right, against "
            f"{units.percent(counts.max() / counts.sum())} for always saying “{counts.idxmax()}”"
        )
    return f"{verdict} {who} {facts}.".strip()


@_names_cohort
def one_class(series: Models) -> str:
    which = "Every" if series[0].result.actual.any() else "No"
    return (
        f"{which} row is {_target(series)}, so there is nothing to tell apart. "
        "The chart counts the decisions instead."
    )


@_names_cohort
def roc(series: Models) -> str:
    areas = sorted(labelled.result.target_auc or 0.0 for labelled in series)
    span = "–".join(dict.fromkeys(fixed(area, 3) for area in (areas[0], areas[-1])))
    return (
        f"{_subject(series, 'rank')} a {_target(series)} row above another "
        f"{units.percents(areas)} of the time (AUC {span}); guessing gives 50%.{_guessing(series)}"
    )


@_names_cohort
def precision_recall(series: Models) -> str:
    curves = (labelled.result.curves["precision_recall"] for labelled in series)
    right = units.percents(curve["precision"][curve["recall"] >= 0.5].max() for curve in curves)
    return (
        f"{_subject(series, 'find')} half of the {_target(series)} rows while being right {right} "
        f"of the time; guessing gives {units.percent(series[0].result.mean_actual)}."
        + _guessing(series)
    )


def _clearest_gap(
    series: Models, curve: str, alpha: float = ALPHA
) -> tuple[LabelledResult[Performance], pd.Series] | None:
    """The bin in which a model is most clearly off, allowing for all bins of all models."""
    tables = [labelled.result.curves[curve] for labelled in series]
    found, limit = None, alpha / max(sum(map(len, tables)), 1)
    for labelled, bins in zip(series, tables, strict=True):
        if bins["p_value"].min() < limit:
            found, limit = (labelled, bins.loc[bins["p_value"].idxmin()]), bins["p_value"].min()
    return found


def _observed(result: Performance, values: Sequence[float], unit: bool = True) -> str:
    """Means of the truth, which for any classifier are shares."""
    if result.confusion is None:
        return units.levels(result.outcome, values, unit)
    return units.percents(values)


def _pair(result: Performance, first: float, second: float) -> tuple[str, str]:
    """Two means, with more digits if they would read the same."""
    texts = _observed(result, [first], False), _observed(result, [second], False)
    if texts[0] != texts[1]:
        return texts
    if result.confusion is None:
        return number(first, 6), number(second, 6)
    return percent_span([first]), percent_span([second])


@_names_cohort
def calibration(series: Models) -> str:
    tables = (labelled.result.curves["calibration"] for labelled in series)
    gaps = [np.average(abs(t["actual"] - t["predicted"]), weights=t["rows"]) for t in tables]
    facts = (
        f"{_subject(series, 'state')} chances that are "
        f"{units.sizes(series[0].result.outcome, gaps)} from what happened, on average"
    )
    # A small lean in every bin shows only in their total, which gets the other half of the risk.
    if found := _clearest_gap(series, "calibration", ALPHA / 2):
        worst, line = found
        said, seen = _pair(worst.result, line["predicted"], line["actual"])
        return f"{facts}. Where {worst.model} says {said}, it happens {seen} of the time."
    worst = min(series, key=lambda labelled: labelled.result.bias_p_value)
    if worst.result.bias_p_value < ALPHA / 2 / len(series):
        said, seen = _pair(worst.result, worst.result.mean_predicted, worst.result.mean_actual)
        return f"{facts}. Overall {worst.model} says {said}, and it happens {seen} of the time."
    return f"{facts}, which is within noise."


@_names_cohort
def confusion(series: Models) -> str:
    name = level_text(series[0].result.outcome.target_class)
    matrices = [m for labelled in series if (m := labelled.result.confusion) is not None]
    found = [round(matrix[name][name]) for matrix in matrices]
    alarms = [round(matrix[name].drop(name).sum()) for matrix in matrices]
    return (
        f"With {rule(series)}, {_subject(series, 'find').lower()} "
        f"{units.numbers(found)} of the {matrices[0].loc[name].sum():,.0f} “{name}” rows, with "
        f"{units.numbers(alarms)} false alarm{'' if set(alarms) == {1} else 's'}."
    )


@_names_cohort
def threshold(series: Models) -> str:
    """Of several models, that which can be made cheapest."""
    best = min(series, key=lambda labelled: labelled.result.cheapest["cost"])
    result, whose = best.result, f" for {best.model}" * (len(series) > 1)
    present, cheapest = result.present, result.cheapest
    own = math.isnan(present["threshold"])
    now = "its own rule" if own else percent_span([present["threshold"]])
    effect = f"flags {units.percent(cheapest['flagged'])} of the rows"
    if not math.isnan(cheapest["recall"]):
        effect += f" and finds {units.percent(cheapest['recall'])} of the {_target(series)} ones"
    cost = number(cheapest["cost"], 3)
    if cheapest["present"]:
        return f"No threshold costs less{whose} than {now}, at {cost}. It {effect}."
    clear = result.saving_p_value < ALPHA / len(series)
    others = [
        f" For {s.model}, the cost really falls, from {number(s.result.present['cost'], 3)} to "
        f"{number(s.result.cheapest['cost'], 3)}."
        for s in series
        if s is not best and s.result.saving_p_value < ALPHA / len(series)
    ]
    return (
        f"The cheapest threshold{whose} is {percent_span([cheapest['threshold']])}, which costs "
        f"{cost} against {number(present['cost'], 3)} with {now}: "
        f"{'a real saving' if clear else 'a saving within noise'}. It {effect}."
        + "".join(others[:2])
    )


@_names_cohort
def lift(series: Models) -> str:
    """The intervals of the two end bins must not overlap, which on noise they nearly always do."""
    ends = [labelled.result.curves["lift"].iloc[[0, -1]] for labelled in series]
    clear = [end["low"].iloc[1] > end["high"].iloc[0] for end in ends]
    first = series[0].result
    mean = _observed(first, [first.mean_actual], False)
    if not any(clear):
        return (
            "The highest predictions do not clearly have higher outcomes than the lowest. "
            f"The average is {mean}."
        )
    rising = [end["actual"].tolist() for end, rises in zip(ends, clear, strict=True) if rises]
    low, high = zip(*rising, strict=True)
    what = "actual rate" if first.has_exposure else "actual mean"
    what = what if first.confusion is None else f"share of {_target(series)}"
    flat = [labelled.model for labelled, rises in zip(series, clear, strict=True) if not rises]
    return (
        f"From the lowest predictions to the highest, the {what} rises from "
        f"{_observed(first, low, False)} to {_observed(first, high)}; the average is {mean}."
        + (f" For {joined(flat)}, the rise is not beyond noise." if flat else "")
    )


@_names_cohort
def predicted_against_actual(series: Models) -> str:
    if len(_like_guessing(series)) == len(series):
        return "No model here is clearly better than always guessing the mean."
    shares = np.nan_to_num([labelled.result.metrics["r2"] for labelled in series]).clip(0)
    return (
        f"{_subject(series, 'account')} for {units.percents(shares)} of the variation; perfect "
        f"predictions would lie on the line.{_guessing(series)}"
    )


def _where(result: Performance, line: pd.Series) -> str:
    assert result.variable is not None
    if line["values"] == OTHER_LEVELS:
        return f"In the rarer levels of {result.variable.label}"
    return f"Where {result.variable.label} is {with_unit(result.variable, line['values'])}"


def _variable(series: Models) -> str:
    assert series[0].result.variable is not None
    return series[0].result.variable.label


@_names_cohort
def residuals_against(series: Models) -> str:
    if not (found := _clearest_gap(series, "expected")):
        return f"The errors show no clear pattern along {_variable(series)}."
    worst, line = found
    gap = line["actual"] - line["predicted"]
    return (
        f"{_where(worst.result, line)}, {worst.model} predicts "
        f"{units.sizes(worst.result.outcome, [gap])} too {'low' if gap > 0 else 'high'} on average."
    )


@_names_cohort
def expected(series: Models) -> str:
    if not (found := _clearest_gap(series, "expected")):
        first = series[0].result
        return (
            f"Along {_variable(series)}, no gap between actual and predicted is beyond noise. "
            f"The actual average is {_observed(first, [first.mean_actual])}."
        )
    worst, line = found
    said, seen = _pair(worst.result, line["predicted"], line["actual"])
    return (
        f"{_where(worst.result, line)}, {worst.model} predicts {said} against an actual "
        f"{f'{seen} {worst.result.outcome.unit}'.strip()}, a gap beyond noise."
    )


@_names_cohort
def residual_distribution(series: Models) -> str:
    outcome = series[0].result.outcome
    halves, mosts = zip(*(labelled.result.error_bounds for labelled in series), strict=True)
    half, most = units.sizes(outcome, halves), units.sizes(outcome, mosts, unit=False)
    return f"Half of the predictions are within {half} of the truth, and nine in ten within {most}."
