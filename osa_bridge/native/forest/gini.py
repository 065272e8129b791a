"""One tree for classes, split by Gini's impurity with randomForest's order of draws.

Classes are counted in pairs, a *lane* to each. A row's *load* packs its count and, if its class is
the second of its pair, that count again into one integer, so a single addition keeps both sums.
Two classes need one lane. With any whole number in place of 0 or 1, that lane's score ranks cuts
as squared error does, which is how MissForest uses it.

An argument that may be None is compiled away when it is, so a forest pays only for what it has:
`lane` for more than two classes; `weighing` and `factors` for all but the plainest forest.
"""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Integers
from osa_bridge.native.forest.bins import Bins, Indices, Ranked, clear, fill, levels_of
from osa_bridge.native.forest.rounding import Weighing, score_cuts, weigh_node, weigh_root
from osa_bridge.native.forest.subsets import Factors, best_subset
from osa_bridge.native.forest.trees import (
    Growth,
    Nodes,
    add_children,
    add_node,
    challenge,
    draw_column,
    partition,
    restore_columns,
    rows_of,
)
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream

_COUNT_BITS = 25
_COUNT_MASK = (1 << _COUNT_BITS) - 1
LARGEST_SUM = 1 << (62 - _COUNT_BITS)
"""The most that the targets of one tree's sample may add up to."""


class Counting(NamedTuple):
    target: Integers  # per row, its class
    unit_loads: Integers  # per row, the load of one draw
    bins: Bins
    whole: Integers  # per lane, the load of the node at hand
    left: Integers  # per lane, the load below the cut at hand

    @classmethod
    def of(cls, inputs: Ranked, target: Integers, lane: Indices | None = None) -> "Counting":
        lanes = 1 if lane is None else int(lane.max()) + 1
        within = target if lane is None else target % 2
        bins = Bins.empty(len(target), inputs.most_levels, lanes)
        return cls(target, 1 + (within << _COUNT_BITS), bins, *np.zeros((2, lanes), np.int64))


@inlined
def unpack(load: int) -> tuple[float, float]:
    """The count of a load, and the sum of its targets."""
    return float(load & _COUNT_MASK), float(load >> _COUNT_BITS)


@inlined
def _lanes(counting: Counting, lane: Indices | None) -> int:
    if lane is None:
        return 1
    return len(counting.whole)


@inlined
def count_node(counting: Counting, rows: Indices, lane: Indices | None) -> int:
    """Fill `counting.whole`, and return the number of draws."""
    if lane is not None:
        clear(counting.whole)
    load = 0
    for row in rows:
        load += counting.bins.loads[row]
        if lane is not None:
            counting.whole[lane[row]] += counting.bins.loads[row]
    if lane is None:
        counting.whole[0] = load
    return load & _COUNT_MASK


@inlined
def _moments(load: int, pair: int, weighing: Weighing | None) -> tuple[float, float]:
    """The weight of a pair of classes, and the sum of their squares."""
    size, second = unpack(load)
    first = size - second
    if weighing is not None:
        first *= weighing.class_weights[2 * pair]
        second *= weighing.class_weights[2 * pair + 1]
        size = first + second
    return size, second * second + first * first


@inlined
def _unsplit(counting: Counting, lanes: int, weighing: Weighing | None) -> tuple[float, float]:
    """The weight of the node at hand, and its score if left whole."""
    size = squares = 0.0
    for pair in range(lanes):
        weight, square = _moments(counting.whole[pair], pair, weighing)
        size, squares = size + weight, squares + square
    return size, squares / size


@inlined
def _move_left(counting: Counting, rank: int, lanes: int, weighing: Weighing | None) -> float:
    """Empty a bin into the left side, and score the cut above it."""
    # Adding to -0.0 changes no number, so with one lane the compiler drops these additions.
    low = low_squares = high = high_squares = -0.0
    for pair in range(lanes):
        cell = np.uint64(rank * lanes + pair)
        left = counting.left[pair] + counting.bins.sums[cell]
        counting.left[pair], counting.bins.sums[cell] = left, 0
        weight, square = _moments(left, pair, weighing)
        low, low_squares = low + weight, low_squares + square
        weight, square = _moments(counting.whole[pair] - left, pair, weighing)
        high, high_squares = high + weight, high_squares + square
    # Ties between cuts use up draws, so without weights this rounds exactly as R's score does.
    return low_squares / low + high_squares / high


class _Split(NamedTuple):
    score: float
    column: int  # -1 for none
    below: int  # the rank under the cut, or a factor's subset
    above: int  # the rank over the cut, or -1 for a factor
    is_exact: bool  # whether the score has R's rounding


