"""The files that commands write."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...explain import InputError


def require_output(out: Path, suffixes: Sequence[str], inputs: Sequence[Path]) -> None:
    if out.suffix.lower() not in suffixes or not out.parent.is_dir():
        kinds = " or ".join(suffixes)
        raise InputError(f"--out must be a {kinds} file in a folder that exists, not “{out}”.")
    if out.resolve() in [path.resolve() for path in inputs]:
        raise InputError(
            "--out is one of the input files, which would be lost. Choose another name."
        )


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """A path to write to, which becomes `out` only once it is whole."""
    try:
        with tempfile.TemporaryDirectory(dir=out.parent) as folder:
            yield (whole := Path(folder, out.name))
            whole.replace(out)
    except OSError as error:
        raise InputError(f"{out} could not be written ({error}).") from error
