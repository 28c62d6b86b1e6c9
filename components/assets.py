"""Where the style sheets, scripts and templates are."""

from pathlib import Path

ASSETS = Path(__file__).parents[1] / "assets"
