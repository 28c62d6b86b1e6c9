"""What is done to a raw prediction on the way to a prediction. Each takes … × outputs."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit, softmax

from ...arrays import Floats

Link = tuple[str, Sequence[float]]
_EPSILON = np.finfo(float).eps


def _logit(chances: Floats, _: Sequence[float]) -> Floats:
    """A sum that misses certainty by rounding is certain, since the logit would magnify that."""
    chances = np.where(np.abs(chances - chances.round()) < 1e-13, chances.round(), chances)
    return np.asarray(logit(np.clip(chances, _EPSILON, 1 - _EPSILON)))


def _log_odds(scores: Floats, _: Sequence[float]) -> Floats:
    """The logit of a softmax: each score less the log of the sum of the others' exponentials."""
    ordered = np.sort(scores, axis=-1)
    best = ordered[..., -1:]
    rest = np.logaddexp.reduce(ordered[..., :-1], axis=-1, keepdims=True)
    # Only the best class can be nearly the whole sum, so only its rivals are added up apart.
    others = 1 + np.exp(rest - best) - np.exp(np.where(scores < best, scores - best, -np.inf))
    return np.asarray(scores - np.where(scores < best, best + np.log(others), rest))


def _platt(scores: Floats, numbers: Sequence[float]) -> Floats:
    """SVC(probability=True): Platt's sigmoid, then the pairwise coupling of Wu, Lin and Weng.

    For two classes the coupling should change nothing, but it is stopped early, and so it does.
    """
    first = np.clip(expit(numbers[0] * scores - numbers[1]), 1e-7, 1 - 1e-7)
    cross = -first * (1 - first)
    matrix = np.array([[(1 - first) ** 2, cross], [cross, first**2]])
    shares = np.full((2, *scores.shape), 0.5)

    def gradient() -> Floats:
        products = (matrix * shares).sum(axis=1)
        return products - (shares * products).sum(axis=0)

    for _ in range(100):
        if not (moving := np.abs(gradient()).max(axis=0) >= 0.0025).any():
            break
        for side in range(2):
            shares[side] -= moving * gradient()[side] / matrix[side, side]
            shares /= shares.sum(axis=0)
    return shares[1]


LINKS: dict[str, Callable[[Floats, Sequence[float]], Floats]] = {
    "affine": lambda values, numbers: numbers[0] * values + numbers[1],
    "centre": lambda values, _: values - values.mean(axis=-1, keepdims=True),
    "sigmoid": lambda values, _: expit(values),
    "logit": _logit,
    "softmax": lambda values, _: softmax(values, axis=-1),
    "log_odds": _log_odds,
    "exp": lambda values, _: np.exp(values),
    "isotonic": lambda values, numbers: np.interp(
        values, numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    ),
    "platt": _platt,
}
#: Means pass through these, and so closed forms do.
LINEAR = ("affine", "centre")
