"""Ward's clustering of weighted points, which SciPy has only for points that count alike."""

import numpy as np
import scipy
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from ...arrays import Floats, Ints
from ...data.weights import Weights


def ward_clusters(points: Floats, weights: Weights, count: int) -> Ints:
    """Each point's cluster, numbered from 0. Equal points stay together, so there may be fewer."""
    if weights.are_equal:
        # Given the points, SciPy would take a square table of them for distances, and warn.
        hierarchy = scipy.cluster.hierarchy
        return hierarchy.fcluster(hierarchy.linkage(pdist(points), "ward"), count, "maxclust") - 1
    distinct, places = np.unique(points, axis=0, return_inverse=True)
    places = places.ravel()
    merges = sorted(_merges(distinct, weights.group_totals(places) / weights.total))
    pairs = np.array([pair for _, *pair in merges[: max(len(distinct) - count, 0)]], dtype=int)
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.reshape(-1, 2).T)), (len(distinct),) * 2)
    return connected_components(graph, directed=False)[1][places]


def _merges(points: Floats, sizes: Floats) -> list[tuple[float, int, int]]:
    """The rise in the weighted sum of squares at each merge, and a point of either side.

    It follows chains of nearest neighbours, and updates the costs by Lance and Williams's formula.
    """
    costs = cdist(points, points, "sqeuclidean")
    costs /= np.add.outer(1 / sizes, 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < len(points) - 1:
        # A merged cluster takes the lower number, so 0 always stands for one.
        chain = chain or [0]
        last = chain[-1]
        nearest = int(costs[last].argmin())
        if len(chain) == 1 or costs[last, nearest] < costs[last, chain[-2]]:
            chain.append(nearest)
            continue
        a, b = sorted([chain.pop(), chain.pop()])
        merges.append((cost := costs[a, b], a, b))
        joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * cost
        costs[a] = costs[:, a] = joined / (sizes + sizes[a] + sizes[b])
        costs[b] = costs[:, b] = np.inf
        sizes[a] += sizes[b]
    return merges
