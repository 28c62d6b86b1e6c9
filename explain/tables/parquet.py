"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError, listed
from ..limits import require_columns, require_size
from .errors import unreadable_as


def read_parquet(path: Path) -> pd.DataFrame:
    with unreadable_as("Parquet"):
        file = pq.ParquetFile(path)
        require_columns(len(file.schema_arrow.names))
        if nested := [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]:
            raise InputError(f"Column {listed(nested)} holds lists or records. Leave it out.")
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
        frame = file.read().to_pandas(split_blocks=True, self_destruct=True, date_as_object=False)
    named = any(name is not None for name in frame.index.names)
    return frame.reset_index(drop=not named, allow_duplicates=True)
