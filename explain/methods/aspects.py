"""Groups of variables that go together in the data."""

import re
from collections.abc import Collection, Sequence
from numbers import Real

import numpy as np
import pandas as pd
import scipy
from scipy.spatial.distance import squareform

from ..arrays import Floats
from ..errors import InputError
from ..explainer import Explainer
from ..progress import with_progress_bar
from ..results import Aspects, common_fields
from .helpers.association import association_matrix

#: Pairs of variables × rows. Past this a sample of the rows is used, of at least `MIN_SAMPLE`.
MAX_CELLS, MIN_SAMPLE = 100_000_000, 2000
#: The letters of a name that lists its members.
MAX_LISTED = 30
_FILLERS = {"a", "and", "at", "by", "for", "has", "in", "is", "of", "on", "or", "per", "the", "to"}


@with_progress_bar
def aspects(ex: Explainer, cut: float = 0.5) -> Aspects:
    """Propose groups in which every two variables have an association of at least `cut`.

    The variables are clustered by complete linkage of 1 − association. The table gives each one's
    group, or its own name if it stands alone, and `groups` is ready for `ex.with_groups`.
    """
    if not (isinstance(cut, Real) and 0 <= float(cut) <= 1):
        raise InputError(f"cut must be a number from 0 to 1, not {cut!r}.")
    names = [variable.name for variable in ex.variables]
    rows = ex.reference.sample(max(2 * MAX_CELLS // len(names) ** 2, MIN_SAMPLE), seed=0)
    matrix = ex.engine.cached("aspects", lambda: association_matrix(ex.variables, rows))
    linkage, clusters = _clusters(matrix, cut)
    labels = [variable.label for variable in ex.variables]
    groups: dict[str, tuple[str, ...]] = {}
    for members in clusters:
        name = _unused(_name([labels[j] for j in members]), {*ex.dataset.names, *labels, *groups})
        groups[name] = tuple(names[j] for j in members)
    group_of = {member: name for name, members in groups.items() for member in members}
    exact = len(rows) == len(ex.reference)
    return Aspects(
        **common_fields(ex, exact=exact, rows_used=len(rows), model_only=True),
        table=pd.DataFrame({"variable": names, "group": [group_of.get(n, n) for n in names]}),
        labels=tuple(labels),
        groups=groups,
        cut=float(cut),
        associations=pd.DataFrame(matrix, names, names),
        linkage=linkage,
    )


def _clusters(matrix: Floats, cut: float) -> tuple[Floats, list[list[int]]]:
    """The tree, and its clusters of two or more. The largest and the most central come first."""
    if len(matrix) < 2:
        return np.empty((0, 4)), []
    # Rounding keeps a copy of a variable within a cut of 1.
    hierarchy = scipy.cluster.hierarchy
    linkage = hierarchy.linkage(squareform(1 - matrix, checks=False).round(12), "complete")
    places = hierarchy.fcluster(linkage, round(1 - cut, 12), "distance")
    clusters = []
    for place in dict.fromkeys(places.tolist()):
        if len(members := np.flatnonzero(places == place)) > 1:
            centrality = matrix[np.ix_(members, members)].sum(axis=1).round(9)
            clusters.append(members[np.argsort(-centrality, kind="stable")].tolist())
    return linkage, sorted(clusters, key=len, reverse=True)


def _name(labels: Sequence[str]) -> str:
    """The members' words, if they share half of them, or the members, or the most central one."""
    words = [
        [word for word in re.findall(r"[^\W\d_]+", label.lower()) if word not in _FILLERS]
        for label in labels
    ]
    shared = [word for word in words[0] if all(word in others for others in words)]
    if len("".join(shared)) > 2 and 2 * len(shared) >= max(map(len, words)):
        return f"{' '.join(shared).capitalize()} variables"
    if len(listed := f"{', '.join(labels[:-1])} and {labels[-1]}") <= MAX_LISTED:
        return listed
    # Of two, neither is more central.
    return f"{min(labels, key=len) if len(labels) == 2 else labels[0]} and related"


def _unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} {number}" for number in range(2, len(taken) + 3))
    return next(candidate for candidate in (name, *numbered) if candidate not in taken)
