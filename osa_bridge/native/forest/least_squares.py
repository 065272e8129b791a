"""One tree for a number, split by squared error with randomForest's order of draws.

R draws once for each cut that leads its column so far, and once for each column that leads. Cuts
that part the rows alike differ by rounding alone, so its rounding decides the draws. A column is
therefore first scored from bins, and only in a close contest again, by R's sums in R's sort order.
"""

from math import frexp, sqrt
from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import MOST_LEVELS
from osa_bridge.native.forest.bins import Bins, Indices, Ranked, clear, fill, levels_of
from osa_bridge.native.forest.quicksort import Sorter, quick_sort
from osa_bridge.native.forest.subsets import subset_below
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
from osa_bridge.native.random.stream import Stream, skip

_FINEST_STEP = 2.0**-500  # whose square is still above zero


class Summing(NamedTuple):
    centre: float
    y: Floats  # less `centre`
    level_counts: Integers  # per column; 0 unless it is an unordered factor
    bins: Bins  # a load packs a row's draws, and above them their outcomes in whole steps
    distinct: Indices  # the rows of the node at hand, each once
    sorter: Sorter
    rows: Indices  # the draws; each node owns a stretch
    means: Floats  # of the outcome in the node at hand: per level, per rank; and draws per rank
    gains: Floats  # per cut
    cuts: Floats

    @classmethod
    def of(cls, inputs: Ranked, y: Floats, level_counts: Integers, sample_size: int) -> "Summing":
        centre = _mean_as_in_r(y)
        return cls(
            centre=centre,
            y=y - centre,
            level_counts=level_counts,
            bins=Bins.empty(len(y), inputs.most_levels),
            distinct=np.zeros(sample_size, np.uint32),
            sorter=Sorter.of(sample_size),
            rows=np.zeros(sample_size, np.uint32),
            means=np.zeros((3, MOST_LEVELS)),
            gains=np.zeros(sample_size),
            cuts=np.zeros(sample_size),
        )


def _mean_as_in_r(values: Floats) -> float:
    """Summed in order in extended precision, and corrected by the mean of what is left."""
    rough = values.cumsum(dtype=np.longdouble)[-1] / len(values)
    return float(rough + (values - rough).cumsum()[-1] / len(values))


class _Node(NamedTuple):
    draws: int
    distinct: int
    count_bits: int  # of a load
    step: float  # the unit of its outcome
    mean: float  # in steps
    noise: float  # a bound on R's rounding in a gain


@inlined
def _load(rows: Indices, mean: float, summing: Summing) -> _Node:
    """Fill `distinct` and the loads, in the finest steps whose sums fit in 64 bits."""
    loads, reach = summing.bins.loads, 0.0
    for row in rows:
        loads[row], reach = 0, max(reach, abs(summing.y[row] - mean))
    bits = frexp(len(rows))[1]
    step, distinct, total = max(reach / (1 << min(62 - 2 * bits, 48)), _FINEST_STEP), 0, 0
    for row in rows:
        steps = int(np.rint((summing.y[row] - mean) / step))
        summing.distinct[np.uint64(distinct)] = row
        distinct, total = distinct + (loads[row] == 0), total + steps
        loads[row] += 1 + (steps << bits)
    noise = (len(rows) * (reach + abs(mean))) ** 2 / 2.0**48
    return _Node(len(rows), distinct, bits, step, total / len(rows), noise)


@inlined
def _rounding_bound(node: _Node, gain: float) -> float:
    """How far R's difference of two gains up to `gain` may be from ours."""
    # Each outcome is off by less than a step, and so a gain's square root by less than this.
    slack = node.step * sqrt(node.draws)
    return node.noise + 2 * slack * (2 * sqrt(gain) + slack)


@inlined
def _scan_bins(
    inputs: Ranked, column: int, node: _Node, summing: Summing
) -> tuple[float, float, int, float]:
    """The best gain and its cut; how many cuts led in turn; and the closest contest."""
    levels, bins, used = levels_of(inputs, column), summing.bins, summing.bins.used
    count = fill(
        bins, inputs.ranks[column], len(levels), summing.distinct[: node.distinct], None, 1
    )
    load, best, closest, at, leads = 0, 0.0, np.inf, 0, 0
    for i in range(count - 1):
        load, bins.sums[used[i]] = load + bins.sums[used[i]], 0
        low = float(load & ((1 << node.count_bits) - 1))
        excess = (load >> node.count_bits) - low * node.mean
        gain = excess * excess / (low * (node.draws - low))
        closest, leads = min(closest, abs(gain - best)), leads + (gain > best)
        at, best = i if gain > best else at, max(best, gain)
    bins.sums[used[count - 1]] = 0
    cut, unit = (levels[used[at]] + levels[used[at + (leads > 0)]]) / 2, node.step * node.step
    return best * (unit * node.draws), cut, leads, closest * (unit * node.draws)


@kernel
def _average_levels(inputs: Ranked, column: int, rows: Indices, summing: Summing) -> None:
    """A factor is cut along its levels' means. A level without rows gets the overall mean."""
    levels, ranks = levels_of(inputs, column), inputs.ranks[column]
    by_level = summing.means[0, : summing.level_counts[column]]
    by_rank, draws = summing.means[1, : len(levels)], summing.means[2, : len(levels)]
    for values in by_level, by_rank, draws:
        clear(values)
    for row in rows:
        by_rank[ranks[row]] += summing.y[row]
        draws[ranks[row]] += 1
    for rank, level in enumerate(levels):
        by_rank[rank] = by_level[int(level)] = by_rank[rank] / max(draws[rank], 1)


