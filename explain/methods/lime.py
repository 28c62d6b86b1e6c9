"""LIME (Ribeiro, Singh and Guestrin 2016) on conditions in the original columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import Observation
from ..arrays import Bools, Floats
from ..data.weights import Weights
from ..engine.curves import all_ice_curves, ice_curves
from ..errors import require_count, require_positive
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Lime, Noise, common_fields
from .ceteris_paribus import ceteris_paribus
from .helpers.conditions import Condition, among_levels, on_curve
from .helpers.grids import quantile_grid
from .helpers.noise import margin
from .helpers.ranking import descending

MAX_CONDITIONS = 30
OTHER_ROWS = 40


@with_progress_bar
def lime(
    ex: Explainer,
    obs: Observation,
    *,
    width: float = 0.75,
    terms: int = 6,
    samples: int = 4000,
    variable: str | None = None,
    grid: Iterable[Any] | None = None,
    values: Sequence[Floats] | None = None,
    seed: int = 0,
) -> Lime:
    """A sparse linear fit to the model around one observation, in conditions such as "age ≤ 26".

    Each variable that the model uses gets one condition that the observation meets. A
    sample breaks each with chance ½, by taking that value from a row that fails it, and has the
    weight exp(−share broken / `width`²). A condition's weight is what meeting it adds. At most
    `terms` are kept. `variable` adds that variable's ICE curve with the step that stands for it,
    on `grid` if one is given. `values` are, for each variable, the codes that a condition may be
    cut at or name, in place of the data's.
    """
    require_positive("width", width)
    require_count("terms", terms)
    require_count("seed", seed, minimum=0)
    require_count("samples", samples, minimum=100, maximum=100_000)
    x, rng = ex.encode(obs), np.random.default_rng(seed)
    conditions = _conditions(ex, x, values, seed)
    met = rng.random((samples, len(conditions))) < 0.5
    # The observation itself and its nearest variations anchor even a very narrow fit.
    met[: len(conditions) + 1] = ~np.eye(len(conditions) + 1, len(conditions), -1, dtype=bool)
    drawn = np.tile(x[list(conditions)], (samples, 1))
    for place, (column, condition) in enumerate(conditions.items()):
        data = ex.reference.codes[:, column]
        failing, breaking = ~condition.holds(data), ~met[:, place]
        drawn[breaking, place] = data[failing][
            ex.reference.weights[failing].draw(rng, breaking.sum())
        ]

    def build(positions: np.ndarray) -> Floats:
        rows = np.tile(x, (len(positions), 1))
        rows[:, list(conditions)] = drawn[positions]
        return rows

    y = ex.engine.cached_output(
        ("lime", x.tobytes(), tuple(conditions), hash(drawn.tobytes()), samples),
        ex.output,
        samples,
        lambda outputs: ex.engine.predict_built(samples, build, outputs),
    )
    broken = (~met).sum(axis=1) / max(len(conditions), 1)
    nearness = np.exp(-np.minimum(broken / width**2, 50))
    kept, fit, fidelity = sparse_fit(met, y, nearness, terms)
    order = descending(np.abs(fit[1:]))
    chosen = [list(conditions.values())[kept[i]] for i in order]
    table = {
        "variable": [condition.variable.name for condition in chosen],
        "condition": [condition.text for condition in chosen],
        "weight": fit[1:][order],
    }
    result = Lime(
        **common_fields(ex, x, exact=False),
        table=pd.DataFrame(table),
        prediction=ex.predict_row(x),
        fidelity=fidelity,
        intercept=float(fit[0]),
        samples=samples,
        noise=_noise(met[:, kept][:, order], y, nearness, np.append(fit[0], fit[1:][order])),
    )
    if variable is None:
        return result
    return _with_step(ex, obs, result, variable, grid, conditions.get(ex.position(variable)))


def _conditions(
    ex: Explainer, x: Floats, values: Sequence[Floats] | None, seed: int
) -> dict[int, Condition]:
    """By column, for the variables with the liveliest ICE curves."""
    rows, weights, grids = ex.reference.codes, ex.reference.weights, []
    for j, (variable, observed, data) in enumerate(zip(ex.variables, x, rows.T, strict=True)):
        points = data if variable.has_levels else quantile_grid(data, weights)
        if not variable.has_levels and (variable.whole or values is not None):
            stops = np.unique(data[np.isfinite(data)]) if values is None else values[j]
            below = np.searchsorted(stops, points, "right") - 1
            points = stops[below[below >= 0]]
        grids.append(np.unique([*points, observed, *data[np.isnan(data)][:1]]))
    curves = all_ice_curves(ex.engine, x, grids, ex.output)
    heights = np.array([np.ptp(curve) for curve in curves])
    noise = 1e-9 * max(np.abs(curve).max() for curve in curves)
    # A variable that does nothing alone may still act with others, as other rows' curves show.
    others = ex.reference.sample(OTHER_ROWS, seed).codes
    for j in np.flatnonzero(heights <= noise)[: 2 * MAX_CONDITIONS].tolist():
        if (heights > noise).sum() < MAX_CONDITIONS:
            theirs = ice_curves(ex.engine, others, j, grids[j], ex.output)
            curves[j] = theirs[np.ptp(theirs, axis=1).argmax()]
            heights[j] = np.ptp(curves[j])
    conditions = {}
    for j in np.sort(descending(heights)[:MAX_CONDITIONS]).tolist():
        variable = ex.variables[j]
        if variable.has_levels:
            condition = among_levels(
                variable, x[j], rows[:, j], ex.engine.predictions[:, ex.output], weights
            )
            if values is not None:
                condition = replace(condition, named=frozenset({*values[j].tolist(), x[j], -1}))
        else:
            condition = on_curve(variable, x[j], grids[j], curves[j])
        if heights[j] > noise and not condition.holds(rows[:, j]).all():
            conditions[j] = condition
    return conditions


def sparse_fit(
    met: Bools | Floats, y: Floats, weights: Floats, terms: int
) -> tuple[list[int], Floats, float]:
    """Forward selection by weighted least squares: columns, coefficients (intercept first), R²."""
    roots = np.sqrt(weights)

    def fit(columns: list[int]) -> tuple[float, Floats]:
        design = np.column_stack([np.ones(len(y)), met[:, columns].astype(float)]) * roots[:, None]
        coefficients = np.linalg.lstsq(design, y * roots, rcond=None)[0]
        return float(np.sum((y * roots - design @ coefficients) ** 2)), coefficients

    kept: list[int] = []
    total, coefficients = fit(kept)
    left, effective = total, weights.sum() ** 2 / (weights**2).sum()
    while len(kept) < min(terms, met.shape[1]):
        tries = {j: fit([*kept, j]) for j in range(met.shape[1]) if j not in kept}
        best = min(tries, key=lambda j: tries[j][0])
        # A term stays if it is three standard errors from nothing, or more among many.
        least = max(3, margin(1, met.shape[1])) ** 2 * tries[best][0] / max(effective, 30)
        if left - tries[best][0] <= max(least, 1e-12 * total):
            break
        kept.append(best)
        left, coefficients = tries[best]
    return kept, coefficients, 1 - left / total if np.ptp(y) and total else 1.0


def _noise(met: Bools, y: Floats, weights: Floats, fit: Floats) -> Noise:
    """By each sample's pull on the coefficients, which needs no equal variances."""
    design, roots = np.column_stack([np.ones(len(y)), met]), np.sqrt(weights)
    pulls = np.linalg.pinv(design * roots[:, None]) * roots * (y - design @ fit)
    effective = weights.sum() ** 2 / (weights**2).sum()
    return Noise.of(np.abs(fit[1:]), pulls[1:].T * np.sign(fit[1:]), effective - 1)


def _with_step(
    ex: Explainer,
    obs: Observation,
    result: Lime,
    variable: str,
    grid: Iterable[Any] | None,
    condition: Condition | None,
) -> Lime:
    """The step's two heights are the ICE curve's means over the rows inside and outside."""
    profile, column = ceteris_paribus(ex, obs, variable, grid), ex.position(variable)
    if condition is None:
        return replace(result, profile=profile, step=np.full(len(profile.grid), result.prediction))
    data = np.append(profile.data, profile.observed.code)
    heights = ice_curves(ex.engine, ex.encode(obs)[None], column, data, ex.output)[0]
    inside = condition.holds(data)
    # The observation counts as one more row, so that its side is never empty.
    weights = Weights(np.append(profile.weights.counts, 1))
    means = (weights[side].mean(heights[side]) for side in (inside, ~inside))
    step = np.where(condition.holds(profile.grid), *means)
    return replace(result, profile=profile, step=step, step_condition=condition.text)
