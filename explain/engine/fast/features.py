"""The features that a model's own steps make of rows, and which variable each belongs to.

The steps are run, and not interpreted, so any that work column by column will do.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, sample_positions
from ...models.binding import Binding, Input, encoded_width
from .folding import Arrays, Changes, Fold, Layout, LinearFold, Prepare, TreeFold
from .raw_predictor import UnsupportedError, require
from .separability import Separability, same

#: Reference rows × features that may be held.
_MAX_CELLS = 15_000_000
#: Up to this many distinct reference rows, known values' features are looked up.
#: Folded ones always are, since each call of the steps goes through every level.
_MAX_LOOKED_UP = 4096
#: With so many more features than variables, the features are folded.
_MIN_FOLDED = 200
#: With so many features a variable, tables are made as soon as many rows are asked about.
_MANY_FEATURES = 3

#: A variable's features, its distinct values, and the features of each value.
_Table = tuple[Ints, Floats, Floats]


@dataclass(frozen=True)
class Steps:
    """What a model says of its steps."""

    #: Whether there are none, and whether they are known never to mix columns.
    direct: bool
    by_column: bool
    #: The variables that they pass through, each with its feature.
    copies: Sequence[tuple[int, int]] = ()


class Features:
    def __init__(
        self,
        prepare: Prepare,
        inputs: Sequence[Input],
        rows: Floats,
        steps: Steps,
        fold: Fold | None = None,
        owners: Ints | None = None,
    ) -> None:
        """`rows` are the distinct reference rows.

        `owners` are those found on other rows, which these must not contradict.
        """
        self._fold, prepare = fold, partial(fold.features, prepare) if fold else prepare
        self._prepare, self._inputs, self._steps, self._base = prepare, inputs, steps, rows[0]
        probes, probed = _probes(inputs, rows)
        count = len(rows) + len(probes)
        if count * encoded_width(inputs) > _MAX_CELLS:
            require(count * prepare(rows[:1]).size <= _MAX_CELLS)
        made = prepare(np.vstack([rows, probes]))
        require(
            made.ndim == 2
            and len(made) == len(rows) + len(probes)
            and 0 < made.size <= 2 * _MAX_CELLS
        )
        self.reference, answers = made[: len(rows)], made[len(rows) :]
        moves = np.zeros((len(inputs), made.shape[1]), dtype=bool)
        np.logical_or.at(moves, probed, ~same(answers, made[0]))
        require(moves.sum(axis=0).max() <= 1)
        idle = ~moves.any(axis=0)
        require(same(self.reference[:, idle], made[0, idle]).all())
        self.owners: Ints = moves.argmax(axis=0) if owners is None else owners
        require((idle | (self.owners == moves.argmax(axis=0))).all())
        self._as_they_are = (
            steps.direct
            and all(model_input.variable.keeps_numbers for model_input in inputs)
            and np.array_equal(self.reference, rows, equal_nan=True)
        )
        self._copies = [
            (j, feature)
            for j, feature in dict(steps.copies).items()
            if inputs[j].variable.keeps_numbers
            and np.flatnonzero(self.owners == j).tolist() == [feature]
            and same(made[:, feature], np.append(rows[:, j], probes[:, j])).all()
        ]
        self._rows, self._has_tables = rows, bool(fold) or len(rows) <= _MAX_LOOKED_UP
        require(self._as_they_are or not self._has_tables or self._tables)
        self._separability = None
        # Nothing shows whose an idle feature is, such as that of a bin beyond the rows' values.
        if not steps.by_column or idle.any():
            self._separability = Separability(prepare, rows, self.reference, self.owners)
            require(steps.by_column or self._separability.holds_for_reference())
        self._of_few = lru_cache(16)(self._of_cells)
        # Every method asks about its observation again and again.
        self._of_one = lru_cache(16)(lambda cells: self._of_many(np.frombuffer(cells)[None]))

    def on(self, prepare: Prepare, inputs: Sequence[Input], rows: Floats) -> "Features":
        """The same features, probed again for other reference rows, which may have more levels."""
        return Features(prepare, inputs, rows, self._steps, self._fold, self.owners)

    def covers(self, rows: Floats) -> bool:
        """Whether the steps also go column by column for the values in these rows."""
        return self._separability is None or self._separability.holds_for(np.atleast_2d(rows))

    def of(self, rows: Floats) -> Floats:
        if self._as_they_are:
            return rows
        return self._of_one(rows.tobytes()).copy() if len(rows) == 1 else self._of_many(rows)

    def _of_many(self, rows: Floats) -> Floats:
        is_mostly_dummies = len(self.owners) >= _MANY_FEATURES * len(self._inputs)
        self._has_tables |= is_mostly_dummies and len(rows) > _MAX_LOOKED_UP
        if self._has_tables and self._tables:
            return self._looked_up(rows, self._tables)
        return self._run(rows)

    @cached_property
    def _tables(self) -> list[_Table]:
        """There are none if they do not give the reference rows' features."""
        tables: list[_Table] = []
        for j, codes in enumerate(self._rows.T):
            values, holders = np.unique(codes, return_index=True)
            columns = np.flatnonzero(self.owners == j)
            tables.append((columns, values, self.reference[np.ix_(holders, columns)]))
        return tables if same(self._looked_up(self._rows, tables), self.reference).all() else []

    def _looked_up(self, rows: Floats, tables: list[_Table]) -> Floats:
        made, unseen = np.empty((len(rows), len(self.owners))), {}
        copied = dict(self._copies)
        for j, (columns, values, table) in enumerate(tables):
            if j in copied:
                made[:, copied[j]] = rows[:, j]
                continue
            places = np.searchsorted(values, rows[:, j]).clip(max=len(values) - 1)
            made[:, _as_slice(columns)] = table[places]
            if len(new := np.flatnonzero(~same(values[places], rows[:, j]))):
                unseen[j] = (new, *np.unique(rows[new, j], return_inverse=True))
        if unseen:
            # Every variable's new values are asked about together, side by side in a few rows.
            asked = np.tile(self._base, (max(len(values) for _, values, _ in unseen.values()), 1))
            for j, (_, values, _) in unseen.items():
                asked[: len(values), j] = values
            answers = self._run(asked)
            for j, (new, _, places) in unseen.items():
                columns = tables[j][0]
                made[np.ix_(new, columns)] = answers[np.ix_(places, columns)]
        return made

    def _run(self, rows: Floats) -> Floats:
        made = self._of_few(rows.tobytes()) if len(rows) <= 128 else self._prepare(rows)
        require(made.shape == (len(rows), len(self.owners)))
        return made

    def _of_cells(self, cells: bytes) -> Floats:
        rows = np.frombuffer(cells).reshape(-1, len(self._inputs))
        if self._fold or not self._has_tables:
            return self._prepare(rows)
        # These rows are the base row with a few new values, so most steps need not run.
        changes = Changes.of(self._prepare, self._base, rows, len(self.owners))
        return changes.applied(self.reference[0], len(rows))


