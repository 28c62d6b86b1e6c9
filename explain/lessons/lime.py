"""LIME on a curve, and on a picture."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..examples.example import logistic_regression
from ..explainer import Explainer
from ..methods.lime import lime, sparse_fit

#: Patches along each side of a digit, and pixels along each side of a patch.
PATCHES, PIXELS = 4, 2


def wavy(x: Any) -> Floats:
    return 5 + 0.5 * x + 2 * np.sin(1.2 * x)


@dataclass(frozen=True)
class LocalLine:
    at: float
    samples: Floats
    weights: Floats
    intercept: float
    slope: float
    fidelity: float

    @property
    def true_slope(self) -> float:
        return float(0.5 + 2.4 * np.cos(1.2 * self.at))


def local_line(at: float, width: float) -> LocalLine:
    """A straight line fitted to a wavy model, with samples weighted by their nearness to `at`."""
    samples = (np.arange(120) + np.random.default_rng(0).random(120)) / 12
    weights = np.exp(-(((samples - at) / width) ** 2))
    _, fit, fidelity = sparse_fit(samples[:, None], wavy(samples), weights, 1)
    # A slope that cannot be told from nothing is left out of the fit.
    return LocalLine(at, samples, weights, fit[0], float(fit[1:].sum()), fidelity)


@dataclass(frozen=True)
class DigitPatches:
    digit: int
    #: Ink from 0 to 16, and the model's chance that this is the digit.
    image: Floats
    chance: float
    #: What showing each patch is worth, laid out as the patches are.
    weights: Floats
    fidelity: float
    #: The picture and a few samples with patches blanked, and their chances.
    samples: Floats
    chances: Floats


def digit_patches(digit: int) -> DigitPatches:
    """LIME whose variables say, for each patch, whether it is shown or blanked."""
    images, labels, model = _digits()
    image = images[np.flatnonzero(labels == digit)[1]]

    def masked(shown: pd.DataFrame) -> Floats:
        patches = shown.to_numpy(dtype=float).reshape(-1, PATCHES, PATCHES)
        return image * np.kron(patches, np.ones((PIXELS, PIXELS)))

    def chance(shown: pd.DataFrame) -> Floats:
        return model.predict_proba(masked(shown).reshape(len(shown), -1))[:, digit]

    masks = pd.DataFrame(np.random.default_rng(0).random((200, PATCHES**2)) < 0.5).rename(
        columns=str
    )
    result = lime(Explainer(chance, masks), dict.fromkeys(masks, True), terms=8)
    found = result.table.set_index("variable")["weight"].reindex(masks.columns, fill_value=0)
    weights, few = found.to_numpy().reshape(PATCHES, PATCHES), masks.head(6).copy()
    few.iloc[0] = True
    return DigitPatches(
        digit, image, result.prediction, weights, result.fidelity, masked(few), chance(few)
    )


@cache
def _digits() -> tuple[Floats, np.ndarray, Any]:
    from sklearn.datasets import load_digits  # slow to import

    digits = load_digits()
    model = logistic_regression(500, solver="newton-cg").fit(digits.data, digits.target)
    return digits.images, digits.target, model
