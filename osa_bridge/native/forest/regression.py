"""A forest for a number, as randomForest grows it."""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats
from osa_bridge.native.forest.bins import Ranked
from osa_bridge.native.forest.importance import Shuffles, score_columns
from osa_bridge.native.forest.least_squares import Summing, grow
from osa_bridge.native.forest.sampling import Sample, draw
from osa_bridge.native.forest.trees import Forest, Growth, Walk, add_tree, room_for
from osa_bridge.native.kernels import kernel
from osa_bridge.native.random.stream import Stream


class Guesses(NamedTuple):
    """The predictions that each row has had from the trees that left it out."""

    sums: Floats  # per row, in one column
    times: Floats
    errors: Floats  # per tree, the mean squared error so far
    walk: Walk

    @classmethod
    def empty(cls, n: int, ntree: int) -> "Guesses":
        return cls(np.zeros((n, 1)), np.zeros(n), np.zeros(ntree), Walk.of(n))


@kernel
def grow_regressors(
    forest: Forest,
    X: Floats,
    y: Floats,
    inputs: Ranked,
    sample: Sample,
    growth: Growth,
    summing: Summing,
    guesses: Guesses,
    shuffles: Shuffles,
    stream: Stream,
) -> None:
    """Fill `forest`, `guesses` and `shuffles`."""
    for t in range(len(guesses.errors)):
        left_out, room = sample.rows[draw(sample, stream) :], room_for(forest, t)
        tree = room[: grow(room, inputs, sample.drawn, growth, summing, stream)]
        forest.roots[t + 1] = forest.roots[t] + len(tree)
        add_tree(tree, X, left_out, guesses.walk, guesses.sums)
        for row in left_out:
            guesses.times[row] += 1
        squares = guessed = 0.0
        for row, times in enumerate(guesses.times):
            if times:
                squares += (guesses.sums[row, 0] / times - y[row]) ** 2
                guessed += 1
        guesses.errors[t] = squares / guessed
        if len(shuffles.X):
            score_columns(tree, left_out, guesses.walk, shuffles, stream)
