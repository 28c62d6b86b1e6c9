"""The row finder's search of a workspace."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from ...explain import InputError
from ...explain.arrays import Ints
from ...explain.cohorts import MODEL_WORDS
from ...explain.data.row_filter import matching_rows, terms
from ...explain.data.variables import describe, loosely
from ..formatting.typed_numbers import number_or_text
from ..workspaces.workspace import Workspace


def split_terms(workspace: Workspace, text: str) -> tuple[str, str]:
    """The terms on the table's columns, and the finished ones on what a model says."""
    words = set(MODEL_WORDS) - {loosely(name) for name in workspace.dataset.names}
    with suppress(InputError):
        found = list(terms(text))
        of_model = [term for term in found if term.sign and loosely(term.word.strip('"')) in words]
        if of_model:
            others = " ".join("".join(term) for term in found if term not in of_model)
            return others, " ".join("".join(term) for term in of_model if term.value)
    return text, ""


def picks_by_correctness(workspace: Workspace, text: str) -> bool:
    of_model = terms(split_terms(workspace, text)[1])
    return any(loosely(term.word.strip('"')) == "correct" for term in of_model)


@lru_cache(maxsize=8)
def search(workspace: Workspace, text: str) -> Ints:
    """The positions of the explained rows that match, by their variables, target and names."""
    columns = [(v, workspace.dataset.column(name)) for name, v in workspace.variables.items()]
    if workspace.y is not None:
        columns.append((describe(workspace.y, workspace.target_label), workspace.y))
    if workspace.names is not None and text:
        columns.append((describe(workspace.names, as_levels=True), workspace.names))
    found = matching_rows(columns, text, number_or_text)
    return (
        np.flatnonzero(found) if workspace.rows is None else workspace.rows[found[workspace.rows]]
    )
