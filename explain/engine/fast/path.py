"""A model's fast path: its members' features, raw predictors and links, verified against it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.reference import Reference
from ...models.binding import Binding
from ...progress import batches
from .additive import LinearPredictor
from .features import Features
from .links import LINEAR, LINKS, Link, then_log
from .network import NetworkPredictor
from .raw_predictor import BLOCK_CELLS, Background, RawPredictor, Shuffler, blockwise_mean, require
from .rbf import RbfPredictor
from .repeats import distinct_others
from .trees import TreeEnsemble

VERIFICATION_ROWS = 128
#: How far a path may be from its model, as a share of the largest prediction.
TOLERANCE, FLOAT32_TOLERANCE = 1e-9, 1e-5


def verification_rows(reference: Floats) -> tuple[Ints, Floats]:
    """Some reference rows' positions, and the hybrids of them on which a path is verified."""
    rng = np.random.default_rng(0)
    first, second = rng.integers(len(reference), size=(2, VERIFICATION_ROWS))
    mixed = rng.random((VERIFICATION_ROWS, reference.shape[1])) < 0.5
    return first, np.where(mixed, reference[first], reference[second])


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
        return all(name in LINEAR for name, _ in self.links)

    def linked(self, values: Floats) -> Floats:
        for name, numbers in self.links:
            values = LINKS[name](values, numbers)
        return values

    def linked_mean(self, shares: Floats, width: int, results: Callable[[slice], Floats]) -> Floats:
        """The mean over rows of raw results after the links, each `width` numbers wide."""
        cells = width * self.predictor.outputs
        return blockwise_mean(shares, cells, lambda block: self.linked(results(block)))


