"""Single linkage by Prim's algorithm, read from the distance matrix without a copy of it."""

from typing import NamedTuple

import numpy as np

from osa_bridge.explore.space import Floats, Integers
from osa_bridge.native.kernels import kernel

# Longer than any ratio of two distances. As a power of two, it keeps every tie and makes none.
_DEFERRED = 2.0**500


class Linkage(NamedTuple):
    """A shortest spanning tree. At any height, each cluster is a run of Prim's steps."""

    steps: Integers
    """The step at which each linked row is reached."""
    lengths: Floats
    """Of the edge that each step takes. The first is infinite."""

    def cut(self, height: float) -> Integers:
        """A label for each linked row, once the pairs up to `height` are joined."""
        return np.cumsum(self.lengths > height)[self.steps]


def single_linkage(
    matrix: Floats,
    *,
    units: Floats | float = 1.0,
    floors: Floats | float = 0.0,
    first_within: Floats | float = np.inf,
) -> Linkage:
    """Link the rows whose floor is finite. Each keyword has one value, or one for each row.

    A pair's length is its distance over the product of its `units`, and no less than either of its
    `floors`. The pairs that lie within either row's `first_within` are joined before all others.
    """
    table = np.empty((4, len(matrix)))
    table[0], table[1], table[2], table[3] = units, floors, first_within, np.inf
    order = np.flatnonzero(table[1] < np.inf)
    lengths = np.full(len(order), np.inf)
    _prim(matrix, *table, table[3].view(np.int64), order, lengths)
    return Linkage(order.argsort(), lengths)


@kernel
def _prim(
    matrix: Floats,
    units: Floats,
    floors: Floats,
    first_within: Floats,
    shortest: Floats,
    bits: Integers,
    order: Integers,
    lengths: Floats,
) -> None:
    """Fill in `order` after its first row, and `lengths`. A reached row gets an infinite floor."""
    for step in range(1, len(order)):
        i = order[step - 1]
        unit, floor, within = units[i], floors[i], first_within[i]
        floors[i] = shortest[i] = np.inf
        for j in range(len(matrix)):
            length = max(matrix[i, j] / (unit * units[j]), floor, floors[j])
            length *= _DEFERRED if matrix[i, j] > max(within, first_within[j]) else 1.0
            shortest[j] = min(length, shortest[j])
        # Lengths are in the order of their bits, whose minimum takes vector instructions.
        least, nearest = bits[0], 0
        for j in range(len(bits)):
            least = min(least, bits[j])
        while bits[nearest] != least:
            nearest += 1
        order[step], lengths[step] = nearest, shortest[nearest]
