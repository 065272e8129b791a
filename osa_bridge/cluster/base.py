"""What the five clusterers share: each sees its rows only through their distances."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from osa_bridge.cluster.linkage import Linkage
from osa_bridge.cluster.space import NEIGHBOURS, Space
from osa_bridge.errors import InputError
from osa_bridge.explore.space import Integers, distances


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """A scikit-learn clusterer that also offers a grid of parameters to `search`."""

    metric: str

    @abstractmethod
    def label(self, space: Space) -> Integers:
        """The cluster of each row, counted from 0; -1 for an outlier."""

    @abstractmethod
    def grid(self, space: Space) -> dict[str, list[Any]]:
        """The values of each parameter that a search tries."""

    def measure(self, X: ArrayLike) -> Space:
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if self.metric != "precomputed":
            return Space(distances(rows, self.metric))
        square = rows.shape[0] == rows.shape[1]
        if not (
            square and rows.min() >= 0 and np.allclose(rows, rows.T - np.diag(rows.diagonal()))
        ):
            raise InputError(
                "Precomputed distances must be a symmetric matrix with no negative value and "
                "zeros on its diagonal."
            )
        return Space(rows - np.diag(rows.diagonal()))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.labels_ = self.label(self.measure(X))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


def neighbour_counts(space: Space) -> list[int]:
    return sorted({min(k, len(space) - 1) for k in NEIGHBOURS})


def by_first_row(labels: Integers) -> Integers:
    """The same clusters, numbered from 0 in order of appearance."""
    _, first, cluster = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[cluster]


def by_size(labels: Integers) -> Integers:
    """The same clusters, numbered from 0, largest first."""
    cluster = by_first_row(labels)
    return (-np.bincount(cluster)).argsort(kind="stable").argsort()[cluster]


def components(tree: Linkage, count: int) -> Integers:
    """Join pairs, shortest first, for as long as `count` components remain. Largest first.

    Pairs of equal length join together, so the result does not hang on the order of the rows.
    If that leaves too many components, the smallest are pooled. Copies are never parted.
    """
    heights = np.sort(tree.lengths)
    too_far = heights[max(len(heights) - count, 0)]
    scale = heights[heights < too_far].max(initial=0)
    return np.minimum(by_size(tree.cut(scale)), count - 1)
