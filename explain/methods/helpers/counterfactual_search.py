"""The search behind counterfactuals. Its budgets count rows, so that results repeat.

Where the allowed rows are few, all are tried. Otherwise a beam adds one change at a time, real rows
offer ways across flat stretches, and every success is then shrunk towards the observation. A
success counts only if the data has rows like it, which is checked when it is about to be used.
"""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress

import numpy as np

from ...arrays import Bools, Floats, Ints
from .counterfactual_goal import Goal

#: Rows for trying everything, and for one step of the search.
ALL_ROWS, STEP_ROWS = 20_000, 1500
_STEP_CELLS = 2_000_000
#: What one more changed variable costs, beside a change across a variable's whole range.
PER_CHANGE = 0.2
DEEPEST = 4
#: One pass through the successes ends after so many that are unlike the data.
MAX_REFUSED = 2000
#: Of each step's rows that fall short, so many are kept.
NEAR_MISSES = 100

#: Yields rows to try, and is sent how far each is past the target.
_Trials = Generator[Floats, Floats, None]


class CounterfactualSearch:
    def __init__(
        self,
        goal: Goal,
        x: Floats,
        start: Floats,
        values: Sequence[Floats],
        supported: Callable[[Floats], bool],
    ) -> None:
        """`start` is the allowed row nearest to `x`, and `values` are each variable's others."""
        self.x, self._start, self._values, self._supported = x, start, values, supported
        self._goal, self._ex = goal, (ex := goal.ex)
        self._free = [j for j, candidates in enumerate(values) if len(candidates)]
        self._ranges = np.array(
            [
                0 if v.has_levels else np.fmax(v.high, current) - np.fmin(v.low, current)
                for v, current in zip(ex.variables, x, strict=True)
            ]
        )
        self._step = max(min(STEP_ROWS, _STEP_CELLS // len(x)), 8)
        combinations = math.prod(len(candidates) + 1 for candidates in values)
        self.exhaustive = combinations <= min(ALL_ROWS, _STEP_CELLS // len(x))
        # A fast path may differ from the model in the last digits, so the model settles near ties.
        self._slack = 1e-12 * max(abs(goal.target or 0), np.abs(ex.engine.predictions).max())
        self._trusted = goal.follows_margins
        self._start_margin = float(goal.margins(ex.engine.predict(start[None]))[0])
        self.at_target = abs(self._start_margin) <= self._slack
        self._hits, self._margins = np.empty((0, len(x))), np.empty(0)
        self._misses: list[tuple[float, Floats]] = []
        self._leader, self._lead, self.tried = start, -math.inf, 0
        #: Whether a success was passed over for being unlike the data.
        self.left_data = False

    def closest(self) -> Floats:
        """Of the rows that fall short and are like the data, one that goes furthest."""
        ordered = sorted(self._misses, key=lambda miss: -miss[0])
        return next((row for _, row in ordered if self._supported(row)), self.x)

    def helpful(self, count: int) -> Floats:
        """For the few variables that go furthest alone without being enough, the best change."""
        if not self._free:
            return np.empty((0, len(self.x)))
        columns, values = self._moves(int(np.clip(self._step // len(self._free), 3, 100)), 30)
        rows = _moved(self._start, columns[: 4 * self._step], values[: 4 * self._step])
        margins = self._try(rows)
        order = np.lexsort((self._costs(rows), -margins))
        order = order[(margins[order] > self._start_margin + self._slack) & (margins[order] < 0)]
        return rows[self._spread(rows, order, count, 1, self._supported)]

    def changed(self, rows: Floats) -> Bools:
        return (rows != self.x) & ~np.isnan(rows)

    def distances(self, rows: Floats) -> Floats:
        """Gower's distance, as a sum. A change of level or from a gap counts 1."""
        distances = np.abs(rows - self.x)
        shares = np.divide(
            distances, self._ranges, out=np.ones_like(distances), where=self._ranges > 0
        )
        return (np.nan_to_num(shares, nan=1) * self.changed(rows)).sum(axis=-1)

    def best(self, sets: int, each: int) -> Floats:
        """The cheapest few successes for each of the cheapest sets of changed variables."""
        return self._hits[self._spread(self._hits, self._cheapest(), sets, each, self._usable)]

    def run(self, count: int, seed: int) -> None:
        if self.exhaustive:
            axes = [[self._start[j], *self._values[j]] for j in self._free]
            rows = np.tile(self._start, (math.prod(map(len, axes)), 1))
            for j, column in zip(self._free, np.meshgrid(*axes, indexing="ij"), strict=True):
                rows[:, j] = column.ravel()
            self._try(rows)
            return
        self._beam(count)
        self._try(self._donors(seed))
        if not len(self.best(1, 1)):
            self._try(self._draws(seed))
        for _ in range(8):
            before = self._lead
            if not len(self._hits):
                self._climb(self._leader)
            if self._lead == before:
                break
        self._together([self._shrink(row) for row in self.best(sets=3 * count, each=1)])

    def _try(self, rows: Floats) -> Floats:
        """How far each row is past the goal. Successes are kept."""
        margins = self._goal.margins(self._ex.engine.predict(rows))
        if (unsure := (np.abs(margins) <= self._slack) | (not self._trusted)).any():
            size = np.abs(margins[unsure])
            short = -np.maximum(size, np.finfo(float).tiny)
            margins[unsure] = np.where(self._goal.reached(rows[unsure]), size, short)
        self.tried += len(rows)
        if margins.max() > self._lead:
            self._leader, self._lead = rows[margins.argmax()].copy(), float(margins.max())
        misses = np.flatnonzero(margins < 0)
        misses = misses[np.argsort(-margins[misses], kind="stable")]
        misses = misses if self.exhaustive else misses[:NEAR_MISSES]
        self._misses += zip(margins[misses].tolist(), rows[misses], strict=True)
        if (hit := (margins >= 0) & self.changed(rows).any(axis=1)).any():
            self._hits = np.vstack([self._hits, rows[hit]])
            self._margins = np.append(self._margins, margins[hit])
            if self._hits.size > _STEP_CELLS:
                kept = self._cheapest()[: self._step]
                self._hits, self._margins = self._hits[kept], self._margins[kept]
        return margins

    def _usable(self, success: Floats) -> bool:
        usable = self._supported(success)
        self.left_data |= not usable
        return usable

    def _first_usable(self, rows: Floats, order: Iterable[int]) -> int | None:
        return next((place for place in order if self._usable(rows[place])), None)

    def _costs(self, rows: Floats) -> Floats:
        return self.distances(rows) + PER_CHANGE * self.changed(rows).sum(axis=-1)

    def _cheapest(self) -> Ints:
        """The successes in order. Of equally cheap ones, the one that goes further comes first."""
        return np.lexsort((-self._margins, self._costs(self._hits).round(12)))

    def _spread(
        self,
        rows: Floats,
        order: Ints,
        sets: int,
        each: int,
        accept: Callable[[Floats], bool] = lambda row: True,
    ) -> list[int]:
        """From `order`, the first few distinct rows of the first few sets of changed variables."""
        changed, taken, refused = self.changed(rows), [], 0
        groups: dict[bytes, set[bytes]] = {}
        for place in order.tolist():
            if (key := changed[place].tobytes()) not in groups and len(groups) >= sets:
                continue
            group = groups.get(key, set())
            if len(group) >= each or (row := rows[place].tobytes()) in group:
                continue
            if accept(rows[place]):
                groups[key] = group | {row}
                taken.append(place)
            elif (refused := refused + 1) == MAX_REFUSED:
                self.exhaustive = False
                break
        return taken

    def _moves(self, points: int, levels: int) -> tuple[Ints, Floats]:
        """Single changes, as columns and values, with so many for each number and each level."""
        grids = [
            _thinned(self._values[j], points if self._ranges[j] else levels) for j in self._free
        ]
        return np.repeat(self._free, [len(grid) for grid in grids]), np.concatenate(grids)

    def _climb(self, start: Floats) -> None:
        """Try each single change from a row, and then the helpful ones piled up."""
        columns, values = self._moves(int(np.clip(self._step // len(self._free), 3, 100)), ALL_ROWS)
        gains = np.concatenate(
            [
                self._try(_moved(start, columns[i : i + self._step], values[i : i + self._step]))
                for i in range(0, len(columns), self._step)
            ]
        )
        order = np.argsort(-gains, kind="stable")
        order = order[gains[order] > self._try(start[None])[0]]
        order = order[np.sort(np.unique(columns[order], return_index=True)[1])]
        if len(order):
            self._try(_piled(start, columns[order], values[order]))

    def _beam(self, count: int) -> None:
        self._climb(self._start)
        columns, values = self._moves(6, 30)
        if len(columns) > self._step:
            return
        beam, forced = self._start[None], self.changed(self._start).sum()
        for depth in range(1, DEEPEST + 1):
            rows = np.vstack([_moved(row, columns, values) for row in beam])
            rows = rows[((rows != self._start) & ~np.isnan(rows)).sum(axis=1) == depth]
            if not len(rows):
                return
            margins = self._try(rows)
            few = np.flatnonzero(self.changed(self._hits).sum(axis=1) <= depth + forced)
            short = len(self._spread(self._hits, few, count, 1, self._usable))
            rows, gains = rows[margins < 0], margins[margins < 0] - self._start_margin
            if not len(rows) or (depth > 1 and short >= count):
                return
            width = max(self._step // len(columns) // 4, 1)
            orders = (np.argsort(-by, kind="stable") for by in (gains, gains / self._costs(rows)))
            beam = rows[np.unique([i for o in orders for i in self._spread(rows, o, width, 2)])]

    def _donors(self, seed: int) -> Floats:
        """Reference rows, with the nearest allowed number, and the start's for other levels."""
        rows = self._ex.reference.distinct.sample(self._step, seed).codes
        donors = np.tile(self._start, (len(rows), 1))
        for j in self._free:
            values, given = self._values[j], rows[:, j]
            if self._ranges[j]:
                values = np.union1d(values, self._start[j : j + 1][np.isfinite(self._start[j])])
                nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, given)]
                given = np.where(np.isnan(given), np.nan, nearest)
            donors[:, j] = np.where(np.isin(given, values), given, self._start[j])
        return donors

    def _draws(self, seed: int) -> Floats:
        rng, rows = np.random.default_rng(seed), np.tile(self._start, (4 * self._step, 1))
        for j in self._free:
            values = _thinned(self._values[j], 5) if self._ranges[j] else self._values[j]
            rows[:, j] = rng.choice([*values, self._start[j]], len(rows))
        return rows

    def _shrink(self, row: Floats) -> _Trials:
        """Undo the changes that are not needed, and then make each as small as it can be."""
        start = self._start
        while len(moved := np.flatnonzero((row != start) & ~np.isnan(row))) > 1:
            rows = _moved(row, moved, start[moved])
            margins = yield rows
            order = np.argsort(-margins, kind="stable")
            if (single := self._first_usable(rows, order[margins[order] >= 0])) is None:
                break
            moved = moved[[single, *order[order != single]]]
            rows = _piled(row, moved, start[moved])
            if (most := self._first_usable(rows, np.flatnonzero((yield rows) >= 0)[::-1])) is None:
                return
            row = rows[most]
        # For each variable, a value on the way to the row's that is known to fall short.
        short = start.copy()
        for _ in range(min(6 * self.changed(row).sum(), 30)):
            moved = np.flatnonzero(self.changed(row))
            grids = [self._between(j, short[j], row[j]) for j in moved.tolist()]
            columns = np.repeat(moved, [len(grid) for grid in grids])[: self._step]
            values = np.concatenate(grids)[: self._step]
            rows = _moved(row, columns, values)
            hit, costs = (yield rows) >= 0, self._costs(rows)
            order = np.argsort(costs, kind="stable")
            order = order[hit[order] & (costs[order] < self._costs(row))]
            if (cheapest := self._first_usable(rows, order)) is None:
                return
            distances = np.abs(values - start[columns])
            for j in moved:
                nearest = distances[hit & (columns == j)].min(initial=np.inf)
                if len(
                    failed := np.flatnonzero(
                        (columns == j) & (distances < nearest) & (distances > 0)
                    )
                ):
                    short[j] = values[failed[distances[failed].argmax()]]
            row = rows[cheapest]

    def _between(self, column: int, start: float, end: float) -> Floats:
        """Some allowed values between two others, and the start's own."""
        values = self._values[column]
        inside = ((values - start) * (end - values) > 0) & bool(self._ranges[column])
        return np.append(_thinned(values[inside], 12), self._start[column])

    def _together(self, trials: Sequence[_Trials]) -> None:
        """Run several trials side by side, so that each round is one call of the model."""
        asked = {trial: next(trial) for trial in trials}
        while asked:
            ends = np.cumsum([len(rows) for rows in asked.values()])
            answers = np.split(self._try(np.vstack(list(asked.values()))), ends[:-1])
            waiting, asked = list(asked), {}
            for trial, margins in zip(waiting, answers, strict=True):
                with suppress(StopIteration):
                    asked[trial] = trial.send(margins)


def _thinned(values: Floats, limit: int) -> Floats:
    """Up to `most` of some ordered values, evenly by rank, with both ends."""
    return values[np.linspace(0, len(values) - 1, min(limit, len(values))).round().astype(int)]


def _moved(row: Floats, columns: Ints, values: Floats) -> Floats:
    """A copy of the row for each change."""
    rows = np.tile(row, (len(columns), 1))
    rows[np.arange(len(columns)), columns] = values
    return rows


def _piled(row: Floats, columns: Ints, values: Floats) -> Floats:
    """A copy of the row with the first change, one with the first two, and so on."""
    rows = np.tile(row, (len(columns), 1))
    rows[:, columns] = np.where(np.tri(len(columns), dtype=bool), values, row[columns])
    return rows
