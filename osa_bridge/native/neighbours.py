"""Nearest neighbours whose vote does not depend on the order of the rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers, second_of_two

_DISTANCES_AT_ONCE = 2**21
# Squared distances this close, relative to the data's spread, differ by rounding alone.
_TIED = 1e-10


def _vote(distances: Floats, members: Floats, k: int, radius: Floats, slack: float) -> Floats:
    """`members` marks the voters of each class: its shape is (classes, new rows, voters)."""
    inside = distances < radius[:, None] - slack
    tied = ~inside & (distances <= radius[:, None] + slack)
    votes_left = k - inside.sum(axis=1)
    share_of_tied = (tied * members).sum(axis=2) / tied.sum(axis=1)
    return ((inside * members).sum(axis=2) + votes_left * share_of_tied).T / k


def _class_shares(X: Floats, y: Integers, new: Floats, counts: Sequence[int]) -> Floats:
    """For each k, each class's share of a new row's k nearest rows; of two, the second's."""
    if max(counts) > len(X):
        raise NotEstimableError(f"{max(counts)} neighbours are asked of only {len(X)} rows.")
    centre = X.mean(axis=0)
    X, new = X - centre, new - centre
    lengths = np.einsum("ij,ij->i", X, X)
    slack = _TIED * float(lengths.mean())
    labels = np.arange(max(int(y.max()), 1) + 1)
    shares = np.empty((len(counts), len(new), len(labels)))
    for batch in gen_batches(len(new), max(1, _DISTANCES_AT_ONCE // len(X))):
        # A new row's own length is the same for all its neighbours, so it is left out.
        distances = lengths - 2 * new[batch] @ X.T
        nearest = np.sort(np.partition(distances, max(counts) - 1)[:, : max(counts)])
        # Only rows within the largest k's radius can vote, so the rest are dropped once.
        width = (distances <= nearest[:, -1:] + slack).sum(axis=1).max()
        voters = np.argpartition(distances, width - 1)[:, :width]
        near = np.take_along_axis(distances, voters, axis=1)
        members = y[voters] == labels[:, None, None]
        for row, k in enumerate(counts):
            shares[row, batch] = _vote(near, members, k, nearest[:, k - 1], slack)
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
