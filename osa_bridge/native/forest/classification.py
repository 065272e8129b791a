"""A forest for two classes, with every draw that randomForest makes between its trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.rounding import Rounding
from osa_bridge.native.forest.trees import (
    Forest,
    Nodes,
    Ranked,
    Workspace,
    draw_sample,
    grow,
    is_mixed,
    predict_row,
)
from osa_bridge.native.kernels import kernel
from osa_bridge.native.random.stream import Stream, scaled_index, skip, uniform


class Tallies(NamedTuple):
    """What is counted while the forest grows, and the scratch space for counting it."""

    gains: Floats  # per column, the total fall in Gini impurity
    accuracy_lost: Floats  # per tree and column; no rows unless importance is wanted
    votes: Integers  # per row and class, out of bag
    left_out: Integers
    shuffled: Floats
    used: NDArray[np.bool_]

    @classmethod
    def empty(cls, n: int, p: int, scored_trees: int) -> "Tallies":
        return cls(
            gains=np.zeros(p),
            accuracy_lost=np.zeros((scored_trees, p)),
            votes=np.zeros((n, 2), np.int64),
            left_out=np.zeros(n, np.int64),
            shuffled=np.zeros(n),
            used=np.zeros(p, np.bool_),
        )


@kernel
def _elect_classes(tree: Nodes, stream: Stream) -> None:
    """Turn each leaf's share of class 1 into a class. R draws even where there is no tie."""
    for node in tree:
        if node["left"] == 0:
            share = node["value"]
            drawn = uniform(stream)
            if share >= 0.5:
                drawn = uniform(stream)
            node["value"] = share > 0.5 or (share == 0.5 and drawn < 1 / 3)


@kernel
def _vote_out_of_bag(
    tree: Nodes, X: Floats, left_out: Integers, votes: Integers, stream: Stream
) -> None:
    """R reports its out-of-bag error after each tree, and its tie-breaks there move the stream."""
    for row in left_out:
        votes[row, int(predict_row(tree, X[row]))] += 1
    draws = 0
    for row in range(len(votes)):
        against, in_favour = votes[row, 0], votes[row, 1]
        draws += (against + in_favour > 0) * (1 + (in_favour >= against))
    skip(stream, draws)


@kernel
def _score_columns(
    tree: Nodes,
    X: Floats,
    y: Integers,
    left_out: Integers,
    lost: Floats,
    tallies: Tallies,
    stream: Stream,
) -> None:
    """The out-of-bag accuracy lost by shuffling each column that the tree uses."""
    used, shuffled = tallies.used, tallies.shuffled
    for node in tree:
        used[node["column"]] |= node["left"] > 0
    right = 0
    for row in left_out:
        right += predict_row(tree, X[row]) == y[row]
    for column in range(len(used)):
        if not used[column]:
            continue
        used[column] = False
        for i, row in enumerate(left_out):
            shuffled[i] = X[row, column]
        for last in range(len(left_out) - 1, -1, -1):
            pick = scaled_index(stream, last + 1)
            shuffled[pick], shuffled[last] = shuffled[last], shuffled[pick]
        still_right = 0
        for i, row in enumerate(left_out):
            own, X[row, column] = X[row, column], shuffled[i]
            still_right += predict_row(tree, X[row]) == y[row]
            X[row, column] = own
        lost[column] = (right - still_right) / max(len(left_out), 1)


@kernel
def grow_voters(
    X: Floats,
    inputs: Ranked,
    y: Integers,
    sample_size: int,
    replace: bool,
    mtry: int,
    nodesize: int,
    forest: Forest,
    tallies: Tallies,
    work: Workspace,
    rounding: Rounding | None,
    stream: Stream,
) -> None:
    """Fill `forest` and `tallies`. `X` is changed and restored on the way."""
    for t in range(len(forest.roots) - 1):
        room, size = forest.nodes[forest.roots[t] :], 1
        while size == 1:
            distinct = draw_sample(sample_size, replace, work, stream)
            if is_mixed(work.rows[:distinct], y):
                size = grow(
                    inputs, y, distinct, mtry, nodesize, room, tallies.gains, work, rounding, stream
                )
                _elect_classes(room[:size], stream)
        forest.roots[t + 1] = forest.roots[t] + size
        count = 0
        for row in range(len(y)):
            tallies.left_out[count] = row
            count += work.counts[row] == 0
        tree, left_out = room[:size], tallies.left_out[:count]
        _vote_out_of_bag(tree, X, left_out, tallies.votes, stream)
        if len(tallies.accuracy_lost):
            _score_columns(tree, X, y, left_out, tallies.accuracy_lost[t], tallies, stream)
