"""Guessing the formula of an input that is no column of the table."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import InputError
from . import evidence
from .evidence import Numbers
from .formula import literal, parse, quote
from .functions import Evaluation
from .names import Slot, is_text, loosely
from .plan import Entry, Phase

_MAX_COLUMNS = 24
_YEARS = range(2027, 2009, -1)
_DATE_PARTS = {
    "weekday": ("dayofweek", "weekday", "dow"),
    "year": ("year", "yr"),
    "quarter": ("quarter",),
    "month": ("month",),
    "day": ("day", "date"),
    "hour": ("hour", "hr"),
    "minute": ("min",),
}
#: The words by which a name asks for each way to join two columns, and the formulas for it.
_JOINS = {
    "ratio per to rate avg average density": ("{a} / {b}", "{a} / ({b} + 1)", "{a} / max({b}, 1)"),
    "x times interaction product mul": ("{a} * {b}", "{a} * ({b} + 1)"),
    "total sum size plus": ("{a} + {b}", "{a} + {b} + 1"),
    "diff difference minus gap delta net": ("{a} - {b}", "abs({a} - {b})"),
}


@dataclass(frozen=True)
class Candidate:
    formula: str
    phase: Phase
    #: How well the name speaks for it: from 0 to 1, where 1 leaves little doubt.
    named: float


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"^\w+?__", "", name))
    return [word for word in re.findall(r"[^\W_]+", spaced.casefold()) if word != "of"]


def relation(name: str, column: str) -> float:
    """The share of a column's words that a name has, whole or shortened."""
    ours, theirs = words(name), words(column)

    def is_there(word: str) -> bool:
        return any(
            word == w or (min(len(w), len(word)) > 2 and (w.startswith(word) or word.startswith(w)))
            for w in ours
        )

    within = len(loosely(column)) > 2 and loosely(column) in loosely(name)
    return max(sum(map(is_there, theirs)) / (len(theirs) or 1), 0.9 * within)


def find_formula(
    slot: Slot, runs: dict[Phase, Evaluation], columns: Sequence[str], unused: Sequence[str]
) -> Entry | None:
    """`runs` has the columns at the start of each phase in which the formula may stand."""
    assert slot.name is not None
    ranked = []
    for candidate in _candidates(slot, runs, columns, unused):
        run = runs[candidate.phase]
        if candidate.named < 0.7 and slot.levels is None and not evidence.interval(slot.seen):
            continue
        with suppress(InputError):
            [line] = parse(f"x = {candidate.formula}")
            [values] = line.evaluate(run)
            if (cost := _cost(slot, run, values, candidate)) is not None:
                ranked.append(
                    (cost + 0.0002 * len(re.findall(r"[-+*/(]", candidate.formula)), candidate)
                )
    if not ranked:
        return None
    ranked.sort(key=lambda pair: pair[0])
    cost, best = ranked[0]
    rivals = [
        c.formula for other, c in ranked[1:20] if other < cost + 0.03 and c.phase == best.phase
    ]
    shows = evidence.interval(slot.seen) is not None
    why = "The name suggests it" + (
        ", and its values are like those that were fitted on." if shows else "."
    )
    why = why if best.named else "Its values are like those that were fitted on."
    return Entry(
        best.phase,
        (slot.name,),
        best.formula,
        f"Work out “{slot.name}”",
        "guess",
        why,
        tuple(rivals),
    )


def _cost(slot: Slot, run: Evaluation, values: object, candidate: Candidate) -> float | None:
    """Lower is likelier. None if the evidence and the name together do not bear it out."""
    column, seen = run.series(values), slot.seen
    if slot.levels is not None:
        known = set(map(loosely, map(str, slot.levels)))
        share = np.mean(
            [loosely(str(v)) in known for v in column.dropna().unique()[:200]] or [False]
        )
        return 1 - share - 0.1 * candidate.named if share > 0.8 and candidate.named else None
    if is_text(column) or column.dtype.kind == "M":
        return None
    given = Numbers.of(run.numbers(values)[~run.refused])
    if len(given.values) < 0.5 * (~run.refused).sum() or len(given.distinct) < 2:
        return None
    if seen is None or evidence.interval(seen) is None:
        return -candidate.named if candidate.named >= 0.7 else None
    points = seen.splits or seen.values
    if (
        points
        and candidate.named < 0.7
        and not given.values.min() <= np.median(points) <= given.values.max()
    ):
        return None
    apart = evidence.distance(seen, given) or 0
    if candidate.named >= 0.7:
        # The model may have been given it scaled, by a scaler that was not saved.
        scaled = [
            evidence.distance(seen, given.scaled(m), False) or 0 for m in ("standard", "range")
        ]
        apart = min(apart, 0.3 + min(scaled)) if points else apart
        return apart - 0.3 * candidate.named if apart < evidence.FAR + 0.2 * bool(points) else None
    telling = not points or (
        len(points) > 7 and (candidate.named >= 0.5 or np.mean(np.array(points) % 0.5 > 0) > 0.5)
    )
    limit = evidence.CLOSE if points else 0.03 + 0.12 * candidate.named
    return apart - 0.02 * candidate.named if telling and apart < limit else None


