"""Explanations of a model's predictions. All computation lives here, without Dash or plotly."""

from .errors import InputError
from .explainer import Explainer
from .loading.remote import load_model
from .loading.tables import read_table
from .methods.ale import ale
from .methods.associations import associations
from .methods.break_down import break_down, leave_one_out
from .methods.ceteris_paribus import ceteris_paribus
from .methods.counterfactuals import counterfactuals
from .methods.difference import difference
from .methods.importance import importance
from .methods.interactions import interactions, partial_dependence_2d
from .methods.lime import lime
from .methods.local_dependence import local_dependence
from .methods.neighbours import neighbours
from .methods.oscillations import oscillations
from .methods.partial_dependence import partial_dependence
from .methods.performance import performance
from .methods.shapley import shapley
from .methods.shapley_values import shapley_values

__all__ = [
    "Explainer",
    "InputError",
    "ale",
    "associations",
    "break_down",
    "ceteris_paribus",
    "counterfactuals",
    "difference",
    "importance",
    "interactions",
    "leave_one_out",
    "lime",
    "load_model",
    "local_dependence",
    "neighbours",
    "oscillations",
    "partial_dependence",
    "partial_dependence_2d",
    "performance",
    "read_table",
    "shapley",
    "shapley_values",
]
