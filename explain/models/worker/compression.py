"""The compressions that joblib writes."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
from typing import IO, Any


def unpacked(file: IO[bytes]) -> Any:
    """A seekable stream of what a file holds, decompressed as it is read."""
    from joblib.compressor import BinaryZlibFile

    start = file.read(6)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if start.startswith(b"BZh"):
        return bz2.open(file)
    if start.startswith((b"\xfd7zXZ", b"\x5d\x00\x00")):
        return lzma.open(file)
    return io.BufferedReader(BinaryZlibFile(file)) if start.startswith(b"\x78") else file
