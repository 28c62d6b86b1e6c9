"""Choosing the columns for inputs that have no names."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...arrays import Floats
from ...data.variables import level_text
from . import evidence
from .evidence import Numbers
from .formula import literal, quote
from .names import Names, Slot
from .plan import Entry, Phase, Plan
from .trial import Outcome, Trial, numbers_of

_MAX_DUMMIES, _MANY_LEVELS = 300, 30
#: Without evidence, at most this many choices of columns are left for the target to judge.
_MAX_SUBSETS = 120
_KEPT, _MAX_TIES = 4, 150
_AGE = "Turn a year into an age"


@dataclass(frozen=True)
class Choice:
    columns: tuple[str, ...]
    #: Whether these are just the table's columns, in its order.
    is_plain: bool
    #: Whether they were picked from more, and others would fit just as well.
    is_arbitrary: bool = False
    #: For each input of such a pick, the columns that fit it as well.
    ties: tuple[tuple[str, ...], ...] = ()


def candidate_entries(
    names: Names, columns: Sequence[str]
) -> tuple[list[Entry], dict[str, list[str]]]:
    """Codes and dummies for every column of text, and the names of each column's dummies."""
    entries, dummies = list[Entry](), {}
    for column in (column for column in columns if column in names.texts):
        if entry := names.conversion(Slot(None, numeric=True), column, False):
            entries.append(entry)
        if len(levels := names.levels(column)) <= _MAX_DUMMIES:
            dummies[column] = [f"{column}={level_text(level)}" for level in levels]
            why = "The model takes numbers there, and this gives it as many inputs as it has."
            entries += [
                Entry(
                    Phase.TEXT,
                    (name,),
                    f"{quote(column)} == {literal(level)}",
                    f"Make dummies of “{column}”",
                    "guess",
                    why,
                )
                for name, level in zip(dummies[column], levels, strict=True)
            ]
    return entries, dummies


def choices(
    trial: Trial,
    names: Names,
    plan: Plan,
    slots: Sequence[Slot],
    columns: list[str],
    dummies: dict[str, list[str]],
    blocks: list[str],
) -> list[Choice]:
    """The likeliest columns for the slots. `blocks` are the outputs of saved transformers."""
    scaled = [
        e.targets[0]
        for e in plan.entries
        if e.formula.startswith("scale(") and e.targets[0] in columns
    ]
    layouts = list(dict.fromkeys(_layouts(names, columns, dummies, blocks, scaled)))
    count, plain = len(slots), tuple(columns)
    pool = list(dict.fromkeys(name for layout in layouts for name in layout))
    if not any(evidence.interval(slot.seen) or slot.levels for slot in slots):
        found = [layout for layout in layouts if len(layout) == count]
        for layout in sorted(layouts[:4], key=len) if trial.y is not None and not found else ():
            if len(layout) > count and math.comb(len(layout), count) + len(found) <= _MAX_SUBSETS:
                found += itertools.combinations(layout, count)
        return [Choice(layout, layout == plain) for layout in dict.fromkeys(found)]
    pool += [entry.targets[0] for entry in plan.entries if entry.title == _AGE]
    costs = _costs(trial, names, plan, slots, pool)
    ranked: dict[tuple[str, ...], float] = {}
    for layout in (layout for layout in layouts if len(layout) >= count):
        places = [pool.index(name) for name in layout]
        chosen = [places[k] for k in _aligned(costs[:, places])]
        bonus = 0.03 * (len(layout) == count) + 0.03 * (layout == plain and len(layout) == count)
        key = tuple(pool[k] for k in chosen)
        ranked[key] = min(ranked.get(key, 9), costs[np.arange(count), chosen].mean() - bonus)
    # The second of two dummies is the same as the codes, and must not be picked beside them.
    spare = costs + np.isin(pool, [made[1] for made in dummies.values() if len(made) == 2])
    if len(pool) >= count:
        # Among columns that fit alike, the table's order is the likelier.
        drift = np.abs(np.linspace(0, 1, count)[:, None] - np.linspace(0, 1, len(pool)))
        chosen = linear_sum_assignment(spare + 0.01 * drift**2)[1].tolist()
        ranked.setdefault(
            tuple(pool[k] for k in chosen), costs[np.arange(count), chosen].mean() + 0.01
        )
    best = sorted(ranked, key=ranked.__getitem__)[:_KEPT]
    # Any text with as many levels fits the splits on another's codes.
    texts = [k for k, name in enumerate(pool) if name in names.texts]
    ties = (costs[:, texts] < costs.min(axis=1, keepdims=True) + 0.05).sum(axis=1) > 1
    picks = []
    for layout in best:
        limits = [costs[j, pool.index(name)] + 0.05 for j, name in enumerate(layout)]
        alike = [
            tuple(np.array(pool)[row <= limit].tolist())
            for row, limit in zip(spare, limits, strict=True)
        ]
        picked = layout not in layouts
        picks.append(
            Choice(layout, layout == plain, picked and ties.sum() > 2, tuple(alike) * picked)
        )
    return picks


