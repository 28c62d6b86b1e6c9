"""The versions of installed libraries, without importing them."""

from importlib.metadata import distributions


def installed_version(library: str) -> str | None:
    """None if it is not installed. XGBoost's build without GPU code has a name of its own."""
    names = (library, "xgboost-cpu") if library == "xgboost" else (library,)
    return next((found.version for name in names for found in distributions(name=name)), None)
