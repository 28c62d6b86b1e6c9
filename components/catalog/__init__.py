"""One entry for each method: its question, options, calls, figure and sentence."""

from . import attributions, diagnostics, profiles
from .entry import Method

METHODS: dict[str, Method] = {
    method.key: method
    for method in (
        attributions.BREAK_DOWN,
        attributions.SHAPLEY,
        profiles.CETERIS_PARIBUS,
        profiles.PARTIAL_DEPENDENCE,
        profiles.ALE,
        diagnostics.NEIGHBOURS,
    )
}

PRESETS: dict[str, tuple[str, ...]] = {
    "Overview": (
        "break_down",
        "shapley",
        "ceteris_paribus",
        "partial_dependence",
        "ale",
        "neighbours",
    ),
    "Why this one?": ("break_down", "shapley", "ceteris_paribus"),
    "How does it behave?": ("ceteris_paribus", "partial_dependence", "ale"),
    "Can I trust it?": ("neighbours",),
}
