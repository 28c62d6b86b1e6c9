"""Running the steps that lead to a member's final estimator."""

from __future__ import annotations

from functools import cached_property
from typing import Any, List, Tuple

import numpy as np
import pandas as pd

from .adapters.base import Adapter, Member
from .adapters.sklearn_columns import column_branches, passes_through, transformers

#: With more rows, comparing their values costs more than leaving out a branch saves.
_FEW_ROWS = 256

#: Of a ColumnTransformer: its first output, its transformer, and the positions of its inputs.
_Branch = Tuple[int, Any, List[int]]


class MemberFeatures:
    """A last ColumnTransformer is run branch by branch, since its own checks take longer than they.

    A fast path is verified against the model, and with it what `of` gives.
    """

    def __init__(self, member: Member) -> None:
        self._before, self._last, self._final = member.steps[:-1], member.steps[-1:], member.final
        #: By a branch's first output, whether its changes are those that the whole step gives.
        self._verified: dict[int, bool] = {}

    def of(self, rows: Any) -> np.ndarray:
        rows = _through(self._before, rows)
        if not (branches := self._branches_for(rows)) or self._last[0].sparse_output_:
            return self._final.features(_through(self._last, rows))
        return np.hstack([self._final.features(self._run(branch, rows)) for branch in branches])

    def changes(self, rows: Any) -> np.ndarray:
        """The features that differ from the first row's: each one's row, column and value.

        Only the branches whose inputs differ are run. An edit moves one variable, and encoding
        the others would take most of its time.
        """
        rows = _through(self._before, rows)
        moving = _moving(self._branches_for(rows), rows) if np.shape(rows)[0] <= _FEW_ROWS else []
        verdicts = [self._verified.get(start) for start, _, _ in moving]
        if False in verdicts or not 0 < len(moving) < len(self._branches):
            return _changes(self._final, _through(self._last, rows))
        found = np.vstack(
            [_changes(self._final, self._run(b, rows)) + np.array([0, b[0], 0]) for b in moving]
        )
        if all(verdicts):
            return found
        expected = _changes(self._final, _through(self._last, rows))
        first, second = (each[np.lexsort(each.T[:2])] for each in (found, expected))
        agrees = first.shape == second.shape and not _differing(first, second).any()
        self._verified.update({start: agrees for start, _, _ in moving})
        return expected

    def copies(self) -> list[tuple[int, int]]:
        """The inputs that a lone ColumnTransformer passes through, each with its feature."""
        if self._before or not self._branches or self._last[0].sparse_output_:
            return []
        return [
            (j, start + k)
            for start, part, inputs in self._branches
            if passes_through(part)
            for k, j in enumerate(inputs)
        ]

    @cached_property
    def _branches(self) -> list[_Branch]:
        [step] = self._last or [None]
        if (
            not type(step).__module__.startswith("sklearn.")
            or not (outputs := getattr(step, "output_indices_", None))
            or getattr(step, "transformer_weights", None)
            or self._final.alters_features
            # Such a branch takes a Series.
            or any(np.isscalar(selection) for *_, selection in transformers(step))
        ):
            return []
        return [
            (outputs[name].start, part, inputs)
            for name, part, inputs in column_branches(step)
            if outputs[name].start < outputs[name].stop
        ]

    def _branches_for(self, rows: Any) -> list[_Branch]:
        """None where the step would have to find its columns, or convert their types."""
        if not (self._branches and isinstance(rows, pd.DataFrame)):
            return []
        in_order = list(rows.columns) == list(getattr(self._last[0], "feature_names_in_", ()))
        is_plain = not any(isinstance(dtype, pd.CategoricalDtype) for dtype in rows.dtypes)
        return self._branches if in_order and is_plain else []

    def _run(self, branch: _Branch, rows: pd.DataFrame) -> Any:
        _, part, inputs = branch
        made = rows.take(inputs, axis=1)
        made = made if isinstance(part, str) else part.transform(made)
        if self._last[0].sparse_output_:
            from scipy.sparse import csr_matrix

            return csr_matrix(made, dtype=float)
        return made.toarray() if hasattr(made, "toarray") else made


def _moving(branches: list[_Branch], rows: Any) -> list[_Branch]:
    if not branches:
        return []
    values = rows.to_numpy(object)
    values = np.where(pd.isna(values), "\0missing", values)
    moves = (values != values[0]).any(axis=0)
    return [branch for branch in branches if moves[branch[2]].any()]


def _through(steps: list[Any], rows: Any) -> Any:
    for step in steps:
        rows = step.transform(rows)
    return rows


def _differing(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    return np.asarray((values != first) & ((values == values) | (first == first)))


def _changes(final: Adapter, rows: Any) -> np.ndarray:
    if not hasattr(rows, "tocsr"):
        made = final.features(rows)
        row, column = np.nonzero(_differing(made, made[0]))
        return np.column_stack([row, column, made[row, column]])
    # What a row does not store can only differ where the first row stores something.
    rows = rows.tocsr()
    own, stored = np.unique(rows[:1].indices), rows.tocoo()
    near = _changes(Adapter(None), final.features(rows[:, own]))
    near[:, 1] = own[near[:, 1].astype(int)]
    count = len(stored.data)
    as_column = type(rows)((stored.data, np.zeros(count, int), np.arange(count + 1)), (count, 1))
    values, first = final.features(as_column)[:, 0], final.features(rows[:1])[0]
    far = _differing(values, first[stored.col]) & ~np.isin(stored.col, own)
    return np.vstack([near, np.column_stack([stored.row, stored.col, values])[far]])
