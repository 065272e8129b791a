"""A forest for a number, on the same trees as the forest for classes."""

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.trees import LARGEST_SUM, Forest, Ranked, Workspace, draw_sample, grow
from osa_bridge.native.kernels import kernel
from osa_bridge.native.random.stream import Stream

_NODESIZE = 3  # distinct rows, which is about the usual five draws


def regression_forest(
    values: Floats,
    inputs: Ranked,
    columns: Integers,
    ntree: int,
    sample_size: int,
    mtry: int,
    stream: Stream,
) -> Forest:
    """Predict `values` from the given `columns` of `inputs`."""
    # The trees add whole numbers, so the range is cut into as many steps as their sums can hold.
    low, step = values.min(), (np.ptp(values) or 1) / (LARGEST_SUM // sample_size)
    target = np.rint((values - low) / step).astype(np.int64)
    forest, work = Forest.with_room(ntree, sample_size), Workspace.for_inputs(inputs, columns)
    unread_gains = np.zeros(len(inputs.ranks))
    _grow_all(inputs, target, sample_size, mtry, forest, unread_gains, work, stream)
    forest = forest.trimmed()
    value, is_leaf = forest.nodes["value"], forest.nodes["left"] == 0
    value[:] = np.where(is_leaf, low + step * value, value)
    return forest


@kernel
def _grow_all(
    inputs: Ranked,
    target: Integers,
    sample_size: int,
    mtry: int,
    forest: Forest,
    gains: Floats,
    work: Workspace,
    stream: Stream,
) -> None:
    nodesize = np.int64(_NODESIZE)  # numba would compile `grow` again for a literal
    for t in range(len(forest.roots) - 1):
        distinct = draw_sample(sample_size, True, work, stream)
        room = forest.nodes[forest.roots[t] :]
        size = grow(inputs, target, distinct, mtry, nodesize, room, gains, work, None, stream)
        forest.roots[t + 1] = forest.roots[t] + size
