"""Improving a plan by the model's own predictions: its formulas, order and a booster's settings.

A model fits the rows that it was fitted on best when it gets them as it did then. A change is kept
only if it lowers the loss beyond chance.
"""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from ...data.variables import level_text
from ..binding import translate
from .formula import literal, quote
from .names import Names, loosely
from .plan import Entry, Phase
from .trial import Outcome, numbers_of

#: The z-score from which a lower loss is taken as real.
CLEAR = 3.0
_MISSING_MARKS = (-999, -9999, -99, -1)


def best_of(outcome: Outcome, entries: Iterable[Entry], clear: float = CLEAR) -> Outcome:
    """With the one of these entries that the evidence clearly prefers, if any."""
    others = [outcome.trial.outcome(outcome.plan.plus(entry)) for entry in entries]
    if outcome.error:
        return next((other for other in others if not other.error), outcome)
    others = [other for other in others if not other.error]
    if outcome.skill is not None:
        best = max(others, key=lambda other: other.gain_over(outcome)[0], default=outcome)
        if best.gain_over(outcome)[1] > clear:
            return best
    nearer = [
        o
        for o in others
        if total_distance(o) < total_distance(outcome) - 0.3 and o.gain_over(outcome)[1] > -CLEAR
    ]
    return min(nearer, key=total_distance, default=outcome)


def total_distance(outcome: Outcome) -> float:
    return sum(comparison.distance or 0 for comparison in outcome.comparisons)


def with_alternatives(outcome: Outcome) -> Outcome:
    for entry in (entry for entry in outcome.plan.entries if entry.alternatives):
        others = [
            replace(entry, formula=f, parts=() if f.count("(") == 0 else entry.parts)
            for f in entry.alternatives
        ]
        best = best_of(outcome, others, 1 if entry.source == "guess" else CLEAR)
        # While other columns are still wrong, the score says less than the split points do.
        if outcome.error or total_distance(best) < total_distance(outcome) + 0.2:
            outcome = best
    return outcome


def with_best_order(outcome: Outcome) -> Outcome:
    """For a model that shows too little to place its columns: swaps that clearly fit better."""
    start, count = outcome, len(outcome.plan.inputs)
    for _ in range(count if count <= 12 and outcome.skill is not None else 0):
        others = []
        for j, k in itertools.combinations(range(count), 2):
            inputs = list(outcome.plan.inputs)
            inputs[j], inputs[k] = inputs[k], inputs[j]
            others.append(outcome.trial.outcome(replace(outcome.plan, inputs=tuple(inputs))))
        best = max(others, key=lambda other: other.gain_over(outcome)[0], default=outcome)
        gain, z = best.gain_over(outcome)
        if gain < 0.02 or z < CLEAR + 1:
            break
        outcome = best
    if outcome is start or (outcome.skill or 0) < 0.05:
        return start
    why = f"In the table's order the model has only {start.score}."
    return outcome.trial.outcome(replace(outcome.plan, choice=("guess", why)))


def with_best_dummy_order(outcome: Outcome) -> Outcome:
    """For a model without names, whose splits on one set of dummies are like those on another."""
    plan = outcome.plan
    sources = {e.targets[0]: e.line.reads for e in plan.entries if e.phase == Phase.TEXT}
    places = [j for j, name in enumerate(plan.inputs) if name in sources]
    sets: dict[tuple[str, ...], list[str]] = {}
    for name in (plan.inputs[j] for j in places):
        sets.setdefault(sources[name], []).append(name)
    if plan.choice is None or outcome.skill is None or not 1 < len(sets) <= 4:
        return outcome
    others = []
    for order in itertools.permutations(sets.values()):
        moved = dict(zip(places, itertools.chain(*order), strict=True))
        inputs = tuple(moved.get(j, name) for j, name in enumerate(plan.inputs))
        others.append(outcome.trial.outcome(replace(plan, inputs=inputs, choice=("guess", ""))))
    best = max(others, key=lambda other: other.gain_over(outcome)[0])
    return best if best.gain_over(outcome)[1] > CLEAR else outcome


