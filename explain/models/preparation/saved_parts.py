"""Finding where a saved scaler, imputer or transformer belongs, and its lines."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...data.variables import level_text
from ..binding import spelling
from ..facts import Part, Seen
from . import evidence
from .formula import literal, quote
from .names import Names, Slot, loosely
from .plan import Entry, Phase, Plan
from .trial import Trial, numbers_of

_STAGES = ("imputer", "transformer", "scaler")


@dataclass
class Stage:
    """A saved part, with the slots that it takes and those that it fills."""

    part: Part
    #: By their positions in the part.
    inputs: dict[int, Slot]
    outputs: list[Slot] = field(default_factory=list)


def part_orders(parts: Sequence[Part]) -> list[tuple[Part, ...]]:
    """The sequences in which the saved parts may have been applied, the fullest first."""
    usable = sorted((p for p in parts if p.kind in _STAGES), key=lambda p: _STAGES.index(p.kind))
    if len(usable) <= 3:
        sizes = range(len(usable), -1, -1)
        orders = [order for size in sizes for order in itertools.permutations(usable, size)]
        return [
            o
            for o in orders
            if all(
                p.kind != "imputer" or k == 0 or o[k - 1].kind == "imputer" for k, p in enumerate(o)
            )
        ]
    fewer = [tuple(p for p in usable if p is not left) for left in usable[:12]]
    return [tuple(usable), *fewer, tuple(p for p in usable if p.kind != "scaler"), ()]


def take_off(part: Part, pending: list[Slot]) -> Stage | None:
    """If a part's outputs are among the pending slots, put its inputs in their place."""
    outputs = part.outputs if part.kind == "transformer" else part.inputs
    by_name = {loosely(slot.name): slot for slot in pending if slot.name}
    by_name |= {slot.name: slot for slot in pending if slot.name}
    count = len(outputs) if isinstance(outputs, tuple) else outputs
    filled = {}
    if isinstance(outputs, tuple):
        filled = {
            j: s
            for j, name in enumerate(outputs)
            if (s := by_name.get(name) or by_name.get(loosely(name)))
        }
    if (
        not filled
        and count in (len(pending), None)
        and not (isinstance(outputs, tuple) and by_name)
    ):
        filled = dict(enumerate(pending))
    if not filled or (part.kind == "transformer" and len(filled) < (count or 0) / 2):
        return None
    labels: Sequence[str | None] = (
        part.inputs if isinstance(part.inputs, tuple) else [None] * part.width
    )
    if part.kind != "transformer":
        for j, slot in filled.items():
            slot.name = slot.name or labels[j]
            if part.kind == "scaler":
                slot.seen, slot.levels, slot.numeric = part.seen.get(j), None, True
        return Stage(part, filled)
    if count == part.width and len(filled) == count and labels[0] is None:
        labels = [slot.name for slot in filled.values()]
    inputs = [
        Slot(label, part.seen.get(j), part.levels.get(j), j in part.seen)
        for j, label in enumerate(labels)
    ]
    made = [filled.get(j) or Slot(f"{part.key} {j + 1}") for j in range(count or len(filled))]
    for j, slot in enumerate(made):
        slot.column = slot.name or (
            outputs[j] if isinstance(outputs, tuple) else f"{part.key} {j + 1}"
        )
    pending[:] = [*inputs, *(slot for slot in pending if slot not in made)]
    return Stage(part, dict(enumerate(inputs)), made)


