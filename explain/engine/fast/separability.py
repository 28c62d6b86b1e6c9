"""Checking that each feature depends on its own variable alone, for steps that may mix columns.

A step can do that for a single value, as one does that fills a 0 from another column. So every
value is tried beside other rows' values before a fast path relies on it. That also finds a value
that moves a feature which was taken for a constant.
"""

from collections.abc import Callable

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...progress import batches, unwatched
from .raw_predictor import BLOCK_CELLS, UnsupportedError

#: The reference rows that a new value is put into, and the new values that a variable remembers.
_PARTNERS, _REMEMBERED = 3, 100_000


def same(first: Floats, second: Floats) -> Bools:
    return np.asarray((first == second) | (np.isnan(first) & np.isnan(second)))


class Separability:
    def __init__(
        self, prepare: Callable[[Floats], Floats], rows: Floats, made: Floats, owners: Ints
    ) -> None:
        """`made` are the features of the reference `rows`."""
        self._prepare, self._rows, self._made, self._owners = prepare, rows, made, owners
        self._in_data = [np.unique(codes) for codes in rows.T]
        self._tried = [np.empty(0)] * rows.shape[1]

    def holds_for_reference(self) -> bool:
        """With each column shuffled apart, every value meets new ones in all the others."""
        places = np.random.default_rng(0).permuted(np.indices(self._rows.shape)[0], axis=0)
        found = self._prepare(np.take_along_axis(self._rows, places, axis=0))
        return bool(same(found, np.take_along_axis(self._made, places[:, self._owners], 0)).all())

    def holds_for(self, rows: Floats) -> bool:
        new = [self._holders_of_new(j, codes) for j, codes in enumerate(rows.T)]
        holders = np.concatenate(new)
        variables = np.repeat(np.arange(len(new)), [len(own) for own in new])
        size = BLOCK_CELLS // ((_PARTNERS + 1) * len(self._owners))
        try:
            with unwatched():
                for block in batches(len(holders), size):
                    if not self._agrees(rows[holders[block]], variables[block]):
                        return False
        except (InputError, UnsupportedError):
            return False
        for j in np.unique(variables):
            kept = self._tried[j] if len(self._tried[j]) < _REMEMBERED else []
            self._tried[j] = np.union1d(kept, rows[new[j], j])
        return True

    def _holders_of_new(self, variable: int, codes: Floats) -> Ints:
        """One row for each value that has not been tried."""
        new = np.arange(len(codes))
        for known in self._in_data[variable], self._tried[variable]:
            if len(known) and len(new):
                values = codes[new]
                new = new[~same(known.take(known.searchsorted(values), mode="clip"), values)]
        return new[np.unique(codes[new], return_index=True)[1]] if len(new) else new

    def _agrees(self, rows: Floats, variables: Ints) -> bool:
        """Whether, with each row's variable put into reference rows, no other feature moves."""
        partners = np.random.default_rng(0).integers(len(self._rows), size=(_PARTNERS, len(rows)))
        mixed = np.where(np.arange(rows.shape[1]) == variables[:, None], rows, self._rows[partners])
        made = self._prepare(np.vstack([rows, *mixed]))
        own, found = made[: len(rows)], made[len(rows) :]
        expected = np.where(self._owners == variables[:, None], own, self._made[partners])
        return bool(same(found, np.vstack(list(expected))).all())
