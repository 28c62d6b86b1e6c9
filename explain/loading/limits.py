"""How much a file may hold."""

import zipfile
from pathlib import Path

from ..errors import InputError

MOST_BYTES = 10**9
MOST_COLUMNS = 2000


def require_size(size: float, unpacked: bool = False) -> None:
    if size > MOST_BYTES:
        what = "holds more than 1 GB once unpacked" if unpacked else "is larger than 1 GB"
        raise InputError(f"The file {what}, which is the limit. Use a smaller one.")


def require_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep just those that the model uses."
        )


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check its name and folder.")
    if not path.stat().st_size:
        raise InputError("The file is empty. Save it again.")
    require_size(path.stat().st_size)


def open_zip(path: Path) -> zipfile.ZipFile:
    """An archive that is within the limit. Python reads no member past its declared size."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InputError(f"The file is damaged ({error}). Save it again.") from error
    require_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
    return archive
