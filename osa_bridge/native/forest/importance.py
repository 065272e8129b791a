"""Permutation importance: how much worse a tree does out of bag once a column is shuffled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats
from osa_bridge.native.forest.bins import Indices, clear
from osa_bridge.native.forest.trees import Nodes, Walk, find_leaves, split_column
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream, scaled_index


class Shuffles(NamedTuple):
    """Losses are kept for each class, if there are classes, and last for all rows."""

    X: Floats  # a copy, which is shuffled and restored
    y: Floats
    moments: Floats  # per column and group: the sum over trees of the rise in loss, and its square
    sizes: Floats  # per group
    losses: Floats  # per group: before a shuffle, and after
    kept: Floats
    used: NDArray[np.bool_]

    @classmethod
    def of(cls, X: Floats, y: NDArray[np.number], classes: int = 0) -> "Shuffles":
        n, p = X.shape
        return cls(
            X=X.copy(),
            y=y.astype(np.float64),
            moments=np.zeros((2, p, classes + 1)),
            sizes=np.zeros(classes + 1),
            losses=np.zeros((2, classes + 1)),
            kept=np.zeros(n),
            used=np.zeros(p, np.bool_),
        )

    def in_standard_errors(self, ntree: int) -> Floats:
        """Each mean rise over its standard error, or the plain mean where all trees agree."""
        mean, square = self.moments / ntree
        error = np.sqrt((square - mean**2).clip(0) / ntree)
        return mean / np.where(error < np.finfo(float).eps, 1, error)


@kernel
def _add_losses(tree: Nodes, rows: Indices, walk: Walk, shuffles: Shuffles, losses: Floats) -> None:
    """Errors in each group, or for a number the sum of squared errors."""
    find_leaves(tree, shuffles.X, rows, walk)
    clear(losses)
    total = 0.0
    for row in rows:
        miss = tree[walk.reached[row]]["value"] - shuffles.y[row]
        if len(losses) > 1:
            miss = 1.0 if miss else 0.0
            losses[np.uint32(shuffles.y[row])] += miss
        total += miss * miss
    losses[-1] = total


@inlined
def _shuffle(values: Floats, rows: Indices, stream: Stream) -> None:
    for last in range(len(rows) - 1, -1, -1):
        one, other = rows[scaled_index(stream, last + 1)], rows[last]
        values[one], values[other] = values[other], values[one]


@kernel
def score_columns(
    tree: Nodes, left_out: Indices, walk: Walk, shuffles: Shuffles, stream: Stream
) -> None:
    """Add to `shuffles.moments`, for each column that the tree uses."""
    used, sizes = shuffles.used, shuffles.sizes
    before, after = shuffles.losses[0], shuffles.losses[1]
    for node in tree:
        used[split_column(node)] |= node["left"] > 0
    clear(sizes)
    if len(sizes) > 1:
        for row in left_out:
            sizes[int(shuffles.y[row])] += 1
    sizes[-1] = len(left_out)
    _add_losses(tree, left_out, walk, shuffles, before)
    for column in range(len(used)):
        if not used[column]:
            continue
        used[column], values = False, shuffles.X[:, column]
        for row in left_out:
            shuffles.kept[row] = values[row]
        _shuffle(values, left_out, stream)
        _add_losses(tree, left_out, walk, shuffles, after)
        for row in left_out:
            values[row] = shuffles.kept[row]
        for group, size in enumerate(sizes):
            # With no row out of bag, R takes the rise to be 0 for classes, and NaN for a number.
            rise = (after[group] - before[group]) / max(size, int(len(sizes) > 1))
            shuffles.moments[0, column, group] += rise
            shuffles.moments[1, column, group] += rise * rise
