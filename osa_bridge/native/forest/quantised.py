"""MissForest's forests. They need not follow R, so they count a number in fine steps."""

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.bins import Ranked
from osa_bridge.native.forest.gini import LARGEST_SUM, Counting, count_node, grow, is_mixed, unpack
from osa_bridge.native.forest.sampling import Sample, draw
from osa_bridge.native.forest.trees import Forest, Growth, room_for, rows_of
from osa_bridge.native.kernels import kernel
from osa_bridge.native.random.stream import Stream

_NODESIZE = 3  # distinct rows, which is about the usual five draws


def quantised_forest(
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
    counting = Counting.of(inputs, np.rint((values - low) / step).astype(np.int64))
    sample = Sample.of(np.zeros(len(values), np.int64), [sample_size], replace=True)
    growth = Growth.of(columns, mtry, _NODESIZE, sample_size)

    def grow_some(forest: Forest, _: slice) -> None:
        _grow_all(forest, inputs, sample, growth, counting, low, step, stream)

    return Forest.grown(ntree, sample_size, grow_some)


@kernel
def _grow_all(
    forest: Forest,
    inputs: Ranked,
    sample: Sample,
    growth: Growth,
    counting: Counting,
    low: float,
    step: float,
    stream: Stream,
) -> None:
    for t in range(len(forest.roots) - 1):
        in_bag, room = sample.rows[: draw(sample, stream)], room_for(forest, t)
        room = room if is_mixed(in_bag, counting.target) else room[:1]
        size = grow(room, inputs, in_bag, sample.counts, growth, counting, None, None, None, stream)
        for at, node in enumerate(room[:size]):
            if not node["left"]:
                count_node(counting, rows_of(growth, at, in_bag), None)
                draws, steps = unpack(counting.whole[0])
                node["value"] = low + step * (steps / draws)
        forest.roots[t + 1] = forest.roots[t] + size
