"""What the trees for classes and for numbers share: their nodes, their growth and their use."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.bins import Indices, Ranks
from osa_bridge.native.kernels import inlined, kernel, view
from osa_bridge.native.random.stream import Stream, scaled_index, uniform

Nodes = NDArray[np.void]
_NODES_AT_ONCE = 2**20

NODE = np.dtype([("column", np.int32), ("left", np.uint32), ("value", np.float64)])
"""A split sends a row to node `left` if its `column` is at most `value`, and else to `left + 1`.
A split on a factor holds `~column`, and the bits of `value` are the levels that go left.
A leaf has `left` 0 and predicts `value`."""


def writable(X: Floats) -> Floats:
    """numba would compile everything again for a read-only array, or another layout."""
    return np.require(X, requirements=["C", "W"])


class Growth(NamedTuple):
    """The settings and scratch arrays with which all the trees of a forest grow."""

    nodesize: int
    columns: Indices  # those that trees may split on
    places: Indices  # the list that a node draws from: positions in `columns`
    picks: Indices  # one for each of the `mtry` columns that a node tries
    gains: Floats  # per column, the total fall in impurity
    stretches: Integers  # per node, where its rows start and stop
    spare: Indices

    @classmethod
    def of(cls, columns: Integers, mtry: int, nodesize: int, sample_size: int) -> "Growth":
        return cls(
            nodesize=int(nodesize),
            columns=columns.astype(np.uint32),
            places=np.arange(len(columns), dtype=np.uint32),
            picks=np.zeros(mtry, np.uint32),
            gains=np.zeros(columns.max(initial=0) + 1),
            stretches=np.zeros((2 * sample_size + 1, 2), np.int64),
            spare=np.zeros(sample_size, np.uint32),
        )


@inlined
def draw_column(growth: Growth, tried: int, stream: Stream) -> int:
    """One of the columns that this node has not tried. `restore_columns` puts them all back."""
    last = np.uint64(len(growth.places) - 1 - tried)
    pick = np.uint64(scaled_index(stream, len(growth.places) - tried))
    column = growth.columns[growth.places[pick]]
    growth.picks[tried], growth.places[pick] = pick, growth.places[last]
    return np.int64(column)  # type: ignore[return-value]


@inlined
def restore_columns(growth: Growth) -> None:
    for pick in growth.picks:
        growth.places[pick] = pick


@inlined
def challenge(score: float, best: float, ties: int, stream: Stream) -> tuple[bool, int]:
    """Whether a score that is at least `best` takes the lead, and the new count of `ties`.

    randomForest draws even for a clear lead, and counts that as a tie. Start `ties` at 1.
    """
    ties = 2 if score > best else ties + 1
    return (uniform(stream) < 1 / ties) | (score > best), ties


@view
def rows_of(growth: Growth, node: int, sample: Indices) -> Indices:
    return sample[growth.stretches[node, 0] : growth.stretches[node, 1]]


@inlined
def add_node(tree: Nodes, growth: Growth, node: int, start: int, stop: int) -> None:
    tree[node]["column"], tree[node]["left"] = 0, 0
    growth.stretches[node, 0], growth.stretches[node, 1] = start, stop


@inlined
def add_children(tree: Nodes, growth: Growth, parent: int, left: int, left_rows: int) -> None:
    start, stop = growth.stretches[parent, 0], growth.stretches[parent, 1]
    tree[parent]["left"] = left
    add_node(tree, growth, left, start, start + left_rows)
    add_node(tree, growth, left + 1, start + left_rows, stop)


@kernel
def partition(rows: Indices, ranks: Ranks, keys: Floats, cut: float, spare: Indices) -> int:
    """Move the rows whose rank has a key up to `cut` to the front, in order, and count them."""
    front = back = np.uint64(0)
    for row in rows:
        rows[front] = spare[back] = row
        goes_left = keys[ranks[row]] <= cut
        front, back = front + np.uint64(goes_left), back + np.uint64(not goes_left)
    for i in range(back):
        rows[front + i] = spare[i]
    return np.int64(front)  # type: ignore[return-value]


@inlined
def split_column(node: np.void) -> int:
    return max(node["column"], ~node["column"])


class Walk(NamedTuple):
    """Scratch arrays for sending rows down a tree."""

    moving: Indices
    reached: Indices  # per row, the node that it has reached

    @classmethod
    def of(cls, rows: int) -> "Walk":
        return cls(np.zeros(rows, np.uint32), np.zeros(rows, np.uint32))


@kernel
def find_leaves(tree: Nodes, X: Floats, rows: Indices, walk: Walk) -> None:
    """Set `walk.reached` for the rows. They go down level by level, so none waits for memory."""
    moving, reached = walk
    for i, row in enumerate(rows):
        moving[i], reached[row] = row, 0
    count = np.uint64(len(rows) if tree[0]["left"] else 0)
    while count:
        before, count = count, np.uint64(0)
        for row in moving[:before]:
            node = tree[reached[row]]
            if node["column"] >= 0:
                right = X[row, np.uint32(node["column"])] > node["value"]
            else:
                right = not int(node["value"]) >> int(X[row, ~node["column"]]) & 1
            child = node["left"] + np.uint32(right)
            moving[count], reached[row] = row, child
            count += np.uint64(tree[child]["left"] != 0)


class Forest(NamedTuple):
    """Trees laid end to end: tree t starts at `nodes[roots[t]]`."""

    nodes: Nodes
    roots: Integers

    @classmethod
    def grown(cls, ntree: int, leaves: int, grow: Callable[["Forest", slice], None]) -> "Forest":
        """`grow` fills a forest with the trees of a slice, which have up to `leaves` leaves each.

        Few trees need more than a fraction of that room, so it is lent to some at a time.
        """
        room, nodes, roots = 2 * leaves - 1, np.empty(0, NODE), np.zeros(ntree + 1, np.int64)
        at_once = min(ntree, max(1, _NODES_AT_ONCE // room))
        spare = np.empty(at_once * room, NODE)
        for first in range(0, ntree, at_once):
            count, start = min(at_once, ntree - first), len(nodes)
            part = cls(spare[: count * room], np.zeros(count + 1, np.int64))
            grow(part, slice(first, first + count))
            roots[first : first + count + 1] = start + part.roots
            # In place, since a copy would double the peak memory of a large forest.
            nodes.resize(start + part.roots[-1], refcheck=False)
            nodes[start:].view(np.uint8)[:] = spare[: part.roots[-1]].view(np.uint8)
        return cls(nodes, roots)

    def predict(self, X: Floats) -> Floats:
        """The mean over the trees."""
        return self._average(X, 1)[:, 0]

    def vote(self, X: Floats, classes: int) -> Floats:
        """Each class's share of the trees."""
        return self._average(X, classes)

    def _average(self, X: Floats, width: int) -> Floats:
        sums, rows = np.zeros((len(X), width)), np.arange(len(X), dtype=np.uint32)
        _add_trees(self, writable(X), rows, Walk.of(len(X)), sums)
        return sums / (len(self.roots) - 1)


@view
def room_for(forest: Forest, t: int) -> Nodes:
    """The nodes that tree t may fill."""
    start = forest.roots[t]
    return forest.nodes[start : start + len(forest.nodes) // (len(forest.roots) - 1)]


@kernel
def add_tree(tree: Nodes, X: Floats, rows: Indices, walk: Walk, sums: Floats) -> None:
    """Add its predictions to the one column of `sums`, or its votes to their classes' columns."""
    find_leaves(tree, X, rows, walk)
    for row in rows:
        value = tree[walk.reached[row]]["value"]
        if sums.shape[1] == 1:
            sums[row, 0] += value
        else:
            sums[row, np.uint32(value)] += 1


@kernel
def _add_trees(forest: Forest, X: Floats, rows: Indices, walk: Walk, sums: Floats) -> None:
    for root in forest.roots[:-1]:
        add_tree(forest.nodes[root:], X, rows, walk, sums)
