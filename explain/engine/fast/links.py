"""What is done to a raw prediction on the way to a prediction. Each takes … × outputs."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from scipy.special import inv_boxcox, inv_boxcox1p, logit, ndtr, softmax

from ...arrays import Floats
from ...errors import InputError
from ...formatting import number
from ...models.model import require_finite

Link = tuple[str, Sequence[float]]
Function = Callable[[Floats, Sequence[float]], Floats]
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


def _affine(values: Floats, numbers: Sequence[float]) -> Floats:
    """The numbers are factors and then offsets: one of each, or one for each output."""
    factors, offsets = np.reshape(numbers, (2, -1))
    return np.asarray(factors * values + offsets)


def _matrix(values: Floats, numbers: Sequence[float]) -> Floats:
    """Added up one output at a time, since a matrix product may not keep equal rows equal."""
    rows = np.reshape(numbers, (values.shape[-1], -1))
    return reduce(np.add, (values[..., [output]] * row for output, row in enumerate(rows)))


def _interpolate(values: Floats, numbers: Sequence[float]) -> Floats:
    """The numbers are each output's knots: all x, and then all y."""
    result = np.empty(values.shape)
    for output, (x, y) in enumerate(np.reshape(numbers, (values.shape[-1], 2, -1))):
        # Training rows lie on the knots, and rounding must not lift them off a flat stretch.
        given, noise = values[..., output], 1e-13 * np.abs(x).max()
        knots = x.take(np.searchsorted(x, given - noise), mode="clip")
        result[..., output] = np.interp(np.where(knots - given <= noise, knots, given), x, y)
    return result


def _normalise(values: Floats, _: Sequence[float]) -> Floats:
    """Shares of the sum, which are equal if that is 0."""
    sums = values.sum(axis=-1, keepdims=True)
    return np.divide(values, sums, out=np.full(values.shape, 1 / values.shape[-1]), where=sums > 0)


def _quantile_normal(values: Floats, _: Sequence[float]) -> Floats:
    """The normal distribution function, whose far tails a QuantileTransformer cuts off."""
    shares = ndtr(values)
    return np.where(np.minimum(shares, 1 - shares) < 1e-7, shares.round(), shares)


def _yeo_johnson(values: Floats, numbers: Sequence[float]) -> Floats:
    """The inverse of that transformation."""
    powers = np.where(values >= 0, numbers[0], 2 - numbers[0])
    return np.asarray(np.sign(values) * inv_boxcox1p(np.abs(values), powers))


def _finite(link: Function) -> Function:
    """For a link that is not defined everywhere. The general path refuses such answers too."""

    def checked(values: Floats, numbers: Sequence[float]) -> Floats:
        with np.errstate(all="ignore"):
            return require_finite(link(values, numbers))

    return checked


LINKS: dict[str, Function] = {
    "affine": _affine,
    "matrix": _matrix,
    "centre": lambda values, _: values - values.mean(axis=-1, keepdims=True),
    "sigmoid": lambda values, _: sigmoid(values),
    "logit": _logit,
    "softmax": lambda values, _: softmax(values, axis=-1),
    "normalise": _normalise,
    "log_odds": _log_odds,
    "exp": lambda values, _: np.exp(values),
    "log": _log,
    "interpolate": _interpolate,
    "platt": _platt,
    "square": lambda values, _: np.square(values),
    "quantile_normal": _quantile_normal,
    "sqrt": _finite(lambda values, _: np.sqrt(values)),
    "sinh": _finite(lambda values, _: np.sinh(values)),
    "box_cox": _finite(lambda values, numbers: inv_boxcox(values, numbers[0])),
    "yeo_johnson": _finite(_yeo_johnson),
}
#: Means pass through these, and so closed forms do.
_LINEAR = ("affine", "matrix", "centre")


def linked(links: Sequence[Link], values: Floats) -> Floats:
    for name, numbers in links:
        values = LINKS[name](values, numbers)
    return values


def are_linear(links: Sequence[Link]) -> bool:
    return all(name in _LINEAR for name, _ in links)


def without_offsets(links: Sequence[Link]) -> list[Link]:
    """What linear links do to a difference between predictions."""
    return [
        (name, (np.reshape(numbers, (2, -1)) * [[1], [0]]).ravel().tolist())
        if name == "affine"
        else (name, numbers)
        for name, numbers in links
    ]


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
