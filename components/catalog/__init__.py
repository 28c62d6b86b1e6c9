"""One entry for each method: its question, options, calls, figure and sentence."""

from . import (
    approximations,
    attributions,
    comparisons,
    dependence,
    diagnostics,
    profiles,
    quality,
    suggestions,
    whole_model,
)
from .spec import CardSpec

CARDS: dict[str, CardSpec] = {
    method.key: method
    for method in (
        attributions.BREAK_DOWN,
        attributions.SHAPLEY,
        suggestions.COUNTERFACTUALS,
        comparisons.COMPARE,
        approximations.LIME,
        profiles.CETERIS_PARIBUS,
        approximations.OSCILLATIONS,
        dependence.PARTIAL_DEPENDENCE,
        profiles.LOCAL_DEPENDENCE,
        profiles.ALE,
        profiles.PROFILES,
        whole_model.IMPORTANCE,
        whole_model.SHAPLEY_VALUES,
        diagnostics.NEIGHBOURS,
        quality.PERFORMANCE,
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
    "Why this one?": ("break_down", "shapley", "lime", "oscillations"),
    "What if?": ("counterfactuals", "ceteris_paribus", "compare"),
    "How does it behave?": (
        "importance",
        "shapley_values",
        "partial_dependence",
        "local_dependence",
        "ale",
        "profiles",
    ),
    "Can I trust it?": ("performance", "compare", "profiles", "neighbours"),
}
