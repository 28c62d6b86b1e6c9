"""Guessing what a model was given for missing values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...data.originals import PANDAS_MISSING
from . import evidence
from .codes import with_codes
from .formula import literal, quote
from .names import Names
from .plan import Entry, Phase
from .refinements import CLEAR, total_distance
from .trial import Outcome

_MAX_TRIED = 30
_MARKS = (-1, -9, -99, -999, -9999, -99999, -999999)
_WORDS = ("Unknown", "unknown", "Missing", "missing", "nan", "None", "none", "NA", "Other")


def with_words_for_gaps(outcome: Outcome, names: Names) -> Outcome:
    """For text that a model takes as it is: a word that it knows and the table lacks, for the gaps.

    Its owner's pandas also read “None” and “NA” as gaps. A model that does not list its levels
    still shows that it knows a word, by predicting otherwise than for a made-up one.
    """
    made = {name for entry in outcome.plan.entries for name in entry.targets}
    for name in [n for n in outcome.plan.inputs if n in names.texts and n not in made][:_MAX_TRIED]:
        levels, column = names.levels(name), quote(name)
        gaps = [f"{column} == {literal(level)}" for level in levels if level in PANDAS_MISSING]
        gaps += [f"missing({column})"] * names.table[name].hasnans
        if not gaps:
            continue
        formula = f"{{}} if {' or '.join(gaps)} else {column}"
        made_up = _with_word(outcome, name, formula, "no such level")
        if made_up.error or _tells_apart(outcome, made_up):
            continue
        others = (_with_word(outcome, name, formula, word) for word in _WORDS if word not in levels)
        outcome = next((other for other in others if _tells_apart(other, made_up)), outcome)
    return outcome


def _with_word(outcome: Outcome, name: str, formula: str, word: str) -> Outcome:
    title, why = f"Call a missing “{name}” “{word}”", "The model knows that level. No row has it."
    entry = Entry(Phase.FILL, (name,), formula.replace("{}", literal(word), 1), title, "guess", why)
    return outcome.trial.outcome(outcome.plan.plus(entry))


def _tells_apart(one: Outcome, other: Outcome) -> bool:
    same_rows = not one.error and (one.rows == other.rows).all()
    return bool(same_rows and not np.allclose(one.outputs, other.outputs, equal_nan=True))


def with_fills(outcome: Outcome, names: Names, wanted: bool, is_file: bool) -> Outcome:
    """A fill where the evidence shows one, or where it is `wanted` for most rows to be usable.

    Rows that lack a level are otherwise left out, since no one knows how they were given. A model
    from a file that never saw a missing value is asked about, though it would give a prediction.
    """
    plan, model = outcome.plan, outcome.trial.model
    filled = {entry.targets[0] for entry in plan.entries if entry.phase == Phase.FILL}
    by_level = {
        n for e in plan.entries if e.phase == Phase.TEXT and "==" in e.formula for n in e.line.reads
    }
    handled = {
        n
        for e in plan.entries
        if e.formula.startswith(("missing(", "transform(")) or "None:" in e.formula
        for n in e.line.reads
    }
    handled |= {
        name for j, name in enumerate(plan.inputs) if j not in model.seen or model.seen[j].imputed
    }
    handled -= {
        e.targets[0] for e in plan.entries if e.phase == Phase.CODES and "None:" not in e.formula
    }
    read = {*plan.inputs, *(name for entry in plan.entries for name in entry.line.reads)}
    lacking = [
        n
        for n in names.predictors
        if n in read and n not in filled | handled and names.table[n].hasnans
    ]
    for name in lacking[:_MAX_TRIED]:
        outcome = _with_fill(outcome, name, names, wanted or bool(plan.entries), is_file)
    for name in (name for name in lacking if name in by_level):
        if not any(e.phase == Phase.FILL and name in e.targets for e in outcome.plan.entries):
            why = "Nothing shows what the model was given for them."
            title = "Leave out the rows that lack a level"
            entry = Entry(Phase.FILL, (name,), f"required({quote(name)})", title, evidence=why)
            outcome = outcome.trial.outcome(outcome.plan.plus(entry))
    return outcome


def _marks_split_on(name: str, outcome: Outcome) -> list[int]:
    """Any number such as −999 that a split far below the column's values sets apart."""
    for comparison in outcome.comparisons:
        if (
            comparison.column == name
            and comparison.seen.splits
            and comparison.seen.span
            and len(comparison.given.values)
        ):
            seen, split, low = (
                comparison.seen,
                comparison.seen.span[0],
                comparison.given.distinct[0],
            )
            # LightGBM splits at 0 to set missing values apart, but it shows its lowest value.
            marks = [m for m in _MARKS if m < low and (seen.low is None or m >= seen.low)]
            return [mark for mark in marks if 0.3 < (low - split) / (low - mark) < 0.7][:1]
    return []


