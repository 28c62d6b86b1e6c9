"""A model's fast path: its members' features, raw predictors and links, verified against it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.reference import Reference
from ...models.binding import Binding
from ...progress import batches
from ..reference_predictions import covering_rows, verification_rows
from .additive import LinearPredictor
from .features import Features, member_features
from .links import Link, are_linear, linked, then_log, without_offsets
from .network import NetworkPredictor
from .oblivious import ObliviousTrees
from .raw_predictor import BLOCK_CELLS, Background, RawPredictor, Shuffler, blockwise_mean, require
from .rbf import RbfPredictor
from .repeats import distinct_others
from .trees import LeafTables, TreeEnsemble

#: How far a path may be from its model, as a share of the largest prediction.
TOLERANCE, FLOAT32_TOLERANCE = 1e-9, 1e-5


def on_round_trip(ranks: Ints, steps: Ints) -> Bools:
    """Which players, the last axis of `ranks`, have come and not yet left at these steps."""
    return (ranks < steps) & (steps <= ranks + ranks.shape[-1])


@dataclass(frozen=True)
class Member:
    features: Features
    background: Background
    links: Sequence[Link]

    @property
    def predictor(self) -> RawPredictor:
        return self.background.predictor

    @property
    def linear(self) -> bool:
        return are_linear(self.links)

    def linked(self, values: Floats) -> Floats:
        return linked(self.links, values)


@dataclass(frozen=True)
class FastPath:
    """The engine's work, on rows of codes. Every answer's last axis is the model's outputs."""

    members: Sequence[Member]
    #: What is done to the members' mean.
    links: Sequence[Link]
    outputs: int
    reference: Reference
    #: What the first of two classes and the second add up to; None if there are not two.
    total: float | None
    #: Whether the model adds in single precision, so that it differs in the seventh digit.
    float32: bool
    #: The variables that no verified row lacks, where nothing is known of missing values.
    never_missing: Bools

    @classmethod
    def build(cls, binding: Binding, structure: Any, reference: Reference) -> "FastPath":
        described = structure[0]
        require(0 < len(described) <= 20)
        model, rows, links = binding.model, reference.distinct, described[0]["outer_links"]
        require(len(described) > 1 or not links)
        outputs, members = len(model.classes) or 1, list[Member]()
        each = member_features(binding, structure, rows.codes)
        for part, (features, named) in zip(described, each, strict=True):
            trees = partial(TreeEnsemble, rounds=bool(part["rounds_features"]))
            kinds: dict[str, Callable[..., RawPredictor]] = {
                "trees": ObliviousTrees if "leaves" in named else trees,
                "additive": LinearPredictor,
                "kernel": RbfPredictor,
                "network": partial(NetworkPredictor, activation=part["activation"]),
            }
            predictor = kinds[part["kind"]](named, features.owners, len(binding.inputs))
            # Nothing may widen the results far beyond the classes, or they would fill the memory.
            sizes = [len(given) for name, given in part["links"] + links if name != "interpolate"]
            require(predictor.outputs <= outputs and max(sizes, default=0) <= 2 * outputs**2)
            background = predictor.background(features.reference, rows.weights)
            members.append(Member(features, background, part["links"]))
        total = float(model.scale == "probability") if len(model.classes) == 2 else None
        float32 = any(part["single_precision"] for part in described)
        return cls(members, links, outputs, reference, total, float32, _never_missing(reference))

    def on_known_rows(self, reference: Reference) -> "FastPath | None":
        """The path for other reference rows, if it has been verified on all of them."""
        rows = reference.distinct
        places = pd.Index(self.reference.distinct.row_keys).get_indexer(rows.row_keys)
        if (places < 0).any():
            return None
        members = [
            replace(m, background=m.predictor.background(m.background.rows[places], rows.weights))
            for m in self.members
        ]
        return replace(self, members=members, reference=reference)

    def on_new_rows(self, binding: Binding, reference: Reference) -> "FastPath":
        """The same raw predictors on other reference rows. It must be verified again."""
        rows, members = reference.distinct, []
        probed: dict[Features, Features] = {}
        for place, member in enumerate(self.members):
            if member.features not in probed:
                prepare = partial(binding.features, place)
                probed[member.features] = member.features.on(prepare, binding.inputs, rows.codes)
            features = probed[member.features]
            background = member.predictor.background(features.reference, rows.weights)
            members.append(Member(features, background, member.links))
        never_missing = _never_missing(reference)
        return replace(self, members=members, reference=reference, never_missing=never_missing)

    def verify(
        self, ask_model: Callable[[Floats], Floats], predictions: Floats | None, tried: Ints | None
    ) -> None:
        """Require the model's own answers on hybrid rows, and `predictions` on the reference.

        Until there are any, the rows `tried` stand in, with those whose features are unusual.
        """
        codes, rows = self.reference.codes, self.reference.distinct_rows
        sample, hybrids = verification_rows(codes)
        if predictions is None:
            assert tried is not None
            made = [
                f.reference
                for f in {m.features for m in self.members}
                if f.of(hybrids) is not hybrids
            ]
            known = np.unique(np.concatenate([tried, *(rows[covering_rows(m)] for m in made)]))
            expected = ask_model(np.vstack([hybrids, codes[known]]))
        else:
            known = rows if any(m.predictor.has_branches for m in self.members) else sample
            expected = np.vstack([ask_model(hybrids), predictions[known]])
        found = self.predict(np.vstack([hybrids, codes[known]]))
        tolerance = (FLOAT32_TOLERANCE if self.float32 else TOLERANCE) * np.abs(expected).max()
        require(found.shape == expected.shape and np.abs(found - expected).max() <= tolerance)

    def before_probabilities(self, link: str) -> "FastPath | None":
        """The same path without its last sigmoid, or with `link` in place of its last softmax."""
        [*links, (last, _)] = self._last_links or [("", ())]
        if last not in ("sigmoid", "softmax"):
            return None
        path = self._ending_in(links + [(link, ())] * (last == "softmax"))
        return replace(path, total=self.total and 0.0, float32=False)

    def in_logs(self) -> "FastPath | None":
        """The path of a regression's log. That undoes a log link, and so closed forms apply."""
        return self._ending_in(then_log(self._last_links)) if self.outputs == 1 else None

    @property
    def _last_links(self) -> Sequence[Link]:
        """A lone member holds all the links itself."""
        return self.links if len(self.members) > 1 else self.members[0].links

    def _ending_in(self, links: Sequence[Link]) -> "FastPath":
        if len(self.members) > 1:
            return replace(self, links=links)
        return replace(self, members=[replace(self.members[0], links=links)])

    def grouped(self, groups: Ints) -> "FastPath":
        """The path whose coalitions and Shapley values are of groups. Each variable is in one."""
        members = [replace(m, background=m.background.grouped(groups)) for m in self.members]
        return replace(self, members=members)

    @property
    def name(self) -> str:
        names = {member.predictor.name for member in self.members}
        return names.pop() if len(names) == 1 else "mixed"

    @property
    def rows_are_cheap(self) -> bool:
        return all(member.predictor.rows_are_cheap for member in self.members)

    @property
    def hybrids_are_cheap(self) -> bool:
        return all(member.predictor.hybrids_are_cheap for member in self.members)

    @property
    def hybrids_per_row(self) -> int:
        return min(member.predictor.hybrids_per_row for member in self.members)

    @property
    def has_shapley(self) -> bool:
        closed = (member.linear and member.background.has_shapley for member in self.members)
        return are_linear(self.links) and all(closed)

    @property
    def shapley_is_quick(self) -> bool:
        return all(member.background.is_quick for member in self.members)

    @property
    def shapley_suits_many_rows(self) -> bool:
        return all(member.background.suits_many_rows for member in self.members)

    def covers(self, rows: Floats) -> bool:
        if np.isnan(rows[..., self.never_missing]).any():
            return False
        return all(features.covers(rows) for features in {m.features for m in self.members})

    def _joined(self, answers: Iterable[Floats], level: bool = True) -> Floats:
        """The members' mean after the links, for every class. A difference has no `level`."""
        mean: Floats = reduce(np.add, answers) / len(self.members)
        mean = linked(self.links if level else without_offsets(self.links), mean)
        if self.total is None:
            return mean
        return np.concatenate([self.total * level - mean, mean], axis=-1)

    def _each(self, rows: Floats) -> Iterator[tuple[Member, Floats]]:
        """The members with their features for these rows. Neighbours may share theirs."""
        for features, members in groupby(self.members, lambda member: member.features):
            made = features.of(rows)
            yield from ((member, made) for member in members)

    def predict(self, rows: Floats) -> Floats:
        width = max(len(member.features.owners) for member in self.members)
        return np.concatenate(
            [
                self._joined(m.linked(m.predictor.predict(made)) for m, made in self._each(rows[b]))
                for b in batches(len(rows), BLOCK_CELLS // width)
            ]
        )

    def mean(self) -> Floats:
        """The mean prediction for the reference rows."""
        shares = self.reference.distinct.weights.shares

        def each_row(member: Member) -> Floats:
            return member.linked(member.predictor.predict(member.background.rows))

        def answer(member: Member) -> Floats:
            if member.linear and isinstance(member.background, LeafTables):
                return member.linked(member.background.mean())
            return shares @ each_row(member)

        if are_linear(self.links):
            return self._joined(map(answer, self.members))
        return shares @ self._joined(map(each_row, self.members))

    def round_trips(self, rows: Floats, starts: Ints, ranks: Ints, outputs: slice) -> Floats:
        """As `Game.round_trips`."""
        places = self.reference.distinct_places[starts]

        def answer(member: Member, made: Floats) -> Floats:
            background = member.background
            if isinstance(background, LeafTables) and background.predictor.masks:
                return background.round_trips(made, places, ranks)
            steps = np.arange(2 * ranks.shape[1], dtype=np.min_scalar_type(2 * ranks.shape[1]))
            return np.concatenate(
                [
                    member.predictor.hybrids(
                        x,
                        background.rows[places[trips]],
                        on_round_trip(ranks[trips, None].astype(steps.dtype), steps[:, None]),
                    )
                    for x, trips in zip(
                        made, batches(len(ranks), len(ranks) // len(rows)), strict=True
                    )
                ]
            )

        answers = (member.linked(answer(member, made)) for member, made in self._each(rows))
        if self.total is not None and outputs == slice(1, 2):
            return replace(self, total=None)._joined(answers)
        return self._joined(answers)[..., outputs]

    def _hybrids(self, x: Floats, places: Ints | slice, coalitions: Bools) -> Floats:
        return self._joined(
            m.linked(m.predictor.hybrids(features[0], m.background.rows[places], coalitions))
            for m, features in self._each(x[None])
        )

    def coalition_values(self, x: Floats, coalitions: Bools) -> Floats:
        shares, width = self.reference.distinct.weights.shares, sum(coalitions.shape)
        if not are_linear(self.links):
            hybrids = partial(self._hybrids, x, coalitions=coalitions[None])
            return blockwise_mean(shares, width * self.outputs, hybrids)

        def answer(member: Member, features: Floats) -> Floats:
            background, predictor = member.background, member.predictor
            if member.linear:
                return member.linked(background.coalition_values(features, coalitions))
            return blockwise_mean(
                shares,
                width * self.outputs,
                lambda block: member.linked(
                    predictor.hybrids(features, background.rows[block], coalitions[None])
                ),
            )

        return self._joined(answer(member, made[0]) for member, made in self._each(x[None]))

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        """Rows × grid. The rows of `grid` are whole rows, of which `columns` are used."""
        return self._joined(
            m.linked(m.predictor.curves(features, columns, points))
            for (m, features), (_, points) in zip(self._each(rows), self._each(grid), strict=True)
        )

    def mean_curve(self, rows: Reference, columns: Sequence[int], grid: Floats) -> Floats:
        """The mean of `curves` over some rows."""
        known, width = rows is self.reference, len(grid) * self.outputs
        rows = rows.distinct if known else rows
        kept: Ints | slice = slice(None)
        shares = rows.weights.shares
        if not self.hybrids_are_cheap or not are_linear(self.links):
            kept, shares = distinct_others(rows.codes, shares, columns)
        each = ((m, m.background.rows) for m in self.members) if known else self._each(rows.codes)
        parts = (
            (member, features[kept], points)
            for (member, features), (_, points) in zip(each, self._each(grid), strict=True)
        )

        def curves(member: Member, features: Floats, points: Floats, block: slice) -> Floats:
            return member.linked(member.predictor.curves(features[block], columns, points))

        def answer(member: Member, features: Floats, points: Floats) -> Floats:
            if member.linear:
                return member.linked(member.predictor.mean_curve(features, shares, columns, points))
            return blockwise_mean(shares, width, partial(curves, member, features, points))

        if are_linear(self.links):
            return self._joined(answer(*part) for part in parts)
        held = list(parts)
        return blockwise_mean(shares, width, lambda b: self._joined(curves(*p, b) for p in held))

    def shuffler(self, places: Ints) -> Shuffler | None:
        """That for the reference rows at some places, if every member has one."""
        places, shufflers = self.reference.distinct_places[places], []
        for member in self.members:
            if (shuffler := member.predictor.shuffler(member.background.rows[places])) is None:
                return None
            shufflers.append((member, shuffler))
        return lambda *asked: self._joined(m.linked(shuffle(*asked)) for m, shuffle in shufflers)

    def shapley(self, rows: Floats) -> Floats:
        """Rows × variables, exactly."""
        answers = (
            linked(without_offsets(member.links), member.background.shapley(features))
            for member, features in self._each(rows)
        )
        return self._joined(answers, level=False)


def _never_missing(reference: Reference) -> Bools:
    return np.asarray(~np.isnan(reference.codes).any(axis=0))
