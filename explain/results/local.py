"""Results on an observation's surroundings."""

from dataclasses import dataclass

from ..arrays import Floats
from ..data.weights import Weights
from .base import Prediction, Setting
from .profiles import CeterisParibus
from .rankings import Noise


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Neighbours(Prediction):
    #: How many neighbours there are; their mean residual, and the chance of one so large
    #: if the model did not lean to either side.
    count: int
    bias: float
    bias_p_value: float
    #: The mean size of their residuals, and of all reference rows'.
    mean_error: float
    overall_error: float
    #: The residuals of all reference rows, and their weights.
    everyone: Floats
    weights: Weights
    #: The Kolmogorov–Smirnov test of the neighbours' residuals against the other rows'.
    ks_statistic: float
    ks_p_value: float
    #: The neighbours' predictions, in the table's order.
    predictions: Floats
    #: The observation's values, and pairs of values, that no reference row comes near.
    oddities: tuple[tuple[Setting, ...], ...]
    #: The chance that a new row from the same source as the data would be so odd.
    novelty_p_value: float
    #: Where a variable was named: the observation's ICE with the neighbours' as its `curves`,
    #: and the neighbours' own codes for that variable.
    profile: CeterisParibus | None = None
    codes: Floats | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Lime(Prediction):
    #: The weighted R² of the local fit.
    fidelity: float
    #: The local fit's value where no condition holds.
    intercept: float
    samples: int
    #: That of the sizes of the table's weights.
    noise: Noise
    #: Where a variable was named: its ICE curve, the step's height on the same grid, and the
    #: condition that the step stands for (empty if the curve is flat).
    profile: CeterisParibus | None = None
    step: Floats | None = None
    step_condition: str = ""
