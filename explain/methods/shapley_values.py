"""Shapley values of many rows."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arguments import as_pandas
from ..arrays import Floats, Ints
from ..data.variables import encode_table
from ..engine.shapley.strategy import choose_strategy
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import ShapleyValues
from .helpers.attribution import as_reported, game_fields
from .helpers.grids import binned
from .helpers.row_queue import RowQueue

#: Hybrid rows for each observation, up to which its values are exact.
EXACT_ROWS = 250_000
SAMPLES = 256
#: Hybrid rows before the first answer.
FIRST_ROWS = 100_000
#: Observations in the first answer, where they have a closed form.
FIRST_CLOSED = 256


@with_progress_bar
def shapley_values(
    ex: Explainer,
    rows: pd.DataFrame | None = None,
    *,
    most: int | None = None,
    exact_rows: int = EXACT_ROWS,
    samples: int = SAMPLES,
    seed: int = 0,
) -> ShapleyValues:
    """The Shapley values of every row: a column for each variable or group, with `rows`' index.

    A row's values are exact up to `exact_rows` distinct hybrid rows, otherwise estimated from
    `samples` samples. Either way they add up to its prediction − baseline. `most` keeps to a
    random sample of that many rows, drawn by weight. The rows of a given table count alike.
    """
    steps = shapley_values_steps(
        ex, rows, most=most, preview=False, exact_rows=exact_rows, samples=samples, seed=seed
    )
    return deque(steps, maxlen=1)[0]


def shapley_values_steps(
    ex: Explainer,
    rows: pd.DataFrame | None = None,
    *,
    most: int | None = None,
    preview: bool = True,
    exact_rows: int = EXACT_ROWS,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Iterator[ShapleyValues]:
    """Answers for an ever larger random sample of the rows, up to `most` of them or all."""
    require_count("exact_rows", exact_rows, minimum=0, maximum=2**30)
    require_count("seed", seed, minimum=0)
    require_count("samples", samples, minimum=8)
    if most is not None:
        require_count("most", most)
    rows = as_pandas(rows)
    if rows is not None and not (isinstance(rows, pd.DataFrame) and len(rows)):
        raise InputError("rows must be a DataFrame with at least one row. Leave it out for all.")
    table, asked = (
        (ex.data, ex.usable) if rows is None else (ex.dataset.restate(rows), np.arange(len(rows)))
    )
    queue = RowQueue.of(asked, _usable_weights(ex) if rows is None else np.ones(len(asked)), seed)
    positions, players = queue.positions[:most], ex.players
    codes = encode_table(table.iloc[positions], ex.variables)
    values, errors = np.empty((2, len(codes), len(players)))
    strategy = choose_strategy(ex.game, codes, exact_rows)
    sampled = 2 * (len(players) + 1) * samples
    cost = sampled if strategy.hybrid_rows is None else strategy.hybrid_rows
    shown = max(FIRST_ROWS // cost, 8) if cost else FIRST_CLOSED
    done, shown = 0, shown if preview else len(codes)
    while done < len(codes):
        block = slice(done, shown)
        values[block], errors[block] = strategy.solve_or_sample(codes[block], samples, seed)
        done, shown = min(shown, len(codes)), 2 * shown
        order = np.argsort(positions[:done])
        index = table.index[positions[order]]
        yield ShapleyValues(
            **game_fields(ex, exact=not errors[:done].any()),
            table=pd.DataFrame(as_reported(ex, values[order]), index, [p.name for p in players]),
            variables=ex.variables,
            players=players,
            leading=_leading_members(ex, codes[:done], values[:done]),
            codes=codes[order],
            std_errors=errors[order],
            rows=positions[order],
            weights=queue.first(done)[order],
            rows_asked=len(asked),
        )


def _usable_weights(ex: Explainer) -> Floats:
    """The user's weights also cover the rows that a sampled reference passes over."""
    reference = ex.reference
    if ex.weighting.values is not None or reference.weights.are_equal:
        return ex.weighting.of(ex.usable).values
    return reference.weights.group_totals(reference.positions, len(ex.data))[ex.usable]


def _leading_members(ex: Explainer, codes: Floats, values: Floats) -> dict[str, str]:
    """For each group, the member that leaves least of its contributions' variance unexplained."""

    def unexplained(column: int, contributions: Floats) -> float:
        return _variance_within(binned(ex.variables[column], codes[:, column], 6), contributions)

    return {
        player.name: ex.variables[min(player.columns, key=lambda j: unexplained(j, own))].name
        for player, own in zip(ex.players, values.T, strict=True)
        if player.is_group
    }


def _within(cells: Ints, values: Floats) -> Floats:
    """Each value less the mean of its cell."""
    cells = np.unique(cells, return_inverse=True)[1]
    return values - (np.bincount(cells, values) / np.bincount(cells))[cells]


def _variance_within(cells: Ints, values: Floats) -> float:
    return float(np.sum(_within(cells, values) ** 2) / max(len(values) - len(np.unique(cells)), 1))


def interplay_partner(result: ShapleyValues, name: str) -> str:
    """The variable that best accounts for how one variable's contributions vary at equal values."""
    variable, codes, values = result.column(name)
    spread = _within(binned(variable, codes, 20), values)
    thirds, left = binned(variable, codes, 3), {}
    for j, other in enumerate(result.variables):
        if other is not variable:
            cells = 10 * thirds + binned(other, result.codes[:, j], 7 if other.has_levels else 3)
            left[other.name] = _variance_within(cells, spread)
    return min(left, key=left.__getitem__, default=name)
