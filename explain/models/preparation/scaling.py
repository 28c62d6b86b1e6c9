"""Guessing a scaler that was not saved."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from ...arrays import Floats, Ints
from ..facts import Seen
from . import evidence
from .evidence import Numbers
from .formula import quote
from .plan import Entry, Phase
from .trial import Comparison, Outcome, numbers_of

_METHODS = {"standard": "to mean 0 and deviation 1", "range": "to run from 0 to 1"}
#: Coefficients speak clearly for scaling past this log-likelihood ratio.
CLEAR_WEIGHTS = 5.0
_SEEDS, _TEST_SIZES = (42, 0, 1, 2, None, 101, 123, 7, 10), (0.2, 0.25, 0.3, 0.33, 0.1, 0.15)
#: With any other scaler, hardly a point lands.
_LANDED = 0.4
_FITS_SCALED = 0.45


def rescaled(outcome: Outcome) -> Outcome:
    """With a scaler estimated from the table, if the evidence calls for one."""
    plan = outcome.plan
    done = {name for entry in plan.entries if entry.phase >= Phase.PARTS for name in entry.targets}
    open_ones = [c for c in outcome.comparisons if not c.taker and c.column not in done]
    if located := [c for c in open_ones if evidence.interval(c.seen)]:
        return _by_location(outcome, located, done)
    if done & set(plan.inputs) or outcome.distance is not None:
        return outcome
    return _by_score(outcome)


def _entries(outcome: Outcome, method: str, columns: Sequence[str], why: str) -> list[Entry]:
    trial, plan = outcome.trial, outcome.plan
    run = trial.columns(plan, Phase.SCALING, trial.whole.iloc[:200_000])
    seen = {name: trial.model.seen.get(j) for j, name in enumerate(plan.inputs)}
    values = {
        name: run.numbers(run.columns[name])[~run.refused]
        for name in columns
        if numbers_of(run, name)
    }
    y = None if trial.whole_y is None else trial.whole_y.iloc[:200_000][~run.refused]
    rows = _training_rows(values, seen, method, y)
    scalings, recovered = {}, 0
    for name, column in values.items():
        given, shown = Numbers.of(column), seen[name]
        scalings[name] = Numbers.of(column if rows is None else column[rows]).scaling(method)
        if (
            rows is None
            and shown
            and (found := evidence.recover_scaling(shown, given, *scalings[name]))
        ):
            scalings[name], recovered = found, recovered + 1
    if rows is not None or recovered == len(values):
        why += " The model's own numbers give that scaler away."
    else:
        why += (
            " It is estimated from this table, so predictions may differ a little from the owner's."
        )
    title = f"Scale {_METHODS[method]}, by a scaler that was not saved"
    return [
        Entry(
            Phase.SCALING,
            (name,),
            f"scale({quote(name)}, {centre!r}, {spread!r})",
            title,
            "guess",
            why,
        )
        for name, (centre, spread) in scalings.items()
    ]


def _training_rows(
    values: Mapping[str, Floats], seen: Mapping[str, Seen | None], method: str, y: pd.Series | None
) -> Ints | None:
    """The rows, among the usual splits, whose scaler puts the model's points on the values."""
    shown = {name: s for name in values if (s := seen[name]) and len(s.splits or s.values) > 4}
    probes = sorted(shown, key=lambda name: -len(shown[name].splits or shown[name].values))[:3]
    distinct = {name: Numbers.of(values[name]).distinct for name in probes}
    for rows in _usual_splits(len(values[probes[0]]), y) if probes else ():
        shares = []
        for name in probes:
            centre, spread = Numbers.of(values[name][rows]).scaling(method)
            points = np.array(shown[name].splits or shown[name].values)
            shares.append(
                evidence.landed(
                    points, (distinct[name] - centre) / spread, bool(shown[name].splits)
                ).mean()
            )
            if shares[-1] < _LANDED:
                break
        else:
            return rows
    return None


def _usual_splits(count: int, y: pd.Series | None) -> Iterator[Ints]:
    yield (rows := np.arange(count))
    strata = [None, *([y] if y is not None and not y.hasnans and y.nunique() < 30 else [])]
    for seed, size, classes in itertools.product(
        _SEEDS, _TEST_SIZES, strata if count < 50_000 else [None]
    ):
        with suppress(ValueError):
            shuffle = seed is not None
            yield train_test_split(
                rows, test_size=size, random_state=seed, shuffle=shuffle, stratify=classes
            )[0]


def _scaling_gain(comparison: Comparison, method: str) -> float | None:
    """How much better a column fits once it is scaled. None if it does not fit then."""
    seen, given = comparison.seen, comparison.given
    raw, scaled = (evidence.distance(seen, n, False) or 0 for n in (given, given.scaled(method)))
    if scaled > _FITS_SCALED:
        return None
    if not (seen.splits or seen.values):
        # Its own scaler may have seen such numbers, of which these are a small or drifted sample.
        return raw - scaled if raw > 2 * evidence.FAR else 0
    if (comparison.distance or 0) < raw + 0.2:
        # Its points fall on the values as they are.
        return 0 if raw < evidence.FAR else raw - scaled
    return max(
        raw
        - scaled
        - 2 / len(given.values) ** 0.5
        + 0.3 * evidence.lands_only_if_scaled(seen, given, method),
        0.01,
    )


