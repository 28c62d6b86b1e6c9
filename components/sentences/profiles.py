"""Sentences for profiles of one variable."""

from collections.abc import Sequence

import numpy as np

from ...explain.arrays import Floats
from ...explain.methods.helpers.significance import ALPHA
from ...explain.results import AccumulatedEffects, Evidence, PartialDependence, Profile
from ..formatting import units
from ..formatting.labelled_result import LabelledResult, by_observation
from ..formatting.phrases import counted, joined, rounded, stop, value_with_unit
from . import coverage

#: A curve rises or falls if it goes the other way by less than this share of its height.
WOBBLE = 0.15


def ceteris_paribus(series: Sequence[LabelledResult[Profile]]) -> str:
    subject, groups = f"the {series[0].result.outcome.name}", by_observation(series)
    clauses = [
        f"for {group[0].who}, {'it' if position else subject} {shape(group, len(groups) == 1)}"
        for position, group in enumerate(groups)
    ]
    return units.capital("; ".join(clauses)) + "."


def partial_dependence(series: Sequence[LabelledResult[Profile]]) -> str:
    first = series[0].result
    return f"Averaged over {first.cohort or 'all rows'}, the {first.outcome.name} {shape(series)}."


def local_dependence(
    series: Sequence[LabelledResult[Profile]], evidence: Sequence[LabelledResult[Evidence]]
) -> str:
    first, proven = series[0].result, beyond_noise(evidence)
    lead = f"Taking {first.cohort or 'rows'} as they come, the {first.outcome.name}"
    clear = [labelled for labelled in series if labelled.model in proven]
    unclear = [labelled.model for labelled in series if labelled.model not in proven]
    flat = f"varies with {first.variable.label} no more than chance would make it"
    if only_value(first):
        return f"{lead} {shape(series)}."
    if not clear:
        return f"{lead} {flat}."
    return f"{lead} {shape(clear)}." + (f" In {joined(unclear)} it {flat}." if unclear else "")


def beyond_noise(evidence: Sequence[LabelledResult[Evidence]]) -> set[str]:
    """The models whose test is passed, allowing for there being several."""
    return {test.model for test in evidence if test.result.p_value <= ALPHA / len(evidence)}


def ale(series: Sequence[LabelledResult[Profile]]) -> str:
    first = series[0].result
    rows = f"similar rows among {first.cohort}" if first.cohort else "similar rows"
    return f"Comparing only {rows}, the {first.outcome.name} {shape(series)}."


def shape(group: Sequence[LabelledResult[Profile]], apart: bool = True, again: bool = False) -> str:
    """How the profiles of several models go, as a predicate: "falls from … to … as …".

    Two models that go different ways are described one by one, if `apart` allows the words.
    `again` says that the variable has just been named.
    """
    first = group[0].result
    variable, outcome = first.variable, first.outcome
    grid, curves = on_one_grid([labelled.result for labelled in group])
    height = np.ptp(curves, axis=1).max()
    # The heights of ALE and of centred curves mean nothing by themselves.
    relative = isinstance(first, AccumulatedEffects) or getattr(first, "centred", False)

    def at(point: int, unit: bool = True) -> str:
        return units.levels(outcome, curves[:, point], unit)

    def where(point: int) -> str:
        return value_with_unit(variable, rounded(variable, grid[point]))

    def gap(start: int, end: int) -> str:
        return units.sizes(outcome, curves[:, end] - curves[:, start])

    def one_by_one() -> str:
        second = shape(group[1:], again=True)
        return f"in {group[0].model} {shape(group[:1])}; in {group[1].model} it {second}"

    if alone := only_value(first):
        return f"has no curve, as {alone}" if relative else f"is {at(0)}; {alone}"
    if height <= units.NOISE * np.abs(curves).max():
        if relative:
            return f"does not move with {variable.label}"
        return f"stays at {at(0)} whatever the value of {variable.label}"
    still = np.ptp(curves, axis=1).min() <= units.NOISE * height
    if apart and len(group) == 2 and still:
        return one_by_one()
    for verb, sign in () if variable.has_levels else (("rises", 1), ("falls", -1)):
        rising = sign * curves
        setback = (np.maximum.accumulate(rising, axis=1) - rising).max()
        if (rising[:, -1] >= rising[:, 0]).all() and setback <= WOBBLE * height:
            start, end = stop(outcome, [*curves[:, 0]], False), stop(outcome, [*curves[:, -1]])
            by_gap = relative or still or at(0) == at(-1)
            amount = f"by {gap(0, -1)}" if by_gap else f"from {start} to {end}"
            span = f"{variable.text(rounded(variable, grid[0]))} to {where(-1)}"
            return f"{verb} {amount}" + ("" if again else f" as {variable.label} goes from {span}")
    mean = curves.mean(axis=0)
    top, bottom = int(mean.argmax()), int(mean.argmin())
    shortfall = np.ptp(curves, axis=1) - (curves[:, top] - curves[:, bottom])
    agreed = shortfall.max() <= units.NOISE * height
    if apart and len(group) == 2 and shortfall.max() > WOBBLE * height:
        return one_by_one()
    if np.ptp(mean) < WOBBLE * height or (relative and (curves[:, top] < curves[:, bottom]).any()):
        return f"moves with {variable.label} in ways on which the models disagree"
    peak = f"is highest {'at' if again else f'where {variable.label} is'} {where(top)}"
    if relative or at(top) == at(bottom):
        words = f"{peak} and lowest at {where(bottom)}, {gap(bottom, top)} apart"
    else:
        words = f"{peak} ({at(top, not again)}) and lowest at {where(bottom)} ({at(bottom, False)})"
    return words if agreed else f"{words}, taking the models together"


def only_value(profile: Profile) -> str:
    """Where a profile has one point, a clause that says so. It shows nothing of the model."""
    if len(profile.grid) > 1 or profile.aggregated:
        return ""
    value = value_with_unit(profile.variable, profile.grid[0])
    rows = "in every row" if profile.when_missing is None else "wherever it is known"
    return f"{profile.variable.label} is {value} {rows}"


def on_one_grid(profiles: Sequence[Profile]) -> tuple[Floats, Floats]:
    """The first profile's grid in order, and every profile's heights on it."""
    grid = np.sort(profiles[0].grid)
    curves = []
    for profile in profiles:
        order = np.argsort(profile.grid)
        known = np.nan_to_num(profile.grid[order], nan=profile.variable.high + 1)
        wanted = np.nan_to_num(grid, nan=profile.variable.high + 1)
        curves.append(np.interp(wanted, known, profile.table["y"].to_numpy()[order]))
    return grid, np.array(curves)


def caveats(series: Sequence[LabelledResult[Profile]]) -> str:
    notes = []
    if left_out := series[0].result.levels_left_out:
        rarer = counted(left_out, "other level")
        notes.append(f"The most frequent levels are shown, without {rarer}.")
    first = series[0].result
    if first.curves is not None:
        notes.append(coverage.groups(first, "thin curve"))
    if first.aggregated and isinstance(first, PartialDependence) and first.groups:
        shown = sum(size for _, size in first.groups)
        notes += [f"Groups of under {first.min_rows} rows are left out."] * (
            shown < first.rows_used
        )
    if not all(np.all(getattr(labelled.result, "supported", True)) for labelled in series):
        notes.append("The chart is faded where the data has no such rows.")
    return " ".join(filter(None, notes))
