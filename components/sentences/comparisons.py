"""Sentences that set profiles against each other: groups, two variables, and kinds of profile."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...explain.formatting import NOISE
from ...explain.results import (
    Associations,
    Evidence,
    PartialDependence,
    Profile,
    ShapleyGroups,
    ShapleyValues,
    Surface,
)
from ..formatting import units
from ..formatting.labelled_result import LabelledResult
from ..formatting.phrases import among, joined, rounded, value_with_unit, with_unit
from .profiles import beyond_noise, on_one_grid, only_value

#: Profiles disagree if they part by this share of their height, over the bulk of the rows.
DISAGREEMENT = 0.2


def groups(
    series: Sequence[LabelledResult[PartialDependence]],
    evidence: Sequence[LabelledResult[Evidence]] = (),
) -> str:
    """The groups in which the variable matters most and least, by model if they differ.

    Clusters come without `evidence`, since they are made to differ.
    """
    first = series[0].result
    if alone := only_value(first):
        return _nothing_to_compare(first, alone)
    unproven = {test.model for test in evidence} - beyond_noise(evidence)
    where = "in cluster" if first.grouped_by == "Cluster" else f"where {first.grouped_by} is"
    groups_by_answer: dict[tuple[str, ...], list[tuple[str, float, float]]] = {}
    for labelled in series:
        swings = np.array([np.ptp(part.table["y"]) for part in labelled.result.parts])
        alike = np.ptp(swings) <= 0.05 * swings.max() + NOISE * abs(first.baseline)
        widest, narrowest = (
            labelled.result.groups[i][0] for i in (swings.argmax(), swings.argmin())
        )
        ends: tuple[str, ...] = () if labelled.model in unproven else (widest, narrowest)
        groups_by_answer.setdefault(("",) if alike else ends, []).append(
            (labelled.model, swings.max(), swings.min())
        )
    clauses: list[str] = []
    for ends, camp in groups_by_answer.items():
        models, highs, lows = zip(*camp, strict=True)
        high, low = units.sizes(first.outcome, highs), units.sizes(first.outcome, lows, False)
        if len(ends) == 2:
            words = f"matters most {where} {ends[0]} ({high}) and least {where} {ends[1]} ({low})"
        elif ends:
            words = f"matters alike in all ({high})"
        else:
            span = units.sizes(first.outcome, highs + lows)
            words = f"matters alike in all, to within chance ({span})"
        subject = "it" if clauses else first.variable.label
        lead = (
            f"in {joined(models)}, "
            if len(groups_by_answer) > 1
            else "in each model, " * (len(camp) > 1)
        )
        clauses.append(f"{lead}{subject} {words}")
    said = "; ".join(clauses)
    return among(first, said) if len(series) > 1 or first.cohort else f"{said}."


def _nothing_to_compare(profile: Profile, reason: str) -> str:
    return among(profile, f"there are no curves to compare, as {reason}")


def surface(series: Sequence[LabelledResult[Surface]]) -> str:
    first = series[0].result
    alike = [
        labelled for labelled in series if labelled.result.heights.shape == first.heights.shape
    ]
    heights = np.array([labelled.result.heights for labelled in alike])
    mean = heights.mean(axis=0)
    if np.ptp(mean) <= NOISE * np.abs(mean).max():
        one, other = (variable.label for variable in first.variables)
        return among(first, f"neither {one} nor {other} moves the average")

    def corner(cell: Any) -> str:
        where = np.unravel_index(cell, mean.shape)
        values = (
            f"{v.label} is {value_with_unit(v, rounded(v, grid[i]))}"
            for v, grid, i in zip(first.variables, first.grids, where, strict=True)
        )
        return f"where {joined(values)} ({units.levels(first.outcome, heights[:, *where])})"

    lead = "the" if len(alike) == 1 else "taking the models together, the"
    return among(
        first,
        f"{lead} {first.outcome.name} is highest {corner(mean.argmax())} and lowest "
        f"{corner(mean.argmin())}",
    )


def overlay(
    kinds: Mapping[str, Sequence[LabelledResult[Profile]]],
    related: Sequence[LabelledResult[Associations]],
    evidence: Sequence[LabelledResult[Evidence]],
) -> str:
    """Whether the kinds of profile agree and, if not, which variables are behind it."""
    first = next(iter(kinds.values()))[0].result
    label = first.variable.label
    if alone := only_value(first):
        return _nothing_to_compare(first, alone)
    gaps, scores, proven = [], dict[str, float](), beyond_noise(evidence)
    for ties, *profiles in zip(related, *kinds.values(), strict=True):
        if gap := _gap([labelled.result for labelled in profiles]):
            gaps.append((ties.model, gap))
            for name, score in zip(ties.result.labels, ties.result.table["score"], strict=True):
                scores[name] = scores.get(name, 0) + score
    if not gaps:
        return (
            "Where most rows lie the three agree, so no related variable distorts the effect of "
            f"{label}."
        )
    if not any(model in proven for model, _ in gaps):
        size = units.sizes(first.outcome, [max(gap for _, gap in gaps)])
        rows = first.cohort or "these rows"
        return f"They differ by up to {size}, which chance alone could do with {rows}."
    where = f" in {joined(model for model, _ in gaps)}" if len(gaps) < len(related) else ""
    lead = (
        f"They differ by up to {units.sizes(first.outcome, [max(gap for _, gap in gaps)])}{where}"
    )
    if not scores:
        return f"{lead}, though no one variable clearly goes with {label}."
    names = [
        n
        for n in sorted(scores, key=lambda n: -scores[n])[:3]
        if scores[n] >= 0.25 * max(scores.values())
    ]
    rows = f"among {first.cohort}" if first.cohort else "in the data"
    return f"{lead}, because {label} goes with {joined(names)} {rows}; ALE shows its own effect."


def _gap(profiles: Sequence[Profile]) -> float:
    """The largest gap between the profiles at the rows' own values, or 0 if it is negligible."""
    first = profiles[0]
    grid, curves = on_one_grid(profiles)
    if first.variable.has_levels:
        places = np.searchsorted(grid, first.data).clip(max=len(grid) - 1)
        heights = curves[
            :, places[(grid[places] == first.data) | np.isnan(grid[places] + first.data)]
        ]
    else:
        bulk = first.weights.quantiles(first.data, np.linspace(0.05, 0.95, 46))
        heights = np.array([np.interp(bulk, grid, curve) for curve in curves])
    # Only shapes are compared: ALE's height is a convention.
    gap = float(np.ptp(heights - heights.mean(axis=1, keepdims=True), axis=0).max())
    floor = 0.01 if first.outcome.scale == "probability" else NOISE * np.abs(curves).max()
    return gap if gap > max(DISAGREEMENT * np.ptp(heights, axis=1).max(), floor) else 0


