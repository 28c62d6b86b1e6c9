"""Everything that is shown. No explanation is computed here."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .figures import figure

__all__ = ["figure"]


def __getattr__(name: str) -> Any:
    # On demand, so that the page's frame can be served while scikit-learn is still being imported.
    if name != "figure":
        raise AttributeError(name)
    from .figures import figure

    return figure
