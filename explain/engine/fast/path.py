"""A model's fast path: its members' features, machines and links, proved against the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.row_keys import distinct, row_keys
from ...models.binding import Binding
from ...progress import batches
from .additive import LinearPredictor
from .features import Features
from .links import LINEAR, LINKS, Link
from .raw_predictor import RawPredictor, require
from .rbf import RbfPredictor
from .trees import TreeEnsemble

_BLOCK_CELLS = 2_000_000
VERIFICATION_ROWS = 128


def verification_rows(reference: Floats) -> tuple[Ints, Floats]:
    """Some reference rows' positions, and the hybrids of them on which a path is proved."""
    rng = np.random.default_rng(0)
    first, second = rng.integers(len(reference), size=(2, VERIFICATION_ROWS))
    mixed = rng.random((VERIFICATION_ROWS, reference.shape[1])) < 0.5
    return first, np.where(mixed, reference[first], reference[second])


@dataclass(frozen=True)
class Member:
    features: Features
    predictor: RawPredictor
    links: Sequence[Link]

    @property
    def linear(self) -> bool:
        return all(name in LINEAR for name, _ in self.links)

    def linked(self, values: Floats) -> Floats:
        for name, numbers in self.links:
            values = LINKS[name](values, numbers)
        return values

    def mean(self, weights: Floats, width: int, results: Callable[[slice], Floats]) -> Floats:
        """The weighted mean over rows of linked results, each `width` numbers wide."""
        blocks = batches(len(weights), _BLOCK_CELLS // (width * self.predictor.outputs))
        parts = (np.tensordot(weights[b], self.linked(results(b)), 1) for b in blocks)
        return reduce(np.add, parts)


@dataclass(frozen=True)
class FastPath:
    """The engine's questions, on rows of codes. Every answer's last axis is the model's outputs."""

    members: Sequence[Member]
    #: What the first of two classes and the second add up to; None if there are not two.
    total: float | None
    #: Whether the model adds in single precision, so that it differs in the seventh digit.
    float32: bool
    #: The variables that are never missing in the data, where nothing has been proved of gaps.
    never_missing: Bools

    @classmethod
    def build(
        cls, binding: Binding, structure: Any, rows: Floats, weights: Floats, count: int
    ) -> "FastPath":
        """`rows` are the distinct ones among `count` reference rows."""
        described, arrays = structure
        require(0 < len(described) <= 20)
        members = []
        for place, part in enumerate(described):
            features = Features(
                partial(binding.features, place), binding.inputs, rows, part["direct"]
            )
            own = {name: arrays[position] for name, position in part["arrays"].items()}
            trees = partial(TreeEnsemble, rounds=bool(part["rounds_features"]), rows=count)
            predictor = {"trees": trees, "additive": LinearPredictor, "kernel": RbfPredictor}[
                part["kind"]
            ]
            setting = (features.owners, rows.shape[1], features.reference, weights)
            members.append(Member(features, predictor(own, *setting), part["links"]))  # type: ignore[operator]
        total = (
            float(binding.model.scale == "probability") if len(binding.model.classes) == 2 else None
        )
        return cls(
            members,
            total,
            any(part["single_precision"] for part in described),
            np.asarray(~np.isnan(rows).any(axis=0)),
        )

    def verify(
        self, ask: Callable[[Floats], Floats], reference: Floats, predictions: Floats
    ) -> None:
        """Require the model's own answers, on hybrid rows and on reference rows."""
        first, hybrids = verification_rows(reference)
        # Every reference row, so that a rare value is tried too. A kernel has no rare branches.
        known = first if self.name == "kernel" else distinct(row_keys(reference))[0]
        expected = np.vstack([ask(hybrids), predictions[known]])
        found = self.predict(np.vstack([hybrids, reference[known]]))
        tolerance = (1e-5 if self.float32 else 1e-9) * np.abs(expected).max()
        require(found.shape == expected.shape and np.abs(found - expected).max() <= tolerance)

    def in_log_odds(self) -> "FastPath | None":
        """The same path short of its last link, if that is what makes probabilities of log-odds."""
        [*links, (last, _)] = self.members[0].links or [("", ())]
        if len(self.members) > 1 or last not in ("sigmoid", "softmax"):
            return None
        member = replace(self.members[0], links=links + [("centre", ())] * (last == "softmax"))
        return replace(self, members=[member], total=self.total and 0.0, float32=False)

    @property
    def name(self) -> str:
        return self.members[0].predictor.name

    @property
    def costly(self) -> bool:
        """Whether a row takes longer to predict than to recognise."""
        return self.name != "additive"

    def covers(self, rows: Floats) -> bool:
        return not np.isnan(rows[..., self.never_missing]).any()

    def _joined(self, answers: Iterable[Floats], level: bool = True) -> Floats:
        """The members' mean, for every class. A difference between predictions has no `level`."""
        mean = sum(answers) / len(self.members)
        assert isinstance(mean, np.ndarray)
        return (
            mean
            if self.total is None
            else np.concatenate([self.total * level - mean, mean], axis=-1)
        )

    def predict(self, rows: Floats) -> Floats:
        def answer(one: Member) -> Floats:
            blocks = batches(len(rows), _BLOCK_CELLS // len(one.features.owners))
            return np.concatenate(
                [one.linked(one.predictor.predict(one.features.of(rows[b]))) for b in blocks]
            )

        return self._joined(map(answer, self.members))

    def walks(self, x: Floats, starts: Ints, coalitions: Bools) -> Floats:
        """Starts × coalitions. Each of `starts`, a distinct reference row, has its own."""
        return self._joined(
            one.linked(
                one.predictor.hybrids(
                    one.features.of(x[None])[0], one.features.reference[starts], coalitions
                )
            )
            for one in self.members
        )

    def coalition_values(self, x: Floats, coalitions: Bools) -> Floats:
        def answer(one: Member) -> Floats:
            own, predictor = one.features.of(x[None])[0], one.predictor
            if one.linear:
                return one.linked(predictor.coalition_values(own, coalitions))
            width = len(coalitions) + predictor.variables
            return one.mean(
                predictor.weights,
                width,
                lambda b: predictor.hybrids(own, predictor.reference[b], coalitions[None]),
            )

        return self._joined(map(answer, self.members))

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        """Rows × grid. The rows of `grid` are whole rows, of which `columns` are used."""
        return self._joined(
            one.linked(one.predictor.curves(one.features.of(rows), columns, one.features.of(grid)))
            for one in self.members
        )

    def mean_curve(self, rows: Floats | None, columns: Sequence[int], grid: Floats) -> Floats:
        """The mean of `curves` over some rows, or over the reference rows."""

        def answer(one: Member) -> Floats:
            predictor, points = one.predictor, one.features.of(grid)
            own = predictor.reference if rows is None else one.features.of(rows)
            weights = predictor.weights if rows is None else np.full(len(rows), 1 / len(rows))
            if one.linear:
                return one.linked(predictor.mean_curve(own, weights, columns, points))
            return one.mean(weights, len(grid), lambda b: predictor.curves(own[b], columns, points))

        return self._joined(map(answer, self.members))

    @property
    def has_shapley(self) -> bool:
        return all(one.linear and one.predictor.has_shapley for one in self.members)

    @property
    def is_quick(self) -> bool:
        """Whether one row's Shapley values come too soon to need a preview."""
        return self.has_shapley and all(one.predictor.is_quick for one in self.members)

    @property
    def suits_many_rows(self) -> bool:
        """Trees pay once for all rows, and a kernel machine for each."""
        return self.is_quick or (self.has_shapley and self.name != "kernel")

    def shapley(self, rows: Floats) -> Floats:
        """Rows × variables, exactly."""

        def answer(one: Member) -> Floats:
            values = one.predictor.shapley(one.features.of(rows))
            scaling = [
                (name, (numbers[0], 0) if name == "affine" else numbers)
                for name, numbers in one.links
            ]
            return replace(one, links=scaling).linked(values)

        return self._joined(map(answer, self.members), level=False)
