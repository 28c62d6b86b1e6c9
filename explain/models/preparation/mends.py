"""Guessing that single columns were changed under their own names: logged, clipped or rescaled."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from . import evidence
from .codes import offset
from .evidence import Numbers
from .formula import quote
from .plan import Entry, Phase
from .prepared_model import start_run
from .refinements import CLEAR
from .scaling import is_linear
from .steps import run_lines
from .trial import Comparison, Outcome, numbers_of

_FUNCTIONS = {
    "log1p({})": "Take the logarithm of",
    "log({})": "Take the logarithm of",
    "log10({})": "Take the logarithm of",
    "sqrt({})": "Take the square root of",
}
_UNITS = {f"{{}} {sign} {10**n}": "Change the units of" for sign in "/*" for n in (2, 3, 5, 6)}
#: Both are in standard errors.
_BEYOND_LUCK, _SAME_ROWS = 4, 0.1
_MAX_COLUMNS, _MAX_SCORED_COLUMNS, _MAX_ROUNDS = 60, 12, 4


def _entry(name: str, form: str, verb: str, why: str = "") -> Entry:
    return Entry(Phase.MEND, (name,), form.format(quote(name)), f"{verb} “{name}”", "guess", why)


def _options(
    outcome: Outcome, comparison: Comparison, forms: dict[str, str]
) -> Iterator[tuple[Entry, Numbers]]:
    """The changes that leave every value a number, each with what it gives."""
    name, values = comparison.column, comparison.given.values
    for form, verb in forms.items():
        run = start_run(outcome.trial.model, pd.DataFrame({name: values}))
        run_lines([(entry := _entry(name, form, verb)).line], run)
        if (given := numbers_of(run, name)) and len(given.values) == len(values):
            yield entry, given


def mended(outcome: Outcome) -> Outcome:
    """With a change of each column whose numbers the evidence rejects, or bears out only then."""
    changed = {n for e in outcome.plan.entries if e.phase == Phase.MEND for n in e.targets}
    later = {n for e in outcome.plan.entries if e.phase > Phase.MEND for n in e.targets}
    entries, leads = [], {}
    for place, comparison in enumerate(outcome.comparisons):
        name = comparison.column
        if name in changed or comparison.distance is None:
            continue
        if name in later and not comparison.taker:
            continue
        changed.add(name)
        entry = _for_doubtful(outcome, comparison)
        if entry is None and place < _MAX_COLUMNS and len(comparison.given.distinct) > 10:
            has_points = comparison.seen.splits or comparison.seen.values
            entry = _by_landing(outcome, comparison) if has_points else None
            if entry is None and (entry := _by_moments(outcome, comparison)):
                leads[name] = _moments_apart(comparison)
        entries += [entry] if entry else []
    whole = _with(outcome, entries)
    # Of many columns and changes, one fits a scaler by luck. The other columns show how much luck
    # there is: none if it was fitted on these very rows, and much if on others.
    usual = np.median([*filter(math.isfinite, map(_moments_apart, whole.comparisons))] or [0])
    luck = _BEYOND_LUCK * (usual if usual < _SAME_ROWS else max(usual, 0.9))
    kept = [entry for entry in entries if leads.get(entry.targets[0], math.inf) > luck]
    return whole if len(kept) == len(entries) else _with(outcome, kept)


def _with(outcome: Outcome, entries: list[Entry]) -> Outcome:
    return outcome.trial.outcome(outcome.plan.plus(*entries)) if entries else outcome


def _moments_apart(comparison: Comparison) -> float:
    """A column's distance from a scaler's mean and spread, in its standard errors."""
    values = comparison.given.values
    if comparison.seen.mean is None or comparison.distance is None or not (std := values.std()):
        return math.inf
    kurtosis = np.mean(np.square(np.square((values - values.mean()) / std)))
    return comparison.distance * len(values) ** 0.5 / (1 + max(kurtosis - 1, 0) ** 0.5 / 4)


def _for_doubtful(outcome: Outcome, comparison: Comparison) -> Entry | None:
    seen, given = comparison.seen, comparison.given
    coarse = evidence.distance(seen, given, exact=False) or 0
    if not (comparison.contradicts or coarse > evidence.FAR):
        return None
    # One value, as a part of the rows may have, fits a yes-or-no column under many a function.
    if len(given.distinct) == 1 and (seen.low or 0) <= given.distinct[0] <= (seen.high or 0):
        return None
    options = _options(outcome, comparison, _FUNCTIONS | _UNITS)
    distance, entry = min(
        ((evidence.distance(seen, numbers) or 0, entry) for entry, numbers in options),
        key=lambda option: option[0],
    )
    why = (
        f"In “{comparison.column}”, {comparison.taker or 'the model'} "
        f"{evidence.describe(seen, given)}."
    )
    fits = distance < evidence.CLOSE * (2 if comparison.contradicts else 0.7)
    return replace(entry, evidence=why) if fits else None


def _by_landing(outcome: Outcome, comparison: Comparison) -> Entry | None:
    """A logarithm of small numbers is of like size, but only it has the model's very points."""
    seen = comparison.seen
    points = np.array(seen.splits or seen.values)

    def share(given: Numbers) -> float:
        return float(evidence.landed(points, given.distinct, bool(seen.splits)).mean())

    if len(points) < 8 or share(comparison.given) > 0.05:
        return None
    why = "The model's own numbers are those of the column after that, and not before."
    options = _options(outcome, comparison, _FUNCTIONS)
    return next((replace(e, evidence=why) for e, given in options if share(given) > 0.3), None)


