"""Under pandas 2, Arrow gives None for missing text, which no imputer takes for missing."""

import pandas as pd

from ..data.variables import as_text


def with_nan_for_missing_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame itself, changed in place."""
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype == object and pd.api.types.infer_dtype(column) == "string":
            frame.isetitem(place, as_text(column))
    return frame
