"""Permutation importance (Breiman 2001; Fisher, Rudin and Dominici 2019)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..arrays import Floats
from ..engine.shuffles import Shuffles
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Importance, Noise, Related, common_fields
from .helpers.association import association_matrix
from .helpers.loss_parts import losses_and_parts
from .helpers.losses import Loss, error_rate, loss_for, mae, one_minus_auc, rmse
from .helpers.noise import margin, per_draw
from .helpers.ranking import descending, ranking

Groups = Mapping[str, Sequence[str]] | Sequence[Sequence[str]]
MAX_REPEATS = 999
#: A round of repeats, after which there is a new answer, holds about this many hybrid rows.
ROUND_ROWS = 400_000
#: The rows' parts in the error are kept as their totals in so many random folds.
FOLDS = 100
#: Related variables are sought among so many of the most important, down to this share of the
#: first one's importance, and are at least so strongly associated.
MAX_RELATED, IMPORTANT, STRONG = 6, 0.1, 0.6


@with_progress_bar
def importance(
    ex: Explainer,
    loss: str | None = None,
    repeats: int = 10,
    *,
    ratio: bool = False,
    groups: Groups = (),
    seed: int = 0,
) -> Importance:
    """The loss with a variable shuffled, minus (or with `ratio`, over) the loss without.

    `loss` is "auc" (for 1 − AUC), "log_loss", "error_rate", "rmse" or "mae". The variables of each
    of the explainer's groups and of `groups`, given by name or as lists, are shuffled together and
    the rest one by one. `std` is the standard deviation over the repeats. With more than two
    classes, `class_importance` is that for the target class against the rest.
    """
    *_, last = importance_steps(
        ex, loss, repeats, ratio=ratio, groups=groups, seed=seed, preview=False
    )
    return last


def importance_steps(
    ex: Explainer,
    loss: str | None = None,
    repeats: int = 10,
    *,
    ratio: bool = False,
    groups: Groups = (),
    seed: int = 0,
    preview: bool = True,
) -> Iterator[Importance]:
    """Answers from ever more repeats, the last being that of `importance`."""
    require_count("repeats", repeats, maximum=MAX_REPEATS)
    require_count("seed", seed, minimum=0)
    names, sets = _sets(ex, groups)
    shuffles = Shuffles(ex.engine, ex.labelled, sets)
    scorers = _scorers(ex, loss, ratio, shuffles.unshuffled[None])
    first = scorers[0]
    question = (
        first.loss.name,
        hash(first.truth.tobytes()),
        ex.output,
        first.threshold,
        len(scorers),
        *sets,
        seed,
    )
    losses, folds = np.empty((len(scorers), 0, len(sets))), np.zeros((1, 1, 1))
    few = max(ROUND_ROWS // (len(first.truth) * len(sets)), 1)
    many = max(shuffles.orders_at_once, few)
    starts = [0, *range(few if preview else many, repeats, many), repeats]
    for numbers in map(range, starts, starts[1:]):
        found = ex.engine.cached(
            ("importance", question, numbers),
            partial(_losses, ex, scorers, shuffles, numbers, seed),
        )
        losses = np.hstack([losses, found[:, : len(numbers)]])
        folds = folds + found[:, len(numbers) :]
        result, *for_class = (
            _result(ex, scorer, losses[place], folds[place], sets, names, ratio)
            for place, scorer in enumerate(scorers)
        )
        result = replace(result, related=_related(ex, result))
        yield _beside(result, for_class[0]) if for_class else result


@dataclass(frozen=True)
class _Scorer:
    """A loss on the labelled reference rows."""

    ex: Explainer
    loss: Loss
    truth: Floats
    shares: Floats
    unshuffled: Floats
    #: Whether the other classes count as one.
    against_rest: bool = False

    @cached_property
    def full_loss(self) -> float:
        return float(self.measured(self.unshuffled)[0][0])

    @cached_property
    def threshold(self) -> float | None:
        """That of the decisions, where the loss counts them."""
        counts = self.loss.measure is error_rate and self.ex.scale == "probability"
        return self.ex.threshold if counts else None

    def measured(self, outputs: Floats) -> tuple[Floats, Floats]:
        return losses_and_parts(self.loss.measure, *self._arguments(outputs))

    def _arguments(self, outputs: Floats) -> tuple[Floats, Floats, int, Floats]:
        output = self.ex.output
        if self.threshold is not None and (self.against_rest or outputs.shape[-1] == 2):
            chances = outputs[..., output]
            pair = np.stack([np.full_like(chances, self.threshold), chances], axis=-1)
            return (self.truth == output).astype(float), pair, 1, self.shares
        if not self.against_rest:
            return self.truth, outputs, output, self.shares
        others = np.delete(outputs, output, axis=-1)
        # A class is chosen if it beats each of the others, not their sum.
        rest = others.max(axis=-1) if self.loss.measure is error_rate else others.sum(axis=-1)
        pair = np.stack([rest, outputs[..., output]], axis=-1)
        return (self.truth == output).astype(float), pair, 1, self.shares


def _scorers(ex: Explainer, key: str | None, ratio: bool, unshuffled: Floats) -> list[_Scorer]:
    """The loss itself and, if it is of many classes, that of the target class where it has one."""
    rows = ex.reference[ex.labelled]
    truth, loss = ex.observed[rows.positions], loss_for(ex, key)
    if key is None and loss.measure is one_minus_auc and not np.ptp(truth):
        loss = loss_for(ex, "log_loss" if ex.scale == "probability" else "error_rate")
    whole = _Scorer(ex, loss, truth, rows.weights.shares, unshuffled)
    if ratio and whole.full_loss < 1e-12:
        raise InputError(f"The model's {loss.name} is 0, so it has no ratios. Use differences.")
    is_absent = loss.measure is one_minus_auc and ex.output not in truth
    if not _is_of_all_classes(ex, loss) or is_absent:
        return [whole]
    single = replace(whole, against_rest=True)
    return [whole] if ratio and single.full_loss < 1e-12 else [whole, single]


def _is_of_all_classes(ex: Explainer, loss: Loss) -> bool:
    return len(ex.classes) > 2 and loss.measure not in (rmse, mae)


def _sets(ex: Explainer, groups: Groups) -> tuple[list[str | None], list[tuple[int, ...]]]:
    named: list[tuple[str | None, Sequence[str]]] = (
        list(groups.items()) if isinstance(groups, Mapping) else [(None, g) for g in groups or ()]
    )
    if any(isinstance(group, str) or not len(group) for _, group in named):
        raise InputError('Each group must be a list of variables: groups={"Size": ["a", "b"]}.')
    named += [
        (name, members)
        for name, members in ex.groups.items()
        if not any(name == given or set(members) == set(group) for given, group in named)
    ]
    sets = [tuple(sorted({ex.position(name) for name in group})) for _, group in named]
    singles = [(j,) for j in range(len(ex.variables)) if not any(j in group for group in sets)]
    return [name for name, _ in named] + [None] * len(singles), [*sets, *singles]


def _losses(
    ex: Explainer, scorers: list[_Scorer], shuffles: Shuffles, repeats: range, seed: int
) -> Floats:
    """Scorers × lines × sets: a line for each repeat's loss, then one for each fold's error.

    Within a repeat all sets get the same shuffle, which steadies their order. A row has a part in
    the error twice: it is given a value, and it gives its own away.
    """
    weights = ex.reference.weights[ex.labelled]
    size, count = len(weights), min(FOLDS, len(weights))
    orders = np.array([weights.shuffle(np.random.default_rng([seed, r])) for r in repeats])
    fold_of = np.random.default_rng(seed).permutation(size) % count
    found = np.zeros((len(scorers), len(orders) + count, len(shuffles.sets)))
    unshuffled = [scorer.measured(scorer.unshuffled)[1] for scorer in scorers]
    for place, outputs in shuffles.predictions(orders):
        for scorer, lines, before in zip(scorers, found, unshuffled, strict=True):
            lines[: len(orders), place], parts = scorer.measured(outputs)
            changes = parts - before
            both = changes.sum(axis=0) + np.bincount(orders.ravel(), changes.ravel(), size)
            lines[len(orders) :, place] = np.bincount(fold_of, per_draw(both, weights))
    return found


def _result(
    ex: Explainer,
    scorer: _Scorer,
    losses: Floats,
    folds: Floats,
    sets: list[tuple[int, ...]],
    names: list[str | None],
    ratio: bool,
) -> Importance:
    full, repeats = scorer.full_loss, len(losses)
    values = losses / full if ratio else losses - full
    means = values.mean(axis=0)
    spread = values.std(axis=0, ddof=1) if repeats > 1 else np.zeros(len(sets))
    order = descending(means)
    deviations = np.vstack([folds / (full if ratio else 1), values - means]) / repeats
    return Importance(
        **common_fields(ex, exact=False, rows_used=len(scorer.truth)),
        **ranking(ex, sets, {"importance": means, "std": spread}, names),
        noise={"importance": Noise.of(means[order], deviations[:, order], len(folds) - 1)},
        loss=scorer.loss.name,
        full_loss=full,
        ratio=ratio,
        repeats=values[:, order],
        is_training=ex.is_training,
        all_classes=_is_of_all_classes(ex, scorer.loss) and not scorer.against_rest,
    )


def _related(ex: Explainer, result: Importance) -> Related | None:
    """The most important pair of strongly associated variables that are in no group."""
    rises = result.table["importance"].to_numpy() - result.ratio
    columns = [
        ex.position(name)
        for name, members, rise in zip(result.table["variable"], result.members, rises, strict=True)
        if members == (name,) and rise > max(IMPORTANT * rises[0], 0)
    ][:MAX_RELATED]
    if len(columns) < 2:
        return None
    variables, rows = [ex.variables[j] for j in columns], ex.reference
    matrix = association_matrix(variables, replace(rows, codes=rows.codes[:, columns]))
    error = np.linalg.norm(per_draw(rows.weights.shares, rows.weights))
    least = max(STRONG, margin(error, math.comb(len(columns), 2)))
    for j, i in np.argwhere(np.tril(matrix, -1) >= least):
        first, second = variables[i], variables[j]
        return Related((first.name, second.name), (first.label, second.label), float(matrix[i, j]))
    return None


def _beside(whole: Importance, single: Importance) -> Importance:
    values = dict(zip(single.table["variable"], single.table["importance"], strict=True))
    table = whole.table.assign(class_importance=whole.table["variable"].map(values))
    return replace(whole, table=table, for_class=single)
