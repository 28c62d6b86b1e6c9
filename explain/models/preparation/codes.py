"""Improving guessed codes by what the model shows and predicts."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logit

from ...arrays import Floats
from .plan import Entry, Phase, codes_formula
from .refinements import CLEAR, best_of, total_distance
from .trial import Outcome

_MAX_ORDERED_LEVELS, _MAX_TRIED = 25, 30


def with_codes(entry: Entry, codes: dict[str | None, float], title: str, why: str) -> Entry:
    formula = codes_formula(entry.targets[0], codes)
    return replace(entry, formula=formula, codes=codes, title=title, evidence=why)


def with_best_codes(outcome: Outcome) -> Outcome:
    """People who type their codes start at 0 or at 1, and follow an order of their own."""
    outcome = _from_one(outcome)
    fixed = set()
    for entry in [entry for entry in outcome.plan.entries if entry.codes]:
        if fitting := _orders_by_moments(outcome, entry):
            fixed.add(entry.targets)
            if entry.formula not in [other.formula for other in fitting]:
                outcome = outcome.trial.outcome(outcome.plan.plus(fitting[0]))
            outcome = best_of(outcome, fitting, 1.5)
    for entry in [
        e for e in outcome.plan.entries if len(e.codes or ()) == 2 and e.targets not in fixed
    ]:
        outcome = _turned_round(outcome, entry)
    clear = CLEAR
    for _ in range(4 if outcome.skill is not None else 0):
        before = outcome
        for entry in [entry for entry in outcome.plan.entries if entry.codes][:_MAX_TRIED]:
            if entry.targets not in fixed and (reordered := _best_order(outcome, entry)):
                outcome = best_of(outcome, [reordered], clear)
        if outcome is before:
            break
        # Whoever typed one column's codes has probably typed the others'.
        clear = 0.5 if any(seen.splits for seen in outcome.trial.model.seen.values()) else 2
    return _from_one(outcome) if clear != CLEAR else outcome


def _turned_round(outcome: Outcome, entry: Entry) -> Outcome:
    """Two codes that are the wrong way round leave a slope in a linear model's residuals."""
    model, codes, [name] = outcome.trial.model, dict(entry.codes or {}), entry.targets
    if outcome.skill is None or not model.seen:
        return outcome
    why = "No encoder was saved. The model fits the target best with these codes."
    turned = with_codes(
        entry,
        dict(zip(reversed(codes), codes.values(), strict=True)),
        "Number the levels in the order that fits",
        why,
    )
    other = outcome.trial.outcome(outcome.plan.plus(turned))
    # Wrong codes can turn the very classes round, where those are matched by the predictions.
    fits = [one.target.truth for one in (outcome, other) if one.target]
    if other.gain_over(outcome)[1] > CLEAR and not np.array_equal(
        fits[0], fits[-1], equal_nan=True
    ):
        return other
    if outcome.distance is not None:
        return outcome
    run = outcome.trial.columns(
        outcome.plan, Phase.DERIVED, outcome.trial.table.iloc[outcome.trial.predicted]
    )
    values = run.numbers(run.columns[name])[outcome.rows]
    clearer = not other.error and _misfit(other, values) < 1.2 and _misfit(outcome, values) > 2.2
    return other if clearer and other.gain_over(outcome)[0] > 0 else outcome


def _from_one(outcome: Outcome) -> Outcome:
    """With codes that start at 1, where the split points or the mean prediction show that."""
    starting = [e for e in outcome.plan.entries if e.codes and min(e.codes.values()) == 0]
    shifted = [
        with_codes(
            e,
            {level: code + 1 for level, code in (e.codes or {}).items()},
            f"{e.title}, from 1",
            e.evidence,
        )
        for e in starting
    ]
    located = {c.column for c in outcome.comparisons if c.distance is not None}
    for entry in (entry for entry in shifted if entry.targets[0] in located):
        other = outcome.trial.outcome(outcome.plan.plus(entry))
        outcome = other if total_distance(other) < total_distance(outcome) - 0.01 else outcome
    if not shifted or located or offset(outcome) < CLEAR + 1:
        return outcome
    options = [shifted, *([entry] for entry in shifted)]
    best = min(
        (outcome.trial.outcome(outcome.plan.plus(*entries)) for entries in options), key=offset
    )
    return best if offset(best) < CLEAR else outcome


