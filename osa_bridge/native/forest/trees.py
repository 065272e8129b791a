"""One decision tree, grown with randomForest's order of draws.

The target is a whole number per row. For 0 and 1 the score of a cut is Gini's, and for any other
target it ranks cuts as squared error does, so one grower serves classification and regression.

No node sorts its rows. Columns are coded once by rank, and a node adds its rows into one bin per
rank. A row's *load* packs its count and its count times its target into one integer, so that a
single addition keeps both sums.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.rounding import Indices, Rounding, score_cuts, weigh_child, weigh_root
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream, scaled_index, uniform

Nodes = NDArray[np.void]

NODE = np.dtype([("column", np.uint32), ("left", np.uint32), ("value", np.float64)])
"""A split sends a row to node `left` if its `column` is at most `value`, and else to `left + 1`.
A leaf has `left` 0 and predicts `value`."""

_COUNT_BITS = 25
_COUNT_MASK = (1 << _COUNT_BITS) - 1
LARGEST_SUM = 1 << (62 - _COUNT_BITS)
"""The most that the targets of one tree's sample may add up to."""


class Ranked(NamedTuple):
    """Row i of column j has the value `levels[starts[j] + ranks[j, i]]`."""

    ranks: Indices
    levels: Floats
    starts: Integers

    @classmethod
    def of(cls, levels: Sequence[Floats], ranks: Sequence[Integers]) -> "Ranked":
        starts = np.cumsum([0, *map(len, levels)])
        return cls(np.array(ranks, dtype=np.uint32), np.concatenate(levels), starts)

    @classmethod
    def exactly(cls, X: Floats) -> "Ranked":
        """Every distinct value is a level."""
        order = np.argsort(X.T, axis=1)
        ascending = np.take_along_axis(X.T, order, axis=1)
        is_new = np.diff(ascending, axis=1, prepend=-np.inf) > 0
        ranks = np.empty(order.shape, np.uint32)
        np.put_along_axis(ranks, order, is_new.cumsum(axis=1) - 1, axis=1)
        return cls(ranks, ascending[is_new], np.append(0, is_new.sum(axis=1).cumsum()))


