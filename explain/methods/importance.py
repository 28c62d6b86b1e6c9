"""Permutation importance (Breiman 2001; Fisher, Rudin and Dominici 2019)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from ..arrays import Floats
from ..errors import InputError, require_count
from ..explainer import Explainer
from ..progress import batches
from ..results import Importance, common_fields
from .helpers.losses import Loss, loss_for
from .helpers.ranking import descending, ranking

Groups = Mapping[str, Sequence[str]] | Sequence[Sequence[str]]
MAX_REPEATS = 999
#: A round of repeats, after which there is a new answer, holds about this many hybrid rows.
ROUND_ROWS = 400_000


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
    of the `groups`, given by name or as lists, are shuffled together and the rest one by one.
    `std` is the standard deviation over the repeats.
    """
    *_, last = importance_steps(ex, loss, repeats, ratio=ratio, groups=groups, seed=seed)
    return last


def importance_steps(
    ex: Explainer,
    loss: str | None = None,
    repeats: int = 10,
    *,
    ratio: bool = False,
    groups: Groups = (),
    seed: int = 0,
) -> Iterator[Importance]:
    """Answers from ever more repeats, the last being that of `importance`."""
    require_count("repeats", repeats, maximum=MAX_REPEATS)
    require_count("seed", seed, minimum=0)
    chosen, labelled = loss_for(ex, loss), ex.labelled
    names, sets = _sets(ex, groups)
    truth = ex.observed[ex.reference.positions[labelled]]
    shares = ex.reference.weights[labelled].shares
    full = float(chosen.measure(truth, ex.engine.predictions[labelled], ex.output, shares))
    if ratio and full < 1e-12:
        raise InputError(f"The model's {chosen.name} is 0, so it has no ratios. Use differences.")
    losses = np.empty((0, len(sets)))
    for turn in batches(repeats, ROUND_ROWS // (len(labelled) * len(sets))):
        numbers = range(turn.start, turn.stop)
        key = (
            "importance",
            chosen.name,
            hash(truth.tobytes()),
            ex.output,
            tuple(sets),
            seed,
            numbers,
        )
        found = ex.engine.cached(key, partial(_losses, ex, chosen, sets, numbers, seed))
        losses = np.vstack([losses, found])
        values = losses / full if ratio else losses - full
        means = values.mean(axis=0)
        spread = values.std(axis=0, ddof=1) if len(values) > 1 else np.zeros(len(sets))
        yield Importance(
            **common_fields(ex, exact=False, rows_used=len(labelled)),
            **ranking(ex, sets, {"importance": means, "std": spread}, names),
            loss=chosen.name,
            full_loss=full,
            ratio=ratio,
            repeats=values[:, descending(means)],
            is_training=ex.is_training,
        )


def _sets(ex: Explainer, groups: Groups) -> tuple[list[str | None], list[tuple[int, ...]]]:
    named = (
        list(groups.items()) if isinstance(groups, Mapping) else [(None, g) for g in groups or ()]
    )
    if any(isinstance(group, str) or not len(group) for _, group in named):
        raise InputError('Each group must be a list of variables: groups={"Size": ["a", "b"]}.')
    sets = [tuple(sorted({ex.position(name) for name in group})) for _, group in named]
    singles = [(j,) for j in range(len(ex.variables)) if not any(j in group for group in sets)]
    return [name for name, _ in named] + [None] * len(singles), [*sets, *singles]


def _losses(
    ex: Explainer, loss: Loss, sets: list[tuple[int, ...]], repeats: range, seed: int
) -> Floats:
    """Repeats × sets. Within a repeat all sets get the same shuffle, which steadies their order."""
    labelled = ex.reference[ex.labelled]
    rows, weights, truth = labelled.codes, labelled.weights, ex.observed[labelled.positions]
    orders = [weights.shuffle(np.random.default_rng([seed, repeat])) for repeat in repeats]
    tasks = [(order, list(columns)) for order in orders for columns in sets]
    found = []
    for block in batches(len(tasks), ex.engine.block_rows // len(rows)):
        hybrids = np.tile(rows, (len(tasks[block]), 1, 1))
        for hybrid, (order, columns) in zip(hybrids, tasks[block], strict=True):
            hybrid[:, columns] = rows[:, columns][order]
        outputs = ex.engine.predict(hybrids.reshape(-1, rows.shape[1]))
        found.append(
            loss.measure(
                truth, outputs.reshape(len(hybrids), len(rows), -1), ex.output, weights.shares
            )
        )
    return np.concatenate(found).reshape(len(repeats), len(sets))
