"""How trees are laid out for the compiled loops."""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints

#: `right` is −1 at a leaf, `end` is the node after this one's subtree, and `slots` counts the
#: variables split on above it.
NODE = np.dtype(
    [
        ("threshold", "f8"),
        *((name, "i4") for name in ("feature", "right", "category", "variable")),
        *((name, "i4") for name in ("parent", "end", "depth", "slot", "slots")),
        ("missing_left", "?"),
    ],
    align=True,
)


class Forest(NamedTuple):
    nodes: np.ndarray
    #: Each tree's first node, and then the number of nodes.
    starts: Ints
    values: Floats
    categories: Bools
    depth: int