def break_ties(choice: Choice, outcome_of: Callable[[Choice], Outcome]) -> Choice:
    """Among the columns that fit alike, those with which the model fits the target best."""
    current = outcome_of(choice)
    if (
        not 0 < sum(len(alike) - 1 for alike in choice.ties) <= _MAX_TIES
        or current.contradictions
        or current.skill is None
    ):
        return choice
    for _ in range(5):
        start, undecided = choice, set()
        for j, name in ((j, name) for j, alike in enumerate(choice.ties) for name in alike):
            columns = [choice.columns[j] if other == name else other for other in choice.columns]
            columns[j] = name
            if (swapped := replace(choice, columns=tuple(columns))) != choice:
                gain, z = (other := outcome_of(swapped)).gain_over(current)
                if z > 1 and other.rows.sum() > current.rows.sum() / 2:
                    choice, current = swapped, other
                elif gain and z > -1:
                    undecided.add(j)
        if choice is start:
            break
    return replace(choice, is_arbitrary=len(undecided) > 2 or (current.skill or 0) < 0.05)


def age_entries(names: Names, columns: Sequence[str]) -> Iterator[Entry]:
    """A column of years is often turned into an age, counted from some recent year."""
    for column in (c for c in columns if names.table[c].dtype.kind in "iuf"):
        if 1850 < names.table[column].min() <= (last := names.table[column].max()) < 2030:
            for year in range(max(int(last), 2015), 2028):
                name, why = f"{year} - {column}", "The model was fitted on numbers like these."
                yield Entry(Phase.DERIVED, (name,), f"{year} - {quote(column)}", _AGE, "guess", why)


def looks_like_id(names: Names, column: str) -> bool:
    values = names.table[column].iloc[:20_000]
    if values.dtype.kind == "M":
        return True
    distinct = values.nunique()
    if column in names.texts:
        return bool(distinct > max(0.25 * len(values), 20))
    named = re.search(r"(?i)(^|[\W_])(id|no|index|serial|number)\W*$|[a-z]I[dD]$|^unnamed", column)
    counts = values.is_monotonic_increasing and values.dtype.kind in "iu"
    return bool(distinct > 0.9 * len(values) and (named or counts))


def _layouts(
    names: Names,
    columns: list[str],
    dummies: dict[str, list[str]],
    blocks: list[str],
    scaled: list[str],
) -> Iterator[tuple[str, ...]]:
    """The orders in which people's code usually leaves the columns."""
    dated = [c for c in columns if names.table[c].dtype.kind == "M"]
    useful = [c for c in columns if not looks_like_id(names, c)]
    for kept in useful, [c for c in columns if c not in dated]:
        yield from ((*kept, *blocks), (*blocks, *kept))
        yield (*(c for c in kept if c not in names.texts), *blocks)
    plain = [c for c in useful if c not in names.texts or len(names.levels(c)) <= _MANY_LEVELS]
    bases = [useful, plain, [c for c in columns if c in useful or c not in (*names.texts, *dated)]]
    bases += [[c for c in base if names.table[c].iloc[:20_000].nunique() > 1] for base in bases]
    for base, smallest, first in itertools.product(bases, (np.inf, 1, 3), (0, 1)):
        spread = [c for c in base if len(dummies.get(c, ())) >= smallest]
        rest = [c for c in base if c not in spread]
        made = [name for c in spread for name in dummies[c][first:]]
        yield from ((*rest, *made, *blocks), (*blocks, *made, *rest))
        if scaled:
            unscaled = [c for c in rest if c not in scaled]
            for others in (
                blocks,
                [*unscaled, *blocks],
                [*made, *blocks],
                [*unscaled, *made, *blocks],
            ):
                yield from ((*scaled, *others), (*others, *scaled))
    yield (
        *(c for c in useful if c not in names.texts),
        *(c for c in useful if c in names.texts),
        *blocks,
    )


def _costs(
    trial: Trial, names: Names, plan: Plan, slots: Sequence[Slot], pool: Sequence[str]
) -> Floats:
    """Slots × columns. A column may also have been scaled by a scaler that was not saved."""
    run, costs = trial.columns(plan, Phase.SCALING), np.full((len(slots), len(pool)), 0.3)
    splits = [len(slot.seen.splits) if slot.seen else 0 for slot in slots]
    for k, name in enumerate(pool):
        given = numbers_of(run, name) or Numbers(np.empty(0))
        scaled = [given.scaled(method) for method in ("standard", "range")]
        for j, slot in enumerate(slots):
            if slot.levels is not None:
                known = set(map(level_text, slot.levels))
                sources = [
                    given.distinct.tolist(),
                    names.levels(name) if name in names.texts else [],
                ]
                costs[j, k] = 1 - max(
                    len(known & (texts := set(map(level_text, s)))) / len(known | texts)
                    for s in sources
                )
            elif (apart := evidence.distance(slot.seen, given)) is not None:
                looks_scaled = max(map(abs, evidence.interval(slot.seen) or ())) < 12
                others = [
                    evidence.distance(slot.seen, s, False) or 0
                    for s in scaled
                    if looks_scaled and apart > 0.2
                ]
                costs[j, k] = min([apart, *(0.2 + other for other in others)])
                # Trees that split some inputs in many places seldom split a varied one in just one.
                costs[j, k] += 0.15 * (
                    0 < splits[j] < 3 < 10 < len(given.distinct) and max(splits) > 30
                )
    return costs


def _aligned(costs: Floats) -> list[int]:
    """For each row a column, in rising order, at the least total cost."""
    totals = costs.copy()
    for j in range(1, len(costs)):
        totals[j] += np.concatenate([[np.inf], np.minimum.accumulate(totals[j - 1])[:-1]])
    chosen = [costs.shape[1]]
    for row in totals[::-1]:
        chosen.append(int(row[: chosen[-1]].argmin()))
    return chosen[:0:-1]