def dependence(series: Sequence[LabelledResult[ShapleyValues | ShapleyGroups]], name: str) -> str:
    """The contributions at the variable's low and high values, or at its extreme levels."""
    first = series[0].result
    variable, means = first.column(name)[0], dict[str, list[float]]()
    for labelled in series:
        for words, mean in _mean_contributions(labelled.result, first, name).items():
            means.setdefault(words, []).append(mean)
    sizes = (np.abs(labelled.result.column(name)[2]).max(initial=0) for labelled in series)
    if max(sizes) <= NOISE * abs(first.baseline):
        return f"{variable.label} adds nothing to any of these predictions."
    if not means:
        return f"Too few rows have a value of {variable.label} to say what it adds."
    bottom, *_, top = sorted([*means] * 2, key=lambda words: np.mean(means[words]))
    ends = (
        f"{units.change(first.outcome, means[w])} where it is {w}"
        for w in dict.fromkeys([top, bottom])
    )
    rows = f" among {first.cohort}" if first.cohort else ""
    return f"On average{rows}, {variable.label} {joined(ends)}."


def _mean_contributions(
    result: ShapleyValues | ShapleyGroups, first: ShapleyValues | ShapleyGroups, name: str
) -> dict[str, float]:
    """By the words for each level, or for the lowest and highest tenth of the first result."""
    variable, codes, values = result.column(name)
    if isinstance(result, ShapleyGroups):
        groups = result.groups(name)[~np.isnan(codes)]
        means = [
            (with_unit(variable, words), result.weights[part.index].mean(part["contribution"]))
            for words, part in groups.groupby("values", sort=False)
        ]
        return dict(means if variable.has_levels else means[:1] + means[-1:])
    assert isinstance(first, ShapleyValues)
    known = first.column(name)[1]
    if variable.has_levels:
        parts = {variable.text(code): codes == code for code in np.unique(known[~np.isnan(known)])}
    else:
        finite = np.isfinite(known).any()
        low, high = first.weights.quantiles(known, [0.1, 0.9], "inverted_cdf") if finite else (0, 0)
        parts = {
            f"up to {value_with_unit(variable, low)}": codes <= low,
            f"{value_with_unit(variable, high)} or above": codes >= high,
        }
        if len(np.unique(known[np.isfinite(known)])) == 1:
            parts = {value_with_unit(variable, low): codes == low}
    return {
        words: result.weights[inside].mean(values[inside])
        for words, inside in parts.items()
        if inside.any() and result.weights[inside].total
    }
