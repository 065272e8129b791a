"""The best way to part the levels of an unordered factor, for classes.

A subset is a whole number with one bit per level. The first of equally good subsets wins.
"""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import MOST_LEVELS
from osa_bridge.native.forest.bins import Indices, Ranked, levels_of, lowest_bit
from osa_bridge.native.forest.quicksort import Sorter, quick_sort
from osa_bridge.native.forest.rounding import Group, Weighing, group_of, split_score
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream, uniform

_MOST_FOR_ALL_SUBSETS = 10
_RANDOM_SUBSETS = 512
_LIGHTEST_SUBSET = 1e-8


class Factors(NamedTuple):
    level_counts: Integers  # per column; 0 unless it is an unordered factor
    table: Floats  # the weight of each level and class in the node at hand
    keys: Floats  # per level
    sorter: Sorter

    @classmethod
    def of(cls, level_counts: Integers, classes: int) -> "Factors":
        table = np.zeros((MOST_LEVELS, classes))
        return cls(level_counts, table, np.zeros(MOST_LEVELS), Sorter.of(MOST_LEVELS))


@kernel
def best_subset(
    factors: Factors, inputs: Ranked, column: int, rows: Indices, weighing: Weighing, stream: Stream
) -> tuple[float, int]:
    """The score, or -1 if there is no split, and the levels that go left."""
    count, codes, ranks = factors.level_counts[column], levels_of(inputs, column), inputs.ranks
    table, present = factors.table[:count], 0
    for level in range(count):
        for label in range(table.shape[1]):
            table[level, label] = 0
    for row in rows:
        level = int(codes[ranks[column, row]])
        table[level, weighing.classes[row]] += weighing.weights[row]
        present |= 1 << level
    best, winner = -1.0, 0
    if present & (present - 1) == 0:
        return best, winner
    is_large = count > _MOST_FOR_ALL_SUBSETS
    if is_large and table.shape[1] == 2:
        return _best_by_share(factors, table, weighing)
    # The last level stays right, as do those without rows, which would only repeat a score.
    movable, subset, whole = present & ~(1 << (count - 1)), 0, group_of(weighing.totals).size
    for _ in range(_RANDOM_SUBSETS):
        subset = _random_subset(count, stream) if is_large else (subset - movable) & movable
        if not (subset or is_large):
            break
        score = _score(table, subset & present, weighing.totals, whole)
        if score > best:
            best, winner = score, subset
    return best, winner


@inlined
def _random_subset(count: int, stream: Stream) -> int:
    subset = 0
    for level in range(count):
        subset |= (uniform(stream) > 0.5) << level
    return subset


@inlined
def _score(table: Floats, subset: int, totals: Floats, whole: float) -> float:
    size = left_squares = right_squares = 0.0
    for label, total in enumerate(totals):
        left, bits = 0.0, subset
        while bits:
            left += table[np.uint64(lowest_bit(bits)), label]
            bits &= bits - 1
        size, left_squares = size + left, left_squares + left * left
        right_squares += (total - left) * (total - left)
    return split_score(
        Group(size, left_squares), Group(whole - size, right_squares), _LIGHTEST_SUBSET
    )


@inlined
def _best_by_share(factors: Factors, table: Floats, weighing: Weighing) -> tuple[float, int]:
    """With two classes, a best subset is a cut in the levels' shares of one (Breiman, 1984)."""
    shares, (ascending, order, _) = factors.keys[: len(table)], factors.sorter
    for level in range(len(table)):
        size = table[level, 0] + table[level, 1]
        shares[level] = ascending[level] = table[level, 0] / size if size else 0
    quick_sort(factors.sorter, len(table))
    low, high = weighing.sides[0], weighing.sides[1]
    low[0], low[1], high[0], high[1] = 0, 0, weighing.totals[0], weighing.totals[1]
    best, cut, low_size, high_size = -1.0, 0.0, 0.0, high[0] + high[1]
    for i, level in enumerate(order[: len(table) - 1]):
        for label, weight in enumerate(table[level]):
            low[label], high[label] = low[label] + weight, high[label] - weight
        size = table[level, 0] + table[level, 1]
        low_size, high_size = low_size + size, high_size - size
        score = split_score(
            Group(low_size, group_of(low).squares), Group(high_size, group_of(high).squares)
        )
        if ascending[i] < ascending[i + 1] and score > best:
            best, cut = score, (ascending[i] + ascending[i + 1]) / 2
    return best, subset_below(shares, cut)


@inlined
def subset_below(keys: Floats, cut: float) -> int:
    """The levels whose key is under `cut`."""
    subset = 0
    for level, key in enumerate(keys):
        subset |= (key < cut) << level
    return subset
