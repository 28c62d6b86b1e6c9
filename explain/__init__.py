"""Explanations of a model's predictions. All computation lives here, without Dash or plotly."""

from .errors import InputError
from .explainer import Explainer
from .methods.ale import ale
from .methods.break_down import break_down
from .methods.ceteris_paribus import ceteris_paribus
from .methods.neighbours import neighbours
from .methods.partial_dependence import partial_dependence
from .methods.shapley import shapley

__all__ = [
    "Explainer",
    "InputError",
    "ale",
    "break_down",
    "ceteris_paribus",
    "neighbours",
    "partial_dependence",
    "shapley",
]
