"""The encoders of category_encoders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from .base import Adapter, register


@register
class CategoryEncodersAdapter(Adapter):
    library, package = "category_encoders", "category-encoders"
    has_estimators = True
    known_parts: ClassVar = {"category_encoders.utils": "EncodingRelation"}

    def levels(self, columns: Sequence[int], names: list[str]) -> Iterator[tuple[int, list[Any]]]:
        """Most of the encoders start with an ordinal one."""
        ordinal = getattr(self.model, "ordinal_encoder", None) or self.model
        places = dict(zip(self.input_names() or map(str, range(len(columns))), columns))
        for entry in ordinal.mapping if isinstance(getattr(ordinal, "mapping", None), list) else ():
            if str(entry["col"]) in places:
                yield places[str(entry["col"])], list(entry["mapping"].keys())
