"""Nearest neighbours whose vote does not depend on the order of the rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers, second_of_two

_DISTANCES_AT_ONCE = 2**18
# Squared distances this close, relative to the data's spread, differ by rounding alone.
_TIED = 1e-10


def _class_shares(X: Floats, y: Integers, new: Floats, counts: Sequence[int]) -> Floats:
    """For each k, each class's share of a new row's k nearest rows; of two, the second's."""
    if max(counts) > len(X):
        raise NotEstimableError(f"{max(counts)} neighbours are asked of only {len(X)} rows.")
    centre = X.mean(axis=0)
    X, new = X - centre, new - centre
    lengths = np.einsum("ij,ij->i", X, X)
    slack = _TIED * float(lengths.mean())
    classes = max(int(y.max()), 1) + 1
    shares = np.empty((len(counts), len(new), classes))
    for batch in gen_batches(len(new), max(1, _DISTANCES_AT_ONCE // len(X))):
        # A new row's own length is the same for all its neighbours, so it is left out.
        distances = -2 * new[batch] @ X.T
        distances += lengths
        nearest = np.sort(np.partition(distances, max(counts) - 1)[:, : max(counts)])
        # Only rows within the largest k's radius can vote, so the rest are dropped once.
        asking, voter = np.nonzero(distances <= nearest[:, -1:] + slack)
        near, ballot = distances[asking, voter], asking * classes + y[voter]
        for row, k in enumerate(counts):
            radius = nearest[asking, k - 1]
            inside, reached = (
                np.bincount(ballot[votes], minlength=len(nearest) * classes).reshape(-1, classes)
                for votes in (near < radius - slack, near <= radius + slack)
            )
            tied, votes_left = reached - inside, k - inside.sum(axis=1, keepdims=True)
            shares[row, batch] = (inside + votes_left * (tied / tied.sum(1, keepdims=True))) / k
    return second_of_two(shares)


class KNN(Classifier):
    """Euclidean k-NN in which rows tied at the k-th distance share the remaining votes.

    Scored items tie all the time, and scikit-learn picks among tied rows by their position.
    Without ties the two agree.
    """

    _multi_class = True

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def _fit(self, X: Floats, y: Integers) -> None:
        self.rows_, self.outcomes_ = X, y

    def _probability(self, X: Floats) -> Floats:
        return _class_shares(self.rows_, self.outcomes_, X, [self.n_neighbors])[0]


def grid_probabilities(
    X: Floats, y: Integers, new: Floats, grid: Sequence[Mapping[str, Any]]
) -> Floats:
    """What `KNN` predicts for each `n_neighbors` of a grid, from one set of distances."""
    return _class_shares(X, y, new, [candidate["n_neighbors"] for candidate in grid])
