"""Predictions on hybrid rows: reference rows with some variables overwritten."""

from .engine import Engine

__all__ = ["Engine"]
