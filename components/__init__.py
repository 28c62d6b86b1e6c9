"""Everything that is shown. No explanation is computed here."""

from .figures import figure

__all__ = ["figure"]