@kernel
def _exact(split: _Split, inputs: Ranked, node: int, rows: Indices, weighing: Weighing) -> _Split:
    score_cuts(weighing, node, rows, split.column, inputs.ranks[split.column])
    return _Split(weighing.scores[split.below], split.column, split.below, split.above, True)


@kernel
def _best_split(
    inputs: Ranked,
    node: int,
    rows: Indices,
    noise: float,
    growth: Growth,
    counting: Counting,
    lane: Indices | None,
    weighing: Weighing | None,
    factors: Factors | None,
    stream: Stream,
) -> _Split:
    """The best of `mtry` columns. Scores within `noise` of each other may be in either order."""
    lanes, best = _lanes(counting, lane), _Split(0.0, -1, 0, 0, True)
    for tried in range(len(growth.picks)):
        column = draw_column(growth, tried, stream)
        if factors is not None:  # noqa: SIM102 (numba drops only a bare test)
            if factors.level_counts[column]:
                weigh_node(weighing, node, rows)
                score, subset = best_subset(factors, inputs, column, rows, weighing, stream)
                if abs(score - best.score) < noise and not best.is_exact:
                    best = _exact(best, inputs, node, rows, weighing)
                if score > best.score:
                    best = _Split(score, column, subset, -1, True)
                continue
        ranks, levels = inputs.ranks[column], len(levels_of(inputs, column))
        count = fill(counting.bins, ranks, levels, rows, lane, lanes)
        used, ties, is_exact = counting.bins.used, 1, False
        for pair in range(lanes):
            counting.left[pair] = 0
        for i in range(count - 1):
            score = _move_left(counting, used[i], lanes, weighing)
            if weighing is not None:
                if score < best.score - noise:
                    continue
                if not is_exact and (score < best.score + noise or weighing.has_light_class):
                    if not best.is_exact:
                        best = _exact(best, inputs, node, rows, weighing)
                    score_cuts(weighing, node, rows, column, ranks)
                    is_exact = True
                if is_exact:
                    score = weighing.scores[used[i]]
            if score >= best.score:
                wins, ties = challenge(score, best.score, ties, stream)
                if wins:
                    below, above = np.int64(used[i]), np.int64(used[i + 1])
                    best = _Split(score, column, below, above, is_exact)  # type: ignore[arg-type]
        for pair in range(lanes):
            counting.bins.sums[np.uint64(used[count - 1] * lanes + pair)] = 0
    restore_columns(growth)
    return best


@kernel
def is_mixed(rows: Indices, target: Integers) -> bool:
    """Whether the rows differ in their target."""
    for row in rows:  # noqa: SIM110 (numba compiles no generators)
        if target[row] != target[rows[0]]:
            return True
    return False


@kernel
def grow(
    tree: Nodes,
    inputs: Ranked,
    in_bag: Indices,
    counts: Integers,
    growth: Growth,
    counting: Counting,
    lane: Indices | None,
    weighing: Weighing | None,
    factors: Factors | None,
    stream: Stream,
) -> int:
    """Split breadth first, while `tree` has room, and count the nodes. Leaves get no value."""
    for row in in_bag:
        counting.bins.loads[row] = counts[row] * counting.unit_loads[row]
    add_node(tree, growth, 0, 0, len(in_bag))
    if weighing is not None:
        weigh_root(weighing, in_bag, counts)
    size = 1
    for at in range(len(tree)):
        if at == size or size == len(tree):
            break
        rows, node = rows_of(growth, at, in_bag), tree[at]
        # `nodesize` counts distinct rows. Nothing holds back the root.
        if at and (len(rows) <= growth.nodesize or not is_mixed(rows, counting.target)):
            continue
        draws, noise = count_node(counting, rows, lane), 0.0
        weight, unsplit = _unsplit(counting, _lanes(counting, lane), weighing)
        if weighing is not None:
            noise = weighing.noise * draws * weight * weight
        score, column, below, above, _ = _best_split(
            inputs, at, rows, noise, growth, counting, lane, weighing, factors, stream
        )
        if column < 0:
            continue
        growth.gains[column] += score - unsplit
        keys = levels_of(inputs, column)
        if above >= 0:
            node["column"], node["value"] = column, (keys[below] + keys[above]) / 2
            cut = keys[below]
        elif factors is not None:
            node["column"], node["value"] = ~column, below
            for rank, level in enumerate(keys):
                factors.keys[rank] = not below >> int(level) & 1
            keys, cut = factors.keys, 0.0
        if weighing is not None:
            weighing.sorted_by[size] = weighing.sorted_by[size + 1] = node["column"]
        left_rows = partition(rows, inputs.ranks[column], keys, cut, growth.spare)
        add_children(tree, growth, at, size, left_rows)
        size += 2
    return size