def _candidates(
    slot: Slot, runs: dict[Phase, Evaluation], columns: Sequence[str], unused: Sequence[str]
) -> Iterator[Candidate]:
    name, raw = slot.name or "", runs[Phase.TEXT]
    related = {column: relation(name, column) for column in columns}
    close = difflib.get_close_matches(loosely(name), list(map(loosely, unused)), 1, 0.75)
    for column in columns:
        values, a = raw.series(raw.columns[column]), quote(column)
        alike = float(
            loosely(column) in close or (column in unused and min(relation(column, name), 1) == 1)
        )
        if column in unused:
            yield Candidate(
                a,
                Phase.TEXT if slot.levels else Phase.DERIVED,
                0.9 * max(alike, 0.5 * related[column]),
            )
        if values.dtype.kind == "M":
            dates = [c for c in columns if raw.series(raw.columns[c]).dtype.kind == "M"]
            yield from _of_date(name, column, max(related[column], 0.5 * (len(dates) == 1)), dates)
        elif is_text(values):
            yield from _of_text(
                name, column, related[column], values.dropna().astype(str).unique()[:300]
            )
    for phase in (Phase.DERIVED, Phase.LATE):
        if run := runs.get(phase):
            numeric = [c for c in run.columns if c not in raw.columns or c in related]
            numeric = [c for c in numeric if run.series(run.columns[c]).dtype.kind in "biuf"]
            # The name of a column that was itself worked out says less.
            scores = {
                c: relation(name, c) * (1 if c in related or phase == Phase.LATE else 0.6)
                for c in numeric
            }
            numeric = sorted(numeric, key=lambda c: -scores[c])[
                : _MAX_COLUMNS if evidence.interval(slot.seen) else 4
            ]
            yield from _of_numbers(slot, {c: scores[c] for c in numeric}, run, phase)


def _asks_for(name: str, starts: Sequence[str]) -> bool:
    return any(word.startswith(tuple(starts)) for word in words(name)) or any(
        len(s) > 6 and s in loosely(name) for s in starts
    )


def _of_date(name: str, column: str, related: float, dates: Sequence[str]) -> Iterator[Candidate]:
    a = quote(column)
    asked = [part for part, starts in _DATE_PARTS.items() if _asks_for(name, starts)]
    for part in _DATE_PARTS:
        yield Candidate(f"{part}({a})", Phase.TEXT, (0.6 + 0.4 * related) * (part in asked[:1]))
    if "weekend" in loosely(name):
        yield Candidate(f"weekday({a}) >= 5", Phase.TEXT, 0.6 + 0.4 * related)
    for other in (other for other in dates if other != column):
        span = 0.6 * _asks_for(name, ("age", "day", "tenure", "duration", "stay"))
        yield Candidate(f"days({a}, {quote(other)})", Phase.TEXT, span)
        yield Candidate(f"year({a}) - year({quote(other)})", Phase.TEXT, span)


def _of_text(name: str, column: str, related: float, texts: Sequence[str]) -> Iterator[Candidate]:
    a, joined = quote(column), "\n".join(texts)
    hours, minutes = (_asks_for(name, _DATE_PARTS[part]) for part in ("hour", "minute"))
    if related and re.search(r"\d\s*h", joined):
        whole = _asks_for(name, ("total",)) or not (hours or minutes)
        forms = {
            f"number({a}, 'h')": hours,
            f"number({a}, 'm')": minutes and not whole,
            f"60 * number({a}, 'h') + number({a}, 'm')": whole and not hours,
            f"60 * number({a}, 'h')": False,
        }
        for formula, asked in forms.items():
            yield Candidate(formula, Phase.TEXT, (0.6 + 0.4 * related) * (1 if asked else 0.75))
    elif related and re.search(r"\d", joined):
        clock = (hours or minutes) and bool(re.search(r"\d:\d\d", joined))
        for place in (1, 2):
            named = 0.6 + 0.4 * related if clock else related
            yield Candidate(
                f"number({a}, {place})",
                Phase.TEXT,
                named if place == 1 + (clock and minutes) else 0.1,
            )
    yield Candidate(f"word({a}, 1)", Phase.TEXT, 0.8 * related or 0.1)
    wanted = [word for word in words(name) if word not in ("is", "has", *words(column))]
    if len("".join(wanted)) > 2 and (
        found := re.search(r"(?i)\b" + r"\W?".join(map(re.escape, wanted)) + r"\b", joined)
    ):
        yield Candidate(f"contains({a}, {literal(found[0])})", Phase.TEXT, 0.7)