def with_booster_settings(outcome: Outcome, names: Names) -> Outcome:
    """What XGBoost's own files leave out: a mark for missing, a sparse matrix, a margin."""
    trial, plan = outcome.trial, outcome.plan
    if not trial.model.lacks_settings or outcome.error:
        return outcome
    run = trial.columns(plan, Phase.INPUTS)
    columns = {name: given for name in plan.inputs if (given := numbers_of(run, name))}
    for mark in (*_MISSING_MARKS, 0):
        holders = [name for name, given in columns.items() if mark in given.distinct]
        title = (
            "Take 0 for missing, as a sparse matrix does"
            if mark == 0
            else f"Take {mark} for missing"
        )
        entries = [
            Entry(Phase.LATE, (name,), f"blank({quote(name)}, {mark})", title, "guess")
            for name in holders
        ]
        other = trial.outcome(plan.plus(*entries))
        if not holders or other.error or np.allclose(other.outputs, outcome.outputs):
            continue
        # A mark stands far apart from a column's real values.
        apart = mark < -1 and any(
            len(d := columns[n].distinct) > 1 and d[0] == mark and d[1] > mark / 2 for n in holders
        )
        z = other.gain_over(outcome)[1]
        if z > CLEAR or (apart and z > -2):
            why = "XGBoost's own file does not hold that setting. " + (
                f"Without it the model has {outcome.score}."
                if z > CLEAR
                else f"The table holds {mark}."
            )
            outcome = trial.outcome(plan.plus(*(replace(entry, evidence=why) for entry in entries)))
            break
    unused = [
        n for n in names.predictors if n not in plan.inputs and names.table[n].dtype.kind in "iuf"
    ]
    if outcome.skill is not None:
        title, why = (
            "Start each row from a margin",
            f"XGBoost's own file does not hold one. Without it the model has {outcome.score}.",
        )
        margins = [
            f"margin({form.format(quote(name))})"
            for name in unused[:10]
            for form in ("{}", "log({})")
        ]
        outcome = best_of(
            outcome,
            [Entry(Phase.LATE, (), formula, title, "guess", why) for formula in margins],
            CLEAR + 1,
        )
    return outcome


def with_aliases(outcome: Outcome, names: Names) -> Outcome:
    """For levels that were never fitted on, and look like other spellings of some that were."""
    plan, model, entries = outcome.plan, outcome.trial.model, []
    known = {name: model.levels[j] for j, name in enumerate(plan.inputs) if j in model.levels}
    for entry in (entry for entry in plan.entries if entry.formula.startswith("transform(")):
        part = next(part for part in model.parts if part.label == entry.parts[0])
        known |= {
            name: part.levels[j] for j, name in enumerate(entry.line.reads) if j in part.levels
        }
    for name in (name for name in known if name in names.texts and len(known[name]) <= 100):
        levels, formula = names.levels(name), quote(name)
        for level, spelled in zip(levels, translate(levels, known[name]), strict=False):
            alike = [k for k in known[name] if spelled not in known[name] and _is_alias(level, k)]
            if len(alike) == 1 and pd.notna(spelled):
                formula = f"{literal(alike[0])} if {quote(name)} == {literal(level)} else {formula}"
        if formula != quote(name):
            why = "The model never saw these spellings, and they look like levels that it did."
            entries.append(
                Entry(Phase.READ, (name,), formula, f"Merge spellings of “{name}”", "guess", why)
            )
    return outcome.trial.outcome(plan.plus(*entries)) if entries else outcome


def _is_alias(level: object, known: object) -> bool:
    """Initials, a shortened word or a slip of the keys, and never another number."""
    if not (isinstance(level, str) and isinstance(known, str)) or re.search(r"\d", level + known):
        return False
    short, full = loosely(level), loosely(known)
    initials = "".join(word[0] for word in known.casefold().split())
    typo = (
        len(short) > 4
        and short[0] == full[:1]
        and SequenceMatcher(None, short, full).ratio() > 0.87
    )
    return len(short) > 1 and (
        short == initials or (len(short) > 2 and full.startswith(short)) or typo
    )


def placed_categories(outcome: Outcome, names: Names) -> Outcome:
    """For LightGBM's ordered categories, whose columns it does not name: by their levels."""
    entries = []
    for j, levels in outcome.trial.model.possible_categories:
        name = outcome.plan.inputs[j]
        if name in names.table and set(map(level_text, names.levels(name))) <= set(
            map(level_text, levels)
        ):
            formula = f"category({quote(name)}, [{', '.join(map(literal, levels))}])"
            why = "LightGBM holds these levels, but not whose they are."
            entries.append(
                Entry(Phase.CODES, (name,), formula, "Give the model categories", "guess", why)
            )
    return outcome.trial.outcome(outcome.plan.plus(*entries)) if entries else outcome
