"""Values as addresses and browsers hold them."""

from typing import Any

import pandas as pd

from ...explain import InputError
from ...explain.data.variables import Variable


class FrozenDict(dict[str, Any]):
    """A dict that nobody changes, so that it can be part of a task."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def as_json(variable: Variable, value: Any) -> Any:
    """A value in the one form that addresses and browsers keep. A bad one stays as text."""
    try:
        code = variable.parse(value)
    except InputError:
        return str(value)
    plain = variable.value(code)
    if isinstance(plain, pd.Timestamp):
        return plain.date().isoformat() if plain == plain.normalize() else plain.isoformat(" ")
    return variable.text(code) if variable.has_levels and plain is not None else plain
