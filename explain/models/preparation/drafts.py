"""Plans from names and saved parts, before any is refined on the model's predictions.

Saved parts are taken off the model from the last to the first, each leaving its own inputs to be
found. What is then open is looked for in the table.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..facts import Part
from ..model import Model
from . import derived, nameless
from .names import Names, Slot
from .plan import Entry, Phase, Plan
from .saved_parts import Stage, apply_to_table, saved_fills, scale_table, stage_entries, take_off
from .trial import Trial

_MAX_UNRESOLVED = 40


def drafts(
    trial: Trial,
    names: Names,
    order: Sequence[Part],
    columns: Sequence[str] | None,
    text_as_is: bool,
) -> Iterator[Plan]:
    """The plans that use these parts in this order, as far as each finds its columns."""
    model = trial.model
    inputs, listing = _model_slots(model, names, columns)
    pending, stages, forward = list(inputs), list[Stage](), list[Part]()
    for part in reversed(order):
        if stage := take_off(part, pending):
            stages.insert(0, stage)
        else:
            forward.insert(0, part)
    plan, blocks, taken = Plan(parts=listing), list[str](), set[str]()
    for part in (part for part in forward if part.kind != "scaler"):
        plan = apply_to_table(part, plan, names, blocks, taken)
    plan = _resolve_named(plan, names, model, [s for s in pending if s.name], text_as_is)
    plan = plan.plus(*saved_fills(names))
    free = [slot for slot in pending if not slot.name]
    used = {s.column for s in pending} | {
        name for e in plan.entries if e.phase == Phase.TEXT for name in e.line.reads
    }
    spare = [name for name in names.predictors if name not in used and name not in taken]
    dummies: dict[str, list[str]] = {}
    if free:
        coded = {
            e.targets[0]
            for e in plan.entries
            if e.phase == Phase.PARTS and e.line.reads[:1] == e.targets[:1]
        }
        entries, dummies = nameless.candidate_entries(names, [c for c in spare if c not in coded])
        plan = plan.plus(*entries, *nameless.age_entries(names, spare))
    for part in (part for part in forward if part.kind == "scaler"):
        plan = scale_table(part, plan, trial, names)

    def with_columns(choice: nameless.Choice | None) -> Plan:
        for place, slot in enumerate(free):
            slot.column = choice.columns[place] if choice else None
        chosen = plan
        if choice:
            as_text = {
                s.column
                for s in free
                if s.numeric is False
                or any(isinstance(v, str) for v in s.levels or ())
                or (text_as_is and s.numeric is None)
            }
            kept = [
                e for e in plan.entries if e.phase != Phase.CODES or e.targets[0] not in as_text
            ]
            chosen = replace(
                plan,
                entries=tuple(kept),
                choice=("files" if choice.is_plain else "guess", ""),
                is_arbitrary=choice.is_arbitrary,
            )
        return _assemble(chosen, trial, names, inputs, pending, stages, spare)

    found = nameless.choices(trial, names, plan, free, spare, dummies, blocks) if free else []
    if found and found[0].ties:
        found[0] = nameless.break_ties(found[0], lambda choice: trial.outcome(with_columns(choice)))
    yield from map(with_columns, found) if found else [with_columns(None)]


def _model_slots(
    model: Model, names: Names, columns: Sequence[str] | None
) -> tuple[list[Slot], tuple[str, ...]]:
    """The model's inputs, and the label of the saved list that names them if one does."""
    labels: Sequence[str | None]
    listing: tuple[str, ...] = ()
    count = len(model.inputs) if isinstance(model.inputs, tuple) else model.inputs
    lists = [p for p in model.parts if p.kind == "list" and count in (None, len(p.keys))]
    if isinstance(model.inputs, tuple):
        # A DataFrame that was made from an array has numbers for names.
        labels = [
            None if re.fullmatch(r"\d+", n) and n not in names.table else n for n in model.inputs
        ]
        # Nor do names help with a table that had no header.
        if all(re.fullmatch(r"column \d+", n) and n not in labels for n in names.table):
            labels = [None] * len(labels)
        listing = tuple(p.label for p in lists if set(p.keys) == set(model.inputs))
    elif columns is not None:
        labels = columns
    else:
        shares = [
            np.mean(
                [
                    isinstance(k, str)
                    and any(derived.relation(k, c) > 0.8 for c in names.predictors[:200])
                    for k in p.keys[:50]
                ]
            )
            for p in lists
        ]
        labels = [None] * (count or len(names.predictors))
        if lists and max(shares) >= 0.3:
            best = lists[int(np.argmax(shares))]
            labels, listing = [str(key) for key in best.keys], (best.label,)
    slots = []
    for j, label in enumerate(labels):
        numeric = False if j in model.categories else True if j in model.seen else None
        slots.append(
            Slot(
                label,
                model.seen.get(j),
                model.levels.get(j),
                numeric,
                model.categories.get(j) is False,
            )
        )
    return slots, listing