def _by_moments(outcome: Outcome, comparison: Comparison) -> Entry | None:
    """For a scaler's mean and spread, or its ends, that the column has only after a change."""
    seen, values = comparison.seen, comparison.given.values
    # It saw a random part of the rows, which is about this far from all of them.
    noise = 2 / len(values) ** 0.5
    if seen.low is None and (seen.mean is None or (comparison.distance or 0) < noise):
        return None
    lower, upper = np.quantile(values, [0.25, 0.75]).tolist()
    limits = [
        (lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower)),
        *(np.quantile(values, [share, 1 - share]).tolist() for share in (0.01, 0.05)),
    ]
    clips = {f"clip({{}}, {low!r}, {high!r})": (low, high) for low, high in limits if low < high}
    if seen.mean is None:
        for form, (low, high) in clips.items():
            for end, limit in (seen.low, low), (seen.high, high):
                inside = values.min() < limit < values.max() and limit not in values
                if inside and end is not None and math.isclose(end, limit, rel_tol=1e-6):
                    why = "What was fitted on ends just at that limit, and the table goes past it."
                    return _entry(comparison.column, form, "Clip", why)
        return None
    forms = _FUNCTIONS | dict.fromkeys(clips, "Clip")
    if values.min() == 0:
        for fill in (f(v) for v in (values[values > 0], values) for f in (np.median, np.mean)):
            forms[f"fill(blank({{}}, 0), {float(fill)!r})"] = "Replace the zeros in"
    distance, entry = min(
        (
            (evidence.distance(seen, given) or 0, entry)
            for entry, given in _options(outcome, comparison, forms)
        ),
        key=lambda option: option[0],
        default=(3, None),
    )
    # A column that fits as it is would also fit after a step that changes nothing.
    if (
        entry is None
        or not comparison.distance
        or distance > min(noise / 2, comparison.distance / 5)
    ):
        return None
    return replace(entry, evidence="That gives the mean and the spread that were fitted on.")


def is_off_centre(outcome: Outcome) -> bool:
    """Whether a linear model is too high or too low on the whole, as it never is when fitted."""
    model = outcome.trial.model
    linear = any(seen.weight for seen in model.seen.values()) and is_linear(outcome)
    return linear and not outcome.error and offset(outcome) > CLEAR + 2


def centred(outcome: Outcome) -> Outcome | None:
    """With the few changes of columns that make a linear model right on the whole, if any do."""
    if not is_off_centre(outcome):
        return None
    taken = {n for e in outcome.plan.entries if e.phase >= Phase.CODES for n in e.targets}
    open_ones = [
        c
        for c in outcome.comparisons
        if c.seen.weight and c.column not in taken and len(c.given.distinct) > 4
    ]
    open_ones.sort(key=lambda c: -abs((c.seen.weight or 0) * c.given.values.mean()))
    why = f"Otherwise the model is off on the whole, and has {outcome.score}."
    options = []
    for comparison in open_ones[:_MAX_SCORED_COLUMNS]:
        standard = "scale({{}}, {!r}, {!r})".format(*comparison.given.scaling("standard"))
        forms = dict.fromkeys(["log1p({})", "log({})"], "Take the logarithm of")
        forms |= {"{} * 100": "Change the units of", standard: "Standardise"}
        options += [replace(e, evidence=why) for e, _ in _options(outcome, comparison, forms)]
    best = outcome
    for _ in range(_MAX_ROUNDS):
        others = [best.trial.outcome(best.plan.plus(entry)) for entry in options]
        other = max(others, key=lambda other: other.gain_over(best)[0], default=best)
        if other.gain_over(best)[1] < CLEAR:
            break
        best = other
    convincing = best.gain_over(outcome)[1] > CLEAR + 2 and offset(best) < CLEAR
    return best if convincing and (best.skill or 0) > 0.02 else None
