"""Clusterings that follow the density of the sample."""

from typing import Any

import numpy as np

from osa_bridge.cluster.base import Clusterer, by_first_row, components, neighbour_counts
from osa_bridge.cluster.linkage import single_linkage
from osa_bridge.cluster.space import Space
from osa_bridge.errors import InputError
from osa_bridge.explore.space import Floats, Integers
from osa_bridge.parameters import require_counts

EPS_QUANTILES = np.geomspace(0.001, 0.9, 20)
KEPT_SHARES = np.arange(25, 151, 25) / 173
"""On the paper's 173 subjects these keep 25, 50, ... 150, which holds its Table 11."""


class DBSCAN(Clusterer):
    """Ester and others' DBSCAN, with the labels that scikit-learn's gives.

    Parameters
    ----------
    eps : float
        Rows within this distance are neighbours.
    min_samples : int
        How many neighbours, itself included, make a row the core of a cluster.
    metric : str
        One of `osa_bridge.explore.DISTANCES`, or "precomputed".

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, or -1 for an outlier.

    Examples
    --------
    >>> DBSCAN(eps=1.5, min_samples=2).fit_predict([[0], [1], [2], [9], [11]]).tolist()
    [0, 0, 0, -1, -1]
    """

    def __init__(self, eps: float = 0.5, min_samples: int = 5, metric: str = "euclidean") -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric

    def label(self, space: Space) -> Integers:
        require_counts(min_samples=self.min_samples)
        if not self.eps > 0:
            raise InputError(f"eps must be above 0, not {self.eps!r}.")
        labels = np.full(len(space), -1, dtype=np.intp)
        reach = space.reach(self.min_samples - 1)
        core = reach <= self.eps
        if self.min_samples > len(space) or not core.any():
            return labels
        if self.min_samples not in space.trees:
            # Two rows are linked cores from the eps that covers their distance and both reaches.
            space.trees[self.min_samples] = single_linkage(space.matrix, floors=reach)
        labels[core] = by_first_row(space.trees[self.min_samples].cut(self.eps)[core])

        # A row that is no core has too few neighbours for any to be missing here.
        rows, lengths = (each[~core] for each in space.nearest(self.min_samples - 1))
        # One that borders on two clusters joins the one that was found first.
        bordering = core[rows] & (lengths <= self.eps)
        first = labels[rows].min(axis=1, where=bordering, initial=len(space))
        labels[~core] = np.where(first < len(space), first, -1)
        return labels

    def grid(self, space: Space) -> dict[str, list[Any]]:
        apart = space.pairs[space.pairs > 0]
        eps = np.quantile(apart, EPS_QUANTILES, method="lower") if apart.size else 1.0
        return {"min_samples": [2, 3, 5, 10], "eps": np.unique(eps).tolist()}


class CutClusterClassify(Clusterer):
    """Cluster the densest rows by connected components, and give the rest to the nearest.

    Parameters
    ----------
    n_clusters : int
        How many clusters to find.
    n_samples : int or None
        How many rows to keep, with any that tie in density. None keeps half.
    k : int
        The spacing d_k of a row is the distance to its k-th nearest neighbour.
    metric : str
        One of `osa_bridge.explore.DISTANCES`, or "precomputed".

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster.

    Examples
    --------
    >>> CutClusterClassify(n_samples=4, k=1).fit_predict([[0], [1], [2], [9], [11]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        n_samples: int | None = None,
        k: int = 10,
        metric: str = "euclidean",
    ) -> None:
        self.n_clusters = n_clusters
        self.n_samples = n_samples
        self.k = k
        self.metric = metric

    def label(self, space: Space) -> Integers:
        require_counts(n_clusters=self.n_clusters, k=self.k)
        require_counts(optional=True, n_samples=self.n_samples)
        count = min(self.n_samples or len(space) // 2, len(space))
        reach = space.reach(self.k)
        kept = reach <= np.sort(reach)[count - 1]
        labels = np.empty(len(space), dtype=np.intp)
        tree = single_linkage(space.matrix, floors=np.where(kept, 0, np.inf))
        labels[kept] = components(tree, self.n_clusters)
        return labels[space.nearest_among(kept)]

    def grid(self, space: Space) -> dict[str, list[Any]]:
        counts = {max(round(share * len(space)), 2) for share in KEPT_SHARES.tolist()}
        return {"n_samples": sorted(counts), "k": neighbour_counts(space)}


def otsu_threshold(values: Floats) -> float:
    """The largest value of the lower class, in the split with the most variance between classes."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        return float(distinct[0])
    below = counts.cumsum()[:-1]
    shortfall = (counts * (distinct - values.mean())).cumsum()[:-1]
    return float(distinct[np.argmax(shortfall**2 / (below * (len(values) - below)))])


class DensityThreshold(Clusterer):
    """Split the rows at Otsu's threshold on the density q_k = 1 / d_k.

    Parameters
    ----------
    k : int
        The spacing d_k of a row is the distance to its k-th nearest neighbour.
    metric : str
        One of `osa_bridge.explore.DISTANCES`, or "precomputed".

    Attributes
    ----------
    labels_ : ndarray
        0 for a sparse row and 1 for a dense one.

    Examples
    --------
    >>> DensityThreshold(k=1).fit_predict([[0], [1], [2], [9], [11]]).tolist()
    [1, 1, 1, 0, 0]
    """

    def __init__(self, k: int = 10, metric: str = "euclidean") -> None:
        self.k = k
        self.metric = metric

    def label(self, space: Space) -> Integers:
        require_counts(k=self.k)
        density = space.density(self.k)
        return (density > otsu_threshold(density)).astype(np.intp)

    def grid(self, space: Space) -> dict[str, list[Any]]:
        return {"k": neighbour_counts(space)}
