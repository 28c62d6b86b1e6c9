"""imbalanced-learn's pipelines and ensembles. Its samplers play no part in a prediction."""

from typing import ClassVar

from .base import register
from .sklearn import SklearnAdapter


@register
class ImbalancedLearnAdapter(SklearnAdapter):
    library, package = "imblearn", "imbalanced-learn"
    known_parts: ClassVar = {}
    unused_parts = ()  # type: ignore[assignment]
