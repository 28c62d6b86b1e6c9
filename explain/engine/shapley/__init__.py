"""Shapley values: the game, the choice of strategy and the algorithms."""
