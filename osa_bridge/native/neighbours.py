"""Nearest neighbours whose vote does not depend on the order of the rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers, second_of_two

_DISTANCES_AT_ONCE = 2**19
_GROUPS_PER_NEIGHBOUR = 4
# Squared distances this close, relative to the data's spread, differ by rounding alone.
_TIED = 1e-10


def _radius_bound(distances: Floats, k: int) -> Floats:
    """For each row, a distance that holds its k nearest and few others.

    It is the k-th least of the minima of some groups, and minima cost far less than a selection.
    """
    groups = min(_GROUPS_PER_NEIGHBOUR * max(k, 32), distances.shape[1])
    whole = distances.shape[1] // groups * groups
    minima = distances[:, :whole].reshape(len(distances), -1, groups).min(axis=1)
    return np.partition(minima, k - 1)[:, k - 1 : k]


def _sorted_by_row(values: Floats, rows: Integers) -> Floats:
    """A line for each row, with its values in rising order. `rows` must not fall."""
    sizes = np.bincount(rows)
    table = np.full((len(sizes), sizes.max()), np.inf)
    table[np.arange(sizes.max()) < sizes[:, None]] = values
    return np.sort(table)


def _class_shares(X: Floats, y: Integers, new: Floats, counts: Sequence[int]) -> Floats:
    """For each k, each class's share of a new row's k nearest rows; of two, the second's."""
    if max(counts) > len(X):
        raise NotEstimableError(f"{max(counts)} neighbours are asked of only {len(X)} rows.")
    centre = X.mean(axis=0)
    X, new = X - centre, new - centre
    lengths = np.einsum("ij,ij->i", X, X)
    slack = _TIED * float(lengths.mean())
    # One product gives the squared distances, less a new row's own length, which ranks nothing.
    known, new = np.vstack([-2 * X.T, lengths]), np.column_stack([new, np.ones(len(new))])
    classes = max(int(y.max()), 1) + 1
    shares = np.empty((len(counts), len(new), classes))
    for batch in gen_batches(len(new), max(1, _DISTANCES_AT_ONCE // len(X))):
        distances = new[batch] @ known
        within = np.flatnonzero(distances <= _radius_bound(distances, max(counts)) + slack)
        asking, voter = np.divmod(within, len(X))
        near, ballot = distances.ravel()[within], asking * classes + y[voter]
        nearest = _sorted_by_row(near, asking)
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
