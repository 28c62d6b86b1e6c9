"""One adapter for each library of models. Importing a module here registers its adapter.

A module imports its library only inside functions, because that library may not be installed.
"""

from . import (  # noqa: F401
    catboost,
    category_encoders,
    imblearn,
    lightgbm,
    mlflow,
    onnx,
    sklearn,
    statsmodels,
    xgboost,
)
from .base import ADAPTERS, Adapter, adapter_for

__all__ = ["ADAPTERS", "Adapter", "adapter_for"]
