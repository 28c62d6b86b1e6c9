"""What is done to a raw prediction on the way to a prediction. Each takes … × outputs."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import logit, softmax

from ...arrays import Floats
from ...errors import InputError
from ...formatting import number

Link = tuple[str, Sequence[float]]
_EPSILON = np.finfo(float).eps


def sigmoid(values: Floats) -> Floats:
    """Three times as quick as SciPy's, which takes one number at a time."""
    result = np.negative(values)
    with np.errstate(over="ignore"):
        np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


def positive_log(predictions: Floats, rows: str = "this row or its mixtures with others") -> Floats:
    if (lowest := predictions.min(initial=1)) <= 0:
        raise InputError(
            f"Ratios need predictions above 0, and the model gives as little as {number(lowest)} "
            f"for {rows}. Use the usual scale."
        )
    return np.log(predictions)


def _log(sums: Floats, _: Sequence[float]) -> Floats:
    """A sum that misses 0 by rounding is 0, since the log would magnify that."""
    sizes = np.abs(sums)
    return positive_log(np.where(sizes < 1e-13 * sizes.max(initial=0), 0, sums))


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
    first = np.clip(sigmoid(numbers[0] * scores - numbers[1]), 1e-7, 1 - 1e-7)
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
    "sigmoid": lambda values, _: sigmoid(values),
    "logit": _logit,
    "softmax": lambda values, _: softmax(values, axis=-1),
    "log_odds": _log_odds,
    "exp": lambda values, _: np.exp(values),
    "log": _log,
    "isotonic": lambda values, numbers: np.interp(
        values, numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    ),
    "platt": _platt,
}
#: Means pass through these, and so closed forms do.
LINEAR = ("affine", "centre")


def then_log(links: Sequence[Link]) -> list[Link]:
    """The links to the log of their result. log(a exp(x)) is x + log a."""
    kept, shift = list(links), 0.0
    while kept and kept[-1][0] == "affine":
        factor, offset = kept.pop()[1]
        if factor <= 0 or abs(offset) > 1e-14 * factor:
            return [*links, ("log", ())]
        shift += np.log(factor)
    if kept and kept[-1][0] == "exp":
        return [*kept[:-1], ("affine", (1, shift))]
    return [*links, ("log", ())]