def stage_entries(part: Part, columns: dict[int, str], outputs: Sequence[str]) -> list[Entry]:
    label, checks = (
        (part.label,),
        {name: part.seen[j] for j, name in columns.items() if j in part.seen},
    )
    if part.kind == "transformer":
        formula = f"transform({', '.join([literal(part.label), *map(quote, columns.values())])})"
        return [
            Entry(
                Phase.PARTS,
                tuple(outputs),
                formula,
                f"Apply the {part.what} in {part.label}",
                parts=label,
                checks=checks,
            )
        ]
    entries = []
    for j, name in columns.items():
        if part.kind == "imputer" and level_text(part.values[j]) != "nan":
            formula = f"fill({quote(name)}, {literal(part.values[j])})"
            entries.append(
                Entry(
                    Phase.FILL,
                    (name,),
                    formula,
                    f"Fill missing values as {part.label} does",
                    parts=label,
                )
            )
        elif part.kind == "scaler" and np.isfinite([part.centres[j], part.spreads[j]]).all():
            formula = f"scale({quote(name)}, {part.centres[j]!r}, {part.spreads[j]!r})"
            title = f"Scale with the {part.what} in {part.label}"
            entries.append(
                Entry(
                    Phase.PARTS,
                    (name,),
                    formula,
                    title,
                    parts=label,
                    checks={name: checks[name]} if name in checks else {},
                )
            )
    return entries


def apply_to_table(
    part: Part, plan: Plan, names: Names, blocks: list[str], taken: set[str]
) -> Plan:
    """A transformer or an imputer whose inputs the table has, by their names or their levels."""
    columns: dict[int, str] = {}
    for j in range(part.width):
        known = set(map(spelling, part.levels.get(j, ())))
        fitting = [
            c
            for c in names.texts
            if c not in columns.values()
            and len(known & (ours := set(map(spelling, names.levels(c))))) > len(ours) / 2
        ]
        fitting.sort(key=lambda c: loosely(c) != loosely(part.key))
        column = (
            names.column(part.inputs[j])
            if isinstance(part.inputs, tuple)
            else next(iter(fitting), None)
        )
        if column is None:
            return plan
        columns[j] = column
    count = len(part.outputs) if isinstance(part.outputs, tuple) else part.outputs
    outputs = list(columns.values())
    if part.kind == "transformer" and count != part.width:
        if not count:
            return plan
        named = isinstance(part.outputs, tuple) and not set(part.outputs) & set(names.table)
        outputs = (
            list(part.outputs)
            if named and isinstance(part.outputs, tuple)
            else [f"{part.key} {k + 1}" for k in range(count)]
        )
        blocks += outputs
        taken.update(columns.values())
    return plan.plus(*stage_entries(part, columns, outputs))


def scale_table(part: Part, plan: Plan, trial: Trial, names: Names) -> Plan:
    """A scaler of some of the columns, which it names or which have the values that it saw."""
    run = trial.columns(plan, Phase.SCALING)
    if isinstance(part.inputs, tuple):
        found = {j: names.column(name) or name for j, name in enumerate(part.inputs)}
        return plan.plus(
            *stage_entries(part, {j: c for j, c in found.items() if c in run.columns}, ())
        )
    pool = {n: given for n in run.columns if n != names.target and (given := numbers_of(run, n))}
    costs = np.array(
        [
            [
                min(
                    _apart(part.seen.get(j), given),
                    _apart(part.seen.get(j), given.without_outliers),
                )
                for given in pool.values()
            ]
            for j in range(part.width)
        ]
    )
    if len(pool) < part.width:
        return plan
    rows, places = linear_sum_assignment(costs)
    if (
        np.median(costs[rows, places]) > 2 * evidence.CLOSE
        or costs[rows, places].max() > evidence.FAR
    ):
        return plan
    return plan.plus(
        *stage_entries(part, {int(j): list(pool)[k] for j, k in zip(rows, places, strict=True)}, ())
    )


def _apart(seen: Seen | None, given: evidence.Numbers) -> float:
    return 3 if (distance := evidence.distance(seen, given)) is None else distance


def saved_fills(names: Names) -> Iterator[Entry]:
    for part in names.parts:
        if part.kind == "mapping" and re.search(
            r"(?i)fill|imput|median|mode(?!l)|missing", part.key
        ):
            for key, value in zip(part.keys, part.values, strict=False):
                if (column := names.column(str(key))) and level_text(value) not in ("nan", "None"):
                    formula = f"fill({quote(column)}, {literal(value)})"
                    yield Entry(
                        Phase.FILL,
                        (column,),
                        formula,
                        f"Fill missing values as {part.label} does",
                        parts=(part.label,),
                    )
