"""Clusterings that cut a graph of the sample."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from sklearn.cluster import KMeans

from osa_bridge.cluster.base import Clusterer, by_size, components, neighbour_counts
from osa_bridge.cluster.linkage import single_linkage
from osa_bridge.cluster.space import Space
from osa_bridge.explore.embedding import leading_eigenpairs
from osa_bridge.explore.space import Floats, Integers
from osa_bridge.parameters import require_counts

_FEWEST_FOR_LANCZOS = 400
_LANCZOS_RESTARTS = 30


def similarities(space: Space, k: int) -> Floats:
    """The edge weights of a graph with no loops. A floor keeps every row's degree above zero."""
    radius = space.radius(k)
    weights = np.square(space.matrix)
    weights /= radius
    weights /= -radius[:, None]
    np.exp(np.maximum(weights, -30, out=weights), out=weights)
    np.fill_diagonal(weights, 0)
    return weights


def laplacian_embedding(similarity: Floats, count: int) -> Floats:
    """The normalised Laplacian's first `count` eigenvectors, over the root of each degree."""
    root = np.sqrt(similarity.sum(axis=1))
    # Lanczos's method can miss a repeated eigenvalue. So it is asked for one vector alone: the
    # second, once the first, which is known, has been moved to the other end of the spectrum.
    if count == 2 and len(root) >= _FEWEST_FOR_LANCZOS:
        first = root / np.linalg.norm(root)
        rest = LinearOperator(
            similarity.shape,
            lambda vector: similarity @ (vector / root) / root - 2 * (first @ vector) * first,
            dtype=np.float64,
        )
        start = np.random.default_rng(0).normal(size=len(root))
        # It is slow where the next eigenvalues lie close, as on a long chain of rows.
        with suppress(ArpackError):
            second = eigsh(rest, 1, which="LA", v0=start, maxiter=_LANCZOS_RESTARTS)[1]
            return np.column_stack([first, second]) / root[:, None]
    return leading_eigenpairs(similarity / np.outer(root, root), count)[1] / root[:, None]


class CkNN(Clusterer):
    """Berry and Sauer's continuous k-nearest neighbours.

    Rows i and j are joined when d(i, j) < delta * sqrt(d_k(i) d_k(j)), at the largest delta that
    leaves `n_clusters` components.

    Parameters
    ----------
    n_clusters : int
        How many clusters to find.
    k : int
        The spacing d_k of a row is the distance to its k-th nearest neighbour.
    n_neighbors : int or None
        Pairs in which one row is among this many nearest to the other are joined first.
    metric : str
        One of `osa_bridge.explore.DISTANCES`, or "precomputed".

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, largest first.

    Examples
    --------
    >>> CkNN(k=1).fit_predict([[0], [1], [2], [9], [11]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        k: int = 10,
        n_neighbors: int | None = None,
        metric: str = "euclidean",
    ) -> None:
        self.n_clusters = n_clusters
        self.k = k
        self.n_neighbors = n_neighbors
        self.metric = metric

    def label(self, space: Space) -> Integers:
        require_counts(n_clusters=self.n_clusters, k=self.k)
        require_counts(optional=True, n_neighbors=self.n_neighbors)
        tree = single_linkage(
            space.matrix,
            units=np.sqrt(space.radius(self.k)),
            first_within=np.inf if self.n_neighbors is None else space.reach(self.n_neighbors),
        )
        return components(tree, self.n_clusters)

    def grid(self, space: Space) -> dict[str, list[Any]]:
        return {"n_neighbors": [None, 3, 7], "k": neighbour_counts(space)}


class Spectral(Clusterer):
    """k-means on the leading eigenvectors of the normalised graph Laplacian.

    The similarity of two rows is exp(-d(i, j)^2 / (d_k(i) d_k(j))). Scaled so, it suits every
    distance and leaves no kernel width to tune.

    Parameters
    ----------
    n_clusters : int
        How many clusters to find.
    k : int
        The spacing d_k of a row is the distance to its k-th nearest neighbour.
    metric : str
        One of `osa_bridge.explore.DISTANCES`, or "precomputed".
    random_state : int or None
        The seed of k-means.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, largest first.

    Examples
    --------
    >>> Spectral(k=1).fit_predict([[0], [1], [2], [9], [11]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        k: int = 7,
        metric: str = "euclidean",
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.k = k
        self.metric = metric
        self.random_state = random_state

    def label(self, space: Space) -> Integers:
        require_counts(n_clusters=self.n_clusters, k=self.k)
        first_copy = space.nearest(0)[0][:, 0]
        count = min(self.n_clusters, len(np.unique(first_copy)))
        # Where eigenvalues tie, an eigenvector may differ between copies of one row.
        embedding = laplacian_embedding(similarities(space, self.k), count)[first_copy]
        means = KMeans(count, n_init=10, random_state=self.random_state)
        return by_size(means.fit_predict(embedding))

    def grid(self, space: Space) -> dict[str, list[Any]]:
        """Nothing: the paper's only parameter is the number of clusters."""
        return {}
