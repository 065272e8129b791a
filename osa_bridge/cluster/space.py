"""A distance matrix, with what the candidates of a parameter search can share."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import squareform

from osa_bridge.cluster.linkage import Linkage
from osa_bridge.errors import InputError
from osa_bridge.explore.space import Flags, Floats, Integers
from osa_bridge.native.kernels import kernel

NEIGHBOURS = (2, 3, 5, 10, 25)
"""The values of k that a search tries. They hold those of the paper's Table 11."""


class Space:
    def __init__(self, matrix: Floats) -> None:
        self.matrix = np.ascontiguousarray(matrix)
        self.totals = self.matrix.sum(axis=1)
        if not np.isfinite(self.totals).all():
            raise InputError("The distances overflow. Rescale the columns.")
        self.trees: dict[int, Linkage] = {}
        """DBSCAN's tree for each `min_samples`: one tree answers every `eps`."""
        self._rows, self._distances = np.empty((len(self), 0), np.intp), np.empty((len(self), 0))

    def __len__(self) -> int:
        return len(self.matrix)

    @cached_property
    def pairs(self) -> Floats:
        """The distance of each pair, once."""
        return squareform(self.matrix, checks=False)

    def nearest(self, k: int) -> tuple[Integers, Floats]:
        """For each row, the k + 1 rows nearest to it, itself included, and their distances."""
        if min(k, len(self) - 1) >= self._rows.shape[1]:
            shape = len(self), min(max(k, *NEIGHBOURS) + 1, len(self))
            self._rows, self._distances = np.zeros(shape, np.intp), np.full(shape, np.inf)
            _keep_nearest(self.matrix, self._rows, self._distances)
        return self._rows[:, : k + 1], self._distances[:, : k + 1]

    def nearest_among(self, chosen: Flags) -> Integers:
        """For each row, the nearest of the `chosen` rows; of several as near, the first."""
        rows = self.nearest(max(NEIGHBOURS))[0]
        found = rows[np.arange(len(self)), chosen[rows].argmax(axis=1)]
        farther, places = np.flatnonzero(~chosen[found]), np.flatnonzero(chosen)
        found[farther] = places[self.matrix[np.ix_(farther, places)].argmin(axis=1)]
        return found

    def reach(self, k: int) -> Floats:
        """The distance from each row to its k-th nearest other row, or its farthest if fewer."""
        return self.nearest(k)[1][:, -1].copy()

    def radius(self, k: int) -> Floats:
        """`reach`, made safe to divide by.

        A row with k copies has a reach of zero. It gets half the smallest reach that is not zero,
        which keeps it the densest without letting it dwarf the rest.
        """
        reach = self.reach(k)
        positive = reach[reach > 0]
        return np.maximum(reach, positive.min() / 2 if positive.size else 1.0)

    def density(self, k: int) -> Floats:
        """The paper's sample density, q_k."""
        return 1 / self.radius(k)


@kernel
def _keep_nearest(matrix: Floats, rows: Integers, distances: Floats) -> None:
    """An insertion sort of the few nearest, which is far quicker than numpy's partition."""
    last = distances.shape[1] - 1
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            if matrix[i, j] < distances[i, last]:
                place = last
                while place and matrix[i, j] < distances[i, place - 1]:
                    rows[i, place] = rows[i, place - 1]
                    distances[i, place] = distances[i, place - 1]
                    place -= 1
                rows[i, place], distances[i, place] = j, matrix[i, j]
