"""Lists of names in an address: commas between them, a backslash before a comma within one."""

import re
from collections.abc import Iterable


def join(names: Iterable[str]) -> str:
    return ",".join(re.sub(r"[\\,]", r"\\\g<0>", name) for name in names)


def split(text: str) -> tuple[str, ...]:
    """The distinct names, in order."""
    parts = re.findall(r"(?:\\.|[^,])+", text, flags=re.DOTALL)
    return tuple(dict.fromkeys(re.sub(r"\\([\\,])", r"\1", part) for part in parts))
