"""The game behind every attribution: v(S), for players that are sets of columns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.reference import Reference
from ...progress import batches
from ..engine import Engine
from ..fast.path import FLOAT32_TOLERANCE, FastPath, on_round_trip
from ..predictor import BLOCK_CELLS
from .coalitions import every_coalition

#: With no more hybrid rows, one pass for all coalitions is quicker than a few for some.
_FEW_HYBRID_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Game:
    """For an observation x, v(S) is the mean prediction with the players S set to x's values."""

    engine: Engine
    output: int
    #: For each column, the player that it belongs to. Players are numbered from 0.
    player_of: Ints

    @classmethod
    def of(cls, engine: Engine, output: int, players: Sequence[Sequence[int]] = ()) -> "Game":
        """`players` share out all the columns. Without them, each column is a player."""
        player_of = np.arange(engine.reference.codes.shape[1])
        if players and sorted(j for columns in players for j in columns) != player_of.tolist():
            raise ValueError("Each column must belong to one player.")
        for player, columns in enumerate(players):
            player_of[list(columns)] = player
        return cls(engine, output, player_of)

    @cached_property
    def players(self) -> int:
        return int(self.player_of.max()) + 1

    @cached_property
    def _players_are_columns(self) -> bool:
        return bool((self.player_of == np.arange(len(self.player_of))).all())

    @property
    def reference(self) -> Reference:
        """The distinct reference rows."""
        return self.engine.reference.distinct

    @property
    def hybrid_rows(self) -> int:
        """How many rows all coalitions make for one observation, repeats included."""
        return 2**self.players * len(self.reference)

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """From a last axis of players to one of columns."""
        return values if self._players_are_columns else values[..., self.player_of]

    def by_player(self, values: np.ndarray) -> np.ndarray:
        """From rows × columns to rows × players, by adding. For booleans that means any."""
        if self._players_are_columns:
            return values
        totals = np.zeros((len(values), self.players), values.dtype)
        np.add.at(totals.T, self.player_of, values.T)
        return totals

    def differs(self, x: Floats) -> Bools:
        """Reference rows × players: where a row is not the observation."""
        codes = self.reference.codes
        return self.by_player((codes != x) & ~(np.isnan(codes) & np.isnan(x)))

    def path(self, rows: Floats) -> FastPath | None:
        """The fast path that covers these observations, with the players as its variables."""
        path = self.engine.path(rows)
        return path if path is None or self._players_are_columns else path.grouped(self.player_of)

    def cached(self, key: Hashable, size: int, compute: Callable[[slice], Floats]) -> Floats:
        return self.engine.cached_output(
            (key, self.player_of.tobytes()), self.output, size, compute
        )

    @property
    def baseline(self) -> float:
        """v(∅)."""
        return self.engine.baseline(self.output)

    def total(self, x: Floats) -> float:
        """What there is to share out: m(x) − v(∅)."""
        return self.engine.predict_row(x, self.output) - self.baseline

    def values(self, x: Floats, coalitions: Bools) -> Floats:
        """v(S) for each row S of `coalitions`."""
        engine, rows, path = self.engine, self.reference.codes, self.path(x)
        is_small = self.hybrid_rows <= _FEW_HYBRID_ROWS
        if is_small and path and path.hybrids_are_cheap and not path.has_shapley:
            return self.all_values(x)[coalitions @ (1 << np.arange(self.players)), self.output]

        def means(chosen: Bools, outputs: slice) -> Floats:
            def build(positions: Ints) -> Floats:
                coalition, row = np.divmod(positions, len(rows))
                return np.where(chosen[coalition], x, rows[row])

            predictions = engine.predict_built(len(chosen) * len(rows), build, outputs)
            return self.reference.weights.shares @ predictions.reshape(len(chosen), len(rows), -1)

        def compute(outputs: slice) -> Floats:
            # Where each hybrid row costs the same, more is gained by dropping the repeats.
            if path and (path.hybrids_are_cheap or len(rows) == len(engine.reference)):
                blocks = batches(len(coalitions), BLOCK_CELLS // (8 * len(x)))
                return np.concatenate(
                    [path.coalition_values(x, coalitions[b])[:, outputs] for b in blocks]
                )
            blocks = batches(len(coalitions), engine.block_rows // len(rows))
            return np.concatenate([means(self.by_column(coalitions[b]), outputs) for b in blocks])

        key = ("coalitions", x.tobytes(), np.packbits(coalitions).tobytes(), len(coalitions))
        return self.cached(key, len(coalitions), compute)

    def all_values(self, x: Floats) -> Floats:
        """`every_coalition` × outputs. There must be a fast path. A small game's are kept."""
        path = self.path(x)
        assert path is not None
        compute = partial(path.coalition_values, x, every_coalition(self.players))
        if self.hybrid_rows > _FEW_HYBRID_ROWS:
            return compute()
        return self.engine.cached(("all values", x.tobytes(), self.player_of.tobytes()), compute)

    def contributions(self, x: Floats, ranks: Ints) -> Floats:
        """v(S ∪ step) − v(S) along orders: orders × steps. `ranks[order, j]` is player j's step."""
        steps = np.arange(ranks.max() + 2)
        coalitions = (ranks[:, None, :] < steps[:, None]).reshape(-1, self.players)
        places = steps
        if len(ranks) > 1:
            coalitions, places = np.unique(coalitions, axis=0, return_inverse=True)
        return np.diff(self.values(x, coalitions)[places].reshape(len(ranks), -1), axis=1)

    def round_trips(self, rows: Floats, starts: Ints, ranks: Ints, outputs: slice) -> Floats:
        """Predictions from some reference rows to observations and back, a player a step.

        The observations `rows` share out the trips equally, in order. The players leave in the
        order in which they came. The last step, home again, is left out.
        """
        if path := self.path(rows):
            return path.round_trips(rows, starts, ranks, outputs)
        reference, steps, each = (
            self.engine.reference.codes,
            2 * self.players,
            len(ranks) // len(rows),
        )

        def build(positions: Ints) -> Floats:
            trip, step = np.divmod(positions, steps)
            taken = self.by_column(on_round_trip(ranks[trip], step[:, None]))
            return np.where(taken, rows[trip // each], reference[starts[trip]])

        predictions = self.engine.predict_built(len(ranks) * steps, build, outputs)
        return predictions.reshape(len(ranks), steps, -1)

    def absorb_rounding(self, rows: Floats, contributions: Floats) -> Floats:
        """Rows × contributions that add up to the model's own predictions to the last digit.

        A fast path adds in double precision where XGBoost adds in single, which leaves a gap in the
        seventh digit. That is shared out by size, so that a zero stays zero. A gap that rounding
        cannot account for would be a fault, and is left to be seen.
        """
        engine, path = self.engine, self.engine.path(rows)
        if path is None or not path.float32:
            return contributions
        predictions = engine.ask_model(rows)[:, self.output]
        gaps = predictions - self.baseline - contributions.sum(axis=1)
        largest = np.maximum(np.abs(predictions), np.abs(engine.predictions).max())
        if engine.log_output is not None:
            # A relative error of a prediction is an absolute one of its log.
            largest = np.maximum(largest, 1)
        gaps[np.abs(gaps) > 2 * FLOAT32_TOLERANCE * largest] = 0
        sizes = np.abs(contributions)
        return contributions + sizes * (gaps / np.maximum(sizes.sum(axis=1), 1e-300))[:, None]
