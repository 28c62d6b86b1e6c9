"""Predictions on hybrid rows: reference rows with some variables overwritten."""

from .engine import Engine
from .progress import watching

__all__ = ["Engine", "watching"]
