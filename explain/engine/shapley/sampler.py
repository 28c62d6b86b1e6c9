"""Sampled Shapley values, for games with too many hybrid rows.

A sample is a reference row, drawn by weight, and an order of the players with its reverse
(Štrumbelj and Kononenko 2014; Mitchell et al. 2022). Its contributions total m(x) − m(row), whose
mean is known, so that total serves as a control variate: it cuts the error and makes the estimates
add up exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...data.row_keys import row_keys
from ...progress import batches
from .game import Game

FIRST_SAMPLES = 32


@dataclass(frozen=True)
class Estimate:
    values: Floats
    std_errors: Floats
    #: 0 where the values are exact.
    samples: int


def estimates(game: Game, x: Floats, seed: int, budget: int) -> Iterator[Estimate]:
    """Ever better estimates, doubling the samples until they would pass `budget` hybrid rows."""
    rows_per_sample = 2 * (game.players + 1)
    # Hybrid rows are cheap on a fast path, and elsewhere the first answer must not wait for many.
    samples = _draw(game, x, seed, 0, FIRST_SAMPLES * (8 if game.path(x) else 1))
    while True:
        yield _estimate(game, x, samples)
        if 2 * len(samples) * rows_per_sample > budget:
            return
        samples = np.vstack([samples, _draw(game, x, seed, len(samples), len(samples))])


def estimate(game: Game, x: Floats, seed: int, count: int) -> Estimate:
    """One estimate from `count` samples."""
    return _estimate(game, x, _draw(game, x, seed, 0, count))


def _draw(game: Game, x: Floats, seed: int, first: int, count: int) -> Floats:
    """The contributions in `count` samples: samples × players."""
    # Each observation has samples of its own, so that errors cancel in a mean over many.
    rng = np.random.default_rng([seed, first, int(row_keys(x[None])[0])])
    width = game.players
    rows = game.engine.reference.weights.draw(rng, count)
    ranks = rng.permuted(np.tile(np.arange(width), (count, 1)), axis=1)

    def contributions(block: slice, outputs: slice) -> Floats:
        heights = game.round_trips(x, rows[block], ranks[block], outputs)
        there, back = np.split(np.diff(heights, axis=1, append=heights[:, :1]), 2, axis=1)
        return np.take_along_axis((there - back) / 2, ranks[block, :, None], axis=1)

    def compute(outputs: slice) -> Floats:
        blocks = batches(count, game.engine.block_rows // (2 * (width + 1)))
        return np.concatenate([contributions(block, outputs) for block in blocks])

    key = ("samples", x.tobytes(), seed, first, count)
    return game.cached(key, count * width, compute)


def _estimate(game: Game, x: Floats, samples: Floats) -> Estimate:
    total = game.total(x)
    count, means = len(samples), samples.mean(axis=0)
    centred = samples - means
    totals = centred.sum(axis=1)
    gap = total - means.sum()
    if np.abs(totals).max() > 1e-9 * np.abs(samples).max():
        slopes = totals @ centred / (totals @ totals)
        spread = (centred - np.outer(totals, slopes)).std(axis=0, ddof=2)
        errors = spread * np.sqrt(1 / count + gap**2 / (totals @ totals))
    else:
        # Every sampled row gave the same total, so nothing says whose the gap is.
        stakes = (
            np.abs(samples).mean(axis=0)
            if samples.any()
            else game.reference.weights.mean(game.differs(x))
        )
        slopes = stakes / (stakes.sum() or 1)
        errors = np.hypot(centred.std(axis=0, ddof=1) / np.sqrt(count), gap)
    return Estimate(means + slopes * gap, errors, count)