class Workspace(NamedTuple):
    """Scratch arrays, shared by all the trees of a forest."""

    counts: Integers  # how often each row is in the sample
    loads: Integers
    rows: Indices  # the sample's distinct rows; each node owns a stretch
    stretches: Integers  # per node: start, stop, load
    columns: Indices
    places: Indices  # the list that a node draws from: positions in `columns`
    picks: Indices
    bins: Integers
    occupied: Integers  # one bit per bin

    @classmethod
    def for_inputs(cls, inputs: Ranked, columns: Integers) -> "Workspace":
        """For trees that may split on the given `columns`."""
        p, n = inputs.ranks.shape
        widest = np.diff(inputs.starts).max()
        return cls(
            counts=np.zeros(n, np.int64),
            loads=np.zeros(n, np.int64),
            rows=np.zeros(n, np.uint32),
            stretches=np.zeros((2 * n, 3), np.int64),
            columns=columns.astype(np.uint32),
            places=np.arange(len(columns), dtype=np.uint32),
            picks=np.zeros(p, np.uint32),
            bins=np.zeros(widest, np.int64),
            occupied=np.zeros(widest // 64 + 1, np.int64),
        )


@inlined
def _purity(load: int) -> float:
    # Ties between cuts use up draws, so this must round exactly as R's score does.
    size, ones = float(load & _COUNT_MASK), float(load >> _COUNT_BITS)
    return (ones * ones + (size - ones) * (size - ones)) / size


@inlined
def _fill_bins(ranks: Indices, words: int, rows: Indices, work: Workspace) -> None:
    if words == 1:
        # The usual case, a questionnaire item, keeps its bits in a register.
        bits = 0
        for row in rows:
            rank = ranks[row]
            work.bins[rank] += work.loads[row]
            bits |= 1 << rank
        work.occupied[0] = bits
    else:
        for row in rows:
            rank = ranks[row]
            work.bins[rank] += work.loads[row]
            work.occupied[rank >> 6] |= 1 << (rank & 63)


@kernel
def _best_cut(
    inputs: Ranked,
    node: int,
    rows: Indices,
    mtry: int,
    work: Workspace,
    rounding: Rounding | None,
    stream: Stream,
) -> tuple[int, int, int, int, float]:
    """The column (-1 for none), the ranks on either side, the left load and the score."""
    places, bins, occupied = work.places, work.bins, work.occupied
    load, best, winner = work.stretches[node, 2], -1.0, (-1, 0, 0, 0)
    most_rounding = float(load & _COUNT_MASK) ** 3 / 2.0**48
    for tried in range(mtry):
        last = len(places) - 1 - tried
        pick = work.picks[tried] = scaled_index(stream, last + 1)
        column = np.int64(work.columns[places[pick]])
        places[pick] = places[last]
        words = (inputs.starts[column + 1] - inputs.starts[column] + 63) >> 6
        _fill_bins(inputs.ranks[column], words, rows, work)
        left, below, ties, rescored = 0, 0, 1, False
        for word in range(words):
            bits, occupied[word] = occupied[word], 0
            while bits:
                rank = 64 * word + trailing_zeros(bits)  # type: ignore[call-arg]
                bits &= bits - 1
                if left:
                    score = _purity(left) + _purity(load - left)
                    if rounding is not None:  # noqa: SIM102 (numba drops only a bare test)
                        if score >= best - most_rounding:
                            if not rescored:
                                score_cuts(rounding, node, rows, column, inputs.ranks[column])
                            score, rescored = rounding.scores[below], True
                    if score >= best:
                        ties = 2 if score > best else ties + 1
                        if (uniform(stream) < 1 / ties) | (score > best):
                            best, winner = score, (column, below, rank, left)
                left += bins[np.uint64(rank)]
                bins[np.uint64(rank)], below = 0, rank
    for pick in work.picks[:mtry]:
        places[pick] = pick
    return winner[0], winner[1], winner[2], winner[3], best


@kernel
def _partition(rows: Indices, ranks: Indices, below: int) -> int:
    """Move the rows up to rank `below` to the front, without branching, and count them."""
    front = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[front] = rows[front], row
        front += ranks[row] <= below
    return front


@kernel
def is_mixed(rows: Indices, target: Integers) -> bool:
    """Whether the rows differ in their target."""
    for row in rows:  # noqa: SIM110 (numba compiles no generators)
        if target[row] != target[rows[0]]:
            return True
    return False


@kernel
def draw_sample(size: int, replace: bool, work: Workspace, stream: Stream) -> int:
    """Fill `work.counts`, list the distinct rows drawn in `work.rows`, and count them."""
    counts, rows, n = work.counts, work.rows, len(work.counts)
    for row in range(n):
        counts[row], rows[row] = 0, row
    for drawn in range(size):
        pick = scaled_index(stream, n if replace else n - drawn)
        counts[rows[pick]] += 1
        if not replace:
            rows[pick] = rows[n - drawn - 1]
    distinct = 0
    for row in range(n):
        rows[distinct] = row
        distinct += counts[row] > 0
    return distinct


@kernel
def grow(
    inputs: Ranked,
    target: Integers,
    distinct: int,
    mtry: int,
    nodesize: int,
    tree: Nodes,
    gains: Floats,
    work: Workspace,
    rounding: Rounding | None,
    stream: Stream,
) -> int:
    """Grow `tree` on the drawn sample, breadth first, and count its nodes.

    Leaves hold their mean target; with `rounding`, 0 or 1 for the heavier class and 0.5 for a tie.
    Each split's fall in impurity is added to its column's `gains`.
    """
    load = 0
    for row in work.rows[:distinct]:
        work.loads[row] = work.counts[row] * (1 + (target[row] << _COUNT_BITS))
        load += work.loads[row]
    if rounding is not None:
        weigh_root(rounding, work.counts)
    stretches = work.stretches
    stretches[0, 0], stretches[0, 1], stretches[0, 2] = 0, distinct, load
    at, size = 0, 1
    while at < size:
        start, stop, load = stretches[at, 0], stretches[at, 1], stretches[at, 2]
        rows, node = work.rows[start:stop], tree[at]
        node["column"], node["left"] = 0, 0
        node["value"] = (load >> _COUNT_BITS) / (load & _COUNT_MASK)
        if rounding is not None:
            node["value"] = (1 + np.sign(rounding.totals[at, 1] - rounding.totals[at, 0])) / 2
        at += 1
        # `nodesize` counts distinct rows, and does not hold back the root.
        if (at > 1 and len(rows) <= nodesize) or not is_mixed(rows, target):
            continue
        column, below, above, left, score = _best_cut(
            inputs, at - 1, rows, mtry, work, rounding, stream
        )
        if column < 0:
            continue
        levels = inputs.levels[inputs.starts[column] :]
        node["column"], node["left"] = column, size
        node["value"] = (levels[below] + levels[above]) / 2
        gains[column] += score - _purity(load)
        middle = start + _partition(rows, inputs.ranks[column], below)
        for child in ((start, middle, left), (middle, stop, load - left)):
            stretches[size, 0], stretches[size, 1], stretches[size, 2] = child
            if rounding is not None:
                weigh_child(rounding, size, work.rows[child[0] : child[1]], column)
            size += 1
    return size


@inlined
def predict_row(tree: Nodes, row: Floats) -> float:
    node = tree[0]
    while node["left"]:
        node = tree[node["left"] + np.uint32(row[node["column"]] > node["value"])]
    return node["value"]


class Forest(NamedTuple):
    """Trees laid end to end: tree t starts at `nodes[roots[t]]`."""

    nodes: Nodes
    roots: Integers

    @classmethod
    def with_room(cls, ntree: int, sample_size: int) -> "Forest":
        return cls(np.empty(ntree * 2 * sample_size, NODE), np.zeros(ntree + 1, np.int64))

    def trimmed(self) -> "Forest":
        return Forest(self.nodes[: self.roots[-1]].copy(), self.roots)

    def predict(self, X: Floats) -> Floats:
        """The mean over the trees."""
        sums = np.zeros(len(X))
        _add_predictions(self, np.ascontiguousarray(X), sums)
        return sums / (len(self.roots) - 1)


@kernel
def _add_predictions(forest: Forest, X: Floats, sums: Floats) -> None:
    for root in forest.roots[:-1]:
        tree = forest.nodes[root:]
        for i in range(len(X)):
            sums[i] += predict_row(tree, X[i])