def offset(outcome: Outcome) -> float:
    """The z-score by which the predictions are too high or too low, on the whole."""
    fit = outcome.target
    if fit is None or outcome.skill is None or outcome.outputs.shape[1] > 2:
        return 0
    residuals = fit.residuals(outcome.outputs)[~np.isnan(fit.truth), -1]
    if fit.shifts is None:
        return float(abs(residuals.sum()) / (residuals.std() * len(residuals) ** 0.5 + 1e-300))
    # A model that was fitted on balanced classes is off by just the classes' log-odds.
    shift, balance = fit.shifts[1] - fit.shifts[0], logit(np.nanmean(fit.truth))
    return float(min(abs(shift), abs(shift - balance)) * np.sqrt((residuals**2).sum()))


def _orders_by_moments(outcome: Outcome, entry: Entry) -> list[Entry]:
    """The orders of a few codes that give the mean and the spread that a scaler saw, best first."""
    codes = dict(entry.codes or {})
    known = [c for c in outcome.comparisons if c.column == entry.targets[0] and c.seen.std]
    if not known or len(codes) > 6 or not np.isin(known[0].given.distinct, [*codes.values()]).all():
        return []
    seen, values = known[0].seen, known[0].given.values
    shares = np.array([np.mean(values == code) for code in codes.values()])
    orders = np.array(
        [
            np.add(order, start)
            for start in (0, 1)
            for order in itertools.permutations(range(len(codes)))
        ]
    )
    means = orders @ shares
    spreads = np.sqrt(np.maximum(orders**2 @ shares - means**2, 0))
    apart = (np.abs(means - seen.mean) + np.abs(spreads - seen.std)) / seen.std
    # The scaler saw a random part of the rows, whose mean is about this far from that of all.
    fitting = np.flatnonzero(apart < 2 / np.sqrt(len(values)))
    title = "Number the levels as the scaler suggests"
    why = "No encoder was saved. These codes have the mean and the spread that were fitted on."
    found = [
        dict(zip(codes, order.tolist(), strict=True))
        for order in orders[fitting[np.argsort(apart[fitting])][:24]]
    ]
    return [with_codes(entry, order, title, why) for order in found]


def _misfit(outcome: Outcome, values: Floats) -> float:
    """The z-score of the residuals' slope along an input.

    A linear model may fit better with other codes than it was fitted with. But only with its own
    are its coefficients the best ones, which leaves no slope.
    """
    assert outcome.target is not None
    residuals = outcome.target.residuals(outcome.outputs)
    products = np.nan_to_num(
        (values - np.nanmean(values))[:, None] * (residuals - np.nanmean(residuals, axis=0))
    )
    return float(np.max(np.abs(products.sum(axis=0)) / np.sqrt((products**2).sum(axis=0) + 1e-300)))


def _best_order(outcome: Outcome, entry: Entry) -> Entry | None:
    """The same codes, shared out among the levels so that the loss is least."""
    trial, [name], codes = outcome.trial, entry.targets, dict(entry.codes or {})
    if not 1 < len(codes) <= _MAX_ORDERED_LEVELS or outcome.target is None:
        return None
    run = trial.columns(outcome.plan, Phase.CODES, trial.table.iloc[trial.predicted])
    places = {level: place for place, level in enumerate(codes)}
    levels = run.by_level(
        run.columns[name], lambda text: places.get(text, -1), places.get(None, -1)
    )[outcome.rows]
    numbers, costs = list(codes.values()), []
    smooth = not any(seen.splits or seen.values for seen in trial.model.seen.values())
    if smooth and abs(_misfit(outcome, np.array([*numbers, np.nan])[levels])) < CLEAR:
        return None
    for code in numbers:
        other = trial.outcome(
            outcome.plan.plus(with_codes(entry, dict.fromkeys(codes, code), "", ""))
        )
        if other.error or (other.rows != outcome.rows).any():
            return None
        losses = np.nan_to_num(outcome.target.losses(other.outputs))
        costs.append(np.bincount(levels[levels >= 0], losses[levels >= 0], len(codes)))
    # Where the loss cannot tell, a level keeps its code.
    chosen = linear_sum_assignment(np.transpose(costs) - 1e-9 * np.eye(len(codes)))[1]
    found = dict(
        sorted(
            ((level, numbers[k]) for level, k in zip(codes, chosen, strict=True)),
            key=lambda pair: pair[1],
        )
    )
    why = "No encoder was saved. The model fits the target best with these codes."
    return (
        None
        if found == codes
        else with_codes(entry, found, "Number the levels in the order that fits", why)
    )