def _resolve_named(
    plan: Plan, names: Names, model: Model, slots: Sequence[Slot], text_as_is: bool
) -> Plan:
    made, entries = (
        {name for entry in plan.entries if entry.phase == Phase.PARTS for name in entry.targets},
        [],
    )
    for slot in slots:
        name = slot.name or ""
        if name in model.formulas:
            title = "Make the terms of the model's formula"
            entries.append(Entry(Phase.TEXT, (name,), model.formulas[name], title))
            slot.column = name
        elif column := name if name in made else names.column(name):
            needs_number = (
                names.table[column].dtype.kind == "M" and slot.numeric
                if column in names.table
                else False
            )
            slot.column = None if needs_number else column
            if (
                column not in made
                and not needs_number
                and (entry := names.conversion(slot, column, text_as_is))
            ):
                entries.append(entry)
    dummies = names.dummies([slot.name or "" for slot in slots if slot.column is None])
    for slot in slots:
        if any(slot.name in entry.targets for entry in dummies):
            slot.column = slot.name
    return plan.plus(*entries, *dummies)


def _assemble(
    plan: Plan,
    trial: Trial,
    names: Names,
    inputs: Sequence[Slot],
    pending: Sequence[Slot],
    stages: Sequence[Stage],
    spare: Sequence[str],
) -> Plan:
    def column(slot: Slot) -> str:
        return slot.column or slot.name or f"input {pending.index(slot) + 1}"

    for stage in stages:
        columns = {j: column(slot) for j, slot in stage.inputs.items()}
        plan = plan.plus(*stage_entries(stage.part, columns, list(map(column, stage.outputs))))
    unresolved = [slot for slot in pending if slot.column is None]
    if 0 < len(named := [slot for slot in unresolved if slot.name]) <= _MAX_UNRESOLVED:
        staged = [slot for stage in stages for slot in stage.inputs.values()]
        run = trial.columns(plan, Phase.TEXT)
        for find in derived.find_bands, derived.find_named_bands:
            plan = plan.plus(*find(named, run, names.predictors))
        # A second round finds those that are made from the first round's.
        for slot in named * 2:
            if not any(
                slot.name in entry.targets for entry in plan.entries if entry.source == "guess"
            ):
                phases = [
                    Phase.TEXT,
                    Phase.DERIVED,
                    *([Phase.LATE] if stages and slot not in staged else []),
                ]
                runs = {
                    phase: trial.columns(
                        plan, max(phase, Phase.MEND) if phase > Phase.TEXT else phase
                    )
                    for phase in phases
                }
                entry = derived.find_formula(slot, runs, names.predictors, spare)
                plan = plan.plus(entry) if entry else plan
        made = {name for entry in plan.entries if entry.source == "guess" for name in entry.targets}
        unresolved = [slot for slot in unresolved if slot.name not in made]
    return replace(
        plan, inputs=tuple(map(column, inputs)), unresolved=tuple(map(column, unresolved))
    ).pruned()
