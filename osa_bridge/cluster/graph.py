"""Clusterings that cut a graph of the sample."""

from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans

from osa_bridge.cluster.base import Clusterer, by_size, components, neighbour_counts
from osa_bridge.explore.embedding import leading_eigenpairs
from osa_bridge.explore.space import Floats, Integers, Space
from osa_bridge.parameters import require_counts


def local_distances(space: Space, k: int) -> Floats:
    """d(i, j) / sqrt(d_k(i) d_k(j)): each distance in units of the spacing at its two ends."""
    root = np.sqrt(space.radius(k))
    return space.matrix / np.outer(root, root)


def similarities(space: Space, k: int) -> Floats:
    """The edge weights of a graph with no loops. A floor keeps every row's degree above zero."""
    weights = np.exp(-np.minimum(local_distances(space, k) ** 2, 30))
    np.fill_diagonal(weights, 0)
    return weights


class CkNN(Clusterer):
    """Berry and Sauer's continuous k-nearest neighbours.

    Rows i and j are joined when d(i, j) < delta * sqrt(d_k(i) d_k(j)), at the largest delta that
    leaves `n_clusters` components. With `n_neighbors`, pairs in which one row is among that many
    nearest to the other are joined before any other pair.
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
        lengths = squareform(local_distances(space, self.k), checks=False)
        if self.n_neighbors is not None:
            require_counts(n_neighbors=self.n_neighbors)
            beyond = space.matrix > space.reach(self.n_neighbors)
            lengths += lengths.max() * squareform(beyond & beyond.T, checks=False)
        return components(lengths, self.n_clusters)

    def grid(self, space: Space) -> dict[str, list[Any]]:
        return {"n_neighbors": [None, 3, 7], "k": neighbour_counts(space)}


class Spectral(Clusterer):
    """k-means on the leading eigenvectors of the normalised graph Laplacian.

    The similarity of two rows is exp(-d(i, j)^2 / (d_k(i) d_k(j))). Scaled so, it suits every
    distance and leaves no kernel width to tune.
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
        first_copy = space.matrix.argmin(axis=1)
        count = min(self.n_clusters, len(np.unique(first_copy)))
        similarity = similarities(space, self.k)
        root_degree = np.sqrt(similarity.sum(axis=1))
        _, vectors = leading_eigenpairs(similarity / np.outer(root_degree, root_degree), count)
        # Where eigenvalues tie, an eigenvector may differ between copies of one row.
        embedding = (vectors / root_degree[:, None])[first_copy]
        means = KMeans(count, n_init=10, random_state=self.random_state)
        return by_size(means.fit_predict(embedding))

    def grid(self, space: Space) -> dict[str, list[Any]]:
        """Nothing: the paper's only parameter is the number of clusters."""
        return {}
