"""What the oldest accepted libraries lack."""

from whyboard.explain.versions import installed_version


def is_before(library, *version):
    return tuple(map(int, installed_version(library).split(".")[:2])) < version


def needs_guess(model):
    """XGBoost stores its categories' levels from 3.1 on. Before that, their codes are a guess."""
    return getattr(model, "enable_categorical", False) and is_before("xgboost", 3, 1)