@kernel
def _score_as_in_r(
    inputs: Ranked, column: int, rows: Indices, total: float, summing: Summing
) -> int:
    """Fill `summing.cuts` and `summing.gains`, from low to high, and count them."""
    keys, ranks = levels_of(inputs, column), inputs.ranks[column]
    if summing.level_counts[column]:
        _average_levels(inputs, column, rows, summing)
        keys = summing.means[1]
    ascending, order, _ = summing.sorter
    for i, row in enumerate(rows):
        ascending[i] = keys[ranks[row]]
    quick_sort(summing.sorter, len(rows))
    low, high, unsplit, count = 0.0, total, total * total / len(rows), np.uint64(0)
    for i in range(len(rows) - 1):
        outcome = summing.y[rows[order[i]]]
        low, high = low + outcome, high - outcome
        summing.gains[count] = low * low / (i + 1) + high * high / (len(rows) - i - 1) - unsplit
        summing.cuts[count] = (ascending[i] + ascending[i + 1]) / 2
        count += np.uint64(ascending[i] < ascending[i + 1])
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _best_split(
    inputs: Ranked, rows: Indices, mean: float, growth: Growth, summing: Summing, stream: Stream
) -> tuple[float, int, float, int]:
    """The gain, the column (-1 for none) and the cut; and the last column tried."""
    total, node = len(rows) * mean, _load(rows, mean, summing)
    best, best_column, best_cut, is_exact, ties = 0.0, -1, 0.0, True, 1
    # If rounding takes all of a column's gains below 0, R offers the cut of the column before.
    cut = 0.0
    for tried in range(len(growth.picks)):
        column = draw_column(growth, tried, stream)
        if not summing.level_counts[column]:
            gain, binned_cut, leads, closest = _scan_bins(inputs, column, node, summing)
            if closest == np.inf:
                continue
            if min(closest, abs(gain - best)) > _rounding_bound(node, max(gain, best)):
                skip(stream, leads + (gain > best))
                if gain > best:
                    best, best_column, best_cut, is_exact, ties = gain, column, binned_cut, False, 2
                continue
        count, gain, cut_ties = _score_as_in_r(inputs, column, rows, total, summing), 0.0, 1
        for i, candidate in enumerate(summing.gains[:count]):
            if candidate >= gain:
                wins, cut_ties = challenge(candidate, gain, cut_ties, stream)
                if wins:
                    gain, cut = candidate, summing.cuts[i]
        if abs(gain - best) <= _rounding_bound(node, max(gain, best)) and not is_exact:
            best, is_exact = 0.0, True
            for candidate in summing.gains[
                : _score_as_in_r(inputs, best_column, rows, total, summing)
            ]:
                best = max(best, candidate)
        if count and gain >= best:
            wins, ties = challenge(gain, best, ties, stream)
            if wins:
                best, best_column, best_cut, is_exact = gain, column, cut, True
    restore_columns(growth)
    return best, best_column, best_cut, column


@inlined
def _running_mean(y: Floats, rows: Indices) -> float:
    mean = 0.0
    for seen, row in enumerate(rows):
        mean = (seen * mean + y[row]) / (seen + 1)
    return mean


@kernel
def grow(
    tree: Nodes, inputs: Ranked, drawn: Indices, growth: Growth, summing: Summing, stream: Stream
) -> int:
    """Split breadth first, while `tree` has room, and count the nodes."""
    for i, row in enumerate(drawn):
        summing.rows[i] = row
    add_node(tree, growth, 0, 0, len(drawn))
    at, size = -1, 1
    while at + 1 < size:
        at += 1
        rows, node = rows_of(growth, at, summing.rows), tree[at]
        mean = _running_mean(summing.y, rows)
        node["value"] = summing.centre + mean
        # `nodesize` counts draws. R goes on splitting rows that agree in their outcome.
        if (at and len(rows) <= growth.nodesize) or size == len(tree):
            continue
        gain, column, cut, last_tried = _best_split(inputs, rows, mean, growth, summing, stream)
        if column < 0:
            continue
        growth.gains[column] += gain
        keys, count = levels_of(inputs, column), summing.level_counts[column]
        node["column"], node["value"] = column, cut
        if count:
            _average_levels(inputs, column, rows, summing)
            keys = summing.means[1]
            node["column"], node["value"] = ~column, subset_below(summing.means[0, :count], cut)
        left_rows = partition(rows, inputs.ranks[column], keys, cut, growth.spare)
        # Another column's cut can leave a side empty, and R then gives that side one row. On the
        # left it is a stray: it takes a place in the last sort for a number in the order of draws.
        if left_rows == 0:
            _score_as_in_r(inputs, last_tried, rows, 0.0, summing)
            for i in range(len(rows) - 1, 0, -1):
                rows[i] = rows[i - 1]
            rows[0] = drawn[growth.stretches[at, 0] + summing.sorter.order[0]]
        add_children(tree, growth, at, size, min(max(left_rows, 1), len(rows) - 1))
        size += 2
    return size