def _of_numbers(
    slot: Slot, related: dict[str, float], run: Evaluation, phase: Phase
) -> Iterator[Candidate]:
    name = slot.name or ""
    has_moments = slot.seen is not None and slot.seen.mean is not None
    for column, share in related.items():
        a, values = quote(column), Numbers.of(run.numbers(run.columns[column])).values
        if not len(values):
            continue
        if (share and {"log", "ln", "log1p"} & set(words(name))) or (
            share and loosely(name).endswith("log")
        ):
            yield Candidate(f"log1p({a})", phase, share)
            yield Candidate(f"log({a})", phase, share * (0.99 if values.min() > 0 else 0))
        if share:
            yield Candidate(f"sqrt({a})", phase, share * _asks_for(name, ("sqrt",)))
            yield Candidate(
                f"{a} ** 2",
                phase,
                share
                * (
                    words(name)[-1] in ("sq", "squared", "square", "2") and "2" not in words(column)
                ),
            )
            yield Candidate(
                f"{a} > 0", phase, share * (words(name)[0] in ("has", "is", "had")) * 0.8
            )
            yield Candidate(
                f"missing({a})", Phase.TEXT, share * _asks_for(name, ("missing", "isna", "null"))
            )
        if 1850 < values.min() <= values.max() < 2030 and phase == Phase.DERIVED:
            aged = 0.8 * _asks_for(name, ("age", "year", "yr", "old", "no"))
            yield from (
                Candidate(f"{y} - {a}", phase, aged) for y in _YEARS if y >= values.max() - 1
            )
    if evidence.interval(slot.seen) is None and sorted(related.values())[-2:-1] < [0.5]:
        return
    for first, second in itertools.permutations(related, 2):
        shares = (related[first], related[second])
        for asking, formulas in _JOINS.items():
            if max(shares) > 0 or has_moments:
                asked = any(word in asking.split() for word in words(name))
                # A name that is just the two columns' names is usually their product.
                joined = set(words(name)) <= {*words(first), *words(second)} and min(shares) > 0
                in_order = _place(name, first) <= _place(name, second)
                named = np.mean(shares) * (0.6 + 0.4 * asked) * (0.8 + 0.2 * in_order)
                named = max(named, 0.75 * (joined and "times" in asking))
                named *= 0.97 + 0.03 * np.mean(
                    [w in words(first) + words(second) for w in words(name)]
                )
                for rank, formula in enumerate(formulas):
                    text = formula.format(a=quote(first), b=quote(second))
                    yield Candidate(text, phase, float(named) * (1 - 0.05 * rank))


def _place(name: str, column: str) -> int:
    return min((k for k, word in enumerate(words(name)) if relation(word, column)), default=99)


def find_named_bands(slots: Sequence[Slot], run: Evaluation, columns: Sequence[str]) -> list[Entry]:
    """Dummies that are named after a number and a range of it, such as `age_group_18-25`."""
    numeric = [c for c in columns if run.series(run.columns[c]).dtype.kind in "iuf"]
    bands = {}
    for name in (slot.name or "" for slot in slots):
        found = re.fullmatch(
            r"(.*?\D)(\d+(?:\.\d+)?)\s*(?:(?:-|–|_|to|,)\s*(\d+(?:\.\d+)?)\W*|\+)", name
        )
        column = found and max(numeric, key=partial(relation, found[1]), default=None)
        if found and column and relation(found[1], column) > 0.8:
            bands[name] = (column, found[2], found[3])
    entries = []
    for name, (column, low, high) in bands.items():
        # Where one band starts at the end of another, pandas gives that value to the lower one.
        shared = any(
            c == column and end == start
            for c, _, end in bands.values()
            for _, start, _ in bands.values()
        )
        formula = f"{low} {'<' if shared else '<='} {quote(column)}" + (
            f" <= {high}" if high else ""
        )
        why = "The model's names give their edges."
        entries.append(
            Entry(Phase.TEXT, (name,), formula, f"Cut “{column}” into bands", "guess", why)
        )
    return entries


def find_bands(slots: Sequence[Slot], run: Evaluation, columns: Sequence[str]) -> list[Entry]:
    """Dummies of a number's bands, in rising order, from the shares that a scaler saw of each."""
    entries = []
    flags = [
        s
        for s in slots
        if s.seen
        and s.seen.std
        and 0 < (m := s.seen.mean or 0) < 1
        and np.isclose(s.seen.std**2, m * (1 - m))
    ]
    for column in (c for c in columns if run.series(run.columns[c]).dtype.kind in "iuf"):
        bands = [slot for slot in flags if loosely(slot.name or "").startswith(loosely(column))]
        values = Numbers.of(run.numbers(run.columns[column]))
        if len(bands) < 2 or len(values.distinct) <= len(bands):
            continue
        above = 1 - np.searchsorted(np.sort(values.values), values.distinct, "right") / len(
            values.values
        )
        shares = np.cumsum([slot.seen.mean or 0 for slot in reversed(bands) if slot.seen])[::-1]
        places = np.abs(above - shares[:, None]).argmin(axis=1)
        if np.abs(above[places] - shares).max() < 0.015 and (np.diff(places) > 0).all():
            edges = [literal(edge) for edge in values.distinct[places]]
            why = "These bands hold the shares of rows that the scaler saw."
            for slot, low, high in zip(bands, edges, [*edges[1:], None], strict=True):
                formula = f"{low} < {quote(column)}" + (f" <= {high}" if high else "")
                entries.append(
                    Entry(
                        Phase.TEXT,
                        (slot.name or "",),
                        formula,
                        f"Cut “{column}” into bands",
                        "guess",
                        why,
                    )
                )
    return entries
