"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import InputError, listed
from ..limits import require_columns, require_shape, require_size
from ..models.worker.wire import text_size
from .errors import unreadable_as
from .missing_text import with_nan_for_missing_text

#: With missing values these would become floats, which round large numbers.
_WIDE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_parquet(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The table, and notes on what was left out of it."""
    with unreadable_as("Parquet"):
        file = pq.ParquetFile(path)
        require_columns(len(file.schema_arrow.names))
        require_shape(file.metadata.num_rows, len(file.schema_arrow.names))
        nested = [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]
        if nested == file.schema_arrow.names:
            raise InputError("Every column holds lists or records. Use plain columns.")
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        require_size(sum(group.total_byte_size for group in groups), unpacked=True)
        widths = (
            f.type.bit_width if pa.types.is_primitive(f.type) else 32 for f in file.schema_arrow
        )
        require_size(file.metadata.num_rows * sum(widths) / 8, unpacked=True)
        # Repeated text is small on disk and large in memory, so it is measured as it comes.
        texts = [f.name for f in file.schema_arrow if str(f.type).endswith(("string", "binary"))]
        size = 0
        for batch in file.iter_batches(1024, columns=texts) if texts else ():
            require_size(size := size + batch.nbytes, unpacked=True)
        table = file.read(
            [name for name in file.schema_arrow.names if name not in nested] if nested else None
        )
        large = {}
        for place, field in enumerate(table.schema):
            column = table.column(place)
            if pa.types.is_decimal(field.type):
                # By way of text, which gives the float that a CSV file would.
                table = table.set_column(place, field.name, column.cast("string").cast("float64"))
            elif (
                field.type in _WIDE and column.null_count and (pc.max(column).as_py() or 0) > 2**53
            ):
                large[field.name] = column.to_pandas(types_mapper=_WIDE.get).array
        frame = table.to_pandas(split_blocks=True, self_destruct=True, date_as_object=False)
        require_size(size + text_size(frame.select_dtypes("category")), unpacked=True)
        frame = with_nan_for_missing_text(frame.assign(**large))
    named = any(name is not None for name in frame.index.names)
    notes = [f"{listed(nested)} was left out, since it holds lists or records."] if nested else []
    return frame.reset_index(drop=not named, allow_duplicates=True), notes
