"""Clusterings that follow the density of the sample."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from osa_bridge.cluster.base import Clusterer, by_first_row, components, neighbour_counts
from osa_bridge.errors import InputError
from osa_bridge.explore.space import Floats, Integers, Space
from osa_bridge.parameters import require_counts

EPS_QUANTILES = np.geomspace(0.001, 0.9, 20)
KEPT_SHARES = np.arange(25, 151, 25) / 173
"""On the paper's 173 subjects these keep 25, 50, ... 150, which holds its Table 11."""


class DBSCAN(Clusterer):
    """Ester and others' DBSCAN, with the labels that scikit-learn's gives.

    A row with `min_samples` rows within `eps`, itself included, is a core. Cores within `eps` of
    each other share a cluster, rows within `eps` of a core join it, and the rest are outliers.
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
            linked_at = np.maximum(np.maximum(space.matrix, reach), reach[:, None])
            space.trees[self.min_samples] = linkage(squareform(linked_at, checks=False), "single")
        joined = fcluster(space.trees[self.min_samples], self.eps, "distance")
        labels[core] = by_first_row(joined[core])

        others = np.flatnonzero(~core & (space.reach(1) <= self.eps))
        row, neighbour = np.nonzero((space.matrix[others] <= self.eps) & core)
        # A row that borders on two clusters joins the one that was found first.
        labels[others[row]] = len(space)
        np.minimum.at(labels, others[row], labels[neighbour])
        return labels

    def grid(self, space: Space) -> dict[str, list[Any]]:
        apart = space.pairs[space.pairs > 0]
        eps = np.quantile(apart, EPS_QUANTILES, method="lower") if apart.size else 1.0
        return {"min_samples": [2, 3, 5, 10], "eps": np.unique(eps).tolist()}


class CutClusterClassify(Clusterer):
    """Cut to the densest rows, cluster them by connected components, and classify the rest.

    `n_samples` rows are kept (half, if None), with any that tie with the last of them in the
    density q_k. Every other row takes the cluster of its nearest kept row.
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
        if self.n_samples is not None:
            require_counts(n_samples=self.n_samples)
        count = min(self.n_samples or len(space) // 2, len(space))
        reach = space.reach(self.k)
        kept = np.flatnonzero(reach <= np.sort(reach)[count - 1])
        to_kept = space.matrix.take(kept, axis=1)
        clusters = components(squareform(to_kept[kept], checks=False), self.n_clusters)
        return clusters[to_kept.argmin(axis=1)]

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
    """Split the rows at Otsu's threshold on the density q_k: 0 is sparse and 1 is dense."""

    def __init__(self, k: int = 10, metric: str = "euclidean") -> None:
        self.k = k
        self.metric = metric

    def label(self, space: Space) -> Integers:
        require_counts(k=self.k)
        density = space.density(self.k)
        return (density > otsu_threshold(density)).astype(np.intp)

    def grid(self, space: Space) -> dict[str, list[Any]]:
        return {"k": neighbour_counts(space)}
