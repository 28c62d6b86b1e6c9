"""The row finder's search of a workspace."""

from functools import lru_cache

import numpy as np

from ...explain.arrays import Ints
from ...explain.data.row_filter import matching_rows
from ...explain.data.variables import describe
from ..formatting.typed_numbers import number_or_text
from ..workspaces.workspace import Workspace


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