def _fills(name: str, outcome: Outcome, names: Names) -> Iterator[Entry]:
    column = names.table[name]
    if not column.count():
        return

    def fill(value: object, what: str) -> Entry:
        formula = f"fill({quote(name)}, {literal(value)})"
        return Entry(Phase.FILL, (name,), formula, f"Fill “{name}” with {what}", "guess")

    codes = next(
        (e for e in outcome.plan.entries if e.phase == Phase.CODES and name in e.targets), None
    )
    if column.dtype.kind in "iuf":
        yield fill(column.median(), "its median")
        yield fill(column.mean(), "its mean")
    yield fill(column.mode().iloc[0], "its most frequent value")
    if column.dtype.kind in "iuf":
        yield fill(0, "0")
        for mark in _marks_split_on(name, outcome):
            yield fill(mark, str(mark))
    if codes and codes.codes:
        known = dict(codes.codes)
        yield with_codes(
            codes,
            known | {None: max(known.values()) + 1},
            f"Give a missing “{name}” the last code",
            "",
        )
        yield with_codes(
            codes,
            {None: min(known.values())} | {k: v + 1 for k, v in known.items()},
            f"Give a missing “{name}” the first code",
            "",
        )
    elif not codes and name in names.texts:
        yield Entry(
            Phase.FILL,
            (name,),
            quote(name),
            f"Give a missing “{name}” none of its dummies",
            "guess",
        )


def _with_fill(
    outcome: Outcome, name: str, names: Names, is_prepared: bool, is_file: bool
) -> Outcome:
    trial = outcome.trial
    gaps = trial.table[name].isna().to_numpy()[trial.predicted]
    scored = not outcome.error and bool(outcome.rows[gaps].any()) and name not in names.texts
    if not (scored or is_prepared or outcome.error):
        return outcome
    others: dict[str, tuple[Entry, Outcome]] = {}
    for entry in _fills(name, outcome, names):
        others.setdefault(entry.formula, (entry, trial.outcome(outcome.plan.plus(entry))))
    pairs = list(others.values())
    if not pairs:
        return outcome
    (entry, best), why = min(pairs, key=lambda pair: total_distance(pair[1])), ""
    rivals = [total_distance(other) for _, other in pairs if other is not best]
    ours = [c for c in best.comparisons if c.seen.mean is not None and name in c.column]
    moments = bool(ours) and all((c.distance or 0) < evidence.CLOSE for c in ours)
    remembers = any(seen.splits or seen.values for seen in trial.model.seen.values())
    if moments and total_distance(best) + 0.02 < min(
        [total_distance(outcome) + 0.04 * (name in names.texts), *rivals]
    ):
        why = "That gives the mean and the spread that were fitted on."
    elif best.skill is not None:
        entry, best = max(pairs, key=lambda pair: pair[1].gain_over(pairs[0][1])[0])
        rest = [outcome] if scored else [other for _, other in pairs if other is not best]
        if rest and all(
            best.gain_over(other)[1] > (2 if remembers and not scored else CLEAR + 0.5)
            for other in rest
        ):
            why = "The model fits the target best with that."
    if marks := _marks_split_on(name, outcome):
        entry, why = (
            others[f"fill({quote(name)}, {marks[0]})"][0],
            "The model splits between that and the real values.",
        )
    if (
        not why
        and scored
        and is_file
        and any(c.column == name and c.seen.complete for c in outcome.comparisons)
    ):
        entry = entry if best.gain_over(pairs[0][1])[1] > 1 else pairs[0][0]
        why = "The model never saw it missing, so those rows were filled or dropped."
    if not why and not scored and (gaps.mean() > 0.4 or (outcome.error and not best.error)):
        why = "Too many rows lack it to be left out. Nothing shows which value was used."
    return trial.outcome(outcome.plan.plus(replace(entry, evidence=why))) if why else outcome
