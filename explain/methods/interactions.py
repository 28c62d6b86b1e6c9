"""Two variables at once: their joint partial dependence, and Friedman's H²."""

from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Floats, sample_of
from ..engine.progress import batches
from ..engine.rows import distinct, row_keys
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..results import Interactions, Surface, about
from .grids import axis
from .ranking import descending, ranking

#: The hybrid rows that one question may take before it falls back on a sample of the rows.
BUDGET = 1_500_000
LEAST_ROWS = 100
MOST_PAIRED = 8


def partial_dependence_2d(
    ex: Explainer, variable: str, other: str, *, points: int = 25, seed: int = 0
) -> Surface:
    """The mean prediction with two variables set to each cell of a grid: x, x2, y."""
    require_count("points", points, least=2, most=200)
    first, second = (axis(ex, name, None, points) for name in (variable, other))
    if first.column == second.column:
        raise InputError(f"Both variables are {first.variable.label}. Choose two different ones.")
    columns, rows = [first.column, second.column], ex.engine.reference
    cells = np.indices((len(first.grid), len(second.grid))).reshape(2, -1)
    grid = np.column_stack([first.grid[cells[0]], second.grid[cells[1]]])
    if _count(np.delete(rows, columns, axis=1)) * len(grid) > BUDGET:
        rows = rows[sample_of(len(rows), max(BUDGET // len(grid), LEAST_ROWS), seed)]
    table = {
        "x": first.values().array[cells[0]],
        "x2": second.values().array[cells[1]],
        "y": ex.engine.mean_curve(rows, columns, grid, ex.output),
    }
    return Surface(
        **about(ex, exact=len(rows) == len(ex.reference), rows_used=len(rows)),
        table=pd.DataFrame(table),
        variables=(first.variable, second.variable),
        grids=(first.grid, second.grid),
        data=(first.data, second.data),
        rows=ex.reference,
    )


def interactions(ex: Explainer, *, seed: int = 0) -> Interactions:
    """Pairs of variables by Friedman and Popescu's (2008) H², from the largest down.

    H² = Σ (PD_jk − PD_j − PD_k)² / Σ PD_jk², with centred partial dependences at the rows' own
    values. It is a share, and can be large for two variables that hardly matter; `strength` is the
    root mean square of the numerator's terms, in the prediction's units.
    """
    rows, width = ex.engine.reference, len(ex.variables)
    if width < 2:
        raise InputError("The model has one variable, and an interaction takes two.")
    paired = min(width, MOST_PAIRED)
    if width > MOST_PAIRED or _cost(rows) > BUDGET:
        size = int((BUDGET / (width + paired * (paired - 1) / 2)) ** 0.5)
        rows = rows[sample_of(len(rows), max(size, LEAST_ROWS), seed)]

    def effects(groups: list[tuple[int, ...]]) -> list[Floats]:
        return [_effect(ex, rows, list(groups[step.start])) for step in batches(len(groups), 1)]

    alone = effects([(j,) for j in range(width)])
    strongest = np.sort(descending(np.std(alone, axis=1))[:paired]).tolist()
    pairs = list(combinations(strongest, 2))
    joint = np.array(effects([*pairs]))
    surplus = np.mean((joint - [alone[j] + alone[k] for j, k in pairs]) ** 2, axis=1)
    noise = (1e-7 * np.abs(ex.engine.predictions[:, ex.output]).max()) ** 2
    surplus[surplus <= noise] = 0
    shares = surplus / np.maximum(np.mean(joint**2, axis=1), noise or 1)
    return Interactions(
        **about(ex, exact=len(rows) == len(ex.reference), rows_used=len(rows)),
        **ranking(ex, pairs, {"h2": shares, "strength": np.sqrt(surplus)}),
        variables_left_out=width - paired,
    )


def _effect(ex: Explainer, rows: Floats, columns: list[int]) -> Floats:
    """The centred partial dependence at each row's own values."""
    holders, places = distinct(row_keys(rows[:, columns]))
    heights = ex.engine.mean_curve(rows, columns, rows[holders][:, columns], ex.output)[places]
    return heights - heights.mean()


def _cost(rows: Floats) -> int:
    pairs = map(list, combinations(range(rows.shape[1]), 2))
    return sum(_count(rows[:, pair]) * _count(np.delete(rows, pair, axis=1)) for pair in pairs)


def _count(rows: Floats) -> int:
    return len(distinct(row_keys(rows))[0]) if rows.shape[1] else 1