@dataclass(frozen=True)
class FastPath:
    """The engine's work, on rows of codes. Every answer's last axis is the model's outputs."""

    members: Sequence[Member]
    reference: Reference
    #: What the first of two classes and the second add up to; None if there are not two.
    total: float | None
    #: Whether the model adds in single precision, so that it differs in the seventh digit.
    float32: bool
    #: The variables that no verified row lacks, where nothing is known of missing values.
    never_missing: Bools

    @classmethod
    def build(cls, binding: Binding, structure: Any, reference: Reference) -> "FastPath":
        described, arrays = structure
        require(0 < len(described) <= 20)
        rows, members = reference.distinct, []
        for place, part in enumerate(described):
            prepare = partial(binding.features, place)
            features = Features(prepare, binding.inputs, rows.codes, part["direct"])
            kinds: dict[str, Callable[..., RawPredictor]] = {
                "trees": partial(TreeEnsemble, rounds=bool(part["rounds_features"])),
                "additive": LinearPredictor,
                "kernel": RbfPredictor,
                "network": partial(NetworkPredictor, activation=part["activation"]),
            }
            named = {name: arrays[position] for name, position in part["arrays"].items()}
            predictor = kinds[part["kind"]](named, features.owners, len(binding.inputs))
            background = predictor.background(features.reference, rows.weights)
            members.append(Member(features, background, part["links"]))
        model = binding.model
        total = float(model.scale == "probability") if len(model.classes) == 2 else None
        float32 = any(part["single_precision"] for part in described)
        return cls(members, reference, total, float32, _never_missing(reference))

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
        for place, member in enumerate(self.members):
            prepare = partial(binding.features, place)
            features = member.features.on(prepare, binding.inputs, rows.codes)
            background = member.predictor.background(features.reference, rows.weights)
            members.append(Member(features, background, member.links))
        never_missing = _never_missing(reference)
        return replace(self, members=members, reference=reference, never_missing=never_missing)

    def verify(self, ask_model: Callable[[Floats], Floats], predictions: Floats) -> None:
        """Require the model's own answers on hybrid rows, and `predictions` on the reference."""
        codes = self.reference.codes
        sample, hybrids = verification_rows(codes)
        branches = any(member.predictor.has_branches for member in self.members)
        known = self.reference.distinct_rows if branches else sample
        expected = np.vstack([ask_model(hybrids), predictions[known]])
        found = self.predict(np.vstack([hybrids, codes[known]]))
        tolerance = (FLOAT32_TOLERANCE if self.float32 else TOLERANCE) * np.abs(expected).max()
        require(found.shape == expected.shape and np.abs(found - expected).max() <= tolerance)

    def before_probabilities(self, link: str) -> "FastPath | None":
        """The same path without its last sigmoid, or with `link` in place of its last softmax."""
        [*links, (last, _)] = self.members[0].links or [("", ())]
        if len(self.members) > 1 or last not in ("sigmoid", "softmax"):
            return None
        member = replace(self.members[0], links=links + [(link, ())] * (last == "softmax"))
        return replace(self, members=[member], total=self.total and 0.0, float32=False)

    def in_logs(self) -> "FastPath | None":
        """The path of a regression's log. That undoes a log link, and so closed forms apply."""
        [member, *others] = self.members
        if others or member.predictor.outputs > 1 or self.total is not None:
            return None
        return replace(self, members=[replace(member, links=then_log(member.links))])

    def grouped(self, groups: Ints) -> "FastPath":
        """The path whose coalitions and Shapley values are of groups. Each variable is in one."""
        members = [replace(m, background=m.background.grouped(groups)) for m in self.members]
        return replace(self, members=members)

    @property
    def name(self) -> str:
        return self.members[0].predictor.name

    @property
    def rows_are_cheap(self) -> bool:
        return all(member.predictor.rows_are_cheap for member in self.members)

    @property
    def hybrids_are_cheap(self) -> bool:
        return all(member.predictor.hybrids_are_cheap for member in self.members)

    @property
    def has_shapley(self) -> bool:
        return all(member.linear and member.background.has_shapley for member in self.members)

    @property
    def shapley_is_quick(self) -> bool:
        return all(member.background.is_quick for member in self.members)

    @property
    def shapley_suits_many_rows(self) -> bool:
        return all(member.background.suits_many_rows for member in self.members)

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
        def answer(member: Member) -> Floats:
            blocks = batches(len(rows), BLOCK_CELLS // len(member.features.owners))
            raw = (member.predictor.predict(member.features.of(rows[block])) for block in blocks)
            return np.concatenate(list(map(member.linked, raw)))

        return self._joined(map(answer, self.members))

    def hybrids(self, x: Floats, starts: Ints, coalitions: Bools) -> Floats:
        """Starts × coalitions. Each of `starts`, a reference row, has coalitions of its own."""
        places = self.reference.distinct_places[starts]

        def answer(member: Member) -> Floats:
            features, rows = member.features.of(x[None])[0], member.background.rows[places]
            return member.linked(member.predictor.hybrids(features, rows, coalitions))

        return self._joined(map(answer, self.members))

    def coalition_values(self, x: Floats, coalitions: Bools) -> Floats:
        def answer(member: Member) -> Floats:
            features, background = member.features.of(x[None])[0], member.background
            if member.linear:
                return member.linked(background.coalition_values(features, coalitions))
            return member.linked_mean(
                background.weights.shares,
                len(coalitions) + coalitions.shape[1],
                lambda b: member.predictor.hybrids(features, background.rows[b], coalitions[None]),
            )

        return self._joined(map(answer, self.members))

    def curves(self, rows: Floats, columns: Sequence[int], grid: Floats) -> Floats:
        """Rows × grid. The rows of `grid` are whole rows, of which `columns` are used."""
        return self._joined(
            m.linked(m.predictor.curves(m.features.of(rows), columns, m.features.of(grid)))
            for m in self.members
        )

    def mean_curve(self, rows: Reference, columns: Sequence[int], grid: Floats) -> Floats:
        """The mean of `curves` over some rows."""

        def answer(member: Member) -> Floats:
            predictor, points = member.predictor, member.features.of(grid)
            if rows is self.reference:
                features, shares = member.background.rows, member.background.weights.shares
            else:
                features, shares = member.features.of(rows.codes), rows.weights.shares
            if not predictor.hybrids_are_cheap:
                features, shares = distinct_others(predictor, features, shares, columns)
            if member.linear:
                return member.linked(predictor.mean_curve(features, shares, columns, points))
            return member.linked_mean(
                shares, len(grid), lambda block: predictor.curves(features[block], columns, points)
            )

        return self._joined(map(answer, self.members))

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

        def answer(member: Member) -> Floats:
            values = member.background.shapley(member.features.of(rows))
            scaling = [
                (name, (numbers[0], 0) if name == "affine" else numbers)
                for name, numbers in member.links
            ]
            return replace(member, links=scaling).linked(values)

        return self._joined(map(answer, self.members), level=False)


def _never_missing(reference: Reference) -> Bools:
    return np.asarray(~np.isnan(reference.codes).any(axis=0))