def _by_location(outcome: Outcome, located: Sequence[Comparison], done: set[str]) -> Outcome:
    small = [c for c in located if max(map(abs, evidence.interval(c.seen) or ())) < 40]
    if all((evidence.distance(c.seen, c.given) or 0) < evidence.CLOSE for c in small):
        return outcome
    options = []
    for method in _METHODS:
        gains = {c.column: _scaling_gain(c, method) for c in small}
        chosen = {name: gain for name, gain in gains.items() if gain}
        options.append((sum(chosen.values()), method, chosen))
    total, method, chosen = max(options, key=lambda option: option[0])
    if total < 0.25:
        return outcome
    worst = next(c for c in small if c.column == max(chosen, key=chosen.__getitem__))
    why = f"In “{worst.column}”, the model {evidence.describe(worst.seen, worst.given)}."
    # Columns that show too little go with the rest, unless some are clearly not scaled.
    unscaled = [
        c
        for c in located
        if c.column not in chosen and (c not in small or (c.distance or 0) < evidence.CLOSE)
    ]
    everything = not any(len(c.given.distinct) > 2 or method == "standard" for c in unscaled)
    names = [
        n
        for n in dict.fromkeys(outcome.plan.inputs)
        if n in chosen or (everything and n not in done)
    ]
    other = outcome.trial.outcome(outcome.plan.plus(*_entries(outcome, method, names, why)))
    if len(other.contradictions) < len(outcome.contradictions):
        return other
    gain, z = other.gain_over(outcome)
    widespread = everything and sum(gain > 0.1 for gain in chosen.values()) >= max(
        2, len(small) / 3
    )
    exact = (other.distance or 0) < evidence.CLOSE < (outcome.distance or 0) - 0.1
    return (
        other
        if (gain > 0.02 and z > 3 and (other.skill or 0) > 0) or (z > -3 and (widespread or exact))
        else outcome
    )


def _by_score(outcome: Outcome) -> Outcome:
    """For a model that shows no more than its coefficients, if even those."""
    trial, plan = outcome.trial, outcome.plan
    saturated = is_saturated(outcome)
    if outcome.error or not (trial.model.seen or saturated):
        return outcome
    if outcome.skill is None:
        if not (
            outcome.favours_scaling > CLEAR_WEIGHTS or (saturated and outcome.favours_scaling > 0)
        ):
            return outcome
        why = (
            "The model's coefficients are of the sizes that scaled columns give. A target would "
            "tell how they were scaled."
        )
        return trial.outcome(
            plan.plus(*_entries(outcome, "standard", list(dict.fromkeys(plan.inputs)), why))
        )
    if outcome.favours_scaling < -2 * CLEAR_WEIGHTS or outcome.skill > 0.9:
        return outcome
    why = f"On the columns as they are, the model has {outcome.score}" + (
        " and is all but certain of every row." if saturated else "."
    )
    others = [
        trial.outcome(plan.plus(*_entries(outcome, method, columns, why)))
        for columns in dict.fromkeys(_usual_subsets(outcome))
        for method in _METHODS
    ]
    if outcome.favours_scaling < 2:
        # Scaling both ends recalibrates any linear model, so that alone shows nothing.
        others = [
            o
            for o in others
            if not (
                o.target and any("*" in e.formula and e.source == "guess" for e in o.target.entries)
            )
        ]
    best = max(
        others, key=lambda other: -99 if other.skill is None else other.skill, default=outcome
    )
    # Scaling all columns is the most usual, and stands unless another is clearly better.
    best = next((o for o in others if o.skill is not None and best.gain_over(o)[1] < 1.5), best)
    gain, z = best.gain_over(outcome)
    convincing = (
        gain > 0.04
        and z > 3
        and (best.skill or 0)
        > (-0.05 if is_linear(outcome) and (saturated or outcome.favours_scaling > 2) else 0.02)
    )
    return best if convincing else outcome


def is_linear(outcome: Outcome) -> bool:
    """A network's weights say less, since those that it started with linger."""
    return not outcome.trial.model.name.startswith("MLP")


def is_saturated(outcome: Outcome) -> bool:
    """Whether a linear classifier or a network is absurdly sure of nearly every row."""
    model = outcome.trial.model
    if not model.classes or not any(seen.weight for seen in model.seen.values()) or outcome.error:
        return False
    top = np.sort(outcome.outputs, axis=1)[:, -2:]
    sure = np.mean(top[:, 1] - top[:, 0] > 7) > 0.9
    return bool(sure and np.bincount(outcome.outputs.argmax(axis=1)).max() > 0.9 * len(top))


def _usual_subsets(outcome: Outcome) -> Iterator[tuple[str, ...]]:
    """All columns; those that were numbers in the table; and those with more than a few values."""
    plan, run = outcome.plan, outcome.trial.columns(outcome.plan, Phase.SCALING)
    counts = {name: len(given.distinct) for name in plan.inputs if (given := numbers_of(run, name))}
    coded = {e.targets[0] for e in plan.entries if e.phase in (Phase.TEXT, Phase.CODES)}
    subsets = [
        tuple(counts),
        tuple(name for name in counts if name not in coded),
        tuple(name for name in counts if name not in coded and counts[name] > 2),
        tuple(name for name in counts if counts[name] > 10),
    ]
    yield from filter(None, subsets)