def member_features(
    binding: Binding, structure: Any, rows: Floats
) -> Iterator[tuple[Features, dict[str, np.ndarray]]]:
    """Each member's features for the distinct reference rows, and its arrays by name."""
    (described, arrays), inputs = structure, binding.inputs

    @cache
    def unfolded(place: int) -> Features:
        steps = Steps(*(described[place][name] for name in ("direct", "by_column", "copies")))
        return Features(partial(binding.features, place), inputs, rows, steps)

    @cache
    def layout(place: int) -> Layout:
        return Layout.of(partial(binding.features, place), rows[0], *_probes(inputs, rows))

    for part in described:
        named = {name: arrays[position] for name, position in part["arrays"].items()}
        place, features = part["features_of"], None
        if _is_wide(inputs, part, named):
            with suppress(UnsupportedError):
                fold = (
                    TreeFold(layout(place), named, bool(part["rounds_features"]))
                    if part["kind"] == "trees"
                    else LinearFold(layout(place), named, "0" * (part["kind"] == "network"))
                )
                steps = Steps(direct=False, by_column=part["by_column"])
                features = Features(partial(binding.features, place), inputs, rows, steps, fold)
                named = dict(fold.arrays)
        yield features or unfolded(place), named


def _is_wide(inputs: Sequence[Input], part: Any, arrays: Arrays) -> bool:
    """Whether a member can be folded, and may have far more features than there are variables."""
    if part["kind"] == "kernel" or "leaves" in arrays:
        return False
    if part["kind"] == "trees":
        count = max(arrays["feature"].max(), encoded_width(inputs))
    else:
        count = len(arrays["weights0" if part["kind"] == "network" else "weights"])
    return bool(count > len(inputs) + _MIN_FOLDED)


def _as_slice(columns: Ints) -> Ints | slice:
    """Neighbouring columns are filled several times faster through a slice."""
    are_neighbours = len(columns) and columns[-1] - columns[0] == len(columns) - 1
    return slice(columns[0], columns[-1] + 1) if are_neighbours else columns


def _probes(inputs: Sequence[Input], rows: Floats) -> tuple[Floats, Ints]:
    """The first row with one variable at a time changed, and which that is."""
    sample, changes = rows[sample_positions(len(rows), 24, 0)], []
    for j, model_input in enumerate(inputs):
        variable = model_input.variable
        values: list[float]
        if variable.has_levels:
            values = [
                code for code in range(len(variable.levels)) if code not in model_input.unseen
            ]
        else:
            # A constant may still be edited.
            values = [*sample[:, j], variable.low, variable.high + (variable.low == variable.high)]
        changes.append(np.unique([*values, *rows[np.isnan(rows[:, j]), j][:1]]))
    probed = np.repeat(np.arange(len(inputs)), [len(values) for values in changes])
    require(len(probed) * len(inputs) <= _MAX_CELLS)
    probes = np.tile(rows[0], (len(probed), 1))
    probes[np.arange(len(probed)), probed] = np.concatenate(changes)
    return probes, probed
