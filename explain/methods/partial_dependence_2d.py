"""Partial dependence on two variables at once (Friedman 2001)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..data.row_keys import count_distinct
from ..engine.curves import mean_curve
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Surface, common_fields
from .helpers.grids import MAX_HYBRID_ROWS, MIN_SAMPLE_ROWS, axis


@with_progress_bar
def partial_dependence_2d(
    ex: Explainer,
    variable: str,
    other: str,
    *,
    points: int = 25,
    grids: tuple[Iterable[Any] | None, Iterable[Any] | None] = (None, None),
    seed: int = 0,
) -> Surface:
    """The mean prediction with two variables set to each cell of a grid: x, x2, y."""
    require_count("points", points, minimum=2, maximum=200)
    require_count("seed", seed, minimum=0)
    first, second = axis(ex, variable, grids[0], points), axis(ex, other, grids[1], points)
    if first.column == second.column:
        raise InputError(f"Both variables are {first.variable.label}. Choose two different ones.")
    columns, rows = [first.column, second.column], ex.reference
    cells = np.indices((len(first.grid), len(second.grid))).reshape(2, -1)
    grid = np.column_stack([first.grid[cells[0]], second.grid[cells[1]]])
    if count_distinct(np.delete(rows.codes, columns, axis=1)) * len(grid) > MAX_HYBRID_ROWS:
        rows = rows.sample(max(MAX_HYBRID_ROWS // len(grid), MIN_SAMPLE_ROWS), seed)
    table = {
        "x": first.values().array[cells[0]],
        "x2": second.values().array[cells[1]],
        "y": mean_curve(ex.engine, rows, columns, grid, ex.output),
    }
    return Surface(
        **common_fields(ex, exact=len(rows) == len(ex.reference), rows_used=len(rows)),
        table=pd.DataFrame(table),
        variables=(first.variable, second.variable),
        grids=(first.grid, second.grid),
        data=(first.data, second.data),
        rows=ex.reference.positions,
    )
