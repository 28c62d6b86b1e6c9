"""A preparation while it is being worked out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import cached_property
from itertools import groupby
from typing import Any

from ..facts import Seen
from .formula import Line, literal, parse, quote
from .steps import Preparation, Source, Step

_MAX_BLANKS = 20


class Phase(IntEnum):
    """The order in which people prepare a table."""

    READ = auto()
    FILL = auto()
    TEXT = auto()
    CODES = auto()
    DERIVED = auto()
    MEND = auto()
    PARTS = auto()
    SCALING = auto()
    LATE = auto()
    INPUTS = auto()
    OUTPUT = auto()


@dataclass(frozen=True)
class Entry:
    """One line. Neighbours with the same title, source and evidence make one step."""

    phase: Phase
    #: Empty for a statement.
    targets: tuple[str, ...]
    formula: str
    title: str
    source: Source = "files"
    evidence: str = ""
    #: Other formulas that are worth a trial.
    alternatives: tuple[str, ...] = ()
    #: The labels of the saved parts that it uses, and what they show of the columns they take.
    parts: tuple[str, ...] = ()
    checks: Mapping[str, Seen] = field(default_factory=dict)
    #: The codes of a column's levels, where those are a guess.
    codes: Mapping[str | None, float] | None = None

    @cached_property
    def text(self) -> str:
        targets = ", ".join(map(quote, self.targets))
        return f"{targets} = {self.formula}" if targets else self.formula

    @cached_property
    def line(self) -> Line:
        return parse(self.text)[0]


@dataclass(frozen=True)
class Plan:
    entries: tuple[Entry, ...] = ()
    #: The column for each of the model's inputs.
    inputs: tuple[str, ...] = ()
    #: The inputs, or the columns before them, for which no source was found.
    unresolved: tuple[str, ...] = ()
    #: Where the model's inputs have no names: how their columns were chosen.
    choice: tuple[Source, str] | None = None
    #: Whether other columns would fit such a model just as well.
    is_arbitrary: bool = False
    #: The parts that are used in no entry, such as a list of the inputs' names.
    parts: tuple[str, ...] = ()

    def plus(self, *entries: Entry) -> "Plan":
        """Each takes the place of any that makes the same columns in the same phase."""
        kept = list(self.entries)
        places: dict[Any, int] = {
            (e.phase, e.targets): j for j, e in enumerate(kept) if e.phase != Phase.PARTS
        }
        for entry in entries:
            place = places.get((entry.phase, entry.targets)) if entry.targets else None
            kept[slice(len(kept), None) if place is None else slice(place, place + 1)] = [entry]
        return replace(self, entries=tuple(sorted(kept, key=lambda entry: entry.phase)))

    def without(self, phase: Phase) -> "Plan":
        return replace(self, entries=tuple(e for e in self.entries if e.phase != phase))

    def pruned(self) -> "Plan":
        """Less the entries that lead to no input."""
        needed, kept = set(self.inputs), []
        for entry in reversed(self.entries):
            if not entry.targets or needed.intersection(entry.targets):
                needed.update(entry.line.reads)
                kept.append(entry)
        return replace(self, entries=tuple(reversed(kept)))

    @property
    def used_parts(self) -> set[str]:
        return {*self.parts, *(label for entry in self.entries for label in entry.parts)}

    @property
    def guesses(self) -> int:
        chosen = self.choice is not None and self.choice[0] == "guess"
        return chosen + len({entry.title for entry in self.entries if entry.source == "guess"})

    def preparation(self, left_out: Iterable[str] = ()) -> Preparation:
        source, evidence = self.choice or ("files", "")
        names = ", ".join(map(quote, self.inputs))
        title = "Give the model these columns, in this order"
        blanks = [
            Entry(Phase.DERIVED, (), f"# {quote(name)} = ", f"Say how “{name}” is made", "user")
            for name in self.unresolved[:_MAX_BLANKS]
            if not name.startswith("input ")
        ]
        entries = self.plus(
            *blanks, Entry(Phase.INPUTS, (), f"inputs({names})", title, source, evidence)
        ).entries
        steps = [
            Step(
                title=title, source=source, evidence=evidence, text="\n".join(e.text for e in group)
            )
            for (title, source, evidence), group in groupby(
                entries, lambda e: (e.title, e.source, e.evidence)
            )
        ]
        return Preparation(steps=tuple(steps), left_out=tuple(left_out))


def codes_formula(column: str, codes: Mapping[Any, Any]) -> str:
    pairs = ", ".join(f"{literal(level)}: {literal(code)}" for level, code in codes.items())
    return f"codes({quote(column)}, {{{pairs}}})"
